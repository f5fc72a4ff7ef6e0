"""Each photo is learned three times: as it is, through another phone, and on its side."""

import zlib

import numpy as np
from PIL import Image

from barkid.model.graphs import Backbone, Floats
from barkid.photos.alterations import recompress, relight, rescale, turn
from barkid.photos.reader import Pixels

AS_TAKEN = 0
POSE_OF_VIEW = (0, 0, 1)
"""Upright and turned bark look too unlike to share a mean."""
POSES = 2


def describe_views(backbone: Backbone, pixels: Pixels) -> dict[str, Floats]:
    """As `Backbone.describe`, with a row for each view. A photo's views never change."""
    random, image = np.random.default_rng(zlib.crc32(pixels.tobytes())), Image.fromarray(pixels)
    copies = _through_a_phone(image, random), turn(_through_a_phone(image, random))
    described = [backbone.describe(view) for view in (pixels, *map(np.asarray, copies))]
    return {name: np.concatenate([it[name] for it in described]) for name in described[AS_TAKEN]}


def _through_a_phone(image: Image.Image, random: np.random.Generator) -> Image.Image:
    relit = relight(random.uniform(0.75, 1.25) * random.uniform(0.94, 1.06, 3))(image)
    match random.integers(3):
        case 0:
            return rescale(relit, random.uniform(0.55, 0.9)).resize(image.size)
        case 1:
            return recompress(int(random.integers(55, 90)))(relit)
    return relit
