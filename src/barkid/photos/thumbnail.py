"""Small pictures for pages. They are made from pixels alone, so they carry no EXIF."""

import base64
import io

from PIL import Image

from barkid.photos.reader import DecodedPhoto


def in_proportion(photo: DecodedPhoto, side: int) -> Image.Image:
    """The squashed photo in its own shape again, at most `side` pixels a side."""
    scale = side / max(photo.size)
    width, height = (max(1, round(length * scale)) for length in photo.size)
    return Image.fromarray(photo.pixels).resize((width, height), Image.Resampling.BICUBIC)


def thumbnail_url(photo: DecodedPhoto, side: int) -> str:
    return jpeg_url(in_proportion(photo, side))


def jpeg_url(image: Image.Image) -> str:
    jpeg = io.BytesIO()
    image.save(jpeg, "JPEG", quality=65, optimize=True)
    return "data:image/jpeg;base64," + base64.b64encode(jpeg.getvalue()).decode()
