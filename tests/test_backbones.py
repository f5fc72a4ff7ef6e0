import hashlib
from dataclasses import replace

import huggingface_hub
import numpy as np
import onnx
import pytest
import safetensors.torch
import timm
import torch
from support import Notes, drawn, run

import barkid
from barkid.learning.backbones import PRETRAINED, load_backbone
from barkid.model.graphs import Backbone
from barkid.photos.reader import read_photo
from barkid.training.to_onnx import texture_statistics

TAPS = {
    "best": ["blocks.2", "blocks.5", "blocks.8"],
    "finest": ["blocks.2", "blocks.5", "blocks.8"],
    "dinov2-base": ["blocks.5", "blocks.8", "blocks.11"],
    "fast": ["bn1", "blocks.0.1", "blocks.1.1", "blocks.2.2", "blocks.2.5", "blocks.3.2"],
}
# All but the last are in int8. Without its exact products, dinov2-base is off by 0.8.
ALLOWED_ERRORS = {"best": 0.05, "finest": 0.05, "dinov2-base": 0.15, "fast": 0.01}


def cached_weights(name):
    return huggingface_hub.try_to_load_from_cache(PRETRAINED[name].repository, "model.safetensors")


def timm_features(name, weights, pixels):
    options = {} if name == "fast" else {"img_size": len(pixels)}
    overlay = {"file": str(weights)}
    network = timm.create_model(
        PRETRAINED[name].timm_name, True, pretrained_cfg_overlay=overlay, **options
    )
    maps = []
    for tap in TAPS[name]:
        network.get_submodule(tap).register_forward_hook(
            lambda _, __, output: maps.append(output.clone())
        )
    mean, deviation = (torch.tensor(network.pretrained_cfg[key]) for key in ("mean", "std"))
    with torch.no_grad():
        network.eval()(((torch.tensor(pixels) / 255 - mean) / deviation).permute(2, 0, 1)[None])
    if name != "fast":
        maps = [tokens[:, 1:].transpose(1, 2)[..., None] for tokens in maps]
    return texture_statistics(maps).numpy()


def assert_matches_timm(name, weights, frozen):
    pixels = read_photo(drawn("plated", 0, 0), frozen.info.side).pixels
    ours, theirs = (
        Backbone(frozen.graph).embed(pixels)["features"],
        timm_features(name, weights, pixels),
    )
    assert np.linalg.norm(ours - theirs) / np.linalg.norm(theirs) < ALLOWED_ERRORS[name]


@pytest.mark.parametrize("name", PRETRAINED)
def test_the_hubs_weights_give_timms_output(name):
    if name == "dinov2-base" and not cached_weights(name):
        pytest.skip("its 346 MB are checked only once they have been downloaded")
    try:
        frozen = load_backbone(name, None, Notes())
    except barkid.ModelError as error:
        if "could not be downloaded" not in str(error):
            raise
        pytest.skip("the hub cannot be reached")
    assert_matches_timm(name, cached_weights(name), frozen)
    assert frozen.info.licence == "Apache-2.0"


def test_weights_from_a_folder_are_checked_and_give_timms_output(tmp_path, monkeypatch):
    torch.manual_seed(0)
    file = tmp_path / "model.safetensors"
    safetensors.torch.save_file(timm.create_model(PRETRAINED["fast"].timm_name).state_dict(), file)
    with pytest.raises(barkid.ModelError, match="checksum"):
        load_backbone("fast", tmp_path, Notes())
    pinned = {
        "sha256": hashlib.sha256(file.read_bytes()).hexdigest(),
        "file_bytes": file.stat().st_size,
    }
    monkeypatch.setitem(PRETRAINED, "fast", replace(PRETRAINED["fast"], **pinned))
    assert_matches_timm("fast", file, load_backbone("fast", tmp_path, Notes()))


@pytest.mark.parametrize("name", PRETRAINED)
def test_the_shipped_graphs_hold_no_weights(name):
    initializers = onnx.load(PRETRAINED[name].graph).graph.initializer
    assert not any(weight.raw_data for weight in initializers if "." in weight.name)
    assert PRETRAINED[name].graph.stat().st_size < 100_000


def test_offline_it_says_so_and_does_not_switch(labelled, tmp_path):
    offline = {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path / "hub")}
    offline["BARKID_CACHE"] = str(tmp_path / "cache")
    done = run("fit", labelled, "--output", tmp_path / "m.barkid", env=offline, expect=2)
    assert "offline" in done.stderr and "--backbone builtin" in done.stderr
    assert not (tmp_path / "m.barkid").exists()
