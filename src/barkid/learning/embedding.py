"""`barkid.embed`: the features that the head reads, for a user's own analysis."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from barkid.datasets.scan import Unreadable
from barkid.files import PathLike
from barkid.learning.backbones import load_backbone
from barkid.model.runtime import Embedder, Model, Prediction, Sources, each_photo
from barkid.parallel import map_in_order
from barkid.photos.photo import Photo
from barkid.photos.reader import Box, Source
from barkid.progress import QUIET, Progress
from barkid.text import count, some


@dataclass(frozen=True)
class Embeddings:
    """Every field but `unreadable` has an item for each photo, in the order in which they came."""

    paths: list[str | None]
    """None for bytes, a Pillow image or an array."""
    features: NDArray[np.float32]
    """Shaped (photos, width). The row of a photo that could not be read is all NaN."""
    bark: list[Box | None]
    """The part that was read. Where no bark was found it is None, and the whole was read."""
    unreadable: list[Unreadable]

    @property
    def readable(self) -> NDArray[np.bool_]:
        """Whether each row has features."""
        return np.asarray(~np.isnan(self.features[:, 0]))


def embed(
    photos: Sources,
    backbone: Model | PathLike = "best",
    *,
    weights: PathLike | None = None,
    progress: Progress = QUIET,
) -> Embeddings:
    """Each photo's texture features. It takes whatever `identify` does.

    `backbone` is as for `fit`, or a loaded model.
    """
    embedder = backbone if isinstance(backbone, Model) else _embedder(backbone, weights, progress)

    def describe(item: Photo | Source) -> tuple[str | None, Prediction]:
        return item.path if isinstance(item, Photo) else None, embedder.predict(item)

    missing = np.full(embedder.backbone.outputs["features"][1], np.nan, np.float32)
    paths, rows, boxes, unreadable = [], [], [], []
    described = progress.track(map_in_order(describe, each_photo(photos)), "Describing", None)
    for row, (path, prediction) in enumerate(described):
        paths.append(path)
        rows.append(missing if prediction.error else prediction.features)
        boxes.append(prediction.bark)
        if prediction.error:
            unreadable.append(Unreadable(path or f"row {row}", prediction.error))
    if unreadable:
        listed = some(f"{file.path} ({file.error})" for file in unreadable)
        progress.notice(f"The features of {count(len(unreadable), 'photo')} are NaN: {listed}.")
    features = np.array(rows, np.float32).reshape(len(rows), len(missing))
    return Embeddings(paths, features, boxes, unreadable)


def _embedder(name: PathLike, weights: PathLike | None, progress: Progress) -> Embedder:
    return load_backbone(name, weights, progress).embedder()
