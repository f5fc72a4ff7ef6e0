"""What leaves the user's computer: only the columns that were asked for, and no withheld place."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

import msgspec

from barkid.errors import DataError
from barkid.inventory.carried import carry_in_columns
from barkid.inventory.readers.headers import STEMS_DBH
from barkid.inventory.readers.position_columns import looks_like_position
from barkid.inventory.readers.sheets import column_key
from barkid.inventory.trees import Inventory, Plot, Tree
from barkid.inventory.withholding import Withholder, has_position
from barkid.model.results import Identification
from barkid.progress import Progress
from barkid.survey.tree_results import Suggestion, TreeResult
from barkid.text import some


def chosen_columns(inventory: Inventory, named: Sequence[str]) -> set[str]:
    """The columns that `--keep-column` names, by their header or by their name in the results."""
    chosen = set()
    for name in named:
        keys = column_key(name), column_key(f"table_{name}")
        if not (found := [it for it in inventory.columns if column_key(it) in keys]):
            raise DataError(
                f"--keep-column {name} is not among the table's other columns: "
                f"{some(inventory.columns, 20) or 'it has none'}."
            )
        chosen.update(found)
    return chosen


def for_sharing(
    inventory: Inventory, chosen: set[str], *, withholds_positions: bool, progress: Progress
) -> Inventory:
    """The same trees, with only the columns that barkid understands and those `chosen`."""
    kept = [it for it in inventory.columns if it in chosen or it in inventory.understood_columns]
    trees = inventory.trees
    if withholds_positions:
        cells = {it: [cell for tree in trees if (cell := tree.columns.get(it))] for it in kept}
        revealing = [it for it in kept if looks_like_position(it, cells[it])]
        if asked := chosen.intersection(revealing):
            raise DataError(
                f"{some(sorted(asked))} may give a position, so --no-positions cannot keep it."
            )
        kept = [it for it in kept if it not in revealing]
        trees = list(map(_with_a_safe_identifier, trees))
    if left_out := [it for it in inventory.columns if it not in kept]:
        progress.notice(
            f"Left out these columns: {', '.join(left_out)}. --keep-column NAME keeps one."
        )
    trees = [replace(it, columns={name: it.columns.get(name, "") for name in kept}) for it in trees]
    shared = replace(inventory, trees=trees, columns=kept)
    if withholds_positions:
        _withhold_place_names(shared)
    carry_in_columns(shared)
    return shared


def without_positions[R: (Identification, TreeResult)](result: R, withholder: Withholder) -> R:
    """The same result, with any coordinates in its names, cells and messages marked out."""
    changes: dict[str, object] = {
        "warnings": [withholder.note(withholder.name(it)) for it in result.warnings],
        "error": result.error and withholder.name(result.error),
    }
    if isinstance(result, TreeResult):
        changes["tree"] = withholder.name(result.tree)
        changes["columns"] = {
            # Two stems that were worked out from girths are as precise as a position.
            name: cell if name == STEMS_DBH else withholder.note(cell)
            for name, cell in result.columns.items()
        }
        for name in ("species", "recorded_species", "confirmed_species"):
            changes[name] = (typed := getattr(result, name)) and withholder.note(typed)
    if isinstance(result, Suggestion):
        changes["confirmed_as"] = result.confirmed_as and withholder.note(result.confirmed_as)
    return msgspec.structs.replace(result, **changes)


def _withhold_place_names(inventory: Inventory) -> None:
    """People name plots, and the files of surveys, after their coordinates."""
    withhold = cache(Withholder().name)
    inventory.plots = [
        Plot(withhold(plot.name), withhold(plot.survey), plot.area_m2) for plot in inventory.plots
    ]
    for tree in inventory.trees:
        for name, cell in tree.columns.items():
            if cell in tree.plot or cell == tree.survey:
                tree.columns[name] = withhold(cell)
        tree.plot, tree.survey = withhold(tree.plot), withhold(tree.survey)


def _with_a_safe_identifier(tree: Tree) -> Tree:
    return replace(tree, occurrence_id=None) if has_position(tree.occurrence_id or "") else tree
