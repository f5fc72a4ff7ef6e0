import json
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from support import Notes, drawn, read_csv, run, write_text

import barkid
from barkid.datasets.dataset import load_dataset
from barkid.model.file import ModelFile
from barkid.model.graphs import Backbone
from barkid.photos.reader import read_photo
from barkid.training import hardware
from barkid.training.augment import augment, mix, to_unit_range
from barkid.training.barknet import BarkNetLite
from barkid.training.cuda_graphs import Replayed
from barkid.training.finish import rebuild_network
from barkid.training.learn import learn
from barkid.training.loop import Trainer, learning_rate
from barkid.training.optimisers import Optimisers
from barkid.training.recipe import Augmentation, Optimiser, load_recipe
from barkid.training.run_folder import RunFolder
from barkid.training.tensors import NO_LABEL, SYNTHETIC_POOL_EPOCHS, PhotoTensors
from barkid.training.to_onnx import texture_statistics

TINY = ["epochs=6", "batch_size=16", "network.size=64", "optimiser.warmup_epochs=1"]


@pytest.fixture(scope="module")
def trained(labelled, tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    settings = [f"--set={setting}" for setting in TINY]
    done = run(
        "train", labelled, "--recipe=barknet-lite", "--device=cpu", "--output", folder, *settings
    )
    return folder, done


def test_the_recipe_is_the_papers():
    recipe = load_recipe("barknet-lite")
    assert (recipe.epochs, recipe.patience, recipe.batch_size) == (300, 40, 32)
    assert recipe.crops.share_of_epochs == 0
    rates = [learning_rate(recipe, epoch) for epoch in (2.5, 5, 152.5, 300)]
    assert rates == pytest.approx([5e-4, 1e-3, 5.005e-4, 1e-6])


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ("epoch=3", "unknown field `epoch`"),
        ("network.size=100", "multiple of 32"),
        ("epochs=many", "Expected `int`, got `str`"),
        ("epochs", "KEY=VALUE"),
        ("batch_size=1", ">= 2"),
    ],
)
def test_a_bad_setting_is_named(setting, cause):
    with pytest.raises(barkid.DataError, match=cause):
        load_recipe("barknet-lite", [setting])


def test_a_recipe_file_can_extend_another(tmp_path):
    file = write_text(
        tmp_path / "r.toml", '\ufeffextends = "barknet-lite"\n[network]\ncolour = false'
    )
    recipe = load_recipe(file)
    assert (recipe.network.colour, recipe.network.dropout, recipe.epochs) == (False, 0.3, 300)


def test_no_augmentation_changes_nothing():
    pixels = torch.randint(0, 256, (3, 64, 64, 3), dtype=torch.uint8)
    same = augment(pixels, 64, Augmentation(), np.random.default_rng(0))
    assert torch.allclose(same, to_unit_range(pixels), atol=1e-4)


@pytest.mark.parametrize(
    "change",
    [
        *({flip: True} for flip in ("horizontal_flip", "vertical_flip")),
        *({light: 0.2} for light in ("contrast", "brightness", "white_balance", "sharpness")),
        *({"rotation_degrees": 36}, {"zoom": (0.8, 1.2)}),
    ],
)
def test_each_augmentation_varies_photo_by_photo(change):
    copies = torch.tensor(read_photo(drawn("warty", 0, 0), 64).pixels).expand(16, -1, -1, -1)
    views = augment(copies, 64, Augmentation(**change), np.random.default_rng(0))
    assert views.std(0).mean() > 1e-3
    assert 0 <= views.min() <= views.max() <= 1


@given(st.integers(0, 10_000))
def test_a_mixed_target_matches_the_mixed_pixels(seed):
    images = torch.stack([torch.zeros(3, 32, 32), torch.ones(3, 32, 32)])
    mixed, targets = mix(
        images, torch.eye(2), Augmentation(mix_probability=1), np.random.default_rng(seed)
    )
    assert torch.allclose(mixed.mean((1, 2, 3)), targets[:, 1], atol=1e-5)


@pytest.mark.parametrize(("native", "precision"), [(True, torch.bfloat16), (False, torch.float16)])
def test_a_gpu_that_only_emulates_bf16_gets_fp16(monkeypatch, native, precision):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(
        torch.cuda,
        "is_bf16_supported",
        lambda including_emulation=True: native or including_emulation,
    )
    assert hardware.choose_hardware().precision == precision


def test_a_run_leaves_its_settings_history_scores_and_model(trained):
    folder, done = trained
    assert load_recipe(folder / "recipe.toml") == load_recipe("barknet-lite", TINY)
    history = read_csv(folder / "history.csv")
    assert float(history[-1]["train_loss"]) < float(history[0]["train_loss"])
    scores = json.loads((folder / "scores.json").read_text())
    on_val = {head: it["val"] for head, it in scores["accuracy"].items()}
    assert on_val[barkid.load(folder / "model.barkid").card.head] == max(on_val.values()) > 0.7
    assert "network head" in done.stdout and "texture head" in done.stdout
    assert "Epoch 6/6" in done.stderr


def test_training_ends_with_no_librarys_report_of_leaks(trained):
    assert "leaked" not in trained[1].stderr


def test_a_photo_that_the_network_cannot_place_is_less_familiar(trained):
    model = barkid.load(trained[0] / "model.barkid")
    embedded = model.backbone.embed(read_photo(drawn("plated", 9, 0), 64).pixels)
    sure, raised, undecided = (
        model.head.classify(embedded | {"logits": it})[1][0]
        for it in (embedded["logits"], embedded["logits"] + 5, embedded["logits"] * 0)
    )
    assert undecided[0] < sure[0] and undecided[1] == sure[1]
    assert raised == pytest.approx(sure, rel=1e-4)


def test_the_network_is_rebuilt_from_the_file_alone(trained):
    file = ModelFile(trained[0] / "model.barkid")
    network = rebuild_network(file)
    pixels = read_photo(drawn("plated", 9, 0), 64).pixels
    stored = Backbone(file.backbone).embed(pixels)
    with torch.no_grad():
        images = to_unit_range(torch.tensor(pixels)[None])
        assert np.allclose(network(images), stored["logits"], atol=1e-3)
        assert np.allclose(texture_statistics(network.maps(images)), stored["features"], atol=1e-3)
    best = RunFolder(trained[0]).load()["best_weights"]
    for name, weight in network.named_parameters():
        assert torch.allclose(weight, best[name], atol=1e-3), name


def test_the_file_holds_no_path_of_the_machine(trained, labelled):
    with zipfile.ZipFile(trained[0] / "model.barkid") as archive:
        content = b"".join(map(archive.read, archive.namelist()))
    for path in (labelled, Path(barkid.__file__).parent, Path(torch.__file__).parent):
        assert str(path).encode() not in content


def test_a_trained_model_serves_as_a_backbone(trained, labelled, tmp_path):
    notes = Notes()
    result = barkid.fit(
        labelled, tmp_path / "m.barkid", backbone=trained[0] / "model.barkid", progress=notes
    )
    assert result.card.backbone.side == 64
    assert result.card.estimate.upper_bound and "backbone was trained on" in notes.text


def test_an_interrupted_run_resumes_elsewhere_to_the_same_end(trained, labelled, tmp_path):
    class Interrupting(Notes):
        def status(self, message):
            if message.startswith("Epoch 3/"):
                raise KeyboardInterrupt

    options = {"overrides": TINY, "device": "cpu"}
    with pytest.raises(KeyboardInterrupt):
        barkid.train(labelled, tmp_path / "run", progress=Interrupting(), **options)
    moved = shutil.move(tmp_path / "run", tmp_path / "moved")
    photos = shutil.copytree(labelled, tmp_path / "photos")
    barkid.train(photos, moved, progress=(notes := Notes()), **options)
    assert "Resuming after epoch 3" in notes.text and "Epoch 3/" not in notes.text
    unbroken, resumed = (RunFolder(it).load()["network"] for it in (trained[0], moved))
    assert all(torch.equal(unbroken[name], resumed[name]) for name in unbroken)


def test_muon_and_a_teacher_resume_to_the_same_end(labelled, tmp_path):
    class Interrupting(Notes):
        def status(self, message):
            if message.startswith("Epoch 1/"):
                raise KeyboardInterrupt

    changes = ["epochs=2", "network.size=64", "batch_size=16", "distillation.teacher=builtin"]
    samples = load_dataset(labelled, None, Notes()).samples[::3]

    def weights(name, progress):
        recipe = load_recipe("builtin", changes)
        learned = learn(samples, tmp_path / name, recipe, device="cpu", progress=progress)
        return learned.network.state_dict()

    with pytest.raises(KeyboardInterrupt):
        weights("resumed", Interrupting())
    unbroken, resumed = weights("unbroken", Notes()), weights("resumed", Notes())
    assert all(torch.equal(unbroken[name], resumed[name]) for name in unbroken)


@pytest.mark.parametrize("precision", [torch.float32, torch.bfloat16])
def test_muon_moves_the_kernels_themselves_and_never_in_emulated_bf16(monkeypatch, precision):
    used, addmm = set(), torch.addmm
    monkeypatch.setattr(torch, "addmm", lambda *it, **by: used.add(it[0].dtype) or addmm(*it, **by))
    network = torch.nn.Conv2d(16, 8, 3, bias=False).to(memory_format=torch.channels_last)
    network = torch.nn.Sequential(network, torch.nn.BatchNorm2d(8))
    before, config = network[0].weight.detach().clone(), Optimiser(muon_rate=0.01)
    optimisers = Optimisers(network, config, hardware.Hardware(torch.device("cpu"), precision))
    optimisers.descend(network(torch.rand(8, 16, 5, 5)).pow(3).sum(), config.learning_rate)
    step = torch.linalg.svdvals((network[0].weight - before).flatten(1))
    assert step.min() > 0.005 and step.max() < 0.015
    assert used == {precision}


def test_a_stranger_belongs_evenly_to_every_class():
    examples = PhotoTensors(torch.zeros(2), torch.tensor([1, NO_LABEL]), torch.eye(2))
    assert examples.soft_targets(torch.arange(2), 2).tolist() == [
        [0, 1, 1, 0],
        [0.5, 0.5, 0, 1],
    ]


def test_each_epoch_has_every_photo_and_other_strangers():
    targets = torch.tensor([0] * 5 + [NO_LABEL] * 4 * SYNTHETIC_POOL_EPOCHS)
    examples = PhotoTensors(torch.zeros(len(targets)), targets)
    first, second = (sorted(examples.epoch(np.random.default_rng(it)).tolist()) for it in (0, 1))
    assert first[:5] == second[:5] == [0, 1, 2, 3, 4]
    assert len(set(first)) == len(set(second)) == 9 and first != second


def test_a_graph_is_recorded_once_for_each_shape_and_leaves_batch_norm_alone(monkeypatch):
    shapes = []

    def rehearse(module, samples, **_):
        shapes.append(module(*samples).shape[-1])
        return module

    monkeypatch.setattr(torch.cuda, "make_graphed_callables", rehearse)
    replayed = Replayed(norm := torch.nn.BatchNorm2d(3))
    for side in (4, 4, 8, 8):
        replayed(torch.rand(2, 3, side, side))
    assert (shapes, norm.num_batches_tracked) == ([4, 8], 4)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_cuda_graphs_learn_as_eager_training_does(tmp_path):
    torch.manual_seed(0)
    data = PhotoTensors(
        torch.randint(0, 256, (32, 96, 96, 3), dtype=torch.uint8), torch.arange(32) % 2
    )

    settings = [
        "network.dropout=0",
        "network.size=96",
        "crops.size=64",
        "crops.share_of_epochs=0.5",
    ]
    recipe = load_recipe("barknet-lite", [*TINY, *settings])

    def losses(device):
        torch.manual_seed(0)
        trainer = Trainer(
            BarkNetLite(2, recipe.network), 2, recipe, hardware.choose_hardware(device)
        )
        trainer.fit(data, data, RunFolder(tmp_path / device), Notes())
        return [row["train_loss"] for row in trainer.history]

    assert losses("cuda-graphs") == pytest.approx(losses("cuda"), rel=0.1)


def test_another_run_is_not_overwritten(trained, labelled):
    with pytest.raises(barkid.OutputError, match="other settings"):
        barkid.train(labelled, trained[0], overrides=[*TINY, "seed=1"])
    with pytest.raises(barkid.OutputError, match="other photos"):
        barkid.train(labelled / "plated", trained[0], overrides=TINY)


def test_it_stops_on_a_plateau_and_restores_the_best_weights(tmp_path, monkeypatch):
    recipe = load_recipe("barknet-lite", [*TINY, "epochs=50", "patience=2"])
    network = BarkNetLite(2, recipe.network)
    trainer = Trainer(network, 2, recipe, hardware.choose_hardware("cpu"))
    accuracies, seen = iter([0.5, 0.9, 0.8, 0.9, 1.0]), []

    def validate(val):
        seen.append(network.classifier[-1].weight.detach().clone())
        return {"val_loss": 1.0, "val_accuracy": next(accuracies)}

    monkeypatch.setattr(trainer, "_validate", validate)
    data = PhotoTensors(
        torch.randint(0, 256, (4, 64, 64, 3), dtype=torch.uint8), torch.arange(4) % 2
    )
    trainer.fit(data, data, RunFolder(tmp_path), Notes())
    assert (len(trainer.history), trainer.best_epoch) == (4, 2)
    assert torch.equal(network.classifier[-1].weight, seen[1])
    assert not torch.equal(seen[1], seen[3])
