"""How much of a test set a model has seen before: its photos, and the trunks that they show."""

from collections.abc import Sequence

from barkid.datasets.duplicates import with_a_copy_among
from barkid.datasets.scan import Entry
from barkid.learning.training_set import hashed_tree
from barkid.model.file import ModelFile
from barkid.model.memory import Memory
from barkid.model.naming import LabelLookup
from barkid.photos.likeness import NEAR_DUPLICATE_BITS, SAME_SHOT_BITS
from barkid.progress import Progress
from barkid.text import count


def not_learned[T](
    entries: Sequence[Entry[T]], memory: Memory, split: str, progress: Progress
) -> list[Entry[T]]:
    """Its `val` photos chose its thresholds, so they too are left out unless asked for."""
    learned = [photo for photo in memory.photos if split != "val" or photo.split == "train"]
    hashes = {*memory.backbone_hashes, *(photo.hash for photo in learned)}
    remembered = [photo.signature for photo in learned]
    copies = with_a_copy_among([it.facts.signature for it in entries], remembered, SAME_SHOT_BITS)
    fresh = [
        entry
        for index, entry in enumerate(entries)
        if index not in copies and entry.facts.hash not in hashes
    ]
    if len(fresh) < len(entries):
        progress.notice(
            f"Left out {count(len(entries) - len(fresh), 'photo')} that the model learned from "
            "or was tuned on, counting resized or recompressed copies."
        )
    return fresh


def reasons_for_an_upper_bound[T](entries: Sequence[Entry[T]], model: ModelFile) -> list[str]:
    """Sentences that say why new trees may do worse than these photos; none if nothing shows it."""
    labels, lookup, memory = model.card.labels, LabelLookup(model.card.labels), model.memory

    def species(label: str) -> str:
        return label if (index := lookup.find(label)) is None else labels[index].species

    learned = [photo for photo in memory.photos if photo.split == "train"]
    trees = {(species(photo.label), photo.tree) for photo in learned}
    own = [(species(it.sample.label), hashed_tree(it.sample.tree)) for it in entries]
    signatures = [entry.facts.signature for entry in entries]
    retakes = with_a_copy_among(signatures, [it.signature for it in learned], NEAR_DUPLICATE_BITS)
    reasons = []
    if shared := sum(tree in trees for tree in own if tree[1]):
        reasons.append(
            f"{count(shared, 'photo is', 'photos are')} of trees with the name and species of one "
            "that the model learned."
        )
    if any(not tree or (name, None) in trees for name, tree in own):
        reasons.append(
            "Not every photo here or in the model names its tree, so they may show the same trunks."
        )
    if retakes:
        reasons.append(
            f"{count(len(retakes), 'photo is a near duplicate', 'photos are near duplicates')} of "
            "the model's own, such as a second shot of one patch."
        )
    if not {photo.hash for photo in memory.photos}.isdisjoint(it.facts.hash for it in entries):
        reasons.append("The model's thresholds were set on these photos.")
    return reasons
