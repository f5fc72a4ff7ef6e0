"""What a reader must know to trust each stand table."""

from barkid.inventory.stand.sampling import CONFIDENCE, Estimate
from barkid.inventory.stand.stand import CLASS_WIDTH_CM, Amount, Stand, Tally, per_hectare
from barkid.inventory.trees import is_species_name
from barkid.text import count, fold, some

IMPORTANCE = (
    "The importance value is the sum of a species' percentages of the stems, of the basal area "
    "and of the occurrences in plots, so that all add up to 300. The trees with no name count "
    "here as one species."
)
DIVERSITY = (
    "Species, Shannon's index (natural logarithms) and Simpson's index (1 minus the sum of the "
    "squared shares) count only the named trees, and each of them once, however many stems it has."
)
CLASSES = (
    f"A class is {CLASS_WIDTH_CM} cm wide, and holds its lower edge but not its upper one. "
    "Each stem of a forked tree is in its own class."
)
INTERVALS = (
    "Standard errors (±) and intervals take the plots for a random sample of a much larger "
    "forest. They do not allow for wrong or missing names."
)


def summary(stand: Stand) -> list[str]:
    """The survey's totals, in a few sentences."""
    total, plots = stand.total, [name for name in stand.areas_m2 if name]
    found = (
        f"{count(total.trees_by_species.total(), 'tree')} with {count(total.whole.stems, 'stem')}"
    )
    if total.basal_area_m2:
        found += f" and {total.basal_area_m2:,.3f} m² of basal area"
    sentences = [f"{found}."]
    if plots:
        area = f", of {stand.sample.hectares:,.6g} ha in all" if stand.sample else ""
        empty = len(plots) - len(total.by_plot)
        sentences.append(f"{count(len(plots), 'plot')}{area}, with {empty or 'none'} empty.")
    stems, basal_area = per_hectare(total, stand.sample)
    if stems:
        sentences.append(f"Stems per hectare: {_with_interval(stems, ',.1f')}.")
    if basal_area:
        sentences.append(f"Basal area in m² per hectare: {_with_interval(basal_area, ',.2f')}.")
    if named := total.named_trees:
        sentences.append(
            f"{count(len(named), 'species', 'species')} among {count(sum(named), 'named tree')}: "
            f"Shannon's index is {total.shannon:.2f}, and Simpson's {total.simpson:.2f}."
        )
    return sentences


def whose_names(total: Tally) -> str:
    """How much of a table rests on a person's names, and how much on the model's."""

    def share(part: Amount) -> str:
        words = f"{part.stems:,} of {count(total.whole.stems, 'stem')}"
        if not (part.stems and total.whole.basal_area_m2):
            return words
        return f"{words} ({part.basal_area_m2 / total.whole.basal_area_m2:.1%} of the basal area)"

    return (
        f"Named by a person: {share(total.named_by_person)}. "
        f"Named by the model, and not checked: {share(total.named_by_model)}. "
        f"With no name: {share(total.unnamed)}."
    )


def cautions(stand: Stand) -> list[str]:
    """What is missing from this survey, or was taken for granted."""
    return [*_of_guesses(stand), *_of_plots(stand), *_of_diameters(stand), *_of_remarks(stand)]


def _with_interval(estimate: Estimate, style: str) -> str:
    if estimate.standard_error is None:
        return format(estimate.value, style)
    limits = f"{estimate.low:{style}} to {estimate.high:{style}}"
    return f"{estimate.value:{style}} ({CONFIDENCE:.0%} interval {limits})"


def _of_guesses(stand: Stand) -> list[str]:
    if not (guessed := sum(tree.is_guessed for tree in stand.trees)):
        return []
    return [
        f"{count(guessed, 'tree is', 'trees are')} only guessed, from a burst of photos or a lone "
        "photo, so the true number of trees may differ."
    ]


def _of_plots(stand: Stand) -> list[str]:
    notes = []
    without_area = [plot for plot, area in stand.areas_m2.items() if not area]
    if groups := stand.unmarked_groups:
        notes.append(
            f"There are no values per hectare. The trees are in groups ({some(groups)}), but "
            "nothing says whether those are plots: give a table with a column for the plot."
        )
    elif len(without_area) == len(stand.areas_m2):
        notes.append("There are no values per hectare, as no plot's area was given.")
    elif without_area:
        notes.append(
            "The survey has no values per hectare, as no area was given for "
            f"{count(len(without_area), 'plot')}: {some(without_area)}."
        )
    elif list(stand.areas_m2) == [""]:
        notes.append(
            "No tree is in a named plot, so the whole survey is taken as one plot of "
            f"{stand.areas_m2['']:,.10g} m². One plot gives no sampling error."
        )
    elif len(stand.areas_m2) == 1:
        notes.append("One plot gives no sampling error.")
    if outside := stand.by_plot.get(None):
        notes.append(
            f"{count(outside.trees_by_species.total(), 'tree is', 'trees are')} in no plot, and "
            "so left out of the values per hectare and the importance values."
        )
    return notes


def _of_diameters(stand: Stand) -> list[str]:
    notes = []
    if stand.total.basal_area_m2 is None:
        notes.append("No tree has a diameter, so there is no basal area and no importance value.")
    elif unmeasured := stand.total.stems_without_diameter:
        notes.append(
            f"{count(unmeasured, 'tree has', 'trees have')} no diameter. Such a tree counts as "
            "one stem and adds no basal area, so the true basal area is greater."
        )
    if doubtful := [tree.name for tree in stand.trees if tree.has_doubtful_diameter]:
        notes.append(
            f"Check the diameter of {count(len(doubtful), 'tree')}, whose warnings say why: "
            f"{some(doubtful)}."
        )
    return notes


def _of_remarks(stand: Stand) -> list[str]:
    notes = []
    remarked = [(tree.remark, tree.species or "") for tree in stand.trees if tree.remark]
    if recorded := [species for remark, species in remarked if is_species_name(remark)]:
        notes.append(
            f"For {count(len(recorded), 'tree')}, the species in your table is not the one that "
            f"is counted: {sum(map(bool, recorded)):,} with another name from the model, and "
            f"{recorded.count(''):,} with no name. To count your own names, head their column "
            "confirmed_species."
        )
    if others := [remark for remark, _ in remarked if not is_species_name(remark)]:
        spellings = {fold(remark): f'"{remark}"' for remark in reversed(others)}
        notes.append(
            f"For {count(len(others), 'tree')}, a person wrote something that is not a species: "
            f"{some(sorted(spellings.values()))}. Such a tree is counted like any other, under "
            "the model's name or with no name."
        )
    return notes
