"""What a model is good for, and what would make it better, in a forester's words."""

from collections import Counter
from typing import TYPE_CHECKING

from barkid.text import count, some

if TYPE_CHECKING:  # Every command imports this, and most never read a card.
    from barkid.model.card import Card

ENOUGH_PHOTOS = 25
GOOD_SHORTLIST = 0.7
"""The share of first candidates that must be right for a shortlist to save work."""
MOST_LISTED = 20
VAL_ROWS = "the val rows"
"""The `method` of an estimate that was not cross-validated."""
UPPER_BOUND = (
    "These figures are an upper bound, since it may have been tested on trunks that it learned "
    "from. Check a sample of its names on new trees."
)
A_VISIT = "A visit is two to five photos of one tree, judged together."


def what_it_is_good_for(card: Card) -> str:
    """One or two sentences on how far to trust it, and how much review to expect."""
    estimate = card.estimate
    if not estimate.scores:
        return (
            "It gives a shortlist, but never names a tree by itself: no species has a second "
            f"{'photographer' if card.gathered else 'tree'} to test it on. Check every tree."
        )
    if card.thresholds.photo is None:
        use = "a shortlist" if estimate.scores.accuracy >= GOOD_SHORTLIST else "only a rough guess"
        return (
            f"It gives {use}, and its best answer is `uncertain`, so check every tree. To name "
            "trees by itself, it must first be right 98 times in 100, on at least 59 photos that "
            "it did not learn from. Add more trees, and check their labels."
        )
    if estimate.on_gathered:
        return (
            "It names trees by itself, but it earned that on other people's photos from the web. "
            "Your forest may differ, so check its names until it has enough of your own trees."
        )
    unnamed = 1 - (estimate.by_tree or estimate.scores).identified
    share = f"about {unnamed:.0%} of" if unnamed >= 0.01 else "very few"
    review = f"{share} trees of these species will need review"
    if estimate.by_tree:
        return f"It names trees by itself. With up to five photos of each, {review}."
    return f"It names trees by itself. With one photo of each, {review}, and fewer with more."


def how_it_was_tested(method: str) -> str:
    """A sentence for an estimate's `method`, which model files store in researchers' terms."""
    if method == VAL_ROWS:
        method = "those set aside as `val`"
    return f"It was tested on photos that it had not learned from: {method}."


def what_gathered_photos_show(card: Card) -> list[str]:
    """Sentences to put after its scores, if those were measured on gathered photos."""
    estimate = card.estimate
    if not estimate.on_gathered:
        return []
    caveat = "These figures are for photos from the web, and your own trees may do worse."
    if not estimate.own:
        return [caveat]
    return [caveat, estimate.own.paragraph("Accuracy on your own trees", "photo")]


def what_to_photograph_next(card: Card) -> list[str]:
    """The most useful first. Empty if nothing stands out."""
    estimate, steps = card.estimate, []
    if card.gathered and (estimate.on_gathered or not estimate.scores):
        steps.append("Five or more of your own trees of each species, for `fit --add-to`.")
    if names := estimate.not_validated:
        lack = "Photos marked `val`" if estimate.method == VAL_ROWS else "A second tree"
        steps.append(f"{lack} of each species that nothing could test: {some(names, MOST_LISTED)}.")
    if names := [it for it in estimate.need_more_trees if it not in estimate.not_validated]:
        steps.append(
            f"More trees of species with under five, fewest first: {some(names, MOST_LISTED)}."
        )
    listed = {*estimate.not_validated, *estimate.need_more_trees}
    few = sorted((it.photos, it.label) for it in card.labels if it.photos < ENOUGH_PHOTOS)
    if names := [label for _, label in few if label not in listed]:
        steps.append(
            f"More trees of species with under {ENOUGH_PHOTOS} photos: {some(names, MOST_LISTED)}."
        )
    pairs = Counter[frozenset[str]]()
    for it in estimate.confusions:
        pairs[frozenset([it.truth, it.predicted])] += it.count
    for pair, photos in pairs.most_common(3):
        steps.append(
            f"More trees of {' and '.join(sorted(pair))}, "
            f"which it confused in {count(photos, 'photo')}."
        )
    return steps
