"""Choosing the columns of a table that hold a tree's position."""

import heapq
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import product

from barkid.errors import DataError
from barkid.inventory.position import Position, is_slip, position_in
from barkid.inventory.readers.bursts import metadata_of
from barkid.inventory.readers.coordinates import Coordinates, has_decimals, is_point
from barkid.inventory.readers.headers import ACCURACY, PLACES, Headers, is_measure
from barkid.inventory.readers.sheets import Row, filled_cells
from barkid.inventory.readers.sources import BARKID, Source
from barkid.inventory.withholding import has_position
from barkid.progress import Progress
from barkid.text import some

type Subject = tuple[str, ...]
"""What a header says that the position is of: ("plot",) for `plot_lat`, and () for `gps_lat`."""

_LATITUDE, _LONGITUDE = {"latitude", "lat"}, {"longitude", "lon", "long", "lng"}
_ACCURACY = {"accuracy", "precision"}
_ACCURACY_NAMES = (
    *(ACCURACY, "coordinateUncertaintyInMeters", "accuracy m"),
    # iNaturalist's first allows for a position that it has obscured.
    *("public positional accuracy", "positional accuracy"),
)
_NO_SUBJECT = {
    *("geopoint", "gps", "gnss", "location", "position", "coordinates", "coords", "point", "wkt"),
    *("geometry", "geom", "the", "decimal", "dd", "deg", "degrees", "wgs", "84"),
    *("n", "s", "e", "w"),
}
_HEMISPHERES = ({"n", "s", "north", "south"}, {"e", "w", "east", "west"})
_OF_A_HEMISPHERE = {"ref", "hemisphere", "hemi", "hem", "ns", "ew", *_LATITUDE, *_LONGITUDE}
_OF_A_PLOT = {*PLACES, "centre", "center", "centroid"}
# A form takes these by itself when it is opened, before the receiver has settled.
_WARM_UP = {"start", "background", "warmup", "up"}
_SAYS_DEGREES = {"geopoint", "gps", "gnss", "wgs", *_LATITUDE, *_LONGITUDE}
_PRECISE = 4
"""Decimals. A tape is never read to so many, and degrees need them."""
_COORDINATE = re.compile(rf"[+-]?\d{{1,3}}[.,]\d{{{_PRECISE},}}|[NSEW -]*\d+ ?° ?\d.*")
_PHOTOS_ASKED, _CELLS_ASKED = 50, 1_000
_SAME_PLACE_METRES = 15
"""Two columns this close are one position, rounded differently."""
_WIDEST_SURVEY_DEGREES = 1
_WIDEST_PLOT_METRES = 10_000
_ANOTHER_REGION_METRES = 100_000
_ASK = "--position-column LATITUDE --position-column LONGITUDE"


def choose_position(
    headers: Headers, rows: Sequence[Row], source: Source, named: Sequence[str], progress: Progress
) -> Coordinates | None:
    """`named` are the user's own choice. The tree's sheet wins over its plot's."""
    if len(named) > 2:
        raise DataError("--position-column takes a column of points, or latitude and longitude.")
    chosen = _choose(headers, rows, source, named, progress)
    if not chosen or not chosen.columns[1:] or source is BARKID:
        return chosen
    north, east = (_hemisphere_column(letters, headers, rows) for letters in _HEMISPHERES)
    return replace(chosen, hemisphere_columns=(north, east))


def _choose(
    headers: Headers, rows: Sequence[Row], source: Source, named: Sequence[str], progress: Progress
) -> Coordinates | None:
    found = [dict(_candidates(list(level), headers, rows)) for level in headers.levels]
    known = tuple(filter(None, map(headers.find, source.degrees)))
    if columns := tuple(map(headers.require, named)) or (known if len(known) == 2 else ()):
        if source is BARKID and not named:
            # Beside `table_latitude`, the position is the photos' and the accuracy the table's.
            return Coordinates(columns, None if "table_latitude" in headers.proper else ACCURACY)
        recognised = (it for level in found for it in level if it.columns == columns)
        return next(recognised, Coordinates(columns, headers.find(*_ACCURACY_NAMES)))
    for candidates, level in zip(found, headers.levels, strict=True):
        if chosen := _one_of(candidates, headers, rows):
            if not chosen.columns[1:] and _SAYS_DEGREES.isdisjoint(_words(chosen.columns[0])):
                _refuse_metres(chosen, headers, rows)
            is_the_plots = _is_of_a_plot(candidates[chosen])
            return (is_the_plots and _x_and_y_within(chosen, list(level), rows)) or chosen
        if chosen := _x_and_y(list(level), headers, rows, progress):
            return chosen
    cells = {column: filled_cells(column, rows) for column in headers.columns}
    unread = [
        column
        for column, own in cells.items()
        if looks_like_position(column, own) or _mostly(has_position, own)
    ]
    if unread:
        progress.notice(
            f"No position was taken from {some(unread, 9)}. If they hold the trees' degrees, give "
            f"{_ASK}, or one --position-column for a column of points."
        )
    return None


def looks_like_position(column: str, cells: Sequence[str]) -> bool:
    """By its header or, since people name columns freely, by most of its filled `cells`."""
    words = set(_words(column))
    if is_measure(column) or not any(re.search(r"\d", cell) for cell in cells):
        return False
    if words & {*_LATITUDE, *_LONGITUDE, "x", "y", "easting", "northing", "wkt", "geopoint", "utm"}:
        return True
    decimals = 3 if words.isdisjoint(_SAYS_DEGREES) else 1
    return _mostly(lambda it: is_point(it, decimals) or _COORDINATE.fullmatch(it), cells)


def _mostly(is_so: Callable[[str], object], cells: Sequence[str]) -> bool:
    """Judged by an even sample, where there are many."""
    sample = cells[:: len(cells) // _CELLS_ASKED + 1]
    return sum(bool(is_so(cell)) for cell in sample) > len(sample) / 2


def _words(column: str) -> list[str]:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", " ", column)
    spaced = re.sub(r"(?i)(?<![a-z])(lat|lon|long|lng)(?=(lat|lon|long|lng)\b)", r"\1 ", spaced)
    return re.findall(r"[^\W\d_]+|\d+", spaced.lower())


def _hemisphere_column(letters: set[str], headers: Headers, rows: Sequence[Row]) -> str | None:
    """Such as `GPSLatitudeRef` or `N/S`. A `side` or an `aspect` holds the same letters."""
    for column in sorted(headers.columns):
        words = set(_words(column))
        if words & _OF_A_HEMISPHERE or (len(words) == 2 and words <= letters):
            cells = set(map(str.lower, filled_cells(column, rows)))
            if cells and cells <= letters:
                return column
    return None


def _is_of_a_plot(subject: Subject) -> bool:
    return bool(subject) and _OF_A_PLOT.issuperset(subject)


def _by_subject(columns: Sequence[str], axis: set[str]) -> dict[Subject, list[str]]:
    """The columns whose header is one of the words in `axis`, and a subject."""
    found = defaultdict(list)
    for column in columns:
        words = _words(column)
        for at in (at for at, word in enumerate(words) if word in axis):
            found[_subject(words[:at] + words[at + 1 :])].append(column)
    return found


def _subject(words: Sequence[str]) -> Subject:
    return tuple(word for word in words if word not in _NO_SUBJECT)


def _candidates(
    columns: Sequence[str], headers: Headers, rows: Sequence[Row]
) -> Iterator[tuple[Coordinates, Subject]]:
    """A pair of headers that differ only by their axis, or a column whose cells are points."""
    latitudes, longitudes, accuracies = (
        _by_subject(columns, axis) for axis in (_LATITUDE, _LONGITUDE, _ACCURACY)
    )

    def accuracy(subject: Subject) -> str | None:
        own = accuracies.get(subject, [])
        return own[0] if len(own) == 1 else None if subject else headers.find(*_ACCURACY_NAMES)

    for subject in latitudes.keys() & longitudes.keys():
        for pair in product(latitudes[subject], longitudes[subject]):
            cells = [cell for column in pair for cell in filled_cells(column, rows)]
            # `name_lat` and `name_long`, or a crown's two widths, are a pair too.
            is_plain = subject in ((), ("tree",)) or _is_of_a_plot(subject)
            if (
                pair[0] != pair[1]
                and cells
                and (is_plain or any(has_decimals(it, 3) for it in cells))
            ):
                yield Coordinates(pair, accuracy(subject)), subject
    for column in (it for it in columns if not is_measure(headers.proper[it])):
        words = _words(column)
        axes = [word for word in words if word in {*_LATITUDE, *_LONGITUDE, "x", "y"}]
        subject = _subject([word for word in words if word not in axes])
        is_named = bool(axes[1:]) or not _NO_SUBJECT.isdisjoint(set(words) - {"the", *"nsew"})
        uses = Counter(filled_cells(column, rows))
        points = sum(uses[it] for it in uses if is_point(it, 1 if is_named else _PRECISE))
        if points > (0 if is_named else uses.total() / 2):
            longitude_first = bool(axes[1:]) and axes[0] in {*_LONGITUDE, "x"}
            yield Coordinates((column,), accuracy(subject), longitude_first), subject


def _one_of(
    candidates: dict[Coordinates, Subject], headers: Headers, rows: Sequence[Row]
) -> Coordinates | None:
    def rank(subject: Subject) -> int:
        return 0 if subject == ("tree",) else 2 if _is_of_a_plot(subject) else 1

    # A form's group may stand in front of `start-geopoint`.
    ranks = {it: rank(of) for it, of in candidates.items() if _WARM_UP.isdisjoint(of[-1:])}
    best = [it for it in ranks if ranks[it] == min(ranks.values())]
    if len(best) < 2:
        return next(iter(best), None)
    # KoBoToolbox writes each point whole, and then again in parts.
    best.sort(
        key=lambda it: (-len(filled_cells(it.columns[0], rows)), -len(it.columns), it.columns)
    )
    for rival, row in product(best[1:], rows):
        taken, other = best[0].read(row), rival.read(row)
        if other and (not taken or taken.metres_to(other) > _SAME_PLACE_METRES):
            raise DataError(
                f"{headers.where} has more than one position: in {'; in '.join(map(str, best))}. "
                f"Choose with {_ASK}, or one --position-column for a column of points."
            )
    return best[0]


def _y_and_x_columns(columns: Sequence[str]) -> Coordinates | None:
    norths, easts = (_by_subject(columns, it) for it in ({"y", "northing"}, {"x", "easting"}))
    for subject in (("tree",), (), ("coord",)):
        if subject in norths and subject in easts:
            return Coordinates((min(norths[subject]), min(easts[subject])))
    return None


def _x_and_y_within(
    plot: Coordinates, columns: Sequence[str], rows: Sequence[Row]
) -> Coordinates | None:
    """x and y are the trees' own degrees if, taken so, they all lie around their plots."""
    if pair := _y_and_x_columns(columns):
        with suppress(DataError):  # They are projected.
            both = ((pair.read(row), plot.read(row)) for row in rows)
            metres = [own.metres_to(centre) for own, centre in both if own and centre]
            return pair if metres and max(metres) < _WIDEST_PLOT_METRES else None
    return None


def _x_and_y(
    columns: Sequence[str], headers: Headers, rows: Sequence[Row], progress: Progress
) -> Coordinates | None:
    """These are as often metres within a plot as degrees, so they must prove to be degrees."""
    if not (pair := _y_and_x_columns(columns)):
        return None
    cells = [cell for column in pair.columns for cell in filled_cells(column, rows)]
    if any(re.match(r"-?\d{4}", cell) for cell in cells):
        return pair  # Which is refused when it is read, as projected.
    if not any(has_decimals(cell, _PRECISE) for cell in cells):
        return None
    if fixes := _beside_photos(pair, rows):
        return pair if any(not position.is_far_from(fix) for position, fix in fixes) else None
    if _is_widely_spread(pair, rows):
        raise _metres_or_degrees(pair, headers)
    progress.notice(f"{pair} are taken as degrees. If they are not, give --ignore-table-positions.")
    return pair


def _refuse_metres(points: Coordinates, headers: Headers, rows: Sequence[Row]) -> None:
    """A column headed `position` or `WKT` may hold metres within a plot, as x and y may."""
    if fixes := _beside_photos(points, rows):
        is_doubtful = all(
            position.metres_to(fix) > _ANOTHER_REGION_METRES and not is_slip(position, fix)
            for position, fix in fixes
        )
    else:
        cells = filled_cells(points.columns[0], rows)
        is_rough = not any(has_decimals(cell, _PRECISE) for cell in cells)
        is_doubtful = is_rough and _is_widely_spread(points, rows)
    if is_doubtful:
        raise _metres_or_degrees(points, headers)


def _beside_photos(columns: Coordinates, rows: Sequence[Row]) -> list[tuple[Position, Position]]:
    """For some photos that have a position: their row's, and their own."""
    filled = ((photo, row) for row in rows if row.text(columns.columns[0]) for photo in row.photos)
    asked = heapq.nsmallest(_PHOTOS_ASKED, filled, key=lambda it: it[0].path)
    pairs = ((columns.read(row), position_in(metadata_of(photo))) for photo, row in asked)
    return [(recorded, own) for recorded, own in pairs if recorded and own]


def _is_widely_spread(columns: Coordinates, rows: Sequence[Row]) -> bool:
    positions = filter(None, map(columns.read, rows))
    axes = zip(*((it.latitude, it.longitude) for it in positions), strict=True)
    return any(max(axis) - min(axis) > _WIDEST_SURVEY_DEGREES for axis in axes)


def _metres_or_degrees(columns: Coordinates, headers: Headers) -> DataError:
    options = " ".join(f'--position-column "{column}"' for column in columns.columns)
    return DataError(
        f"{headers.where}: {columns} could be metres within a plot, or degrees. If they are "
        f"degrees, give {options}. If not, give --ignore-table-positions."
    )
