"""What suggestions rest on: a backbone, and perhaps a model of some species."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from barkid.errors import DataError
from barkid.files import PathLike
from barkid.inventory.trees import OTHER, is_other
from barkid.learning.backbones import FrozenBackbone, backbone_of, load_backbone
from barkid.learning.bank import read_bank
from barkid.learning.bark_changes import BarkChanges
from barkid.learning.bark_space import BarkSpace, TreeBark, TreePoint, tree_bark
from barkid.learning.suggester import Suggester
from barkid.model.card import Label
from barkid.model.naming import LabelLookup
from barkid.model.runtime import Embedder, Model, Prediction, as_model
from barkid.progress import QUIET, Progress
from barkid.text import fold

DEFAULT_BACKBONE = "best"


@dataclass(frozen=True)
class Basis:
    """`embedder` is a `Model` if the suggestions should know its species too."""

    embedder: Embedder
    backbone: FrozenBackbone
    chosen_backbone: str | None = None
    """As the user gave it, for commands that are to repeat it."""

    @property
    def model(self) -> Model | None:
        """None if there is only a backbone."""
        return self.embedder if isinstance(self.embedder, Model) else None

    @property
    def labels(self) -> list[Label]:
        """The model's, if there is one."""
        return self.model.card.labels if self.model else []

    @cached_property
    def bark_changes(self) -> BarkChanges:
        """For splitting bursts."""
        return BarkChanges(self.embedder, self.backbone.limits, self.backbone.bank)

    def tree_bark(self, predictions: Sequence[Prediction]) -> TreeBark | None:
        """What a tree's photos show, and whether they show more than one tree."""
        return tree_bark(predictions, self.embedder, self.bark_changes)

    def fit_space(self, trees: Sequence[TreeBark | None]) -> BarkSpace:
        """As `fit_bark_space`, with the backbone's bank."""
        # It imports scikit-learn, which takes longer than to open a project whose space is kept.
        from barkid.learning.space_fitting import fit_bark_space

        return fit_bark_space(trees, read_bank(self.backbone.bank) if self.backbone.bank else None)

    def suggester(self, points: Sequence[TreePoint | None]) -> Suggester:
        """For trees whose photos `embedder` read."""
        species = self.model.species.names if self.model else []
        return Suggester(points, species, self.backbone.limits)

    def spelt_alike[K](self, names: Mapping[K, str]) -> dict[K, str]:
        """The names, with one spelling for each species: the model's, or else the commonest."""
        uses: dict[str, Counter[str]] = defaultdict(Counter)
        for name in names.values():
            uses[fold(name)][name] += 1
        lookup = LabelLookup(self.labels)
        spelling: dict[str, str] = {}
        for spellings in uses.values():
            chosen = spellings.most_common(1)[0][0]
            if is_other(chosen):
                chosen = OTHER
            elif (index := lookup.find(chosen)) is not None:
                chosen = self.labels[index].species
            spelling |= dict.fromkeys(spellings, chosen)
        return {key: spelling[name] for key, name in names.items()}


def load_basis(
    model: Model | PathLike | None = None,
    backbone: PathLike | None = None,
    weights: PathLike | None = None,
    progress: Progress = QUIET,
) -> Basis:
    """A `model` brings its own backbone. `backbone` and `weights` are otherwise as for `fit`."""
    if model is None:
        frozen = load_backbone(backbone or DEFAULT_BACKBONE, weights, progress)
        return Basis(frozen.embedder(), frozen, str(backbone) if backbone else None)
    if backbone or weights:
        raise DataError("A model has its own backbone: give --model or --backbone, not both.")
    loaded = as_model(None if model == "builtin" else model)
    return Basis(loaded, backbone_of(loaded.file))
