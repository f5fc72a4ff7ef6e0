"""Made-up kinds of bark, from real photos. A network that has met none names them all."""

import numpy as np
from PIL import Image

from barkid.model.graphs import Floats
from barkid.photos.reader import Pixels

# Far enough from 1 that no change of distance or angle could explain the new grain.
STRETCHES = (2.2, 3.5)
TINT = 0.05


def synthetic_bark(photos: Pixels, random: np.random.Generator) -> Pixels:
    """Real textures, changed past recognition, in the colours of another photo."""
    texture, second, palette = photos[random.integers(len(photos), size=3)]
    values = _changed(texture, random)
    if random.random() < 0.4:  # As lichen or flakes lie over furrows.
        share = random.uniform(0.3, 0.7)
        values = values * share**0.5 + _changed(second, random) * (1 - share) ** 0.5
    colour = palette.mean((0, 1)) * random.uniform(1 - TINT, 1 + TINT, 3)
    return np.asarray((values * random.uniform(0.7, 1.4) + colour).clip(0, 255), np.uint8)


def _changed(texture: Pixels, random: np.random.Generator) -> Floats:
    """Centred on zero."""
    is_inverted = random.random() < 0.4
    if not is_inverted or random.random() < 0.4:
        texture = _stretched(texture, random)
    values = texture.astype(np.float32)
    values -= values.mean((0, 1))
    if is_inverted:  # Furrows become ridges, and the hues stay.
        values -= 2 * values.mean(2, keepdims=True)
    return values


def _stretched(pixels: Pixels, random: np.random.Generator) -> Pixels:
    """Drawn out or squeezed, along one axis or both, with mirrored copies to fill the frame."""
    side = len(pixels)
    spans = np.array([random.uniform(*STRETCHES), random.choice([0.8, 1.0, 3.0])])
    if random.random() < 0.3:
        spans = 1 / spans
    width, height = (random.permutation(spans) * side).astype(int).tolist()
    tiled = np.pad(
        pixels, [(0, max(0, height - side)), (0, max(0, width - side)), (0, 0)], "reflect"
    )
    image = Image.fromarray(tiled[:height, :width])
    return np.asarray(image.resize((side, side), Image.Resampling.BILINEAR))
