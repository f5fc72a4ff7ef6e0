"""Which columns give diameters or girths, in what unit, and what stems a tree's rows make."""

import math
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import median

from barkid.inventory.diameters import (
    UNIT_SPELLINGS,
    USUAL_CM,
    Commas,
    Diameters,
    Notation,
    parse_diameters,
)
from barkid.inventory.options import TableOptions
from barkid.inventory.readers.headers import (
    STEM_NAMES,
    STEMS_DBH,
    Headers,
    diameter_header,
    is_result_column,
)
from barkid.inventory.readers.sheets import Row, column_key, filled_cells
from barkid.inventory.trees import SEVERAL
from barkid.progress import Progress
from barkid.text import some

# Where a header has no unit, centimetres are believed if the middle stem is within these.
_USUAL_MEDIAN_CM = (2, 100)
_SAME_STEM = 0.05
"""A diameter and a girth that differ by no more than this share are of one stem."""
_MEASURED_TWICE = 0.25
_ENOUGH_TREES = 5
_HINTS = re.compile("dbh|gbh|diam|girth|circumf")
_NOT_OF_A_STEM = re.compile("crown|canopy|plot|class|refused|height(?<!breastheight)")


@dataclass(frozen=True)
class Measurement:
    """One way in which a table gives a tree's size: a column, or one for each stem."""

    columns: tuple[str, ...]
    notation: Notation
    is_unit_assumed: bool = False
    is_usable: bool = True

    def __str__(self) -> str:
        girth = "girth in " * self.notation.is_girth
        how = f"{girth}{self.notation.unit}" if self.is_usable else "not used"
        return f"{' and '.join(self.columns)} ({how})"

    def in_row(self, row: Row) -> Diameters:
        """The stems in all its columns."""
        return _together([parse_diameters(row.text(it), self.notation) for it in self.columns])


class DiameterColumns:
    """Nothing in a cell stops a job: what is doubtful is flagged, or left out and flagged."""

    def __init__(
        self,
        headers: Headers,
        rows: Sequence[Row],
        options: TableOptions,
        progress: Progress,
        *,
        is_barkids: bool,
    ) -> None:
        self._headers, self._is_barkids = headers, is_barkids
        self._stem_column = next(iter(headers.matching(STEM_NAMES)), None)
        if STEMS_DBH in headers.proper:
            found, options = [Measurement((STEMS_DBH,), Notation())], TableOptions()
        else:
            found = (
                _named(headers, options) if options.names_diameters else _usual(headers, options)
            )
        self.measurements = [_checked(it, rows, options, headers.where, progress) for it in found]
        if not (found or options.names_diameters):
            _point_out_others(headers, progress)

    def are_filled(self, row: Row) -> bool:
        """Whether the row has anything but blanks and zeros in them."""
        return any(it.in_row(row) for it in self.measurements)

    def of_tree(self, rows: Sequence[Row], date_column: str | None) -> Diameters:
        """Where a tree has both a diameter and a girth, they must agree."""
        usable = (it for it in self.measurements if it.is_usable)
        readings = [(it, self._in_rows(it, rows, date_column)) for it in usable]
        filled = [(it, reading) for it, reading in readings if reading]
        if not filled:
            return Diameters()
        (first, taken), *others = filled
        for other, reading in others:
            if taken.stems_cm and reading.stems_cm and not _agree(taken, reading):
                return Diameters(doubt=f"{first} and {other} disagree")
        return taken

    def _in_rows(
        self, measurement: Measurement, rows: Sequence[Row], date_column: str | None
    ) -> Diameters:
        # A row of photos repeats the cells of the row above it.
        sheet = self._headers.sheet_of(measurement.columns[0])
        own = rows
        if sheet:
            own = [row for row in rows if row.sheet == sheet] or rows[:1]
        if self._is_barkids and any(SEVERAL in own[0].raw(it) for it in measurement.columns):
            return Diameters(doubt="its rows had different diameters: put + between stems")
        measured = [(row, it) for row in own if (it := measurement.in_row(row))]
        if len(measured) < 2:
            return measured[0][1] if measured else Diameters()
        if len({row.text(date_column)[:10] for row, _ in measured} - {""}) > 1:
            if len({reading for _, reading in measured}) == 1:
                return measured[0][1]
            return Diameters(doubt="it has different diameters on different days")
        if self._headers.is_sheet_of_stems(measurement.columns[0]):
            return _together([reading for _, reading in measured])
        if all(row.text(self._stem_column) for row, _ in measured):
            return _by_stem_number([(row.text(self._stem_column), it) for row, it in measured])
        return _by_value(measured)


def _together(readings: Sequence[Diameters]) -> Diameters:
    """A tree with a stem that cannot be read has no size, rather than too small a one."""
    if len(readings) == 1:
        return readings[0]
    if unread := next((it for it in readings if it.doubt and not it.stems_cm), None):
        return unread
    stems = tuple(stem for reading in readings for stem in reading.stems_cm)
    return Diameters(stems, next((it.doubt for it in readings if it.doubt), ""))


def _by_stem_number(measured: Sequence[tuple[str, Diameters]]) -> Diameters:
    stems: dict[str, Diameters] = {}
    for number, reading in measured:
        if stems.setdefault(number, reading) != reading:
            return Diameters(doubt=f"stem {number} has two diameters")
    return _together(list(stems.values()))


def _by_value(measured: Sequence[tuple[Row, Diameters]]) -> Diameters:
    """For rows that do not number their stems. A value that each photo's row repeats is one."""
    rows_of = defaultdict(list)
    for row, reading in measured:
        rows_of[reading].append(row)
    stems = []
    for reading, rows in rows_of.items():
        is_repeated = len({row.photos for row in rows if row.photos}) > 1
        stems += [reading] * (1 if is_repeated else len(rows))
    whole = _together(stems)
    # Equal rows may be a line typed twice, and rows with their own photos a slip of the pen.
    has_photos_each = len({row.photos for row, _ in measured if row.photos}) > 1
    if stems[1:] and not whole.doubt and (has_photos_each or len(stems) > len(rows_of)):
        return replace(whole, doubt=f"its rows are taken as {len(whole.stems_cm)} stems")
    return whole


def _agree(first: Diameters, second: Diameters) -> bool:
    """By basal area, since one column may hold the stems and the other their equivalent."""
    sizes = math.hypot(*first.stems_cm), math.hypot(*second.stems_cm)
    return math.isclose(*sizes, rel_tol=_SAME_STEM, abs_tol=0.5)


def _named(headers: Headers, options: TableOptions) -> list[Measurement]:
    found = []
    for names, is_girth in ((options.diameter_columns, False), (options.girth_columns, True)):
        if columns := tuple(filter(None, map(headers.named, names))):
            said = diameter_header(headers.proper[columns[0]])
            unit = options.diameter_unit or said.unit
            notation = Notation(unit or "cm", is_girth or said.is_girth)
            found.append(Measurement(columns, notation, is_unit_assumed=not unit))
    return found


def _usual(headers: Headers, options: TableOptions) -> list[Measurement]:
    """dbh1 and dbh2 are the stems of one measurement, while dbh and girth are two."""
    said = {it: diameter_header(headers.proper[it]) for it in headers.columns_of_trees}
    said = {column: header for column, header in said.items() if header.is_known}
    # Stems are numbered from 1, so the 25 of `dbh_25` is something else, such as a year.
    said = {it: header for it, header in said.items() if header.stem <= len(said) + 1}
    # Beside a diameter, `cbh` is the height of the crown's base.
    said = {it: header for it, header in said.items() if header.word != "cbh"} or said
    families: dict[object, dict[int, str]] = defaultdict(dict)
    for column, header in sorted(said.items(), key=lambda it: (it[1].is_girth, it[1].stem)):
        units = {it.unit for it in said.values() if it.word == header.word and it.stem < 2}
        # `dbh2` shares the unit of `dbh (mm)`.
        unit = header.unit or (next(iter(units)) if header.stem > 1 and len(units) == 1 else None)
        family = (header.word, unit, headers.sheet_of(column))
        stem = max(header.stem, 1)
        families[(*family, column) if stem in families[family] else family][stem] = column
    found = []
    for by_stem in families.values():
        columns = tuple(by_stem.values())
        first = said[columns[0]]
        unit = first.unit or options.diameter_unit
        found.append(Measurement(columns, Notation(unit or "cm", first.is_girth), not unit))
    return found


def _checked(
    measurement: Measurement,
    rows: Sequence[Row],
    options: TableOptions,
    where: str,
    progress: Progress,
) -> Measurement:
    """The same, with what its cells show of their commas, and whether they can be believed."""
    cells = [cell for column in measurement.columns for cell in filled_cells(column, rows)]
    mark = options.decimal_mark
    commas = Commas(mark == "comma", are_certain=True) if mark else Commas.in_column(cells)
    notation = replace(measurement.notation, commas=commas)
    # A header of two lines has the unit in its second.
    unit_below = UNIT_SPELLINGS.get(cells[0].strip("()[]").lower()) if cells else None
    if unit_below and measurement.is_unit_assumed:
        measurement = replace(measurement, is_unit_assumed=False)
        notation = replace(notation, unit=unit_below)
    measurement = replace(measurement, notation=notation)
    if measurement.columns == (STEMS_DBH,):
        return measurement
    names = " and ".join(measurement.columns)
    if not options.names_diameters and _is_one_stem_twice(measurement, rows):
        option = "--girth-column" if notation.is_girth else "--diameter-column"
        as_stems = " ".join(f'{option} "{it}"' for it in measurement.columns)
        progress.notice(
            f"{where}: nearly every tree has two like values in {names}, as if one stem was "
            "measured twice, so they were not used. If so, put their mean in a new column, and "
            f"name that with {option}. If they are two stems, give {as_stems}."
        )
        return replace(measurement, is_usable=False)
    return _with_unit_checked(measurement, cells, where, progress)


def _with_unit_checked(
    measurement: Measurement, cells: Sequence[str], where: str, progress: Progress
) -> Measurement:
    """A unit that nobody stated is dropped if it makes the trees too wide or too thin."""
    names = " and ".join(measurement.columns)
    bare = [cell for cell in cells if cell[-1].isdigit()]
    readings = (parse_diameters(cell, measurement.notation) for cell in bare)
    if not (stems := [stem for reading in readings for stem in reading.stems_cm]):
        return measurement
    middle, unit = median(stems), measurement.notation.unit
    sizes = f"the middle stem is {middle:.4g} cm across and the widest {max(stems):.4g} cm"
    giants = sum(stem > USUAL_CM[1] for stem in stems)
    are_giants_common = giants > max(1, len(stems) / 10)
    if _USUAL_MEDIAN_CM[0] <= middle <= _USUAL_MEDIAN_CM[1] and not are_giants_common:
        if measurement.is_unit_assumed:
            progress.notice(
                f"{where}: {names} has no unit, and is taken as cm. If it is not, write the unit "
                "in the header or give --diameter-unit."
            )
    elif measurement.is_unit_assumed:
        progress.notice(
            f"{where}: {names} has no unit, and in cm {sizes}, so it was not used. Write the unit "
            "in the header, or give --diameter-unit with cm, mm, m or in."
        )
        return replace(measurement, is_usable=False)
    elif len(stems) >= _ENOUGH_TREES:
        progress.notice(f"{where}: with {names} in {unit}, {sizes}. Check the unit.")
    return measurement


def _is_one_stem_twice(measurement: Measurement, rows: Sequence[Row]) -> bool:
    """As with calipers held in two directions, or with two censuses side by side."""
    trees = [stems for row in rows if (stems := measurement.in_row(row).stems_cm)]
    alike = sum(len(it) > 1 and math.isclose(*it[:2], rel_tol=_MEASURED_TWICE) for it in trees)
    return len(trees) >= _ENOUGH_TREES and alike >= 0.8 * len(trees)


def _point_out_others(headers: Headers, progress: Progress) -> None:
    keys = {it: column_key(headers.proper[it]) for it in headers.columns_of_trees}
    keys = {it: key for it, key in keys.items() if not is_result_column(it)}
    if likely := [
        it for it, key in keys.items() if _HINTS.search(key) and not _NOT_OF_A_STEM.search(key)
    ]:
        progress.notice(
            f"{headers.where}: no diameters were read. If {some(likely)} holds them, give "
            "--diameter-column or --girth-column."
        )
