"""What a model remembers of its photos. It holds no path, place, time or camera."""

from dataclasses import dataclass, field
from typing import Literal

import msgspec
import numpy as np
from numpy.typing import NDArray


class Remembered(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A photo that made the model: enough to recognise it, but not to see or place it."""

    hash: str
    signature: str
    label: str
    split: Literal["train", "val"]
    """`val` photos set the thresholds, but were not learned from."""
    tree: str | None = None
    """A hash, since people put places in the names of trees."""
    author: str | None = None
    """Of a gathered photo, and empty if it is not known. None for the user's own."""
    licence: str | None = None


@dataclass(frozen=True)
class Memory:
    """What a model keeps of its photos, for `--add-to` and to keep them out of its scores."""

    photos: list[Remembered]
    """Each label's photos are in the order in which they were taken."""
    features: NDArray[np.float16] | None = None
    """(photos, poses, width), in fitted models."""
    backbone_hashes: list[str] = field(default_factory=list)
    """The photos that trained the backbone, in a model fitted on one that `train` wrote."""

    @property
    def learned(self) -> frozenset[str]:
        """The hashes of the photos that taught its head or its backbone."""
        taught = (photo.hash for photo in self.photos if photo.split == "train")
        return frozenset([*taught, *self.backbone_hashes])
