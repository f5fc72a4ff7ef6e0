"""Small pictures for pages. They are made from pixels alone, so they carry no EXIF."""

import base64
import io

from PIL import Image

from barkid.photos.reader import Photo


def thumbnail_url(photo: Photo, side: int) -> str:
    """A `data:` URL of the photo in its own proportions, at most `side` pixels a side."""
    scale = side / max(photo.size)
    width, height = (max(1, round(length * scale)) for length in photo.size)
    image = Image.fromarray(photo.pixels).resize((width, height), Image.Resampling.BICUBIC)
    jpeg = io.BytesIO()
    image.save(jpeg, "JPEG", quality=65, optimize=True)
    return "data:image/jpeg;base64," + base64.b64encode(jpeg.getvalue()).decode()
