"""What `export` writes for phones, as far as it can be tested without a browser."""

import hashlib
import json
import zipfile

import numpy as np
import pytest

import barkid
from barkid.deployment import export, phone_file, site, whitening
from barkid.deployment.app_model import empty_app_model
from barkid.learning.backbones import FrozenBackbone
from barkid.learning.bank import Bank
from barkid.learning.head_graph import head_weights
from barkid.model.graphs import Graph
from barkid.progress import QUIET


def whitened(chosen, features):
    return Graph(chosen.graph()).run({"features": features.astype(np.float32)})["whitened"]


def cosines(features, precision):
    products = features @ precision @ features.T
    return products / np.sqrt(np.outer(products.diagonal(), products.diagonal()))


@pytest.mark.parametrize("seed", range(3))
def test_the_graph_whitens_by_the_banks_shrunk_covariance(seed):
    random = np.random.default_rng(seed)
    units = random.uniform(0.1, 10, 40)
    axes = units[:, None] * random.normal(size=(40, 5))
    bank = Bank(units * random.normal(3, 2, (12, 40)), axes, (axes**2).sum(1) + units**2)
    overall = bank.variances + bank.means.var(0)
    added = whitening.SHRINKAGE * np.mean(bank.variances / overall) * np.diag(overall)
    features = units * random.normal(3, 2, (6, 40))
    expected = cosines(features - bank.means.mean(0), np.linalg.inv(bank.covariance() + added))
    rows = whitened(whitening.whitening_of_bank(bank), features)
    assert np.allclose(rows @ rows.T, expected, atol=0.005)


def test_a_model_with_no_bank_whitens_as_its_head_does(model, monkeypatch):
    bare = FrozenBackbone(model.card.backbone, model.file.backbone)
    monkeypatch.setattr(whitening, "backbone_of", lambda _: bare)
    head = head_weights(model.file.head)
    z = np.random.default_rng(0).normal(size=(4, 8)) @ head["muted"][:, :8].T
    z += np.random.default_rng(1).normal(0, 0.01, z.shape)
    expected = cosines(z, np.eye(z.shape[1]) - head["muted"] @ head["muted"].T)
    rows = whitened(whitening.whitening_of_model(model.file), head["centre"] + z * head["scale"])
    assert np.allclose(rows @ rows.T, expected, atol=0.05)


def test_an_empty_app_can_have_a_backbone_with_no_finder_and_no_bank(model):
    made = empty_app_model(FrozenBackbone(model.card.backbone, model.file.backbone), QUIET)
    assert set(made.graphs) == {"model.onnx", "whitening.onnx"}
    assert not made.description["finds_bark"]
    pixels = np.full((1, model.side, model.side, 3), 99, np.uint8)
    seen = Graph(made.graphs["model.onnx"]).run({"pixels": pixels})
    row = Graph(made.graphs["whitening.onnx"]).run(seen)["whitened"]
    assert np.linalg.norm(row) == pytest.approx(1, abs=1e-4)


def test_a_phone_file_holds_its_checksum_and_nothing_of_the_training_photos(model, tmp_path):
    file = tmp_path / "crew.barkid-phone"
    result = barkid.export(file, to="phone", model=model, species=["শাল", "শাল"])
    content = file.read_bytes()
    rest = content.removeprefix(phone_file.SIGNATURE)
    checksum, body = rest[:32], rest[32:]
    assert hashlib.sha256(body).digest() == checksum and result.total_bytes == len(content)
    end = 4 + int.from_bytes(body[:4], "little")
    header = json.loads(body[4:end])
    assert header["species"] == ["শাল"] and header["model"]["species"] == model.species.names
    assert end + sum(header["graphs"].values()) == len(body)
    assert all(name.endswith(".onnx") for name in header["graphs"])
    assert model.file.memory.photos[0].hash.encode() not in content
    with pytest.raises(barkid.OutputError, match="--replace"):
        barkid.export(file, to="phone", model=model)


def test_a_large_graph_is_split_and_the_zip_is_the_folder(tmp_path, monkeypatch):
    monkeypatch.setattr(export, "fetch_runtime", lambda _: {"ort.js": b"", "ort.wasm": b""})
    options = {"to": "web", "empty": True, "backbone": "builtin", "replace": True}
    barkid.export(folder := tmp_path / "site", **options)
    whole = (folder / "model.onnx").read_bytes()
    monkeypatch.setattr(site, "MAX_FILE_BYTES", len(whole) // 3 + 1)
    barkid.export(folder, **options)
    barkid.export(tmp_path / "site.zip", **options)
    parts = sorted(folder.glob("model.onnx*"))
    assert len(parts) == 3 and b"".join(it.read_bytes() for it in parts) == whole
    with zipfile.ZipFile(tmp_path / "site.zip") as archive:
        zipped = {folder / name: archive.read(name) for name in archive.namelist()}
    assert zipped == {it: it.read_bytes() for it in folder.rglob("*") if it.is_file()}


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"to": "onnx", "empty": True}, "for --to web and --to phone"),
        ({"to": "phone", "collect_only": True}, "for --to web"),
        ({"to": "web", "empty": True, "model": "my.barkid"}, "has no model"),
        ({"to": "web", "empty": True, "collect_only": True}, "choose one"),
        ({"to": "web", "backbone": "fast"}, "for --empty"),
    ],
)
def test_choices_that_contradict_each_other_are_refused(options, cause, tmp_path):
    with pytest.raises(barkid.DataError, match=cause):
        barkid.export(tmp_path / "out", **options)
