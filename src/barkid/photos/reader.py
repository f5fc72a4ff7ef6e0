"""The one way from a file, a Pillow image or an array to upright sRGB pixels."""

import hashlib
import io
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import IO, Any

import numpy as np
import pillow_heif
from numpy.typing import NDArray
from PIL import Image, ImageCms, UnidentifiedImageError
from PIL.ExifTags import Base
from PIL.JpegImagePlugin import JpegImageFile

from barkid.errors import PhotoError
from barkid.photos.archive import find_member
from barkid.photos.metadata import Metadata, read_metadata

type Pixels = NDArray[np.uint8]
type Source = str | os.PathLike[str] | bytes | Image.Image | NDArray[Any]

type Box = tuple[float, float, float, float]
"""Left, top, right and bottom, as shares of the upright photo."""

WHOLE: Box = (0.0, 0.0, 1.0, 1.0)
MAX_PIXELS = 250_000_000
MAX_FILE_BYTES = 1_000_000_000
MIN_SIDE = 32
FORMATS = ("JPEG", "HEIF", "PNG", "WEBP", "AVIF", "TIFF", "BMP", "GIF")
# Cheap box reduction stops this far above the final size, so that the last, filtered
# resize gives a 12 MP photo the same sharpness as a small one.
OVERSAMPLING = 1.5

_TO_UPRIGHT = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
_SIDEWAYS = (5, 6, 7, 8)
_TELLING_BYTES = 65_536
_TOO_LARGE = f"too large: the limit is {MAX_PIXELS // 10**6} megapixels"

pillow_heif.register_heif_opener()
# Pillow's own limit would refuse a 200 MP phone photo.
if Image.MAX_IMAGE_PIXELS is not None:
    Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS, MAX_PIXELS)


@dataclass(frozen=True, slots=True)
class DecodedPhoto:
    pixels: Pixels
    size: tuple[int, int]
    """Width and height of the upright original."""
    metadata: Metadata


@dataclass(frozen=True, slots=True)
class Picture:
    """As the decoder gave it: perhaps smaller than the original, and not yet upright."""

    image: Image.Image
    orientation: Any
    profile: bytes | None
    size: tuple[int, int]
    metadata: Metadata


class PhotoDecoder:
    """A source that keeps what it has decoded, so that reading another part of it is cheap.

    The pixels of a part never depend on what was read before.
    """

    def __init__(self, source: Source) -> None:
        self._source = _from_array(source) if isinstance(source, np.ndarray) else source
        self._by_shrink: dict[int, Picture] = {}

    def picture(self, side: int, box: Box) -> Picture:
        """The whole photo, large enough to give `box` at `side` pixels if the original is."""
        source = self._source
        if isinstance(source, Image.Image):
            _check_pixels(*source.size)
            return self._decoded(source, 1)  # Shrinking would change the caller's image.
        with _open_bytes(source) if isinstance(source, bytes) else _open_file(Path(source)) as file:
            image = _open_image(file)
            return self._decoded(image, _shrink_for_part(image, side, box))

    def _decoded(self, image: Image.Image, shrink: int) -> Picture:
        if shrink not in self._by_shrink:
            self._by_shrink[shrink] = _decode(image, shrink)
        return self._by_shrink[shrink]


def read_photo(source: Source | PhotoDecoder, side: int, box: Box = WHOLE) -> DecodedPhoto:
    """The part of a photo within `box`, squashed to `side` squared."""
    decoder = source if isinstance(source, PhotoDecoder) else PhotoDecoder(source)
    enough = round(side * OVERSAMPLING)
    with _explained():
        picture = decoder.picture(side, box)
        image, orientation = picture.image, picture.orientation
        if box != WHOLE:
            image, orientation = _turn(image, orientation), None
            left, top, right, bottom = (
                round(it * length) for it, length in zip(box, image.size * 2, strict=True)
            )
            image = image.crop((left, top, right, bottom))
        if (factor := min(image.size) // enough) > 1:
            image = image.reduce(factor)
        image = _turn(image, orientation).resize((side, side), Image.Resampling.BILINEAR)
        pixels = np.asarray(_to_srgb(image, picture.profile))
    return DecodedPhoto(pixels, picture.size, picture.metadata)


def read_whole(path: Path, longest_side: int | None = None) -> Image.Image:
    """Upright and in sRGB, at its own size or reduced to `longest_side`."""
    with _explained(), _open_file(path) as file:
        image = _open_image(file)
        spare = max(image.size) // longest_side if longest_side else 1
        picture = _decode(image, _jpeg_shrink(image, spare))
        upright = _turn(picture.image, picture.orientation)
        if longest_side:
            upright.thumbnail((longest_side, longest_side))
        return _to_srgb(upright, picture.profile)


def read_header(path: Path) -> Metadata:
    """EXIF alone, without the cost of decoding."""
    with _explained(), _open_file(path) as file:
        return _read_exif(Image.open(file, formats=FORMATS))[1]


def content_hash(path: Path) -> str:
    """Names a photo by its bytes, wherever it is kept: 128 bits of its SHA-256."""
    with _explained(), _open_file(path) as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:32]


def hash_of(path: str) -> str | None:
    """As `content_hash`, but None for a file that cannot be read."""
    with suppress(PhotoError):
        return content_hash(Path(path))
    return None


def version_of(path: Path) -> bytes:
    """A digest that changes when the file does, without the cost of reading it all.

    The change time catches an edit that keeps size and date. Windows and memory cards have none,
    so the file's start counts too: it holds the orientation, and tells one photo from another.
    """
    with _explained(), _open_file(path) as file:
        if isinstance(file, io.BytesIO):  # From a zip, and read already.
            return hashlib.file_digest(file, "sha256").digest()
        status = os.fstat(file.fileno())
        stamp = f"\0{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}\0".encode()
        start = file.read(_TELLING_BYTES)
        return hashlib.sha256(os.fsencode(path.absolute()) + stamp + start).digest()


def _open_file(path: Path) -> io.BufferedReader | io.BytesIO:
    if member := find_member(path):
        _check_size(member[1].file_size)
        return io.BytesIO(member[0].read(member[1]))
    status = path.stat()
    if not stat.S_ISREG(status.st_mode):
        raise PhotoError("not a regular file")
    _check_size(status.st_size)
    return path.open("rb")


def _open_bytes(content: bytes) -> io.BytesIO:
    _check_size(len(content))
    return io.BytesIO(content)


def _check_size(size: int) -> None:
    if size == 0:
        raise PhotoError("the file is empty")
    if size > MAX_FILE_BYTES:
        raise PhotoError(f"too large: the limit is {MAX_FILE_BYTES // 10**9} GB")


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except PhotoError:
        raise
    except UnidentifiedImageError as error:
        raise PhotoError(f"not an image that barkid reads ({', '.join(FORMATS)})") from error
    except Image.DecompressionBombError as error:
        raise PhotoError(_TOO_LARGE) from error
    except Exception as error:  # Decoders raise many types on damaged bytes.
        cause = getattr(error, "strerror", None) or f"damaged image: {error}"
        raise PhotoError(cause) from error


def _from_array(array: NDArray[Any]) -> Image.Image:
    is_picture = array.ndim == 2 or (array.ndim == 3 and array.shape[2] in (3, 4))
    if array.dtype != np.uint8 or not is_picture:
        raise PhotoError(
            "an array must be uint8, shaped (height, width) or (height, width, 3 or 4) in RGB "
            f"order; this one is {array.dtype}, shaped {array.shape}"
        )
    return Image.fromarray(array)


def _check_pixels(width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise PhotoError(f"{_TOO_LARGE}, and this has {width * height / 10**6:.0f}")
    if min(width, height) < MIN_SIDE:
        raise PhotoError(f"too small: {width}x{height} pixels, and the least is {MIN_SIDE} a side")


def _open_image(file: IO[bytes]) -> Image.Image:
    image = Image.open(file, formats=FORMATS)
    _check_pixels(*image.size)
    return image


def _shrink_for_part(image: Image.Image, side: int, box: Box) -> int:
    """That of the whole photo, if it leaves `box` enough pixels: one decoding then serves both."""
    spare = min(image.size) / (side * OVERSAMPLING)
    # A quarter takes only a tenth longer to decode than an eighth, and leaves room to crop.
    for_whole = _jpeg_shrink(image, spare if spare >= 16 else min(spare, 4))
    share = min(box[2] - box[0], box[3] - box[1])
    if min(image.size) / for_whole * share >= side:
        return for_whole
    return _jpeg_shrink(image, spare * share)


def _jpeg_shrink(image: Image.Image, at_most: float) -> int:
    """How many times smaller the image can be decoded.

    Asked for that, a HEIC would give its thumbnail, which may be from before an edit or in other
    colours. Only decoding the photo could tell.
    """
    if not isinstance(image, JpegImageFile):
        return 1
    return next((shrink for shrink in (8, 4, 2) if shrink <= at_most), 1)


def _decode(image: Image.Image, shrink: int) -> Picture:
    width, height = image.size
    if shrink > 1:
        image.draft(None, (width // shrink or 1, height // shrink or 1))
    image.load()
    orientation, metadata = _read_exif(image)
    profile = image.info.get("icc_profile")
    # A decoder may have turned it already, so only its shape now can tell.
    if ((image.width > image.height) != (width > height)) != (orientation in _SIDEWAYS):
        width, height = height, width
    return Picture(_to_eight_bit_channels(image), orientation, profile, (width, height), metadata)


def _turn(image: Image.Image, orientation: Any) -> Image.Image:
    return image.transpose(_TO_UPRIGHT[orientation]) if orientation in _TO_UPRIGHT else image


def _read_exif(image: Image.Image) -> tuple[Any, Metadata]:
    try:
        exif = image.getexif()
        return exif.get(Base.Orientation), read_metadata(exif)
    except Exception:  # Damaged EXIF is no reason to lose sound pixels.
        return None, Metadata()


def _to_eight_bit_channels(image: Image.Image) -> Image.Image:
    if image.mode == "F":
        raise PhotoError("floating-point pixels have no agreed range: save it with 8 or 16 bits")
    if image.mode.startswith("I"):  # Pillow's own conversion clips 16 bits to white.
        return Image.fromarray((np.asarray(image).clip(0, 65535) >> 8).astype(np.uint8))
    if image.has_transparency_data:
        # What is under transparent pixels is unseen by the user, so it must not count.
        backdrop = Image.new("RGBA", image.size, "gray")
        return Image.alpha_composite(backdrop, image.convert("RGBA")).convert("RGB")
    return image if image.mode in ("RGB", "L", "CMYK") else image.convert("RGB")


def _to_srgb(image: Image.Image, profile: bytes | None) -> Image.Image:
    transform = _srgb_transform(profile, image.mode) if profile else None
    return transform.apply(image) if transform else image.convert("RGB")


@lru_cache(maxsize=16)
def _srgb_transform(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    try:
        source = ImageCms.getOpenProfile(io.BytesIO(profile))
        return ImageCms.buildTransform(source, ImageCms.createProfile("sRGB"), mode, "RGB")
    except ImageCms.PyCMSError:  # Viewers, too, show such a file as if it had no profile.
        return None
