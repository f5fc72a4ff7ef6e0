"""The same trunk through another phone: what cameras and messaging apps do to a photo."""

import io
import math
from collections.abc import Callable, Iterable

from PIL import Image

type Alteration = Callable[[Image.Image], Image.Image]
"""From an RGB picture to a new one."""


def recompress(quality: int) -> Alteration:
    return lambda image: Image.open(io.BytesIO(_as_jpeg(image, quality)))


def relight(gains: Iterable[float]) -> Alteration:
    """Multiply red, green and blue."""
    table = [min(255, round(level * gain)) for gain in gains for level in range(256)]
    return lambda image: image.point(table)


def rescale(image: Image.Image, factor: float) -> Image.Image:
    size = max(1, round(image.width * factor)), max(1, round(image.height * factor))
    return image.resize(size, Image.Resampling.BICUBIC)


def turn(image: Image.Image) -> Image.Image:
    return image.transpose(Image.Transpose.ROTATE_90)


def _as_jpeg(image: Image.Image, quality: int) -> bytes:
    image.save(jpeg := io.BytesIO(), "JPEG", quality=quality)
    return jpeg.getvalue()


def _to_twelve_megapixels(image: Image.Image) -> bytes:
    """As a file, since a large one is decoded in another way."""
    return _as_jpeg(rescale(image, math.sqrt(12e6 / (image.width * image.height))), 92)


OTHER_PHONES: dict[str, Callable[[Image.Image], Image.Image | bytes]] = {
    "JPEG quality 60": recompress(60),
    "20% darker": relight([0.8] * 3),
    "20% brighter": relight([1.2] * 3),
    "5% warmer": relight([1.05, 1, 0.95]),
    "5% cooler": relight([0.95, 1, 1.05]),
    "enlarged to 12 MP": _to_twelve_megapixels,
    "halved": lambda image: rescale(image, 0.5),
    "turned 90°": turn,
}
