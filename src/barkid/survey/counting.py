"""From a survey's results to its stand tables: which name each tree is counted under."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cache

from barkid.inventory.stand.stand import CountedTree
from barkid.inventory.stand.tables import StandTables, stand_tables
from barkid.inventory.trees import Plot, Tree, is_species_name
from barkid.inventory.withholding import Withholder
from barkid.model.results import Status
from barkid.survey.tree_results import SPECIES_DISAGREE, TreeResult
from barkid.text import encodable


def tabulate(
    results: Iterable[tuple[Tree, TreeResult]],
    plots: Iterable[Plot] = (),
    plot_area: float | None = None,
    withholder: Withholder | None = None,
) -> list[StandTables]:
    """The stand tables of each survey. `withholder` marks out positions in the plots' names."""
    shown = way_to_show_names(withholder)
    return stand_tables(
        (_counted(tree, result, shown) for tree, result in results),
        (replace(it, name=shown(it.name), survey=shown(it.survey)) for it in plots),
        plot_area,
    )


def way_to_show_names(withholder: Withholder | None) -> Callable[[str], str]:
    """For the names of plots and surveys, which many trees share."""
    return cache(lambda name: encodable(withholder.name(name) if withholder else name))


def _counted(tree: Tree, result: TreeResult, shown: Callable[[str], str]) -> CountedTree:
    latitude, longitude = result.latitude, result.longitude
    remark = _remark(tree, result)
    return CountedTree(
        name=result.tree,
        species=result.species if result.status == Status.IDENTIFIED else None,
        is_named_by_person=result.identified_by == "person",
        diameters_cm=tree.diameters_cm,
        plot=shown(tree.plot),
        survey=shown(tree.survey),
        position=None if latitude is None or longitude is None else (latitude, longitude),
        remark=remark and shown(remark),
    )


def _remark(tree: Tree, result: TreeResult) -> str | None:
    """What a person wrote as the species, unless the tree is counted as that."""
    if result.identified_by == "person":
        return None
    written = tree.confirmed_as or result.recorded_species
    is_disputed = any(warning.startswith(SPECIES_DISAGREE) for warning in result.warnings)
    return None if result.species and is_species_name(written) and not is_disputed else written
