"""What a data set needs to know of each photo, besides its pixels."""

import msgspec

from barkid.photos.likeness import signature
from barkid.photos.quality import is_grey
from barkid.photos.reader import DecodedPhoto


class Facts(msgspec.Struct, frozen=True):
    """`hash` tells identical files, and `signature` near duplicates."""

    hash: str
    signature: str
    size: tuple[int, int] | None = None
    camera: str | None = None
    taken_at: str | None = None
    is_grey: bool = False


def facts_of(photo: DecodedPhoto, content_hash: str) -> Facts:
    exif = photo.metadata
    pixels = photo.pixels
    return Facts(
        content_hash, signature(pixels), photo.size, exif.camera, exif.taken_at, is_grey(pixels)
    )
