"""Trees from a user's table, with its positions, species and other columns."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import Literal

from barkid.datasets.records import CONFIRMED, RESULT_MARKS, Records
from barkid.datasets.tables import column_key
from barkid.errors import DataError
from barkid.files import PathLike
from barkid.photos.finder import Photo
from barkid.progress import Progress
from barkid.survey.dates import read_dates
from barkid.survey.plan import OCCURRENCE_ID, SEVERAL, SHARED_PHOTO, Plan, Tree
from barkid.survey.positions import PositionColumns
from barkid.survey.rows import is_result_column
from barkid.survey.withholding import reveals_position
from barkid.text import some

Positions = Literal["table", "photos", "none"]

DATE_NAMES = ("event date", "date", "survey date", "taken at", "today", "start")


def by_table(
    table: PathLike,
    records: Records,
    found: Sequence[Photo],
    positions: Positions,
    progress: Progress,
) -> Plan:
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

    passed = _passed_through(records, positions, progress)
    # The tree's own sheet wins, so that a plot's centre is used only for want of anything better.
    candidates = (PositionColumns(it, records.rows, progress) for it in records.levels.values())
    places = next(filter(None, candidates), None) if positions == "table" else None
    confirmed = records.confirmed()
    id_column, date_column = records.find(OCCURRENCE_ID), records.find(*DATE_NAMES)
    dates = read_dates((row.text(date_column) for row in records.rows), date_column or "", progress)
    trees = [
        Tree(
            name,
            list({photo.path: photo for row in rows for photo in row.photos}.values()),
            position=next(iter([it for row in rows if places and (it := places.read(row))]), None),
            date=next(filter(None, (dates.get(row.text(date_column)) for row in rows)), None),
            recorded_species=_joined(row.text(records.label_column) for row in rows) or None,
            confirmed_species=confirmed.get(name),
            occurrence_id=rows[0].text(id_column) or None,
            columns={
                output: _joined(row.cells.get(column, "") for row in rows)
                for column, output in passed.items()
            },
        )
        for name, rows in members.items()
    ]
    paths = [
        {os.path.realpath(photo.path) for photo in tree.photos if not photo.error} for tree in trees
    ]
    claims = Counter(path for own in paths for path in own)
    for tree, own in zip(trees, paths, strict=True):
        tree.warnings += [SHARED_PHOTO] * any(claims[path] > 1 for path in own)
    strays = [photo for photo in found if os.path.realpath(photo.path) not in claims]
    return Plan(trees, list(passed.values()), strays)


def _passed_through(records: Records, positions: Positions, progress: Progress) -> dict[str, str]:
    """Each column that goes on to the results, and its name there."""
    columns, taken = records.columns, {records.label_column, records.find(CONFIRMED)}
    if len(records.tree_columns) == 1 and column_key(records.tree_columns[0]) == "tree":
        taken.update(records.tree_columns)
    if positions == "table":
        taken.update(it for it in columns if column_key(it) in ("latitude", "longitude"))
    # In a table that barkid wrote, the model's earlier answers give way to its new ones.
    if "model_species" in columns or set(columns) >= RESULT_MARKS:
        taken.update(it for it in columns if is_result_column(it))
    if positions == "none" and (
        hidden := [it for it in columns if reveals_position(it, records.rows)]
    ):
        progress.notice(f"Left out columns that may give a position: {some(hidden, 20)}.")
        taken.update(hidden)
    passed = {}
    for column in (column for column in columns if column not in taken):
        name = column
        while is_result_column(name) or (name != column and name in columns):
            name = f"table_{name}"
        passed[column] = name
    return passed


def _joined(cells: Iterable[str]) -> str:
    return SEVERAL.join(dict.fromkeys(cell for cell in cells if cell.strip()))
