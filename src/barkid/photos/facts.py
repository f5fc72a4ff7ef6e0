"""What a data set needs to know of each photo, besides its pixels."""

import msgspec

from barkid.photos.likeness import signature
from barkid.photos.reader import DecodedPhoto


class Facts(msgspec.Struct, frozen=True):
    hash: str
    signature: str
    size: tuple[int, int] | None = None
    camera: str | None = None
    taken_at: str | None = None


def facts_of(photo: DecodedPhoto, content_hash: str) -> Facts:
    exif = photo.metadata
    return Facts(content_hash, signature(photo.pixels), photo.size, exif.camera, exif.taken_at)
