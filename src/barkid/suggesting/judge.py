"""Judging a survey's trees by the names that a person has given to some of them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import msgspec
import numpy as np

from barkid.inventory.readers.sheets import column_key
from barkid.inventory.trees import OTHER, SEVERAL, Inventory, Tree, is_other, is_species_name
from barkid.learning.bark_changes import BarkChanges
from barkid.learning.bark_space import TreeBark
from barkid.learning.suggester import Suggestions
from barkid.model.card import Label
from barkid.model.naming import Namer
from barkid.model.runtime import Prediction
from barkid.progress import Progress
from barkid.suggesting.basis import Basis
from barkid.survey.cache import CachedEmbedder
from barkid.survey.judges import JudgedTree, SeenTree
from barkid.survey.name_source import NameSource
from barkid.survey.sources import PredictionSource
from barkid.survey.tree_results import SPECIES_DISAGREE, Suggestion, TreeRows

ADDED_FIELDS = ("ask", "group")
LIMITS = "Its answers rest on the trees that have names so far, and know no other species."


class SuggestingJudge:
    """The `Judge` of a survey for `suggest`.

    Give `suggestions` if they have been made already, for the same trees in the same order and
    from the same names. The predictions then need no embeddings.
    """

    def __init__(self, basis: Basis, suggestions: Suggestions | None = None) -> None:
        self._basis, self._suggestions = basis, suggestions
        self.asked: dict[int, str] = {}
        """The name of each tree that the results so far ask for, by its `ask`."""

    def prepare(self, inventory: Inventory) -> Inventory:
        """A person's name for a tree becomes its confirmed one, so that the output keeps it."""
        names = self._names(inventory, inventory.trees)
        renamed = _renamed_columns(inventory)
        trees = [
            replace(
                tree,
                confirmed_as=names.get(index, tree.confirmed_as),
                columns={new: tree.columns.get(old, "") for old, new in renamed.items()},
            )
            for index, tree in enumerate(inventory.trees)
        ]
        return replace(inventory, trees=trees, columns=list(renamed.values()), is_review=True)

    def name_source(self, inventory: Inventory, language: str | None) -> NameSource:
        """Its names are the model's, if there is one, and those that the trees were given."""
        model, labels = self._basis.model, self._labels(inventory)
        if not model:
            name = f"made from the confirmed trees, on {self._basis.backbone.info.name}"
            return NameSource(
                name=name,
                limits=LIMITS,
                labels=labels,
                added_fields=ADDED_FIELDS,
                backbone=self._basis.chosen_backbone,
            )
        own = NameSource.of_model(model, (language or model.card.language).lower())
        name = f"{own.name}, with the confirmed trees"
        return replace(own, name=name, labels=labels, added_fields=ADDED_FIELDS)

    def open_source(self, progress: Progress) -> PredictionSource:
        """It shares its cache with `identify`."""
        return CachedEmbedder(self._basis.embedder, progress)

    def bark_changes(self) -> BarkChanges:
        """For splitting bursts."""
        return self._basis.bark_changes

    def results(
        self, trees: Iterable[SeenTree], inventory: Inventory, namer: Namer
    ) -> Iterator[JudgedTree]:
        """Every tree's photos are read before the first result."""
        seen: list[SeenTree] = []
        barks: list[TreeBark | None] = []
        for tree, predictions in trees:
            if not self._suggestions:
                barks.append(self._basis.tree_bark(predictions))
            seen.append((tree, list(map(_without_arrays, predictions))))
        suggestions = self._suggestions or self._suggest(barks, [it for it, _ in seen], inventory)
        del barks
        rows = _SuggestionRows(suggestions, self._labels(inventory), namer)
        for index, (tree, predictions) in enumerate(seen):
            result = rows.result(index, tree, predictions)
            if result.ask:
                self.asked[result.ask] = result.tree
            yield tree, result, predictions

    def _suggest(
        self, barks: Sequence[TreeBark | None], trees: Sequence[Tree], inventory: Inventory
    ) -> Suggestions:
        names = self._names(inventory, trees)
        # A person has looked at these, and wrote something like "not sure" or "dead".
        skipped = [at for at, tree in enumerate(trees) if tree.confirmed_as and at not in names]
        points = self._basis.fit_space(barks).place(barks)
        return self._basis.suggester(points).suggest(names, skipped)

    def _labels(self, inventory: Inventory) -> list[Label]:
        """The model's, and one for each other species that has a name."""
        names = set(self._names(inventory, inventory.trees).values())
        names -= {OTHER, *(label.species for label in self._basis.labels)}
        return [*self._basis.labels, *(Label(label=name) for name in sorted(names))]

    def _names(self, inventory: Inventory, trees: Sequence[Tree]) -> dict[int, str]:
        names = {at: name for at, tree in enumerate(trees) if (name := name_of(tree, inventory))}
        return self._basis.spelt_alike(names)


def name_of(tree: Tree, inventory: Inventory) -> str | None:
    """What a person called the tree, if that is a species or `other`."""
    label = inventory.label_of(tree)
    if not label or SEVERAL in label:  # Its rows disagree.
        return None
    return label if is_species_name(label) or is_other(label) else None


class _SuggestionRows:
    """Makes each tree's `Suggestion`."""

    def __init__(self, suggestions: Suggestions, labels: Sequence[Label], namer: Namer) -> None:
        self._suggestions, self._rows = suggestions, TreeRows(namer)
        self._doubted = {doubt.tree for doubt in suggestions.doubtful_names}
        first_label = {it.species: at for at, it in reversed(list(enumerate(labels)))}
        self._label_of_species = [first_label[name] for name in suggestions.species]
        self._labels = len(labels)

    def result(self, index: int, tree: Tree, predictions: Sequence[Prediction]) -> Suggestion:
        if verdict := self._suggestions.verdict(index):
            by_label = np.zeros(self._labels, np.float32)
            by_label[self._label_of_species] = verdict.probabilities
            verdict = replace(verdict, probabilities=by_label)
        fields = msgspec.structs.asdict(self._rows.result(tree, predictions, verdict))
        # The namer also lists species that have no chance, for want of another named tree.
        del fields["candidates"][np.count_nonzero(self._suggestions.probabilities[index]) :]
        if tree.confirmed_species and index not in self._doubted:
            # The first tree of a species is like no other, which says nothing against its name.
            fields["warnings"] = [
                it for it in fields["warnings"] if not it.startswith(SPECIES_DISAGREE)
            ]
        group, ask = self._suggestions.groups[index], self._suggestions.asks[index]
        instead = None if tree.confirmed_species else tree.confirmed_as
        return Suggestion(**fields, group=group, ask=ask, confirmed_as=instead)


def _without_arrays(prediction: Prediction) -> Prediction:
    """A model's probabilities for a photo would not match the longer list of names."""
    return msgspec.structs.replace(prediction, embedding={}, probabilities=b"")


def _renamed_columns(inventory: Inventory) -> dict[str, str]:
    """The name in the results of each column that is kept. An earlier run's own two are not."""
    if inventory.is_review and set(ADDED_FIELDS) <= set(inventory.columns):
        return {it: it for it in inventory.columns if it not in ADDED_FIELDS}
    return {it: f"table_{it}" if column_key(it) in ADDED_FIELDS else it for it in inventory.columns}
