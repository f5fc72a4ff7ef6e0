"""Bark-like pictures, drawn from noise, for the demo and the tests. They are not real bark."""

import zlib
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from PIL.ExifTags import GPS, IFD, Base

WIDTH, HEIGHT = 240, 320


@dataclass(frozen=True)
class Pattern:
    ground: tuple[int, int, int]
    marks: tuple[int, int, int]
    across: float
    along: float
    """The marks' size in pixels, across the trunk and along it."""
    cracks: bool
    """Thin lines between plates, or else blotches."""
    cover: float


PATTERNS = {
    "furrowed": Pattern((139, 115, 88), (52, 38, 28), 4, 34, True, 0.45),
    "plated": Pattern((168, 112, 80), (66, 44, 34), 11, 16, True, 0.22),
    "papery": Pattern((205, 200, 188), (70, 62, 58), 9, 1.3, False, 0.12),
    "mottled": Pattern((168, 160, 126), (108, 112, 84), 10, 13, False, 0.45),
    "ringed": Pattern((146, 138, 126), (84, 76, 66), 70, 4, True, 0.3),
    "warty": Pattern((122, 112, 104), (192, 176, 150), 2, 2, False, 0.12),
    "stringy": Pattern((165, 96, 62), (104, 54, 36), 0.9, 22, False, 0.5),
}


def draw_bark(pattern: str, tree: int, photo: int) -> Image.Image:
    """The same arguments give the same picture. A tree's photos share its hue and grain."""
    style, name = PATTERNS[pattern], zlib.crc32(pattern.encode())
    of_tree, random = (
        np.random.default_rng([name, tree]),
        np.random.default_rng([name, tree, photo + 1]),
    )
    zoom = of_tree.uniform(0.85, 1.15) * random.uniform(0.9, 1.1)
    hue = of_tree.uniform(0.95, 1.05, 3) * random.uniform(0.88, 1.1)

    field = _noise(random, style.across * zoom, style.along * zoom) + 0.14 * _noise(
        random, 0.9, 0.9
    )
    field = np.abs(field) if style.cracks else field
    marked = 1 / (1 + np.exp(np.clip((field - np.quantile(field, style.cover)) * 25, -30, 30)))
    relief = np.clip(field - np.roll(field, (1, 2), (0, 1)), -1, 1)
    roundness = 1 - 0.22 * np.linspace(-1, 1, WIDTH) ** 2
    light = roundness * (
        1 + 0.2 * relief + 0.07 * _noise(random, 0.5, 0.5) + 0.05 * _noise(random, 14, 20)
    )
    colour = np.array(style.ground) + marked[..., None] * np.subtract(style.marks, style.ground)
    return Image.fromarray((colour * light[..., None] * hue).clip(0, 255).astype(np.uint8))


def save_photo(
    image: Image.Image,
    path: Path,
    position: tuple[float, float] | None = None,
    taken_at: datetime | None = None,
    camera: str | None = None,
) -> None:
    """As a phone would, with EXIF."""
    exif = Image.Exif()
    if camera:
        exif[Base.Model] = camera
    if taken_at:
        exif.get_ifd(IFD.Exif)[Base.DateTimeOriginal] = taken_at.strftime("%Y:%m:%d %H:%M:%S")
    if position:
        latitude, longitude = position
        exif.get_ifd(IFD.GPSInfo).update(
            {
                GPS.GPSLatitudeRef: "NS"[latitude < 0],
                GPS.GPSLatitude: _sexagesimal(latitude),
                GPS.GPSLongitudeRef: "EW"[longitude < 0],
                GPS.GPSLongitude: _sexagesimal(longitude),
            }
        )
    path.parent.mkdir(parents=True, exist_ok=True)
    image.save(path, quality=88, exif=exif)


def _sexagesimal(degrees: float) -> tuple[float, float, float]:
    minutes, seconds = divmod(abs(degrees) * 3600, 60)
    return *divmod(minutes, 60), round(seconds, 4)


def _noise(random: np.random.Generator, across: float, along: float) -> NDArray[Any]:
    """White noise, blurred by so many pixels, with a deviation of 1."""
    spectrum = np.fft.rfft2(random.standard_normal((HEIGHT, WIDTH), np.float32))
    rows, columns = np.fft.fftfreq(HEIGHT)[:, None] * along, np.fft.rfftfreq(WIDTH) * across
    blur = np.exp(-2 * np.pi**2 * (rows**2 + columns**2)).astype(np.float32)
    blurred = np.fft.irfft2(spectrum * blur)
    return np.asarray((blurred - blurred.mean()) / blurred.std())
