"""Choosing the columns of a table that hold a tree's position."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice, product
from typing import TypeAlias

from barkid.errors import DataError
from barkid.inventory.position import position_in
from barkid.inventory.readers.bursts import metadata_of
from barkid.inventory.readers.coordinates import (
    Coordinates,
    has_decimals,
    is_geopoint,
    is_wkt_point,
)
from barkid.inventory.readers.headers import ACCURACY, PLACES, Headers, is_measure
from barkid.inventory.readers.sheets import Row, filled_cells
from barkid.inventory.readers.sources import BARKID, Source
from barkid.progress import Progress
from barkid.text import some

Subject: TypeAlias = tuple[str, ...]
"""What a header says that the position is of: ("plot",) for `plot_lat`, and () for `gps_lat`."""

_LATITUDE, _LONGITUDE = {"latitude", "lat"}, {"longitude", "lon", "long", "lng"}
_ACCURACY = {"accuracy", "precision"}
_ACCURACY_NAMES = (ACCURACY, "coordinateUncertaintyInMeters", "positional accuracy", "accuracy m")
_NO_SUBJECT = {
    *("geopoint", "gps", "gnss", "location", "position", "coordinates", "coords", "point", "wkt"),
    *("geometry", "geom", "the", "decimal", "dd", "deg", "degrees", "wgs", "84"),
}
_OF_A_PLOT = {*PLACES, "centre", "center", "centroid"}
# A form takes these by itself when it is opened, before the receiver has settled.
_WARM_UP = {("start",), ("background",), ("warmup",), ("warm", "up")}
_PRECISE = 4
"""Decimals. A tape is never read to so many, and degrees need them."""
_PHOTOS_ASKED = 50
_SAME_PLACE_METRES = 15
"""Two columns this close are one position, rounded differently."""
_WIDEST_SURVEY_DEGREES = 1
_ASK = "--position-column LATITUDE --position-column LONGITUDE"


def choose_position(
    headers: Headers, rows: Sequence[Row], source: Source, named: Sequence[str], progress: Progress
) -> Coordinates | None:
    """`named` are the user's own choice. The tree's sheet wins over its plot's."""
    if len(named) > 2:
        raise DataError("--position-column takes a column of points, or latitude and longitude.")
    found = [dict(_candidates(list(level), headers, rows)) for level in headers.levels]
    known = tuple(filter(None, map(headers.find, source.degrees)))
    if columns := tuple(map(headers.require, named)) or (known if len(known) == 2 else ()):
        if source is BARKID and not named:
            # Beside `table_latitude`, the position is the photos' and the accuracy the table's.
            return Coordinates(columns, None if "table_latitude" in headers.proper else ACCURACY)
        recognised = (it for level in found for it in level if it.columns == columns)
        return next(recognised, Coordinates(columns, headers.find(*_ACCURACY_NAMES)))
    for candidates, level in zip(found, headers.levels, strict=True):
        if chosen := _one_of(candidates, headers, rows) or _x_and_y(
            list(level), headers, rows, progress
        ):
            return chosen
    unread = [it for it in headers.columns if looks_like_position(it, filled_cells(it, rows))]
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
    coordinate = re.compile(rf"[+-]?\d{{1,3}}[.,]\d{{{_PRECISE},}}|[NSEW -]*\d+ ?° ?\d.*")
    places = (is_wkt_point(it) or is_geopoint(it, 3) or coordinate.fullmatch(it) for it in cells)
    return sum(map(bool, places)) > len(cells) / 2


def _words(column: str) -> list[str]:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", column)
    return re.findall(r"[^\W\d_]+|\d+", spaced.lower())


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
            is_plain = subject in ((), ("tree",)) or _OF_A_PLOT.issuperset(subject)
            if (
                pair[0] != pair[1]
                and cells
                and (is_plain or any(has_decimals(it, 3) for it in cells))
            ):
                yield Coordinates(pair, accuracy(subject)), subject
    for column in (it for it in columns if not is_measure(headers.proper[it])):
        words = _words(column)
        axes = [word for word in words if word in _LATITUDE | _LONGITUDE]
        subject = _subject([word for word in words if word not in axes])
        is_named = bool(axes[1:]) or not _NO_SUBJECT.isdisjoint(set(words) - {"the"})
        cells = filled_cells(column, rows)
        points = sum(is_wkt_point(it) or is_geopoint(it, 1 if is_named else 3) for it in cells)
        if points > (0 if is_named else len(cells) / 2):
            longitude_first = bool(axes[1:]) and axes[0] in _LONGITUDE
            yield Coordinates((column,), accuracy(subject), longitude_first), subject


def _one_of(
    candidates: dict[Coordinates, Subject], headers: Headers, rows: Sequence[Row]
) -> Coordinates | None:
    def rank(subject: Subject) -> int:
        return 0 if subject == ("tree",) else 2 if subject and _OF_A_PLOT.issuperset(subject) else 1

    ranks = {it: rank(subject) for it, subject in candidates.items() if subject not in _WARM_UP}
    best = [it for it in ranks if ranks[it] == min(ranks.values())]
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
    return next(iter(best), None)


def _x_and_y(
    columns: Sequence[str], headers: Headers, rows: Sequence[Row], progress: Progress
) -> Coordinates | None:
    """These are as often metres within a plot as degrees, so they must prove to be degrees."""
    norths, easts = (_by_subject(columns, it) for it in ({"y", "northing"}, {"x", "easting"}))
    subjects = [it for it in (("tree",), (), ("coord",)) if it in norths and it in easts]
    if not subjects:
        return None
    pair = Coordinates((min(norths[subjects[0]]), min(easts[subjects[0]])))
    cells = [cell for column in pair.columns for cell in filled_cells(column, rows)]
    if any(re.match(r"-?\d{4}", cell) for cell in cells):
        return pair  # Which is refused when it is read, as projected.
    if not any(has_decimals(cell, _PRECISE) for cell in cells):
        return None
    located = [(position, row) for row in rows if (position := pair.read(row))]
    by_path = sorted(
        ((it, photo) for it, row in located for photo in row.photos), key=lambda it: it[1].path
    )
    own = ((it, position_in(metadata_of(photo))) for it, photo in islice(by_path, _PHOTOS_ASKED))
    if agreements := [not position.is_far_from(fix) for position, fix in own if fix]:
        return pair if any(agreements) else None
    axes = zip(*((it.latitude, it.longitude) for it, _ in located), strict=True)
    options = " ".join(f'--position-column "{column}"' for column in pair.columns)
    if any(max(axis) - min(axis) > _WIDEST_SURVEY_DEGREES for axis in axes):
        raise DataError(
            f"{headers.where}: {pair} could be metres within a plot, or degrees. If they are "
            f"degrees, give {options}. If not, give --ignore-table-positions."
        )
    progress.notice(f"{pair} are taken as degrees. If they are not, give --ignore-table-positions.")
    return pair
