import io
import os
import struct
import zlib
from datetime import datetime

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageEnhance, ImageFilter, ImageOps
from scipy.ndimage import uniform_filter1d
from support import drawn

from barkid import PhotoError
from barkid.datasets.duplicates import duplicate_sets
from barkid.photos import quality, reader
from barkid.photos.drawn import PATTERNS, save_photo
from barkid.photos.facts import facts_of
from barkid.photos.finder import find_photos
from barkid.photos.reader import PhotoDecoder, read_photo, read_whole

BARK = drawn("plated", 0, 0)


def pixels(source):
    return read_photo(source, 224).pixels


def difference(first, second):
    return np.abs(pixels(first).astype(int) - pixels(second)).mean()


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("suffix", ["png", "tiff"])
def test_every_orientation_comes_out_as_pillow_would_show_it(tmp_path, orientation, suffix):
    exif = Image.Exif()
    exif[274] = orientation
    BARK.save(path := tmp_path / f"turned.{suffix}", exif=exif)
    BARK.save(reference := tmp_path / "reference.png", exif=exif)
    upright = ImageOps.exif_transpose(Image.open(reference))
    assert np.array_equal(pixels(path), pixels(upright))
    assert read_photo(path, 224).size == upright.size


def test_heic_is_turned_once(tmp_path):
    exif = Image.Exif()
    exif[274] = 6
    BARK.rotate(90, expand=True).save(path := tmp_path / "a.heic", exif=exif.tobytes(), quality=95)
    assert difference(path, BARK) < 3


@pytest.mark.parametrize(
    ("suffix", "mode"),
    [
        *((suffix, "RGB") for suffix in ("heic", "avif", "webp", "bmp")),
        *(("jpg", "CMYK"), ("png", "RGBA"), ("gif", "P")),
    ],
)
def test_formats_and_modes_give_the_same_picture(tmp_path, suffix, mode):
    image = BARK.quantize() if mode == "P" else BARK.convert(mode)
    image.save(path := tmp_path / f"a.{suffix}", quality=95)
    assert difference(path, BARK) < 3


def test_a_large_photo_looks_like_a_small_one(tmp_path):
    large = BARK.resize((3000, 4000), Image.Resampling.LANCZOS)
    large.save(path := tmp_path / "large.jpg", quality=92)
    assert difference(path, BARK) < 2
    assert difference(large, BARK) < 2


@pytest.mark.parametrize(("suffix", "size"), [("jpg", (3024, 4032)), ("png", (900, 1200))])
def test_a_photo_is_decoded_once_for_the_whole_and_a_part(tmp_path, monkeypatch, suffix, size):
    BARK.resize(size).save(path := tmp_path / f"a.{suffix}")
    boxes = [reader.WHOLE, (0.25, 0.1, 0.6, 0.45), (0, 0, 0.95, 1)]
    expected = [read_photo(path, 224, box).pixels for box in boxes]
    decoder, decoded, decode = PhotoDecoder(path), [], reader._decode
    monkeypatch.setattr(reader, "_decode", lambda *it: decoded.append(it) or decode(*it))
    assert np.array_equal([read_photo(decoder, 224, box).pixels for box in boxes], expected)
    assert len(decoded) == 1

    small = (0.4, 0.4, 0.6, 0.6)  # A quarter of the JPEG has too few pixels for this.
    assert np.array_equal(
        read_photo(decoder, 224, small).pixels, read_photo(path, 224, small).pixels
    )


def test_a_heic_is_never_read_from_its_thumbnail(tmp_path):
    photo = BARK.resize((320, 320))
    photo.save(plain := tmp_path / "plain.heic")
    photo.save(with_thumbnail := tmp_path / "thumbnail.heic", thumbnails=[128])
    assert np.array_equal(read_photo(with_thumbnail, 64).pixels, read_photo(plain, 64).pixels)
    assert np.array_equal(read_whole(with_thumbnail, 64), read_whole(plain, 64))


def test_sixteen_bits_are_scaled_not_clipped(tmp_path):
    grey = BARK.convert("L")
    Image.fromarray(np.asarray(grey).astype(np.uint16) * 257).save(path := tmp_path / "a.png")
    assert np.array_equal(pixels(path), pixels(grey))


def test_what_transparency_hides_does_not_count():
    first, second = BARK.convert("RGBA"), BARK.convert("RGBA")
    first.paste((255, 0, 0, 0), (0, 0, 99, 99))
    second.paste((0, 0, 255, 0), (0, 0, 99, 99))
    assert np.array_equal(pixels(first), pixels(second))


def test_a_callers_image_is_left_as_it_was(tmp_path):
    BARK.resize((1500, 2000)).save(tmp_path / "a.jpg")
    image = Image.open(tmp_path / "a.jpg")
    pixels(image)
    assert image.size == (1500, 2000)


def encoded(image, format):
    image.save(buffer := io.BytesIO(), format)
    return buffer.getvalue()


def png_claiming(width, height):
    header = b"IHDR" + struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0)
    real = encoded(BARK, "PNG")
    return real[:12] + header + struct.pack(">I", zlib.crc32(header)) + real[33:]


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"<html>Not found</html>", "not an image"),
        (encoded(BARK, "JPEG")[:4000], "truncated"),
        (encoded(BARK.resize((8, 8)), "PNG"), "too small"),
        (png_claiming(30_000, 30_000), "250 megapixels"),
        (png_claiming(20_000, 15_000), "250 megapixels"),
    ],
    ids=range(6),
)
def test_a_bad_file_names_its_cause(tmp_path, content, cause):
    (path := tmp_path / "a.jpg").write_bytes(content)
    with pytest.raises(PhotoError, match=cause):
        pixels(path)


def test_a_200_megapixel_jpeg_is_within_the_limit(tmp_path):
    Image.new("L", (16320, 12240), 120).save(path := tmp_path / "a.jpg")
    assert read_photo(path, 224).size == (16320, 12240)


@given(st.sampled_from(["JPEG", "PNG", "WEBP"]), st.integers(0, 999), st.binary(max_size=8))
def test_damage_gives_pixels_or_a_photo_error(tmp_path_factory, format, offset, noise):
    content = encoded(BARK.resize((48, 48)), format)
    path = tmp_path_factory.getbasetemp() / "damaged"
    path.write_bytes(content[:offset] + noise + content[offset + len(noise) :])
    try:
        assert pixels(path).shape == (224, 224, 3)
    except PhotoError as error:
        assert str(error)


def test_an_array_of_floats_is_refused():
    with pytest.raises(PhotoError, match="uint8"):
        pixels(np.zeros((64, 64, 3)))


@given(st.floats(-89, 89), st.floats(-179, 179).filter(lambda it: abs(it) > 0.01))
def test_positions_survive_exif(tmp_path_factory, latitude, longitude):
    path = tmp_path_factory.getbasetemp() / "placed.jpg"
    save_photo(BARK, path, (latitude, longitude), datetime(2026, 3, 14, 9, 15))
    metadata = read_photo(path, 32).metadata
    assert (metadata.latitude, metadata.longitude) == pytest.approx((latitude, longitude), abs=1e-6)
    assert metadata.taken_at == "2026-03-14T09:15:00"


def test_zero_zero_is_no_fix(tmp_path):
    save_photo(BARK, tmp_path / "a.jpg", (0.0, 0.0))
    assert read_photo(tmp_path / "a.jpg", 32).metadata.latitude is None


@pytest.mark.parametrize("pattern", PATTERNS)
def test_sound_pictures_get_no_warning(pattern):
    assert quality.quality_warnings(pixels(drawn(pattern, 0, 0))) == []


@pytest.mark.parametrize(
    ("spoil", "warning"),
    [
        (lambda it: ImageEnhance.Brightness(it).enhance(0.3), quality.TOO_DARK),
        (lambda it: ImageEnhance.Brightness(it).enhance(3), quality.TOO_BRIGHT),
        (lambda it: it.filter(ImageFilter.GaussianBlur(3)), quality.OUT_OF_FOCUS),
        (lambda it: uniform_filter1d(np.asarray(it), 21, axis=0), quality.MOTION_BLUR),
        (lambda it: it.convert("L"), quality.NO_COLOUR),
    ],
)
def test_each_fault_gets_its_warning(spoil, warning):
    assert quality.quality_warnings(pixels(spoil(drawn("warty", 0, 0)))) == [warning]


def test_only_a_copy_is_a_near_duplicate():
    copy = Image.open(io.BytesIO(encoded(BARK.resize((120, 160)), "JPEG")))
    pictures = [BARK, drawn("plated", 0, 1), drawn("plated", 1, 0), copy]
    assert duplicate_sets([facts_of(read_photo(it, 224), "") for it in pictures]) == [[0, 3]]


def test_finding_skips_what_is_no_photo_and_ends_on_a_loop(tmp_path):
    names = ["a/IMG_10.JPG", "a/IMG_2.jpg", "a/IMG_2.dng", "b/IMG_2.jpg", "b/IMG_3.dng"]
    for name in [*names, "a/._IMG_2.jpg", "a/README.md", "__MACOSX/x.jpg"]:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    if os.name != "nt":
        (tmp_path / "a" / "loop").symlink_to(tmp_path)
    found = find_photos([tmp_path, tmp_path / "a"])
    expected = ["a/IMG_2.jpg", "a/IMG_10.JPG", "b/IMG_2.jpg", "b/IMG_3.dng"]
    assert [it.path for it in found] == [str(tmp_path / name) for name in expected]
    assert "raw" in found[-1].error


def test_an_unreadable_folder_is_reported(tmp_path, monkeypatch):
    def refuse(path):
        raise PermissionError(13, "Permission denied")

    with monkeypatch.context() as patch:
        patch.setattr(os, "scandir", refuse)
        (found,) = find_photos([tmp_path])
    assert "could not be read: Permission denied" in found.error


@pytest.mark.parametrize("side", [96, 160, 224, 308])
def test_a_models_size_does_not_make_a_sharp_photo_blurred(side):
    assert quality.quality_warnings(read_photo(drawn("plated", 0, 0), side).pixels) == []
