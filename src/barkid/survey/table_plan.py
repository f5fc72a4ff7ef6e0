"""Trees from a user's table, with its positions, species and other columns."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import date
from pathlib import Path
from typing import Literal

from barkid.datasets.records import RESULT_MARKS, Record, Records, TableOptions, read_records
from barkid.datasets.tables import column_key, find_column
from barkid.errors import DataError
from barkid.photos.finder import Found
from barkid.progress import Progress
from barkid.survey.plan import Plan, Tree
from barkid.survey.positions import PositionColumns, reveals_position, without_positions
from barkid.survey.rows import is_result_column
from barkid.text import fold, some

Positions = Literal["table", "photos", "none"]

DATE_NAMES = ("event date", "date", "survey date", "taken at", "today", "start")
SEVERAL = " | "


def by_table(
    table: Path,
    found: Sequence[Found],
    options: TableOptions,
    positions: Positions,
    progress: Progress,
) -> Plan:
    records = read_records(table, options, progress)
    if not any(row.tree for row in records.rows):
        raise DataError(
            f"{table} has no `tree` column: name one with --tree-column, or several that together "
            f"tell trees apart. Its other columns: {some(records.columns, 20) or 'none'}."
        )
    members = defaultdict(list)
    for row in records.rows:
        if row.tree:
            members[row.tree].append(row)
        elif row.photos:
            raise DataError(f"{row.where}: a photo with no tree. Fill in every row's tree.")

    id_column = find_column(records.columns, ["occurrence id"])
    date_column = find_column(records.columns, DATE_NAMES)
    passed = _passed_through(records, id_column, positions)
    places = (
        PositionColumns(records.columns, records.rows, progress) if positions == "table" else None
    )
    scrub = without_positions if positions == "none" else str
    trees = []
    for name, rows in members.items():
        confirmed = _distinct(row.text(records.confirmed_column) for row in rows)
        if len(set(map(fold, confirmed))) > 1:
            raise DataError(f"{table}: tree {name} is confirmed as both {' and '.join(confirmed)}.")
        located = [place for row in rows if places and (place := places.read(row))]
        trees.append(
            Tree(
                scrub(name),
                list({photo.path: photo for row in rows for photo in row.photos}.values()),
                position=next(iter(located), None),
                date=_iso_date(rows, date_column),
                recorded_species=SEVERAL.join(
                    _distinct(row.text(records.label_column) for row in rows)
                )
                or None,
                confirmed_species=next(iter(confirmed), None),
                occurrence_id=rows[0].text(id_column) or None,
                columns={
                    output: scrub(
                        SEVERAL.join(_distinct(row.cells.get(column, "") for row in rows))
                    )
                    for column, output in passed.items()
                },
            )
        )
    listed = {os.path.realpath(photo.path) for tree in trees for photo in tree.photos}
    strays = [photo for photo in found if os.path.realpath(photo.path) not in listed]
    return Plan(trees, list(passed.values()), strays)


def _passed_through(
    records: Records, id_column: str | None, positions: Positions
) -> dict[str, str]:
    """Each column that goes on to the results, and its name there."""
    taken = {records.label_column, records.confirmed_column, id_column}
    if len(records.tree_columns) == 1 and column_key(records.tree_columns[0]) == "tree":
        taken.update(records.tree_columns)
    # In a table that barkid wrote, the model's earlier answers give way to its new ones.
    is_ours = "model_species" in records.columns or set(RESULT_MARKS) <= set(records.columns)
    passed: dict[str, str] = {}
    for column in records.columns:
        is_position = positions == "table" and column_key(column) in ("latitude", "longitude")
        if column in taken or is_position or (is_ours and is_result_column(column)):
            continue
        if positions == "none" and reveals_position(column, records.rows):
            continue
        name = column
        while is_result_column(name) or (name != column and name in records.columns):
            name = f"table_{name}"
        passed[column] = name
    return passed


def _distinct(cells: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(cell for cell in cells if cell.strip()))


def _iso_date(rows: Sequence[Record], column: str | None) -> str | None:
    """Only year-first dates: 01/02/2026 could be either month."""
    for row in rows:
        if match := re.match(r"\d{4}-\d\d-\d\d", row.text(column)):
            try:
                return date.fromisoformat(match[0]).isoformat()
            except ValueError:
                continue
    return None
