"""From the rows of each tree to a `Tree`: the last step of every reader of tables."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from barkid.errors import DataError
from barkid.inventory.identity import TreeRows
from barkid.inventory.occurrence import OCCURRENCE_ID
from barkid.inventory.position import middle
from barkid.inventory.readers.coordinates import Coordinates
from barkid.inventory.readers.dates import read_dates
from barkid.inventory.readers.headers import (
    ACCURACY,
    CONFIRMED_AT,
    DATE_NAMES,
    PLACE_NAMES,
    SURVEY_ID,
    TREE_NAMES,
    Headers,
    is_measure,
    is_result_column,
)
from barkid.inventory.readers.sheets import Row, column_key, filled_cells
from barkid.inventory.trees import GROUPING, SEVERAL, Grouping, Inventory, Tree, is_answer
from barkid.progress import Progress
from barkid.text import fold

_GROUPINGS = {str(it): it for it in Grouping}
_UNDERSTOOD = frozenset(
    map(column_key, [*PLACE_NAMES, *TREE_NAMES, *DATE_NAMES, "tag", OCCURRENCE_ID])
)
_OUR_REASONS = ("", "no bark", "unlike known bark")


@dataclass(frozen=True)
class Roles:
    """The columns that were taken for each thing that barkid reads."""

    tree: Sequence[str]
    species: str | None = None
    confirmed: str | None = None
    position: Coordinates | None = None
    date: str | None = None
    is_barkids: bool = False
    """barkid wrote the table, so the model's earlier answers in it give way to new ones."""


def assemble(
    groups: Sequence[TreeRows],
    headers: Headers,
    roles: Roles,
    date_order: str | None,
    progress: Progress,
) -> Inventory:
    """Read each tree's photos, names, position, date and other cells from its rows."""
    passed = _passed_through(headers, roles, groups)
    cells = (row.text(roles.date) for group in groups for row in group.rows)
    dates = read_dates(cells, roles.date or "", date_order, progress)
    id_column, grouping_column = headers.find(OCCURRENCE_ID), headers.find(GROUPING)

    def tree_of(group: TreeRows) -> Tree:
        rows, read = group.rows, roles.position and roles.position.read
        return Tree(
            group.name,
            list({photo.path: photo for row in rows for photo in row.photos}.values()),
            group.tag,
            grouping=_GROUPINGS.get(rows[0].text(grouping_column)),
            recorded_species=_one_value(group, roles.species, "recorded"),
            confirmed_as=_one_value(group, roles.confirmed, "confirmed"),
            position=middle(list(filter(None, map(read, rows)))) if read else None,
            date=min(filter(None, (dates.get(row.text(roles.date)) for row in rows)), default=None),
            occurrence_id=_one_value(group, id_column, "given its occurrenceID"),
            warnings=group.warnings,
            columns={name: _joined(rows, column) for column, name in passed.items()},
        )

    understood = {
        name
        for column, name in passed.items()
        if column in (*roles.tree, roles.date)
        or (roles.is_barkids and column in (CONFIRMED_AT, SURVEY_ID, GROUPING))
        or column_key(headers.proper[column]) in _UNDERSTOOD
        or is_measure(headers.proper[column])
    }
    trees = list(map(tree_of, groups))
    return Inventory(trees, list(passed.values()), understood, is_review=bool(roles.confirmed))


def _one_value(group: TreeRows, column: str | None, verb: str) -> str | None:
    """The cell that holds for the whole tree, in whichever of its rows it is written."""
    if not column:
        return None
    texts = list(dict.fromkeys(filled_cells(column, group.rows)))
    if len(texts) < 2:
        return next(iter(texts), None)
    # A `?` on one row takes nothing from a name on another.
    first, *others = answers = list(filter(is_answer, texts)) or [min(texts)]
    if second := next((it for it in others if fold(it) != fold(first)), None):
        raise DataError(
            f"{group.rows[-1].where}: tree {group.name} is {verb} as both {first} and {second}."
        )
    return min(answers)


def _passed_through(headers: Headers, roles: Roles, groups: Sequence[TreeRows]) -> dict[str, str]:
    """Each column that goes on to the results, and its name there."""
    columns, taken = headers.columns, {roles.species, roles.confirmed}
    taken.update(it for it in roles.tree if column_key(it) == "tree" and not roles.tree[1:])
    used = roles.position.columns if roles.position else ()
    taken.update(it for it in used if column_key(it) in ("latitude", "longitude"))
    if roles.is_barkids:
        taken.update(it for it in columns if is_result_column(it))
        # barkid 0.1 gave no reason, so in its tables a column of that name is the user's.
        for column in headers.matching(["reason"]):
            if any(row.text(column) not in _OUR_REASONS for it in groups for row in it.rows):
                taken.discard(column)
    # Results keep this name for the accuracy of the position that they give.
    is_unused = roles.position is None or roles.position.accuracy_column != ACCURACY
    passed = {}
    for column in (column for column in columns if column not in taken):
        name = f"table_{column}" if column == ACCURACY and is_unused else column
        while is_result_column(name) or (name != column and name in columns):
            name = f"table_{name}"
        passed[column] = name
    return passed


def _joined(rows: Iterable[Row], column: str) -> str:
    cells = {row.cells.get(column, ""): None for row in rows}
    return SEVERAL.join(filter(str.strip, cells))
