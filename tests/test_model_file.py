import json
import zipfile

import numpy as np
import onnx
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from support import drawn

import barkid
from barkid.learning.adding import recall
from barkid.model.file import BUILTIN, ModelFile


def rewritten(source, target, **card_changes):
    with zipfile.ZipFile(source) as old, zipfile.ZipFile(target, "w") as new:
        for name in old.namelist():
            content = old.read(name)
            if name == "card.json":
                content = json.dumps(json.loads(content) | card_changes)
            new.writestr(name, content)
    return target


def test_the_builtin_model_is_small_and_says_what_it_is():
    file = ModelFile()
    assert BUILTIN.stat().st_size <= 10_000_000
    assert len(file.card.labels) == 50
    assert all(label.scientific_name and label.common_names["en"] for label in file.card.labels)
    assert "model-labelled" in file.card.credit and "CC BY 4.0" in file.card.credit
    assert "Vietnam" in file.card.limits


def test_both_graphs_are_valid_and_weights_are_fp16_and_unfused():
    file = ModelFile()
    backbone, head = map(onnx.load_model_from_string, (file.backbone, file.head))
    onnx.checker.check_model(backbone, full_check=True)
    onnx.checker.check_model(head, full_check=True)
    types = {weight.name: weight.data_type for weight in backbone.graph.initializer}
    assert types["stem.0.conv.weight"] == onnx.TensorProto.FLOAT16
    assert "stem.0.norm.running_var" in types


def test_a_newer_format_asks_for_an_upgrade(tmp_path):
    path = rewritten(BUILTIN, tmp_path / "m.barkid", format_version=99, novelty=1)
    with pytest.raises(barkid.ModelError, match=r"format 99.*Upgrade"):
        barkid.load(path)


@pytest.mark.parametrize("change", [{"novelty": 1}, {"labels": [{"label": "only one"}]}])
def test_a_card_that_does_not_fit_is_damage(tmp_path, change):
    with pytest.raises(barkid.ModelError, match="damaged"):
        barkid.load(rewritten(BUILTIN, tmp_path / "m.barkid", **change))


def test_other_files_are_not_models(tmp_path):
    drawn("plated", 0, 0).save(tmp_path / "photo.jpg")
    (tmp_path / "empty").touch()
    with zipfile.ZipFile(tmp_path / "other.zip", "w") as archive:
        archive.writestr("a.txt", "a")
    for name in ("photo.jpg", "empty", "other.zip"):
        with pytest.raises(barkid.ModelError, match="not a barkid model"):
            barkid.load(tmp_path / name)
    with pytest.raises(barkid.ModelError, match="No such file"):
        barkid.load(tmp_path / "absent")


@given(st.floats(0.001, 0.9), st.booleans())
def test_a_cut_or_a_flipped_bit_is_damage(tmp_path_factory, where, cut):
    content = bytearray(BUILTIN.read_bytes())
    offset = int(where * len(content))
    content[offset] ^= 1
    (path := tmp_path_factory.getbasetemp() / "m.barkid").write_bytes(
        content[: offset if cut else None]
    )
    with pytest.raises(barkid.ModelError, match="damaged"):
        assert ModelFile(path).memory


def test_paths_images_and_arrays_get_one_answer(model, sure_photos):
    path = sure_photos["furrowed"][0]
    image = Image.open(path)
    results = model.identify([path, str(path), image, np.asarray(image)])
    assert [it.path for it in results] == [str(path), str(path), None, None]
    assert all(it.candidates == results[0].candidates for it in results)
    assert (results[0].species, results[0].common_name) == ("Mangifera indica", "Mango")
    assert results[0].candidates[0].label == "furrowed"
    assert len(model.identify(np.stack([image] * 3))) == 3


def test_streaming_reads_only_a_little_ahead(model):
    def endless():
        while True:
            yield drawn("plated", 0, 0)

    assert next(model.stream(endless())).candidates[0].label == "plated"


def test_what_it_never_saw_gets_no_name(model):
    noise = np.random.default_rng(0).integers(0, 256, (300, 300, 3), np.uint8)
    strangers = [noise, Image.new("RGB", (99, 99)), *(drawn("stringy", it, 0) for it in range(9))]
    for result in model.identify(strangers):
        assert (result.status, result.species, result.confidence) == ("unfamiliar", None, None)


def test_the_language_picks_the_common_name(model, sure_photos):
    (result,) = model.identify(sure_photos["furrowed"][0], language="bn")
    assert result.common_name == "আম"
    with pytest.raises(barkid.DataError, match="bn, en"):
        model.identify(sure_photos["furrowed"][0], language="fr")


def test_format_2_opens_with_its_photos_as_the_users_own(fitted, tmp_path):
    old = tmp_path / "old.barkid"
    with zipfile.ZipFile(fitted) as source, zipfile.ZipFile(old, "w") as target:
        card, memory = (json.loads(source.read(it)) for it in ("card.json", "memory.json"))
        for part in [card, card["estimate"], *card["labels"], *memory["photos"]]:
            for key in ("gathered", "on_gathered", "own", "synonyms", "author", "licence"):
                part.pop(key, None)
        changed = {"card.json": card | {"format_version": 2}, "memory.json": memory}
        for name in source.namelist():
            content = json.dumps(changed[name]) if name in changed else source.read(name)
            target.writestr(name, content)
    assert barkid.load(old).card.labels == barkid.info(fitted).labels
    assert recall(ModelFile(old))[0].sample.credit is None
