"""The figures of one survey: stems, basal area, importance and diversity."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from barkid.errors import DataError
from barkid.inventory.readers.plot_columns import USUAL_M2
from barkid.inventory.stand.sampling import Estimate, Sample
from barkid.inventory.trees import Plot
from barkid.text import fold, natural_order

CLASS_WIDTH_CM = 5
OPEN_CLASS_CM = 150
"""The last diameter class starts here, and has no upper edge."""


@dataclass(frozen=True, slots=True)
class CountedTree:
    """A tree as the stand tables see it."""

    name: str
    species: str | None = None
    is_named_by_person: bool = False
    diameters_cm: tuple[float, ...] = ()
    """One for each stem. A tree with none counts as one stem."""
    plot: str = ""
    survey: str = ""
    position: tuple[float, float] | None = None
    """Latitude and longitude."""
    remark: str | None = None
    """What a person wrote as its species without that becoming `species`."""
    is_guessed: bool = False
    """No person said that its photos show one tree."""
    has_doubtful_diameter: bool = False


@dataclass(slots=True)
class Amount:
    """Some stems, and the basal area of those among them that were measured."""

    stems: int = 0
    basal_area_m2: float = 0.0


@dataclass(slots=True)
class Tally:
    """The stems on one line of a table."""

    whole: Amount = field(default_factory=Amount)
    named_by_person: Amount = field(default_factory=Amount)
    named_by_model: Amount = field(default_factory=Amount)
    unnamed: Amount = field(default_factory=Amount)
    stems_without_diameter: int = 0
    by_plot: defaultdict[str, Amount] = field(default_factory=lambda: defaultdict(Amount))
    """Without the stems that are in no plot."""
    stems_by_species: Counter[str | None] = field(default_factory=Counter)
    trees_by_species: Counter[str | None] = field(default_factory=Counter)

    def add_stem(self, tree: CountedTree, diameter_cm: float | None, *, is_in_plot: bool) -> None:
        """Count one stem of `tree`."""
        area = basal_area_m2(diameter_cm or 0)
        named = self.named_by_person if tree.is_named_by_person else self.named_by_model
        amounts = [self.whole, named if tree.species else self.unnamed]
        if is_in_plot:
            amounts.append(self.by_plot[tree.plot])
        for amount in amounts:
            amount.stems += 1
            amount.basal_area_m2 += area
        self.stems_without_diameter += diameter_cm is None
        self.stems_by_species[tree.species] += 1

    @property
    def measured_stems(self) -> int:
        """How many have a diameter."""
        return self.whole.stems - self.stems_without_diameter

    @property
    def basal_area_m2(self) -> float | None:
        """None, and not zero, if there are stems but none was measured."""
        return self.whole.basal_area_m2 if self.measured_stems or not self.whole.stems else None

    @property
    def quadratic_mean_diameter_cm(self) -> float | None:
        """That of a stem with the mean basal area."""
        if not self.measured_stems:
            return None
        return math.sqrt(self.whole.basal_area_m2 / self.measured_stems / basal_area_m2(1))

    @property
    def named_trees(self) -> list[int]:
        """How many trees each species has."""
        return [trees for species, trees in self.trees_by_species.items() if species]

    @property
    def shannon(self) -> float | None:
        """Shannon's index of the named trees, with natural logarithms."""
        total = sum(counts := self.named_trees)
        return math.fsum(it / total * math.log(total / it) for it in counts) if total else None

    @property
    def simpson(self) -> float | None:
        """The chance that two of the named trees, drawn with replacement, differ in species."""
        total = sum(counts := self.named_trees)
        return 1 - sum(it**2 for it in counts) / total**2 if total else None


@dataclass(frozen=True, slots=True)
class Importance:
    """A species' shares in percent, and their sum, after Curtis and McIntosh."""

    density: float
    dominance: float | None
    """None if no stem was measured."""
    frequency: float

    @property
    def value(self) -> float | None:
        """Out of 300."""
        return None if self.dominance is None else self.density + self.dominance + self.frequency


class Stand:
    """One survey's trees, tallied. In each tally's key, None is the line for those that lack it.

    `plot_area` is in square metres, for each plot that has no area of its own. A survey that
    names no plot is one plot, whose name is empty.
    """

    def __init__(
        self,
        survey: str,
        trees: Sequence[CountedTree],
        plots: Iterable[Plot] = (),
        plot_area: float | None = None,
    ) -> None:
        self.survey, self.trees = survey, trees
        given = {plot.name: plot.area_m2 for plot in plots}
        names = {*given, *(tree.plot for tree in trees if tree.plot)} or {""}
        self.unmarked_groups = _groups_of(trees) if names == {""} else []
        """Such as folders, which may be plots that nothing says are plots."""
        if self.unmarked_groups:
            plot_area = None
        self.areas_m2 = {it: given.get(it) or plot_area for it in sorted(names, key=natural_order)}
        known = {plot: area for plot, area in self.areas_m2.items() if area}
        # Leaving out the plots with no area would mislead, as they are often the empty ones.
        self.sample = Sample(known) if len(known) == len(names) else None
        self.total = Tally()
        self.by_species: defaultdict[str | None, Tally] = defaultdict(Tally)
        self.by_plot: defaultdict[str | None, Tally] = defaultdict(Tally)
        self.by_plot.update({plot: Tally() for plot in self.areas_m2})
        self.by_class: defaultdict[int | None, Tally] = defaultdict(Tally)
        for tree in trees:
            self._add(tree)

    def importance(self) -> dict[str | None, Importance]:
        """Of each species in the plots. The trees with no name count as one more."""
        stems, areas, plots = {}, {}, {}
        for species, tally in self.by_species.items():
            stems[species] = sum(it.stems for it in tally.by_plot.values())
            areas[species] = math.fsum(it.basal_area_m2 for it in tally.by_plot.values())
            plots[species] = len(tally.by_plot)
        all_stems, all_area, all_plots = (sum(it.values()) for it in (stems, areas, plots))
        return {
            species: Importance(
                density=100 * stems[species] / all_stems,
                dominance=100 * areas[species] / all_area if all_area else None,
                frequency=100 * plots[species] / all_plots,
            )
            for species in self.by_species
            if stems[species]
        }

    def _add(self, tree: CountedTree) -> None:
        is_in_plot = tree.plot in self.areas_m2
        plot = self.by_plot[tree.plot if is_in_plot else None]
        tallies = (self.total, self.by_species[tree.species], plot)
        for tally in tallies:
            tally.trees_by_species[tree.species] += 1
        diameters: Sequence[float | None] = tree.diameters_cm or [None]
        for diameter in diameters:
            of_class = self.by_class[None if diameter is None else diameter_class(diameter)]
            for tally in (*tallies, of_class):
                tally.add_stem(tree, diameter, is_in_plot=is_in_plot)


def stands_of(
    trees: Iterable[CountedTree], plots: Iterable[Plot] = (), plot_area: float | None = None
) -> list[Stand]:
    """A stand for each survey, since two surveys may well count the same trees."""
    check_plot_area(plot_area)
    surveys: defaultdict[str, tuple[list[CountedTree], list[Plot]]] = defaultdict(lambda: ([], []))
    for tree in _with_one_spelling(list(trees)):
        surveys[tree.survey][0].append(tree)
    for plot in plots:
        surveys[plot.survey][1].append(plot)
    names = sorted(surveys, key=natural_order) or [""]
    return [Stand(name, *surveys[name], plot_area) for name in names]


def check_plot_area(plot_area: float | None) -> None:
    """Refuse what can't be a plot's square metres, such as its hectares."""
    least, most = USUAL_M2
    if plot_area is not None and not least < plot_area <= most:
        raise DataError(
            f"The plot area is in square metres, over {least} and up to {most:,}, and not "
            f"{plot_area:g}. A hectare is 10000, and a plot of 20 by 20 m is 400."
        )


def per_hectare(tally: Tally, sample: Sample | None) -> tuple[Estimate | None, Estimate | None]:
    """The stems and the basal area of a tally whose plots are all in `sample`."""
    if sample is None:
        return None, None
    stems = sample.per_hectare({plot: it.stems for plot, it in tally.by_plot.items()})
    areas = {plot: it.basal_area_m2 for plot, it in tally.by_plot.items()}
    none_in_plots_is_measured = bool(areas) and not any(areas.values())
    if tally.basal_area_m2 is None or none_in_plots_is_measured:
        return stems, None
    return stems, sample.per_hectare(areas)


def basal_area_m2(diameter_cm: float) -> float:
    """The area of a stem's cross-section."""
    return math.pi * (diameter_cm / 200) ** 2


def diameter_class(diameter_cm: float) -> int:
    """The lower edge of its class, which belongs to the class."""
    # Rounded, since 1.15 m becomes 114.99999999999999 cm.
    return min(int(round(diameter_cm, 6) // CLASS_WIDTH_CM) * CLASS_WIDTH_CM, OPEN_CLASS_CM)


def _groups_of(trees: Iterable[CountedTree]) -> list[str]:
    """What their names start with, as `north` in `north/7`, unless that is the same for all."""
    groups = {tree.name.rpartition("/")[0] for tree in trees}
    return sorted(filter(None, groups), key=natural_order) if len(groups) > 1 else []


def _with_one_spelling(trees: list[CountedTree]) -> list[CountedTree]:
    """Names that differ only by capitals or spaces take the commonest spelling."""
    commonest: dict[str, str] = {}
    respelt: dict[str | None, str] = {}
    counts = Counter(tree.species for tree in trees if tree.species)
    for name in sorted(counts, key=lambda it: (-counts[it], it)):
        if commonest.setdefault(fold(name), name) != name:
            respelt[name] = commonest[fold(name)]
    return [
        replace(it, species=respelt[it.species]) if it.species in respelt else it for it in trees
    ]
