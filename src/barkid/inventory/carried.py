"""Surveys, plots and diameters in `Tree.columns`, through which they reach a saved table.

Results and reviews can be given back. They hold the user's own columns, but not the options that
those were read with, nor a row for each stem or empty plot. What would be lost gets a column.
"""

from collections import defaultdict
from collections.abc import Sequence

from barkid.inventory.options import TableOptions
from barkid.inventory.readers import headers as known
from barkid.inventory.readers.headers import Headers
from barkid.inventory.readers.sheets import Row
from barkid.inventory.readers.tally import AREA_FOLLOWS, Tally
from barkid.inventory.trees import SEVERAL, Inventory, Tree
from barkid.progress import SILENT, Progress


def fill_from_columns(
    inventory: Inventory, where: str, options: TableOptions, progress: Progress, *, is_barkids: bool
) -> None:
    """Give the trees their survey, plot and diameters, from the cells that they hold."""
    rows = [Row(where, at, tree.columns) for at, tree in enumerate(inventory.trees)]
    tally = Tally(
        _headers(inventory, where),
        rows,
        options,
        progress,
        tag=lambda row: row.text("tag") or f"row {row.line}",
        date_column="date",
        is_barkids=is_barkids,
    )
    tally.fill(inventory, [[row] for row in rows])


def carry_in_columns(inventory: Inventory) -> None:
    """Add whichever columns the results need to be read back as the same stand."""
    trees = inventory.trees
    could_name_surveys = _headers(inventory, "").matching(known.SURVEY_NAMES)
    if any(it.survey or any(map(it.columns.get, could_name_surveys)) for it in trees):
        _set_survey_column(inventory)
    saved = Inventory([Tree(it.name, [], columns=it.columns) for it in trees], inventory.columns)
    fill_from_columns(saved, "", TableOptions(), SILENT, is_barkids=True)
    if any(
        it.diameters_cm != again.diameters_cm for it, again in zip(trees, saved.trees, strict=True)
    ):
        _set_column(inventory, known.STEMS_DBH, [stems_as_text(it.diameters_cm) for it in trees])
    if [it.plot for it in trees] != [it.plot for it in saved.trees]:
        _set_column(inventory, known.SAMPLE_PLOT, [tree.plot for tree in trees])
    if (areas := _areas(inventory)) != _areas(saved):
        _set_column(inventory, known.SAMPLE_PLOT_M2, list(map(_number, areas)))
    if inventory.empty_plots or known.EMPTY_PLOTS in inventory.columns:
        entries = defaultdict(list)
        for plot in inventory.empty_plots:
            area = f"{AREA_FOLLOWS}{_number(plot.area_m2)}" if plot.area_m2 else ""
            entries[plot.survey].append(plot.name + area)
        # The first tree of each survey holds them.
        cells = [SEVERAL.join(entries.pop(tree.survey, [])) for tree in trees]
        _set_column(inventory, known.EMPTY_PLOTS, cells)


def stems_as_text(diameters_cm: Sequence[float]) -> str:
    """A cell that `parse_diameters` reads as these stems, such as `31.5 + 12`."""
    return " + ".join(map(_number, diameters_cm))


def _headers(inventory: Inventory, where: str) -> Headers:
    return Headers(where, [{it: it for it in inventory.columns}])


def _set_survey_column(inventory: Inventory) -> None:
    """A user's `Survey` gives way, since GIS programs would take it for the same column."""
    for column in [it for it in inventory.columns if it.lower() == known.SURVEY]:
        cells = [tree.columns.get(column, "") for tree in inventory.trees]
        is_same = all(
            cell.casefold() in ("", tree.survey.casefold())
            for cell, tree in zip(cells, inventory.trees, strict=True)
        )
        inventory.columns.remove(column)
        for tree in inventory.trees:
            tree.columns.pop(column, None)
        if not is_same:
            _set_column(inventory, f"table_{column}", cells)
            inventory.understood_columns.discard(f"table_{column}")
    inventory.columns.insert(0, known.SURVEY)
    _set_column(inventory, known.SURVEY, [tree.survey for tree in inventory.trees])


def _areas(inventory: Inventory) -> list[float | None]:
    """That of each tree's plot."""
    areas = {(plot.survey, plot.name): plot.area_m2 for plot in inventory.plots}
    return [areas.get((tree.survey, tree.plot)) for tree in inventory.trees]


def _number(value: float | None) -> str:
    return f"{value:.12g}" if value else ""


def _set_column(inventory: Inventory, column: str, cells: Sequence[str]) -> None:
    if column not in inventory.columns:
        inventory.columns.append(column)
    inventory.understood_columns.add(column)
    for tree, cell in zip(inventory.trees, cells, strict=True):
        tree.columns[column] = cell
