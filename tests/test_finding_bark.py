"""Photos with background: the bark is found, and that part is read."""

import io

import numpy as np
import pytest
from PIL import Image, ImageDraw
from support import TAUGHT, drawn, json_lines, read_csv, run

import barkid
from barkid.photos.drawn import save_photo
from barkid.photos.reader import read_photo
from barkid.photos.scenes import Trunk, draw_foliage, with_background


def scene(size=(480, 640)):
    return draw_foliage(np.random.default_rng(0)).resize(size)


def in_a_forest(pattern, trunk, size=(480, 640)):
    return with_background(drawn(pattern, 20, 0), scene(size), trunk, np.random.default_rng(0))


def share_of_bark(mask, box):
    return np.mean(mask.crop(tuple(np.multiply(box, mask.size * 2)))) / 255


@pytest.mark.parametrize(
    ("trunk", "size"),
    [
        (Trunk(0.5), (480, 640)),
        (Trunk(0.45, centre=0.27), (480, 640)),
        (Trunk(0.55, lean=0.3), (480, 640)),
        (Trunk(0.35, centre=0.65), (640, 480)),
    ],
    ids=["centred", "off centre", "leaning", "landscape"],
)
def test_the_box_lies_on_the_trunk_and_its_bark_is_what_is_named(model, trunk, size):
    pictures, masks = zip(*(in_a_forest(it, trunk, size) for it in TAUGHT), strict=True)
    results = model.identify(pictures)
    assert [it.candidates[0].label for it in results] == TAUGHT
    for result, mask in zip(results, masks, strict=True):
        left, top, right, bottom = result.bark
        assert share_of_bark(mask, result.bark) > 0.8 and right - left > 0.5 * trunk.width
        assert (right - left) * size[0] / ((bottom - top) * size[1]) == pytest.approx(0.75, abs=0.1)


def test_a_large_tag_is_kept_out_of_the_box(model):
    picture = drawn("furrowed", 20, 0).copy()
    ImageDraw.Draw(picture).rectangle([0, 0, 240, 90], "yellow")
    (result,) = model.identify(picture)
    assert result.bark[1] >= 0.25 and result.candidates[0].label == "furrowed"


def test_a_photo_full_of_bark_is_read_whole_and_once(model, monkeypatch):
    passes, embed = [], model.backbone.embed
    monkeypatch.setattr(model.backbone, "embed", lambda *it: passes.append(1) or embed(*it))
    assert {it.bark for it in model.identify(drawn(it, 20, 0) for it in TAUGHT)} == {(0, 0, 1, 1)}
    assert len(passes) == 4


@pytest.mark.parametrize("orientation", [1, 3, 6, 8])
def test_a_box_is_of_the_upright_photo_and_is_read_at_full_size(orientation):
    upright = Image.new("RGB", (1200, 1600), "green")
    upright.paste(drawn("plated", 0, 0), (240, 320))
    stored = upright.rotate({1: 0, 3: 180, 6: 90, 8: 270}[orientation], expand=True)
    (exif := Image.Exif())[274] = orientation
    stored.save(file := io.BytesIO(), "JPEG", quality=97, subsampling=0, exif=exif)
    part = read_photo(file.getvalue(), 224, (0.2, 0.2, 0.4, 0.4))
    expected = read_photo(drawn("plated", 0, 0), 224).pixels
    assert part.size == (1200, 1600) and np.abs(part.pixels.astype(int) - expected).mean() < 2


def test_only_no_bark_hides_the_closest_matches_and_they_have_no_percentage(fitted, tmp_path):
    save_photo(scene(), tmp_path / "p/leaves.jpg")
    save_photo(drawn("stringy", 20, 0), tmp_path / "p/other.jpg")
    command = ("identify", tmp_path / "p", "--model", fitted)
    leaves, other = json_lines(run(*command, "--format=jsonl").stdout)
    assert (leaves["status"], leaves["reason"], leaves["bark"], leaves["candidates"]) == (
        "unfamiliar",
        "no bark",
        None,
        [],
    )
    assert (other["reason"], other["confidence"], len(other["candidates"])) == (
        "unlike known bark",
        None,
        3,
    )
    closest = other["candidates"][0]["species"]
    printed = run(*command).stdout
    assert f"unlike known bark; closest: {closest}" in printed and "%" not in printed
    barkid.write_survey(tmp_path / "p", tmp_path / "o.csv", model=fitted)
    cells = [
        (it["candidate_1"], it["probability_1"], it["bark"]) for it in read_csv(tmp_path / "o.csv")
    ]
    assert cells == [("", "", ""), (closest, "", "0 0 1 1")]


@pytest.mark.slow
def test_fit_learns_the_bark_and_not_the_background(tmp_path):
    for pattern in TAUGHT[:2]:
        for tree in range(3):
            random = np.random.default_rng(tree)
            picture, _ = with_background(drawn(pattern, tree, 0), scene(), Trunk(0.5), random)
            save_photo(picture, tmp_path / f"d/{pattern}/{tree}/a.jpg")
    path = barkid.fit(tmp_path / "d", tmp_path / "m.barkid", backbone="builtin").path
    results = barkid.identify([drawn(it, 20, 0) for it in TAUGHT[:2]], model=path)
    assert [(it.status, it.candidates[0].label) for it in results] == [
        ("uncertain", it) for it in TAUGHT[:2]
    ]
