"""The card: everything that a model file says about itself. docs/model-file.md defines it."""

import math
from typing import Annotated, Any, Literal

import msgspec

from barkid.scores import Confusion, Scores

FORMAT_VERSION = 3
GATHERED_CREDIT = "From Pl@ntNet observations (doi:10.15468/gtebaa), through GBIF:"
"""Starts the last part of a card's `credit`, if it learned from gathered photos."""


class Part(msgspec.Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    """Of a card. An unknown key is an error, so a new key needs a new format version."""


class Label(Part, frozen=True, kw_only=True):
    """One class that the model tells apart. Several may be of one species."""

    label: str
    """As the data spells it."""
    scientific_name: str | None = None
    rank: str | None = None
    common_names: dict[str, str] = {}
    """By language code."""
    photos: int = 0
    synonyms: list[str] = []
    """Other scientific names, under which its photos were gathered."""

    @property
    def species(self) -> str:
        """The name to show. Labels that share it are one answer."""
        return self.scientific_name or self.label


class BackboneInfo(Part, frozen=True, kw_only=True):
    """Which network reads the photos, at what size, and whose weights it has."""

    name: str
    side: Annotated[int, msgspec.Meta(ge=32, le=2048)]
    licence: str
    source: str
    architecture: dict[str, Any] = {}
    """What `train` needs to rebuild its own networks."""


class Thresholds(Part, frozen=True, kw_only=True):
    """What a photo or a tree must reach to be familiar, and to be `identified`."""

    gates: dict[str, float]
    """The least familiarity that passes, in the order of the head's `familiarity` columns."""
    photo: float | None
    """The probability at which `identified` starts; None if no probability earned it."""
    tree: float | None
    photo_angle: float | None = None
    """`identified` also needs this much in the first column, if it is more than the gate."""
    tree_angle: float | None = None

    @property
    def for_trees(self) -> Thresholds:
        """The same rule as for a photo, with a tree's numbers."""
        return msgspec.structs.replace(self, photo=self.tree, photo_angle=self.tree_angle)

    @property
    def as_one_gate(self) -> Thresholds:
        """For a program that reads only `gates` and `photo`. It names no more than barkid does."""
        first, *_ = self.gates
        gate = max(self.gates[first], self.photo_angle or -math.inf)
        return msgspec.structs.replace(self, gates=self.gates | {first: gate})


class Estimate(Part, frozen=True, kw_only=True):
    """What held-out photos said of the model."""

    method: str
    upper_bound: bool
    """Held-out photos may share a trunk with those learned from."""
    scores: Scores | None
    """None if nothing could be held out."""
    by_tree: Scores | None = None
    """Over visits of two to five held-out photos of one tree."""
    confusions: list[Confusion] = []
    not_validated: list[str] = []
    need_more_trees: list[str] = []
    on_gathered: bool = False
    """Held-out photos include gathered ones, so the scores are not those of the user's forest."""
    own: Scores | None = None
    """Over the rest, if there are both kinds."""


class Gathered(Part, frozen=True, kw_only=True):
    """The photos that came from `barkid gather`."""

    photos: int
    photographers: list[str]
    """Those with the most photos first."""
    licences: list[str]


class Card(Part, frozen=True, kw_only=True):
    """What a model knows, how it was made and how well it scored. See docs/model-file.md."""

    format_version: int = FORMAT_VERSION
    barkid_version: str
    name: str
    made_by: Literal["train", "fit"]
    head: Literal["texture", "network"]
    backbone: BackboneInfo
    labels: Annotated[list[Label], msgspec.Meta(min_length=1)]
    language: str = "en"
    thresholds: Thresholds
    estimate: Estimate
    test: Scores | None = None
    credit: str = ""
    limits: str = ""
    recipe: dict[str, Any] = {}
    gathered: Gathered | None = None

    @property
    def backbone_credit(self) -> str:
        """What a new model on its backbone owes. `fit` teaches the backbone nothing."""
        if self.made_by == "train" or not self.gathered:
            return self.credit
        return self.credit.rpartition(GATHERED_CREDIT)[0].strip()
