"""From a survey's results to its stand tables: which name each tree is counted under."""

from collections.abc import Iterable
from dataclasses import replace

from barkid.inventory.diameters import CHECK_DIAMETER
from barkid.inventory.stand.stand import CountedTree
from barkid.inventory.stand.tables import StandTables, stand_tables
from barkid.inventory.trees import Plot, Tree, is_species_name
from barkid.model.results import Status
from barkid.survey.tree_results import NOT_A_NAME, SPECIES_DISAGREE, TreeResult
from barkid.text import encodable


def tabulate(
    results: Iterable[tuple[Tree, TreeResult]],
    plots: Iterable[Plot] = (),
    plot_area: float | None = None,
) -> list[StandTables]:
    """The stand tables of each survey. `plot_area` is for each plot that has no area, in m²."""
    return stand_tables(
        (_counted(tree, result) for tree, result in results),
        (replace(it, name=encodable(it.name), survey=encodable(it.survey)) for it in plots),
        plot_area,
    )


def non_name(result: TreeResult) -> str | None:
    """What a reviewer wrote in place of a species, such as "dead", with any position withheld."""
    warning = _warning(result, NOT_A_NAME)
    return warning and warning.removeprefix(f"{NOT_A_NAME}: ")


def _counted(tree: Tree, result: TreeResult) -> CountedTree:
    latitude, longitude = result.latitude, result.longitude
    return CountedTree(
        name=result.tree,
        species=result.species if result.status == Status.IDENTIFIED else None,
        is_named_by_person=result.identified_by == "person",
        diameters_cm=tree.diameters_cm,
        plot=encodable(tree.plot),
        survey=encodable(tree.survey),
        position=None if latitude is None or longitude is None else (latitude, longitude),
        remark=_remark(result),
        is_guessed=tree.grouping is not None,
        has_doubtful_diameter=bool(_warning(result, CHECK_DIAMETER)),
    )


def _remark(result: TreeResult) -> str | None:
    """What a person wrote as the species, unless the tree is counted as that."""
    if result.identified_by == "person":
        return None
    if reviewed := non_name(result):
        return reviewed
    is_comparable = result.species and is_species_name(result.recorded_species)
    agrees = is_comparable and not _warning(result, SPECIES_DISAGREE)
    return None if agrees else result.recorded_species


def _warning(result: TreeResult, start: str) -> str | None:
    return next((it for it in result.warnings if it.startswith(start)), None)
