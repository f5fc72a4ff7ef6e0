"""`fit --add-to`: joining new photos to those that a fitted model remembers."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from difflib import get_close_matches
from typing import Any

from barkid.datasets.credits import Credit
from barkid.datasets.dataset import Sample
from barkid.datasets.scan import Entry
from barkid.datasets.suspicions import look_like_one
from barkid.errors import ModelError
from barkid.files import PathLike
from barkid.inventory.trees import OTHER, is_other
from barkid.learning.features import Features
from barkid.learning.gathered import listed_names
from barkid.model.card import Label
from barkid.model.file import ModelFile
from barkid.model.memory import Remembered
from barkid.model.naming import LabelLookup
from barkid.photos.facts import Facts
from barkid.progress import Progress


def earlier_model(path: PathLike) -> ModelFile:
    """Open a model, which must be one that `fit` wrote."""
    model = ModelFile(path)
    if model.memory.features is None:
        raise ModelError(
            f"{path} was not made by `fit`, so it keeps no features to add to. "
            f"To build on its network, use --backbone {path}."
        )
    return model


def recall(model: ModelFile) -> list[Entry[Features]]:
    """The photos that a fitted model remembers, as if they had just been read."""
    assert model.memory.features is not None
    return [
        Entry(
            _sample(photo, f"(photo {number} of {model.path.name})"),
            Facts(photo.hash, photo.signature, is_grey=not model.needs_colour),
            features,
        )
        for number, (photo, features) in enumerate(
            zip(model.memory.photos, model.memory.features, strict=True), 1
        )
    ]


def respelt(
    samples: Sequence[Sample], earlier: Sequence[Label], progress: Progress
) -> list[Sample]:
    """The samples, with labels as the earlier model spells them. It warns of likely slips."""
    lookup, spelling = LabelLookup(earlier), {}
    names = {
        name: label.species
        for label in earlier
        for name in (label.label, label.species, *label.common_names.values())
    }
    synonyms: dict[str, set[str]] = defaultdict(set)
    for sample in samples:
        synonyms[sample.label].update(listed_names(sample))
    for label in sorted(synonyms):
        found = map(lookup.find, [label, *sorted(synonyms[label])])
        index = next((it for it in found if it is not None), None)
        spelling[label] = (
            OTHER if is_other(label) else label if index is None else earlier[index].label
        )
        if index is None and (meant := _most_like(label, list(names))):
            progress.notice(
                f"{label} is learned as a new species, although the model knows {meant}. If they "
                f"are one species, spell it {names[meant]} and fit again."
            )
    return [replace(sample, label=spelling[sample.label]) for sample in samples]


def may_share_trunks(model: ModelFile, new: Sequence[Entry[Any]]) -> bool:
    """Names tell trees apart only within one data set: a later one may rename the same trunks.

    Gathered trees keep their names, and are other people's.
    """
    given_again = {entry.facts.hash for entry in new}
    own = (photo for photo in model.memory.photos if photo.author is None)
    kept = {photo.label for photo in own if photo.hash not in given_again}
    was_in_doubt = bool(kept) and model.card.estimate.upper_bound
    return was_in_doubt or any(it.sample.label in kept and not it.sample.credit for it in new)


def _sample(photo: Remembered, path: str) -> Sample:
    is_gathered = photo.author is not None
    credit = Credit(author=photo.author or "", licence=photo.licence or "") if is_gathered else None
    return Sample(path, photo.label, photo.tree, credit=credit, split=photo.split)


def _most_like(label: str, names: list[str]) -> str | None:
    def without_tree(name: str) -> str:
        return re.sub(r" trees?$", "", name.casefold())

    alike = [
        it for it in names if look_like_one(label, it) or without_tree(label) == without_tree(it)
    ]
    return next(iter(get_close_matches(label, alike, 1, 0)), None)
