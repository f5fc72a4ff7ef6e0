"""Made-up kinds of bark, from real photos. A network that has met none names them all."""

import numpy as np
from PIL import Image

from barkid.photos.reader import Pixels

# Far enough from 1 that no change of distance or angle could explain the new grain.
STRETCHES = (2.2, 3.5)


def make_stranger(photos: Pixels, random: np.random.Generator) -> Pixels:
    """One photo's texture, changed past recognition, in the colours of another."""
    texture, palette = photos[random.integers(len(photos), size=2)]
    is_inverted = random.random() < 0.6
    if not is_inverted or random.random() < 0.4:
        texture = _stretched(texture, random)
    values = texture.astype(np.float32)
    values -= values.mean((0, 1))
    if is_inverted:  # Furrows become ridges, and the hues stay.
        values -= 2 * values.mean(2, keepdims=True)
    values = values * random.uniform(0.7, 1.4) + palette.mean((0, 1))
    return np.asarray(values.clip(0, 255), np.uint8)


def _stretched(pixels: Pixels, random: np.random.Generator) -> Pixels:
    """Squeezed along one axis or both, with mirrored copies to fill the frame."""
    side = len(pixels)
    spans = np.array([random.uniform(*STRETCHES), random.choice([0.8, 1.0, 3.0])])
    width, height = (random.permutation(spans) * side).astype(int).tolist()
    tiled = np.pad(
        pixels, [(0, max(0, height - side)), (0, max(0, width - side)), (0, 0)], "reflect"
    )
    image = Image.fromarray(tiled[:height, :width])
    return np.asarray(image.resize((side, side), Image.Resampling.BILINEAR))
