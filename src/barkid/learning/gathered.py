"""Learning from gathered photos: their credit, their weight, and what they can vouch for."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from msgspec import structs
from numpy.typing import NDArray

from barkid.datasets.credits import Credit
from barkid.datasets.dataset import Sample
from barkid.inventory.trees import SEVERAL
from barkid.learning.calibration import LEAST_PLAUSIBLE_PRECISION, Calibration, judge
from barkid.learning.held_out import PHOTOS_PER_VISIT, HeldOut
from barkid.learning.texture_head import Matrix
from barkid.model.card import GATHERED_CREDIT, Card, Gathered, Label
from barkid.progress import Progress
from barkid.text import count, fold, some

TREES_WORTH_OF_GATHERED = 4
"""All of a species' gathered photos count for as much as this many of the user's own trees."""
ENOUGH_OWN_PHOTOS = 100
LEAST_SHARE_OF_LABELS = 0.8
"""With so many held-out photos, of this share of the labels, the user's own judge the model."""
PHOTOGRAPHERS_NAMED = 10


def photo_weights(samples: Sequence[Sample]) -> Matrix:
    """How much each counts. A label's add up to its number of photos, so no label gains."""
    by_label = defaultdict(list)
    for index, sample in enumerate(samples):
        by_label[sample.label].append(index)
    weights = np.ones(len(samples))
    for indices in by_label.values():
        own = [samples[index] for index in indices if not samples[index].credit]
        if not 0 < len(own) < len(indices):
            continue
        trees = _trees_in(own)
        usual_share = len(own) / len(indices)
        share = max(trees / (trees + TREES_WORTH_OF_GATHERED), usual_share)
        is_gathered = [bool(samples[index].credit) for index in indices]
        own_weight, gathered_weight = share / usual_share, (1 - share) / (1 - usual_share)
        weights[indices] = np.where(is_gathered, gathered_weight, own_weight)
    return weights


def gathered_among(held: HeldOut, samples: Sequence[Sample]) -> NDArray[np.bool_]:
    """Which of the held-out photos were gathered. They are some of `samples`."""
    gathered = {sample.path for sample in samples if sample.credit}
    return np.array([path in gathered for path in held.paths])


def own_part(held: HeldOut | None, samples: Sequence[Sample], labels: int) -> HeldOut | None:
    """The user's own photos among `held`, if it has both kinds and some of these show a species."""
    if held is None:
        return None
    is_own = ~gathered_among(held, samples)
    has_both = not is_own.all() and np.any(held.targets[is_own] < labels)
    return held.only(is_own) if has_both else None


def is_enough_alone(own: HeldOut, labels: int) -> bool:
    """Gates that were set on a few labels would shut the others out."""
    targets = own.targets[own.targets < labels]
    covers_labels = len(np.unique(targets)) >= LEAST_SHARE_OF_LABELS * labels
    return len(targets) >= ENOUGH_OWN_PHOTOS and covers_labels


def checked_against(
    own: HeldOut, calibration: Calibration, labels: Sequence[Label], progress: Progress
) -> Calibration:
    """Thresholds that gathered photos earned are withdrawn if they misname the user's trees."""
    scores = judge(own, calibration, labels)[0]
    if scores.identified_right is None or scores.identified_right >= LEAST_PLAUSIBLE_PRECISION:
        return calibration
    progress.notice(
        f"In a test on your own trees, only {scores.identified_right:.0%} of the names that it "
        "would give are right. So it names no tree by itself. Check your labels, and add trees."
    )
    thresholds = structs.replace(calibration.thresholds, photo=None, tree=None)
    return replace(calibration, thresholds=thresholds)


def listed_names(sample: Sample) -> list[str]:
    """The other names under which a gathered photo's species was asked for."""
    credit = _credit_of_label(sample)
    return credit.listed_as.split(SEVERAL) if credit and credit.listed_as else []


def with_gathered_names(label: Label, samples: Sequence[Sample]) -> Label:
    """With the names that `gather` noted. `samples` are the label's."""
    if not (credits := list(filter(None, map(_credit_of_label, samples)))):
        return label
    english = next((it.name_en for it in credits if it.name_en), None)
    return structs.replace(
        label,
        scientific_name=label.scientific_name or label.label,
        rank=label.rank if label.scientific_name else "species",
        common_names=({"en": english} if english else {}) | label.common_names,
        synonyms=sorted({*label.synonyms, *(name for it in samples for name in listed_names(it))}),
    )


def with_credit(card: Card, samples: Sequence[Sample]) -> Card:
    """The card, with the credit and the limits of the gathered photos among `samples`."""
    credits = [sample.credit for sample in samples if sample.credit]
    if not credits:
        return card
    authors = Counter(it.author for it in credits if it.author)
    gathered = Gathered(
        photos=len(credits),
        photographers=[author for author, _ in authors.most_common()],
        licences=sorted({it.licence for it in credits if it.licence}),
    )
    credit = f"{GATHERED_CREDIT} {count(gathered.photos, 'photo')}"
    if gathered.licences:
        credit += f" under {', '.join(gathered.licences)}"
    if gathered.photographers:
        credit += f", by {some(gathered.photographers, PHOTOGRAPHERS_NAMED)}"
    limits = (
        f"{gathered.photos:,} of its {len(samples):,} photos are other people's, from the web, "
        "and your trees may look different."
    )
    return structs.replace(
        card,
        gathered=gathered,
        credit=f"{card.credit} {credit}.".strip(),
        limits=f"{card.limits} {limits}".strip(),
    )


def _credit_of_label(sample: Sample) -> Credit | None:
    """A photo that the user has filed under another species says nothing of that one's names."""
    is_as_gathered = sample.credit and fold(sample.credit.species) == fold(sample.label)
    return sample.credit if is_as_gathered else None


def _trees_in(samples: Sequence[Sample]) -> float:
    """Photos that name no tree are taken to show one in every few."""
    loose = sum(sample.tree is None for sample in samples)
    return len({sample.tree for sample in samples} - {None}) + loose / PHOTOS_PER_VISIT
