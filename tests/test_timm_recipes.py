import numpy as np
import pytest
import torch
from support import drawn, run

import barkid
from barkid.model.file import ModelFile
from barkid.model.graphs import Backbone
from barkid.photos.reader import read_photo
from barkid.training.augment import to_unit_range
from barkid.training.finish import rebuild_network
from barkid.training.loop import learning_rate
from barkid.training.networks import build_network
from barkid.training.recipe import Network, load_recipe
from barkid.training.resample import resample
from barkid.training.tensors import PhotoTensors

IN_THE_PAPERS = [
    *("mobilenetv4_conv_small.e2400_r224_in1k", "mobilenetv4_hybrid_medium.e500_r224_in1k"),
    *("tf_efficientnetv2_b0.in1k", "tf_efficientnetv2_s.in1k", "ghostnetv2_100.in1k"),
    *("efficientformerv2_s0.snap_dist_in1k", "efficientformerv2_s1.snap_dist_in1k"),
    *("mobilevit_s.cvnets_in1k", "mobilevitv2_100.cvnets_in1k"),
    *("resnet101.tv_in1k", "resnet50.tv_in1k", "vgg19.tv_in1k", "densenet121.tv_in1k"),
    *("legacy_xception.tf_in1k", "inception_v3.tf_in1k", "inception_resnet_v2.tf_in1k"),
    "mobilenetv3_large_100.ra_in1k",
]


@pytest.mark.parametrize(
    "name", [*IN_THE_PAPERS, "vit_tiny_patch16_224", "swin_tiny_patch4_window7_224"]
)
def test_each_architecture_builds_and_learns_with_every_weight(name):
    network = build_network(3, Network(architecture=name, size=96), download=False).train()
    (last,), logits = network.maps_and_logits(torch.rand(2, 3, 96, 96))
    logits.square().sum().backward()
    assert logits.shape == (2, 3) and last.shape[2] == last.shape[3] < last.shape[1]
    assert all(it.grad is not None and it.grad.isfinite().all() for it in network.parameters())


def test_the_recipe_is_the_second_papers():
    recipe = load_recipe("resnet101")
    head = build_network(50, recipe.network, download=False).classifier
    shapes = [getattr(layer, "out_features", getattr(layer, "p", "relu")) for layer in head]
    assert shapes == [512, "relu", 0.45, 512, "relu", 0.45, 256, "relu", 50]
    assert (recipe.epochs, recipe.network.size, recipe.resampling.photos_per_class) == (
        32,
        160,
        110,
    )
    assert [learning_rate(recipe, epoch) for epoch in (0.1, 16, 32)] == pytest.approx([1e-4] * 3)


def test_resampling_drops_from_large_classes_and_varies_the_copies_of_small_ones():
    pixels = torch.randint(0, 256, (11, 64, 64, 3), dtype=torch.uint8)
    recipe = load_recipe("resnet101", ["resampling.photos_per_class=6"])
    balanced = resample(PhotoTensors(pixels, torch.tensor([0] * 9 + [1] * 2)), recipe)
    assert balanced.targets.tolist() == [0] * 6 + [1] * 6
    is_original = [any(torch.equal(it, photo) for photo in pixels) for it in balanced.pixels]
    assert is_original == [True] * 8 + [False] * 4
    assert len(balanced.pixels.flatten(1).unique(dim=0)) == 12


def test_a_timm_network_becomes_a_model_file_and_is_rebuilt_from_it(labelled, tmp_path):
    settings = ["epochs=1", "network.size=64", "resampling.photos_per_class=16"]
    network = ["network.architecture=resnet10t", "network.pretrained=false"]
    result = barkid.train(labelled, tmp_path, recipe="resnet101", overrides=settings + network)
    assert result.card.backbone.source == "trained from scratch by barkid train"
    file, pixels = ModelFile(result.path), read_photo(drawn("plated", 9, 0), 64).pixels
    with torch.no_grad():
        logits = rebuild_network(file)(to_unit_range(torch.tensor(pixels)[None]))
    assert np.allclose(logits, Backbone(file.backbone).embed(pixels)["logits"], atol=1e-4)


def test_weights_that_cannot_be_had_are_never_replaced_by_random_ones(labelled, tmp_path):
    offline = {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path / "hub")}
    done = run(
        "train", labelled, "--recipe=resnet101", "--output", tmp_path / "run", env=offline, expect=2
    )
    assert "resnet101.tv_in1k could not be had" in done.stderr
    assert not (tmp_path / "run").exists()
