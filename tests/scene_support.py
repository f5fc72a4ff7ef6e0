"""Drawn photos with background, and the boxes that the pages draw on them."""

import numpy as np
from PIL import Image
from support import drawn

from barkid.photos.scenes import Trunk, draw_foliage, with_background

_SHARES = """(frame, selector) => {
  const [image, mark] = [frame.querySelector("img"), frame.querySelector(selector)];
  let { x, y, width, height } = image.getBoundingClientRect();
  if (getComputedStyle(image).objectFit === "contain") {
    const scale = Math.min(width / image.naturalWidth, height / image.naturalHeight);
    const shown = [scale * image.naturalWidth, scale * image.naturalHeight];
    [x, y, width, height] = [x + (width - shown[0]) / 2, y + (height - shown[1]) / 2, ...shown];
  }
  const { left, top, right, bottom } = mark.getBoundingClientRect();
  return [(left - x) / width, (top - y) / height, (right - x) / width, (bottom - y) / height];
}"""


def save_foliage(path):
    draw_foliage(np.random.default_rng(1)).save(path, quality=95)
    return path


def save_trunk(path, size=(750, 1000), *, turned=False):
    """Plated bark, off the centre. If `turned`, only its EXIF makes it upright."""
    random, bark, exif = np.random.default_rng(0), drawn("plated", 20, 0), Image.Exif()
    scene = draw_foliage(random).resize(size)
    trunk = Trunk(width=390 / size[0], centre=0.6, scale=360 / bark.width)
    picture, _ = with_background(bark, scene, trunk, random)
    if turned:
        picture, exif[274] = picture.rotate(90, expand=True), 6
    picture.save(path, quality=95, exif=exif)
    return path


def box_drawn_on(frame, selector=".bark-box rect"):
    """Where the mark lies on the screen, as shares of the photo that is shown in `frame`."""
    return tuple(frame.evaluate(_SHARES, selector))
