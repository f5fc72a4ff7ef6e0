"""What names the trees of a survey: a model here, or a person's names in `suggesting`."""

from collections.abc import Iterable, Iterator
from typing import Protocol

from barkid.inventory.trees import Inventory, Tree
from barkid.learning.bark_changes import BarkChanges
from barkid.model.naming import Namer
from barkid.model.runtime import Model, Prediction
from barkid.progress import Progress
from barkid.survey.cache import CachedEmbedder
from barkid.survey.name_source import NameSource
from barkid.survey.sources import PredictionSource
from barkid.survey.tree_results import TreeJudge, TreeResult

type SeenTree = tuple[Tree, list[Prediction]]
type JudgedTree = tuple[Tree, TreeResult, list[Prediction]]


class Judge(Protocol):
    """A `Survey` calls these in order."""

    def prepare(self, inventory: Inventory) -> Inventory:
        """The inventory as this judge understands it."""

    def name_source(self, inventory: Inventory, language: str | None) -> NameSource:
        """What the outputs say of the judge, with every name that it may give."""

    def open_source(self, progress: Progress) -> PredictionSource:
        """Its way to read photos."""

    def bark_changes(self) -> BarkChanges:
        """For the predictions of that source."""

    def results(
        self, trees: Iterable[SeenTree], inventory: Inventory, namer: Namer
    ) -> Iterator[JudgedTree]:
        """A result for each tree, in order."""


class ModelJudge:
    """Judges each tree alone, as soon as its photos are read."""

    def __init__(self, model: Model) -> None:
        self._model = model

    def prepare(self, inventory: Inventory) -> Inventory:
        return inventory

    def name_source(self, inventory: Inventory, language: str | None) -> NameSource:
        return NameSource.of_model(self._model, (language or self._model.card.language).lower())

    def open_source(self, progress: Progress) -> PredictionSource:
        return CachedEmbedder(self._model, progress)

    def bark_changes(self) -> BarkChanges:
        from barkid.learning.backbones import backbone_of  # Slow to import, and only for bursts.

        backbone = backbone_of(self._model.file)
        return BarkChanges(self._model, backbone.limits, backbone.bank)

    def results(
        self, trees: Iterable[SeenTree], inventory: Inventory, namer: Namer
    ) -> Iterator[JudgedTree]:
        judge = TreeJudge(self._model, namer)
        return ((tree, judge.judge(tree, own), own) for tree, own in trees)
