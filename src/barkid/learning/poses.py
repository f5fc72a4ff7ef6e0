"""Each photo is learned in three poses: as it was read, on its side, and from closer.

Where photos are few, each is learned upside down too.
"""

import zlib

import numpy as np
from PIL import Image, ImageOps

from barkid.learning.finder_graph import WINDOW_ASPECT
from barkid.model.bark import BarkReading
from barkid.model.graphs import Backbone, Floats
from barkid.photos.alterations import recompress, relight, rescale, turn
from barkid.photos.reader import WHOLE, Box, PhotoDecoder, Source, read_photo

POSES = 3
AS_TAKEN, TURNED, ZOOMED = range(POSES)
FEW_PHOTOS = 1000
"""More than these show enough of how bark varies, and another pose would only slow the fit."""
ZOOMS = (0.4, 0.85)
"""The zoomed pose's side, as a share of the bark that was read."""


def poses_for(photos: int) -> int:
    """In how many poses a model of so many photos learns each."""
    return POSES + (photos <= FEW_PHOTOS)


def in_poses(features: Floats, poses: int) -> Floats:
    """One photo's rows, of which it may have more or fewer. The first stands in for the rest."""
    return features[[pose if pose < len(features) else AS_TAKEN for pose in range(poses)]]


def embed_poses(
    backbone: Backbone, source: Source | PhotoDecoder, reading: BarkReading, poses: int = POSES
) -> dict[str, Floats]:
    """As `Backbone.embed`, with a row for each pose. A photo's poses never change."""
    pixels = reading.part.pixels
    random = np.random.default_rng(zlib.crc32(pixels.tobytes()))
    turned = turn(_through_a_phone(Image.fromarray(pixels), random))
    window = _window_within(reading.box or WHOLE, reading.whole.size, random)
    zoomed = ImageOps.mirror(Image.fromarray(read_photo(source, len(pixels), window).pixels))
    upside_down = pixels[::-1, ::-1]
    pictures = (turned, zoomed, upside_down)[: poses - 1]
    others = [backbone.embed(np.ascontiguousarray(picture)) for picture in pictures]
    return {
        name: np.concatenate([it[name] for it in (reading.embedded, *others)]) for name in others[0]
    }


def _through_a_phone(image: Image.Image, random: np.random.Generator) -> Image.Image:
    relit = relight(random.uniform(0.75, 1.25) * random.uniform(0.94, 1.06, 3))(image)
    match random.integers(3):
        case 0:
            return rescale(relit, random.uniform(0.55, 0.9)).resize(image.size)
        case 1:
            return recompress(int(random.integers(55, 90)))(relit)
    return relit


def _window_within(box: Box, size: tuple[int, int], random: np.random.Generator) -> Box:
    """Of the shape that the finder cuts from a photo with background."""
    corner, extent = np.array(box[:2]), np.subtract(box[2:], box[:2])
    shape = np.array([WINDOW_ASPECT, 1]) / size
    window = shape * (extent / shape).min() * random.uniform(*ZOOMS)
    start = corner + (extent - window) * random.uniform(0.2, 0.8, 2)
    left, top, right, bottom = np.concatenate([start, start + window]).tolist()
    return left, top, right, bottom
