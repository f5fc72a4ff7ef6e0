"""Stands laid out as tables, a histogram and a map.

web/shared/stand-types.d.ts describes their JSON.
"""

from collections.abc import Iterable, Mapping, Sequence

import msgspec

from barkid.inventory.collector import collector_paused
from barkid.inventory.stand import columns, notes
from barkid.inventory.stand.colours import species_colours
from barkid.inventory.stand.columns import Column
from barkid.inventory.stand.sampling import Estimate, Sample
from barkid.inventory.stand.stand import (
    CLASS_WIDTH_CM,
    OPEN_CLASS_CM,
    CountedTree,
    Importance,
    Stand,
    Tally,
    per_hectare,
    stands_of,
)
from barkid.inventory.trees import Plot

TOTAL = "Total"
NO_NAME, NO_PLOT, NO_DIAMETER = "(no name)", "(no plot)", "(no diameter)"
NO_SURVEY, WHOLE_SURVEY = "(no survey)", "(whole survey)"

type Cell = str | float | None
"""None is a value that can't be known, which is never the same as zero."""
type Row = dict[str, Cell]
"""By the columns' keys."""


class Table(msgspec.Struct, frozen=True, kw_only=True):
    """One of a survey's three tables."""

    name: str
    """That of its sheet in the workbook."""
    title: str
    columns: Sequence[Column]
    rows: list[Row]
    total: Row
    notes: list[str]


class Bar(msgspec.Struct, frozen=True):
    """A diameter class of the histogram."""

    label: str
    from_cm: int
    below_cm: int | None
    stems: dict[str, int]
    """By species, in the legend's order."""


class MapTree(msgspec.Struct, frozen=True):
    """A dot on the map."""

    name: str
    species: str
    position: tuple[float, float] | None


class LegendEntry(msgspec.Struct, frozen=True):
    """A species' colour, as `#rrggbb`."""

    species: str
    colour: str


class StandTables(msgspec.Struct, frozen=True, kw_only=True):
    """All that is shown of one survey."""

    survey: str
    """Empty where a run has only one."""
    summary: list[str]
    whose_names: str
    """It holds for each of the tables."""
    cautions: list[str]
    tables: list[Table]
    histogram: list[Bar]
    trees: list[MapTree]
    legend: list[LegendEntry]


@collector_paused()
def stand_tables(
    trees: Iterable[CountedTree], plots: Iterable[Plot] = (), plot_area: float | None = None
) -> list[StandTables]:
    """One for each survey. `plot_area` is in square metres, for each plot that has no area."""
    stands = stands_of(trees, plots, plot_area)
    colours = species_colours(tree.species for stand in stands for tree in stand.trees)
    ranks = {species: rank for rank, species in enumerate(colours)}
    return [
        StandTables(
            survey=stand.survey or (NO_SURVEY if len(stands) > 1 else ""),
            summary=notes.summary(stand),
            whose_names=notes.whose_names(stand.total),
            cautions=notes.cautions(stand),
            tables=[_by_species(stand), _by_plot(stand), _by_diameter(stand, list(colours))],
            histogram=_histogram(stand, ranks),
            trees=[MapTree(it.name, it.species or NO_NAME, it.position) for it in stand.trees],
            legend=[
                LegendEntry(species or NO_NAME, colours[species])
                for species in sorted(stand.by_species, key=ranks.__getitem__)
            ],
        )
        for stand in stands
    ]


def _by_species(stand: Stand) -> Table:
    importance = stand.importance()

    def row(species: str | None) -> Row:
        tally = stand.by_species[species]
        own: Row = {"species": species or NO_NAME, "plots": len(tally.by_plot)}
        return own | _figures(tally, stand.sample) | _shares(importance.get(species))

    def rank(species: str | None) -> tuple[bool, float, int, str]:
        value = importance[species].value if species in importance else None
        return not species, -(value or 0), -stand.by_species[species].whole.stems, species or ""

    has_dominance = any(it.dominance for it in importance.values())
    whole = Importance(100, 100 if has_dominance else None, 100) if importance else None
    return _table(
        stand,
        name="Species",
        title="By species",
        shown=columns.OF_SPECIES,
        rows=[row(species) for species in sorted(stand.by_species, key=rank)],
        total={"species": TOTAL, "plots": len(stand.total.by_plot), **_shares(whole)},
        explanation=notes.IMPORTANCE,
    )


def _by_plot(stand: Stand) -> Table:
    rows = []
    for plot, tally in stand.by_plot.items():
        area = None if plot is None else stand.areas_m2[plot]
        sample = Sample({plot: area}) if plot is not None and area else None
        name = NO_PLOT if plot is None else plot or WHOLE_SURVEY
        rows.append({"plot": name, "area_m2": area} | _figures(tally, sample) | _diversity(tally))
    area = sum(filter(None, stand.areas_m2.values())) if stand.sample else None
    return _table(
        stand,
        name="Plots",
        title="By plot",
        shown=columns.OF_PLOTS,
        rows=rows,
        total={"plot": TOTAL, "area_m2": area} | _diversity(stand.total),
        explanation=notes.DIVERSITY,
    )


def _by_diameter(stand: Stand, species: Sequence[str | None]) -> Table:
    """It has a column for each of `species`, which are those of every survey."""
    of_species = {name: columns.stems_of(name) for name in species if name}

    def stems(tally: Tally) -> Row:
        return {column.key: tally.stems_by_species[name] for name, column in of_species.items()}

    rows = []
    for edge, tally in _classes(stand).items():
        row: Row = {"diameter_class": _label(edge), "from_cm": edge, "below_cm": _upper_edge(edge)}
        rows.append(row | _figures(tally, stand.sample) | stems(tally))
    if rest := stand.by_class.get(None):
        rows.append({"diameter_class": NO_DIAMETER} | _figures(rest, stand.sample) | stems(rest))
    return _table(
        stand,
        name="Diameters",
        title="By diameter class",
        shown=[*columns.OF_DIAMETERS, *of_species.values()],
        rows=rows,
        total={"diameter_class": TOTAL} | stems(stand.total),
        explanation=notes.CLASSES,
    )


def _table(
    stand: Stand,
    *,
    name: str,
    title: str,
    shown: Sequence[Column],
    rows: list[Row],
    total: Row,
    explanation: str,
) -> Table:
    """`total` gains the whole survey's figures, and a cell that a row lacks becomes None."""
    total = total | _figures(stand.total, stand.sample)
    has_intervals = total.get("stems_per_ha_se") is not None
    return Table(
        name=name,
        title=title,
        columns=shown,
        rows=[{it.key: row.get(it.key) for it in shown} for row in rows],
        total={it.key: total.get(it.key) for it in shown},
        notes=[explanation, notes.INTERVALS] if has_intervals else [explanation],
    )


def _histogram(stand: Stand, ranks: Mapping[str | None, int]) -> list[Bar]:
    bars = []
    for edge, tally in _classes(stand).items():
        ranked = sorted(tally.stems_by_species, key=ranks.__getitem__)
        stems = {species or NO_NAME: tally.stems_by_species[species] for species in ranked}
        bars.append(Bar(_label(edge), edge, _upper_edge(edge), stems))
    return bars


def _classes(stand: Stand) -> dict[int, Tally]:
    """By lower edge, from the thinnest stem's to the thickest's, with the empty ones between."""
    edges = [edge for edge in stand.by_class if edge is not None]
    every = range(min(edges), max(edges) + 1, CLASS_WIDTH_CM) if edges else ()
    return {edge: stand.by_class.get(edge) or Tally() for edge in every}


def _upper_edge(edge: int) -> int | None:
    return None if edge == OPEN_CLASS_CM else edge + CLASS_WIDTH_CM


def _label(edge: int) -> str:
    # Not "5-10", which a spreadsheet takes for a date as soon as the cell is edited.
    return f"{edge} to <{upper}" if (upper := _upper_edge(edge)) else f"{edge} and over"


def _figures(tally: Tally, sample: Sample | None) -> Row:
    stems, basal_area = per_hectare(tally, sample)
    return {
        "trees": tally.trees_by_species.total(),
        "stems": tally.whole.stems,
        "basal_area_m2": tally.basal_area_m2,
        "quadratic_mean_diameter_cm": tally.quadratic_mean_diameter_cm,
        "stems_named_by_person": tally.named_by_person.stems,
        "stems_named_by_model": tally.named_by_model.stems,
        "stems_without_name": tally.unnamed.stems,
        "stems_without_diameter": tally.stems_without_diameter,
        **_estimate("stems_per_ha", stems),
        **_estimate("basal_area_m2_per_ha", basal_area),
    }


def _estimate(key: str, estimate: Estimate | None) -> Row:
    if estimate is None:
        return {}
    return {
        key: estimate.value,
        f"{key}_se": estimate.standard_error,
        f"{key}_low": estimate.low,
        f"{key}_high": estimate.high,
    }


def _shares(importance: Importance | None) -> Row:
    if importance is None:
        return {}
    return {
        "importance_value": importance.value,
        "relative_density": importance.density,
        "relative_dominance": importance.dominance,
        "relative_frequency": importance.frequency,
    }


def _diversity(tally: Tally) -> Row:
    is_unknown = tally.whole.stems and not tally.named_trees
    richness = None if is_unknown else len(tally.named_trees)
    return {"species_richness": richness, "shannon": tally.shannon, "simpson": tally.simpson}
