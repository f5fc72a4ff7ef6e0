"""The workbook: a survey's trees, its stand tables, and what a reader must know of them."""

from collections.abc import Sequence
from typing import BinaryIO

from barkid.inventory.readers.headers import SURVEY
from barkid.inventory.stand.tables import StandTables, Table
from barkid.survey.cell_types import clock_time, typed_column
from barkid.survey.survey import Survey
from barkid.survey.tree_table import MeasuredTable
from barkid.survey.xlsx import Sheet, Value, check_size, write_xlsx
from barkid.text import count
from barkid.version import __version__

_FIXED_SPECIES_COLUMNS = 6
_DECIMALS = {"latitude": 6, "longitude": 6, "tree_basal_area_m2": 4}
_HOW_TO_READ = {
    "Names": "A tree is counted under its species in the sheet Trees. That is a person's name from "
    "confirmed_species or else the model's, if its status is identified. An uncertain, unfamiliar "
    "or unreadable tree has no name. A name that is only in recorded_species is compared with "
    "the model's answer, and is not counted.",
    "Stems": "Each diameter is one stem, so a forked tree has several. Dead trees are counted "
    "like any other.",
    "Headers": "A header that ends in _se is the standard error over plots, and _low and _high "
    "are the ends of the 95% interval. An empty cell is not known, and is not zero.",
    "Changes": "The tables hold values, and do not follow changes to Trees. To renew them, write "
    "your names under confirmed_species, and run barkid again with this workbook as --trees.",
}


def write_workbook(file: BinaryIO, survey: Survey, title: str) -> None:
    """Write the sheets Trees, Species, Plots, Diameters and About."""
    check_size("Trees", len(survey.inventory.trees), len(survey.columns))  # Before the slow part.
    table = MeasuredTable.of(survey)
    stands = table.stands
    surveys = [stand.survey for stand in stands]
    sheets = [
        _trees(table, survey.options.table.decimal_mark),
        *(_stacked(alike, surveys) for alike in zip(*(it.tables for it in stands), strict=True)),
        _about(survey, title, stands),
    ]
    write_xlsx(file, sheets, title, first_shown="Species")
    for stand in stands:
        for caution in stand.cautions:
            survey.progress.notice(f"Survey {stand.survey}: {caution}" if stand.survey else caution)


def _trees(table: MeasuredTable, decimal_mark: str | None) -> Sheet:
    columns: list[Sequence[Value]] = []
    for index, name in enumerate(table.header):
        cells = [row[index] for row in table.rows]
        if name in table.users_columns:
            columns.append(typed_column(name, cells, decimal_mark))
        else:
            columns.append(list(map(clock_time, cells)) if name == "taken_at" else cells)
    decimals = [_DECIMALS.get(name) for name in table.header]
    return Sheet("Trees", table.header, list(zip(*columns, strict=True)), decimals, has_filter=True)


def _stacked(tables: Sequence[Table], surveys: Sequence[str]) -> Sheet:
    """The same table of each survey, one under another, each with its own total."""
    name = tables[0].name
    decimals = {column.key: column.decimals for column in tables[0].columns}
    header = list(decimals)
    if any(surveys):
        header.insert(_FIXED_SPECIES_COLUMNS if name == "Species" else 1, SURVEY)
    rows, totals = [], set()
    for table, survey in zip(tables, surveys, strict=True):
        for row in (*table.rows, table.total):
            rows.append([row.get(key, survey) for key in header])
        totals.add(len(rows) - 1)
    return Sheet(name, header, rows, [decimals.get(key) for key in header], bold_rows=totals)


def _about(survey: Survey, title: str, stands: Sequence[StandTables]) -> Sheet:
    source = survey.name_source
    rows = [
        ("Title", title),
        ("Made by", f"barkid {__version__}"),
        ("Model", f"{source.name}. {source.limits}".strip()),
    ]
    if survey.withholder:
        rows.append(("Positions", "They are withheld."))
    if loose := survey.inventory.loose_photos:
        rows.append(("Left out", f"{count(len(loose), 'photo')} in no tree's row or folder."))
    headings = set()
    for stand in stands:
        if stand.survey:
            headings.add(len(rows))
            rows.append(("Survey", stand.survey))
        rows.append(("Totals", " ".join(stand.summary)))
        rows.append(("Whose names", stand.whose_names))
        rows += [("Caution", caution) for caution in stand.cautions]
    headings.add(len(rows))
    rows.append(("How to read it", ""))
    rows += _HOW_TO_READ.items()
    notes = (note for stand in stands for table in stand.tables for note in table.notes)
    rows += [("Method", note) for note in dict.fromkeys(notes)]
    return Sheet("About", ["topic", "text"], rows, [None, None], bold_rows=headings, is_prose=True)
