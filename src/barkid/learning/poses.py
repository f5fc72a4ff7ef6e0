"""Each photo is learned twice: as it is, and on its side through another phone."""

import zlib

import numpy as np
from PIL import Image

from barkid.model.graphs import Backbone, Floats
from barkid.photos.alterations import recompress, relight, rescale, turn
from barkid.photos.reader import Pixels

AS_TAKEN = 0
POSES = 2
"""Upright and turned bark look too unlike to share a mean."""


def embed_poses(backbone: Backbone, pixels: Pixels) -> dict[str, Floats]:
    """As `Backbone.embed`, with a row for each pose. A photo's views never change."""
    random = np.random.default_rng(zlib.crc32(pixels.tobytes()))
    turned = turn(_through_a_phone(Image.fromarray(pixels), random))
    embedded = [backbone.embed(view) for view in (pixels, np.asarray(turned))]
    return {name: np.concatenate([it[name] for it in embedded]) for name in embedded[AS_TAKEN]}


def _through_a_phone(image: Image.Image, random: np.random.Generator) -> Image.Image:
    relit = relight(random.uniform(0.75, 1.25) * random.uniform(0.94, 1.06, 3))(image)
    match random.integers(3):
        case 0:
            return rescale(relit, random.uniform(0.55, 0.9)).resize(image.size)
        case 1:
            return recompress(int(random.integers(55, 90)))(relit)
    return relit
