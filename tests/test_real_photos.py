"""On the photos in ../shared. These guard the published figures; they choose nothing."""

import csv
import gzip
import json
from collections import defaultdict

import numpy as np
import pytest
import torch
from PIL import Image, ImageEnhance, ImageFilter
from support import hosted, json_lines, looks_in_browser, read_csv, run, write_text

import barkid
from barkid.model.graphs import Head
from barkid.photos.quality import quality_warnings
from barkid.photos.reader import read_photo
from barkid.training.augment import to_unit_range
from barkid.training.finish import rebuild_network
from barkid.training.to_onnx import texture_statistics


@pytest.fixture(scope="module")
def data(shared):
    return shared / "data"


@pytest.fixture(scope="module")
def test_rows(data):
    with (data / "barkvn50-block.csv").open(encoding="utf-8") as file:
        return [row for row in csv.DictReader(file) if row["split"] == "test"]


@pytest.fixture(scope="module")
def awkward(shared):
    done = run("identify", ".", "--format=jsonl", cwd=shared / "inputs", expect=1)
    return {row["path"]: row for row in json_lines(done.stdout)}


def share_identified(model, folder):
    return np.mean([result.status == "identified" for result in model.identify(folder)])


@pytest.mark.parametrize(
    "name",
    [
        *("orientation-3.jpg", "orientation-6.jpg", "orientation-8.jpg", "two-frames.JPG"),
        *("motion-photo.jpg", "jpeg-named.png", "iphone.heic", "modern.avif", "messenger.webp"),
        *("alpha.png", "cmyk.jpg", "wide-gamut.jpg", "gps-no-fix.jpg"),
    ],
)
def test_awkward_files_give_the_references_picture_and_answer(shared, awkward, name):
    ours, reference = (read_photo(shared / "inputs" / it, 224) for it in (name, "reference.jpg"))
    assert np.abs(ours.pixels.astype(int) - reference.pixels).mean() < 2
    assert awkward[name]["species"] == awkward["reference.jpg"]["species"] == "Hevea brasiliensis"


def test_the_other_awkward_files(awkward):
    assert not {"._reference.jpg", "README.md"} & set(awkward)
    assert awkward["grey-16bit.png"]["candidates"] == awkward["grey-8bit.png"]["candidates"]
    assert awkward["grey-16bit.png"]["warnings"] == ["colour is missing"]
    assert (awkward["lens-cap.jpg"]["species"], awkward["lens-cap.jpg"]["warnings"]) == (
        None,
        ["too dark"],
    )
    for name, cause in (
        *(("truncated.jpg", "truncated"), ("empty.jpg", "empty")),
        *(("web-page.jpg", "not an image"), ("900-megapixels.png", "too large")),
    ):
        assert awkward[name]["status"] == "error" and cause in awkward[name]["error"]
    for name, place_and_time in {
        "gps-south-west.jpg": [-3.1, -60.025, "2026-03-14T23:30:00-04:00"],
        "gps-no-fix.jpg": [None, None, None],
        "gps-zeros.jpg": [None, None, "2026-03-14T09:15:00"],
    }.items():
        assert [awkward[name][it] for it in ("latitude", "longitude", "taken_at")] == place_and_time


def test_the_builtin_model_scores_as_its_card_says(data):
    scores = json.loads(run("evaluate", data / "barkvn50-block.csv", "--json").stdout)
    assert scores["count"] == 834
    assert scores["accuracy"] == pytest.approx(barkid.load().card.test.accuracy, abs=0.003)
    assert scores["accuracy"] >= 0.93 and scores["ece"] <= 0.05
    assert scores["identified"] >= 0.72 and scores["identified_right"] >= 0.98


def test_the_builtin_model_rarely_names_a_stranger(data):
    assert share_identified(barkid.load(), data / "not-bark") <= 0.01
    assert share_identified(barkid.load(), data / "bark101-part") <= 0.02


def test_the_file_and_the_pytorch_network_agree(data, test_rows):
    model, paths = barkid.load(), [data / row["path"] for row in test_rows[::3]]
    network, head = rebuild_network(model.file), Head(model.file.head)
    results = [it for it in model.identify(paths) if it.bark]
    pixels = torch.from_numpy(
        np.stack([read_photo(it.path, 224, it.bark).pixels for it in results])
    )
    answers = []
    with torch.no_grad():
        for batch in pixels.split(16):
            maps = network.maps(to_unit_range(batch))
            embedded = {"features": texture_statistics(maps), "logits": network.classify(maps[-1])}
            probabilities, _ = head.classify({name: it.numpy() for name, it in embedded.items()})
            answers += model.species.merge(probabilities).argmax(1).tolist()
    from_file = [result.candidates[0].species for result in results]
    assert np.mean(np.array(model.species.names)[answers] == from_file) >= 0.995


def test_the_browser_and_python_agree(data, test_rows, browser, tmp_path):
    paths = [data / row["path"] for row in test_rows[::4][:200]]
    with hosted(barkid.export(tmp_path, to="web").path) as (url, _), browser.new_page() as page:
        page.goto(url)
        pairs = list(zip(looks_in_browser(page, paths), barkid.identify(paths), strict=True))
    assert (
        np.mean([look["species"] == it.candidates[0].species for look, it in pairs if it.bark])
        >= 0.98
    )
    assert np.mean([look["status"] == it.status for look, it in pairs]) >= 0.97


@pytest.mark.parametrize("to", ["onnx", "tflite"])
def test_int8_keeps_the_builtin_models_accuracy(data, to, tmp_path):
    table = data / "barkvn50-block.csv"
    form = barkid.export(tmp_path / "m", to=to, precision="int8", data=table).converted
    assert len(form.content) < 5e6 and form.comparison.photos == 834
    assert form.comparison.export.accuracy >= form.comparison.source.accuracy - 0.005


def test_the_promise_holds_on_hard_data(data, tmp_path):
    try:
        fitted = barkid.fit(data / "bark101-part", tmp_path / "m.barkid")
    except barkid.ModelError as error:
        pytest.skip(str(error))
    scores = barkid.evaluate(data / "bark101-part", model=fitted.path)
    assert scores.accuracy >= 0.72
    assert scores.identified >= 0.10 and scores.identified_right >= 0.93
    assert abs(scores.accuracy - fitted.card.estimate.scores.accuracy) <= 0.06


def test_check_finds_what_is_wrong_with_barkvn50(data):
    check = barkid.check_data(data / "barkvn50")
    assert len(check.under_two_labels) == 10
    assert ("Khaya senegalensis", "Khaya senegalensis A.Juss") in check.similar_labels
    assert [(it.value, len(it.labels)) for it in check.shortcuts] == [("245x327", 8)]
    assert len(check.quality) <= 0.05 * check.photos


@pytest.mark.parametrize(
    "spoil",
    [
        *(
            lambda it, radius=radius: it.filter(ImageFilter.GaussianBlur(radius))
            for radius in (2, 10)
        ),
        lambda it: it.filter(ImageFilter.BoxBlur((7, 0))),
        lambda it: ImageEnhance.Brightness(it).enhance(0.35),
    ],
    ids=["soft", "very soft", "shaken", "dark"],
)
def test_spoilt_photos_are_flagged(data, test_rows, spoil):
    spoilt = (spoil(Image.open(data / row["path"])) for row in test_rows[::4])
    assert np.mean([bool(quality_warnings(read_photo(it, 224).pixels)) for it in spoilt]) >= 0.9


def test_barknets_names_split_with_no_tree_on_two_sides(data, tmp_path):
    names = gzip.decompress((data / "barknet/file-names.txt.gz").read_bytes()).decode()
    table = write_text(tmp_path / "names.csv", "path\n" + names)
    rows = read_csv(barkid.split_data(table, tmp_path / "split.csv").path)
    sides = defaultdict(set)
    for row in rows:
        sides[row["path"].split("/")[1].split("_")[0]].add(row["split"])
    assert (len(rows), len(sides), len({row["label"] for row in rows})) == (23_528, 1006, 23)
    assert all(len(splits) == 1 for splits in sides.values())
    assert np.mean([row["split"] == "train" for row in rows]) == pytest.approx(0.7, abs=0.02)
