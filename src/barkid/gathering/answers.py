"""Reading the service's answers: JSON from the API, and photos."""

import io
from collections.abc import Mapping
from dataclasses import dataclass
from http import HTTPStatus

import msgspec
from PIL import Image, ImageOps, UnidentifiedImageError
from PIL.ExifTags import IFD

from barkid.gathering.service import RefusedError, Service, UnavailableError
from barkid.photos.reader import MIN_SIDE

MOST_JSON_BYTES = 30_000_000
MOST_PHOTO_BYTES = 15_000_000
MOST_PIXELS = 50_000_000
_SUFFIXES = {"JPEG": ".jpg", "PNG": ".png", "WEBP": ".webp"}
_ORIGINAL, _MEDIUM = "/image/o/", "/image/m/"


@dataclass(frozen=True)
class Download:
    """A whole, readable photo that holds no position."""

    content: bytes
    suffix: str


def get_json[T](
    service: Service, path: str, shape: type[T], parameters: Mapping[str, str | int]
) -> T:
    """The API's answer at `path`. Fields that `shape` lacks, such as positions, are dropped."""

    def parse(content: bytes) -> T:
        try:
            return msgspec.json.decode(content, type=shape)
        except (msgspec.DecodeError, UnicodeError) as error:
            raise UnavailableError(f"the answer is not what GBIF documents: {error}") from error

    return service.get(service.api + path, parse, MOST_JSON_BYTES, parameters)


def get_photo(service: Service, address: str) -> Download:
    """The copy of about 600 pixels, which is all that a model needs, or else the original."""
    try:
        return service.get(address.replace(_ORIGINAL, _MEDIUM), _checked, MOST_PHOTO_BYTES)
    except RefusedError as error:
        if _ORIGINAL not in address or error.status != HTTPStatus.NOT_FOUND:
            raise
    return service.get(address, _checked, MOST_PHOTO_BYTES)


def _checked(content: bytes) -> Download:
    if not content:
        raise UnavailableError("the download was empty")
    too_large = RefusedError(f"it has over {MOST_PIXELS // 10**6} megapixels")
    try:
        image = Image.open(io.BytesIO(content), formats=list(_SUFFIXES))
        if image.width * image.height > MOST_PIXELS:
            raise too_large
        if min(image.size) < MIN_SIDE:
            raise RefusedError("it is too small")
        image.load()
        if _may_hold_position(image):
            return _without_metadata(image)
    except RefusedError:
        raise
    except UnidentifiedImageError as error:
        raise RefusedError("it is not a photo") from error
    except Image.DecompressionBombError as error:
        raise too_large from error
    except Exception as error:  # Decoders raise many types on damaged bytes.
        raise UnavailableError("the download was cut or damaged") from error
    return Download(content, _SUFFIXES.get(image.format or "", ".jpg"))


def _may_hold_position(image: Image.Image) -> bool:
    """In EXIF, or as a position or a place's name in XMP or IPTC."""
    return IFD.GPSInfo in image.getexif() or "xmp" in image.info or "photoshop" in image.info


def _without_metadata(image: Image.Image) -> Download:
    upright, file = ImageOps.exif_transpose(image).convert("RGB"), io.BytesIO()
    upright.info.clear()
    profile = image.info.get("icc_profile") if image.mode == "RGB" else None
    upright.save(file, "JPEG", quality=95, icc_profile=profile)
    return Download(file.getvalue(), ".jpg")
