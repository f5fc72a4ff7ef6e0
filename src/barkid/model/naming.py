"""From a status and probabilities to the names in a result."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np

from barkid.errors import DataError
from barkid.model.card import Label
from barkid.model.decision import SpeciesIndex, Vote
from barkid.model.results import Candidate, Reason, Status
from barkid.model.taxa import genus_of
from barkid.text import fold

DEFAULT_TOP = 3
GENUS_PROBABILITY = 0.9


def check_language(labels: Sequence[Label], language: str | None) -> None:
    """Refuse a language in which no label has a common name."""
    languages = sorted({code for label in labels for code in label.common_names})
    if language is not None and language.lower() not in languages:
        known = ", ".join(languages) or "none; give `fit` a table with --names"
        raise DataError(f"The model has no common names in '{language}'. It has: {known}.")


class LabelLookup:
    """Finds the label that a person means by its own spelling, or a scientific or common name."""

    def __init__(self, labels: Sequence[Label]) -> None:
        common: dict[str, set[str]] = defaultdict(set)
        for label in labels:
            for name in label.common_names.values():
                common[fold(name)].add(label.species)
        by_species = {label.species: index for index, label in reversed(list(enumerate(labels)))}
        self._index = (
            {name: by_species[meant.pop()] for name, meant in common.items() if len(meant) == 1}
            | {fold(name): index for index, it in enumerate(labels) for name in it.synonyms}
            | {fold(species): index for species, index in by_species.items()}
            | {fold(label.label): index for index, label in enumerate(labels)}
        )

    def find(self, name: str) -> int | None:
        """The index of the label that goes by `name`, if there is one."""
        return self._index.get(fold(name))


class Vocabulary(Protocol):
    """Such as a model's card."""

    @property
    def labels(self) -> Sequence[Label]: ...
    @property
    def language(self) -> str: ...


class Namer:
    """Gives a `Vote` its names: those of the `top` species, with common names in `language`."""

    def __init__(
        self, card: Vocabulary, language: str | None = None, top: int = DEFAULT_TOP
    ) -> None:
        check_language(card.labels, language)
        if top < 1:
            raise DataError("The number of candidates must be at least 1.")
        self.language = (language or card.language).lower()
        self._top = top
        self.labels = card.labels
        self._species = SpeciesIndex(card.labels)
        self._genera = np.array([genus_of(it.species, it.rank) or "" for it in card.labels])
        self._common = {
            label.species: label.common_names[self.language]
            for label in reversed(card.labels)
            if self.language in label.common_names
        }

    def common_name(self, species: str) -> str | None:
        """In the namer's language, if the species has one."""
        return self._common.get(species)

    def name(self, vote: Vote) -> dict[str, Any]:
        """The naming fields of an `Answer`."""
        if not vote.has_bark:
            return {"status": vote.status, "reason": Reason.NO_BARK, "candidates": []}
        if not vote.probabilities.any():  # There is no species yet to compare it with.
            reason = Reason.UNLIKE_KNOWN_BARK if vote.status == Status.UNFAMILIAR else None
            return {"status": vote.status, "reason": reason, "candidates": []}
        merged = self._species.merge(vote.probabilities)
        ranked = np.argsort(-merged, kind="stable")[: self._top]
        labels = [
            int(np.where(self._species.of_label == species, vote.probabilities, -1).argmax())
            for species in ranked
        ]
        candidates = [
            Candidate(
                self.labels[label].label,
                self.labels[label].species,
                round(min(float(merged[species]), 1.0), 4),
                self.common_name(self.labels[label].species),
            )
            for species, label in zip(ranked, labels, strict=True)
        ]
        fields: dict[str, Any] = {"status": vote.status, "candidates": candidates}
        if vote.status == Status.UNFAMILIAR:
            return fields | {"reason": Reason.UNLIKE_KNOWN_BARK}
        best, genus = candidates[0], str(self._genera[labels[0]]) or None
        fields["confidence"] = best.probability
        if vote.status == Status.IDENTIFIED:
            return fields | {
                "species": best.species,
                "common_name": best.common_name,
                "genus": genus,
            }
        # The doubt must lie between species of the genus; otherwise its name is a guess too.
        share = float(vote.probabilities[self._genera == genus].sum())
        rivals = np.argsort(-merged)[:2]
        rival_genera = {self._genera[self._species.of_label == index][0] for index in rivals}
        if len(rivals) == 2 and rival_genera == {genus} and share >= GENUS_PROBABILITY:
            fields["genus"] = genus
        return fields
