"""Which plot each row stands in, how large the plots are, and which were found empty."""

import math
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from barkid.errors import DataError
from barkid.inventory.identity import joined_name, spellings
from barkid.inventory.options import TableOptions
from barkid.inventory.readers import headers as known
from barkid.inventory.readers.headers import Headers
from barkid.inventory.readers.sheets import Row, column_key, filled_cells, plain_figures
from barkid.inventory.trees import Plot
from barkid.progress import SILENT, Progress
from barkid.text import count, fold, some

M2_PER_UNIT = {"m2": 1.0, "ha": 10_000.0, "ac": 4046.8564224}
USUAL_M2 = (1, 1_000_000)

_UNIT_SPELLINGS = {
    **dict.fromkeys(("m2", "m^2", "sqm", "squaremetres", "squaremeters"), "m2"),
    **dict.fromkeys(("ha", "hectare", "hectares"), "ha"),
    **dict.fromkeys(("ac", "acre", "acres"), "ac"),
}
_UNIT = "|".join(map(re.escape, _UNIT_SPELLINGS))
_NUMBER = r"\d*[.,]?\d+"
_AREA_HEADER = re.compile(
    rf"(?:sample)?(?:plot|quadrat|transect)(?:area|size)(?:[(\[]?(?:in)?(?:{_UNIT})[)\]]?)?"
)
# A bare `area` is as often the name of a place.
_LAST_RESORT_HEADER = re.compile(rf"area[(\[]?(?:in)?(?:{_UNIT})[)\]]?")
_UNIT_IN_HEADER = re.compile(rf"(?:area|size|[(\[])(?:in)?({_UNIT})[)\]]?$")
_AREA = re.compile(rf"({_NUMBER})({_UNIT})?")
_SIDES = re.compile(rf"({_NUMBER})m?[x\u00d7*]({_NUMBER})m")
# 1,250 and 10.000 are thousands of square metres, while 314.159 is not.
_THOUSANDS = re.compile(r"[1-9],\d{3}|10,000")
# 78.500 is a small circle, or nearly 8 ha.
_THOUSANDS_OR_DECIMALS = re.compile(r"(?!10,000)[1-9]\d,\d00")
# With no unit, a plot of 0.04 can only be in hectares. One of 4 could be in either.
_SURELY_HA_BELOW, _SURELY_M2_FROM = 1, 10
_KINDS_OF_PLOT = ("plot", "quadrat", "transect")
_ABOVE_PLOTS = ("forest", "park", "site", "stand", "compartment", "block", "cluster", "transect")


@dataclass(frozen=True, slots=True)
class PlotRecord:
    """What one tree's rows, or one row with no tree, say of a plot."""

    survey: str
    places: tuple[tuple[str, str], ...]
    """Each after its kind, such as `site`, and from the largest to the plot itself."""
    areas: frozenset[str]
    """As they are written."""
    area_unit: str | None

    @property
    def number(self) -> str:
        """The plot's own part of its name."""
        return self.places[-1][1]


type _Names = dict[PlotRecord, tuple[str, ...]]


class PlotColumns:
    """The columns of one sheet that tell of plots."""

    def __init__(
        self,
        headers: Headers,
        rows: Sequence[Row],
        tree_columns: Sequence[str],
        options: TableOptions,
        progress: Progress,
    ) -> None:
        self.places = _place_columns(headers, rows, tree_columns, options)
        """By their kind. The last is the plot's own, and the others may tell plots apart."""
        self.are_users_choice = bool(options.plot_columns)
        self.area = _area_column(headers, rows, options, progress) if self.places else None
        self.unused_area = None if self.places else _unused_area_column(headers, rows, options)
        """A column of areas, in a sheet that has none of plots."""
        self.area_unit = self.area and _area_unit(self.area, headers, rows, options, progress)

    @property
    def column(self) -> str | None:
        """The one that numbers the plots."""
        return next(reversed(self.places.values()), None)

    def record(self, survey: str, rows: Sequence[Row]) -> PlotRecord | None:
        """None unless the rows name one plot, in whichever of them it is written."""
        cells = {kind: set(filled_cells(column, rows)) for kind, column in self.places.items()}
        own = next(reversed(cells.values()), set())
        if not own or (len(own) > 1 and len(set(spellings(own, SILENT).values())) > 1):
            return None
        places = tuple((kind, min(texts, default="")) for kind, texts in cells.items())
        areas = frozenset(filled_cells(self.area, rows)) if self.area else frozenset()
        return PlotRecord(survey, places, areas, self.area_unit)


def name_plots(
    records: Sequence[PlotRecord | None], columns: PlotColumns, where: str, progress: Progress
) -> tuple[list[Plot | None], list[str]]:
    """The plot of each record, and the columns that its name is made of.

    Where two sites have a plot 3, every plot has its site in front.
    """
    distinct = list(dict.fromkeys(filter(None, records)))
    texts = (text for record in distinct for _, text in record.places)
    spelling = spellings(texts, SILENT) | {"": ""}
    spellings((record.number for record in distinct), progress)  # To point out `1` beside `01`.
    names: _Names = {record: (spelling[record.number],) for record in distinct}
    *above, own = columns.places
    used = [columns.places[own]]
    for kind in reversed(above):
        places = {record: spelling[dict(record.places).get(kind, "")] for record in names}
        if (qualified := _qualified(names, places, always=columns.are_users_choice)) is not None:
            names, used = qualified, [columns.places[kind], *used]
    members = defaultdict(list)
    for record, name in names.items():
        members[record.survey, joined_name(name)].append(record)
    areas = _areas(members, where, progress)
    plots = {
        record: Plot(name, survey, areas[survey, name])
        for (survey, name), own_records in members.items()
        for record in own_records
    }
    return [plots.get(record) if record else None for record in records], used


def _qualified(names: _Names, places: dict[PlotRecord, str], *, always: bool) -> _Names | None:
    """With each record's place in front. None if no two places have a plot of one name."""
    seen: dict[object, set[str]] = defaultdict(set)
    for record, name in names.items():
        seen[record.survey, name].update(filter(None, [places[record]]))
    if not always and all(len(it) < 2 for it in seen.values()):
        return None
    qualified = {}
    for record, name in names.items():
        # A site that is written once holds for its plot, unless another has that number too.
        possible = [places[record]] if places[record] else list(seen[record.survey, name])
        if len(possible) == 1:
            qualified[record] = (*possible, *name)
    return qualified


def _areas(
    records: dict[tuple[str, str], list[PlotRecord]], where: str, progress: Progress
) -> dict[tuple[str, str], float | None]:
    areas, doubts = {}, []
    for (survey, name), own in records.items():
        read = {
            cell: area_m2(cell, it.area_unit) for it in own if it.area_unit for cell in it.areas
        }
        values = set(read.values())
        areas[survey, name] = next(iter(values)) if len(values) == 1 else None
        if read and not areas[survey, name]:
            doubts.append(f"{name} ({' and '.join(sorted(read))})")
    if doubts:
        progress.notice(
            f"{where}: the area of {count(len(doubts), 'plot')} was not used, as it differs "
            f"between rows, or is not plainly from 1 m2 to 100 ha: {some(doubts)}."
        )
    return areas


def area_m2(cell: str, unit: str) -> float | None:
    """Such as `400`, `0,04 ha` or `20 x 25 m`. None for what is no plot's area."""
    text = fold(plain_figures(cell)).replace(".", ",").rstrip(",").replace("sq,", "sq")
    if sides := _SIDES.fullmatch(text):
        area = math.prod(float(side.replace(",", ".")) for side in sides.groups())
    elif written := _AREA.fullmatch(text):
        unit = _UNIT_SPELLINGS.get(written[2], unit)
        if unit == "m2" and _THOUSANDS_OR_DECIMALS.fullmatch(written[1]):
            return None
        is_grouped = unit == "m2" and _THOUSANDS.fullmatch(written[1])
        area = float(written[1].replace(",", "" if is_grouped else ".")) * M2_PER_UNIT[unit]
    else:
        return None
    return round(area, 2) if USUAL_M2[0] <= area <= USUAL_M2[1] else None


def _place_columns(
    headers: Headers, rows: Sequence[Row], tree_columns: Sequence[str], options: TableOptions
) -> dict[str, str]:
    if known.SAMPLE_PLOT in headers.proper:
        return {"plot": known.SAMPLE_PLOT}
    if options.plot_columns:
        return {it: it for it in map(headers.named, options.plot_columns) if it}

    def column_for(kind: str) -> str | None:
        found = headers.matching(known.place_names(kind))
        return next((it for it in found if any(row.text(it) for row in rows)), None)

    own = next(((it, column) for it in _KINDS_OF_PLOT if (column := column_for(it))), None)
    if not own:
        return {}
    kind, column = own
    above = {it: found for it in _ABOVE_PLOTS if it != kind and (found := column_for(it))}
    # In --tree-column estate --tree-column plot --tree-column tree, each estate has a plot 1.
    before = tree_columns[: tree_columns.index(column)] if column in tree_columns else []
    return {it: it for it in before if it not in above.values()} | above | {kind: column}


def _area_column(
    headers: Headers, rows: Sequence[Row], options: TableOptions, progress: Progress
) -> str | None:
    if known.SAMPLE_PLOT_M2 in headers.proper:
        return known.SAMPLE_PLOT_M2
    if options.plot_area_column:
        return headers.named(options.plot_area_column)
    keys = {column: column_key(header) for column, header in headers.proper.items()}
    if column := next((it for it in keys if _AREA_HEADER.fullmatch(keys[it])), None):
        return column
    if not (column := next((it for it in keys if _LAST_RESORT_HEADER.fullmatch(keys[it])), None)):
        return None
    unit = _unit_in(headers.proper[column]) or "m2"
    if any((area_m2(it, unit) or 0) > M2_PER_UNIT["ha"] for it in set(filled_cells(column, rows))):
        progress.notice(
            f"{headers.where}: {column} is over a hectare, as a whole stand's would be, and was "
            f'not used. If it is that of the plots, give --plot-area-column "{column}".'
        )
        return None
    return column


def _unused_area_column(headers: Headers, rows: Sequence[Row], options: TableOptions) -> str | None:
    try:
        column = _area_column(headers, rows, options, SILENT)
    except DataError:  # The option may be meant for another table of the run.
        return None
    return column if column and filled_cells(column, rows) else None


def _unit_in(header: str) -> str | None:
    """At its end, as in `plot area (sq m)` or `Fläche_ha`."""
    said = _UNIT_IN_HEADER.search(column_key(header))
    return _UNIT_SPELLINGS.get(said[1] if said else column_key(re.split("[ _]", header)[-1]))


def _area_unit(
    column: str, headers: Headers, rows: Sequence[Row], options: TableOptions, progress: Progress
) -> str | None:
    if column == known.SAMPLE_PLOT_M2:
        return "m2"
    if options.plot_area_unit and options.plot_area_column:
        return options.plot_area_unit
    if said := _unit_in(headers.proper[column]):
        return said
    if options.plot_area_unit:
        return options.plot_area_unit
    bare = {
        it for it in map(plain_figures, filled_cells(column, rows)) if re.fullmatch(_NUMBER, it)
    }
    if not bare:
        return "m2"
    values = [area_m2(it, "m2") or float(it.replace(",", ".")) for it in bare]
    unit = None
    if max(values) < _SURELY_HA_BELOW:
        unit = "ha"
    elif min(values) >= _SURELY_M2_FROM:
        unit = "m2"
    outcome = f"is taken as {unit}" if unit else "was not used"
    progress.notice(
        f"{headers.where}: {column} has no unit, and {outcome}. Write m2, ha or ac in the header, "
        "or give --plot-area-unit."
    )
    return unit
