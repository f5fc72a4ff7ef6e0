import hashlib
import json
import os
import signal
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import numpy as np
import pytest
import safetensors.torch
import timm
import torch
from huggingface_hub import constants as hub_settings
from huggingface_hub import hf_hub_url
from support import COMMAND, TAUGHT, Notes, draw_folder, drawn

import barkid
from barkid.learning import extras, timm_backbones
from barkid.learning.backbones import backbone_of
from barkid.learning.similarity_limits import OTHER_PRETRAINED
from barkid.learning.timm_backbones import Request
from barkid.model.file import ModelFile
from barkid.photos.reader import read_photo
from barkid.training import timm_conversion
from barkid.training.networks import build_network
from barkid.training.recipe import Network
from barkid.training.timm_sources import load_network

SIDE, MEAN, DEVIATION, COMMIT = 64, (0.3, 0.4, 0.5), (0.2, 0.3, 0.4), "c0" * 20
CNN = "test_resnet", {"channels": [16, 16, 16, 800]}
VIT = "test_vit", {"img_size": SIDE, "depth": 2, "reg_tokens": 4}
SWIN = "swin_tiny_patch4_window7_224", {"img_size": SIDE, "embed_dim": 24, "window_size": 2}


def save_network(folder, architecture, arguments):
    """With random weights, in the files that a repository on the hub has."""
    torch.manual_seed(0)
    network = timm.create_model(architecture, num_classes=3, **arguments).eval()
    settings = {"input_size": [3, SIDE, SIDE], "mean": MEAN, "std": DEVIATION}
    config = {"architecture": architecture, "num_classes": 3, "model_args": arguments}
    folder.mkdir()
    (folder / "config.json").write_text(json.dumps(config | {"pretrained_cfg": settings}))
    (folder / "README.md").write_text("---\nlicense: cc-by-nc-4.0\n---\n")
    safetensors.torch.save_model(network, folder / "model.safetensors")
    return network


def outputs_of(network, layers, pixels):
    found = []
    for layer in layers:
        network.get_submodule(layer).register_forward_hook(
            lambda _, __, output: found.append(output[0].numpy().copy())
        )
    images = torch.tensor((pixels / 255 - MEAN) / DEVIATION).float().permute(2, 0, 1)[None]
    with torch.no_grad():
        network(images)
    return found


def assert_describes(backbone, maps):
    """`maps` are shaped (positions, channels)."""
    expected = np.concatenate([[each.mean(0), each.std(0)] for each in maps], axis=None)
    features = barkid.embed(picture(), backbone).features[0]
    assert np.linalg.norm(features - expected) < 0.005 * np.linalg.norm(expected)


def picture():
    return read_photo(drawn("ringed", 3, 0), SIDE).pixels


@pytest.fixture(scope="module")
def few(tmp_path_factory):
    return draw_folder(tmp_path_factory.mktemp("few"), TAUGHT[:2], range(3), 2)


@pytest.fixture
def in_process(monkeypatch):
    """Saves importing PyTorch again for each conversion."""

    def run(command, **_):
        return subprocess.CompletedProcess(command, timm_conversion.main(*map(str, command[-3:])))

    monkeypatch.setattr(timm_backbones.subprocess, "run", run)


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """Serves tmp_path/repository as any repository, and lists the headers that it is sent."""
    requests = []

    class Hub(BaseHTTPRequestHandler):
        def do_HEAD(self):
            requests.append(self.headers)
            file = tmp_path / "repository" / self.path.rpartition("/")[2]
            content = file.read_bytes() if file.exists() else b""
            self.send_response(200 if content else 404)
            self.send_header("X-Repo-Commit", COMMIT)
            self.send_header("ETag", hashlib.sha256(content).hexdigest())
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            self.wfile.write(content if self.command == "GET" else b"")

        do_GET = do_HEAD  # noqa: N815

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        monkeypatch.setenv("HF_ENDPOINT", origin := f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("HF_HOME", str(tmp_path / "hub"))
        monkeypatch.setenv("HF_TOKEN", "made-up")
        for name in ("HF_HUB_OFFLINE", "HF_HUB_CACHE"):
            monkeypatch.delenv(name, raising=False)
        # This process has read those variables already.
        template = origin + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr(hub_settings, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(hub_settings, "ENDPOINT", origin)
        monkeypatch.setattr(hub_settings, "HF_HUB_CACHE", str(tmp_path / "hub/hub"))
        monkeypatch.setattr(hub_settings, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr(hub_settings, "HF_HUB_DISABLE_IMPLICIT_TOKEN", False)
        assert hf_hub_url("some/network", "file").startswith(origin)
        yield requests
        server.shutdown()


def assert_identifies_and_exports(model, formats):
    results = barkid.identify([drawn(pattern, 9, 0) for pattern in TAUGHT[:2]], model=model)
    assert [result.candidates[0].label for result in results] == TAUGHT[:2]
    for to in formats:
        exported = barkid.export(model.with_suffix(f".{to}"), to=to, model=model)
        assert exported.path.stat().st_size and not exported.converted.comparison.faults()


def test_a_vit_from_the_hub_needs_pytorch_once(hub, few, tmp_path, monkeypatch):
    network, name = save_network(tmp_path / "repository", *VIT), "timm:hf-hub:some/dinov2"
    fitted = barkid.fit(few, tmp_path / "vit.barkid", backbone=name, progress=(notes := Notes()))
    info = fitted.card.backbone
    assert (info.name, info.side, info.licence) == (name, SIDE, "cc-by-nc-4.0")
    assert info.source == f"https://huggingface.co/some/dinov2/tree/{COMMIT}"
    assert "no bark finder and no bank" in notes.text and "cc-by-nc-4.0" in notes.text
    assert hub and not any("made-up" in str(sent) or "torch" in str(sent) for sent in hub)
    assert backbone_of(ModelFile(fitted.path)).limits == OTHER_PRETRAINED  # Whatever its name.

    monkeypatch.setattr(extras, "find_spec", lambda _: None)
    with pytest.raises(barkid.BarkidError, match=r"first use of timm:resnet18 .*\[train\]"):
        barkid.embed([], "timm:resnet18")
    tokens = outputs_of(network, ["blocks.0", "blocks.1"], picture())
    assert_describes(name, [each[1 + 4 :] for each in tokens])
    assert_identifies_and_exports(fitted.path, ["onnx"])
    new = draw_folder(tmp_path / "new", ["ringed"], range(2), 1)
    added = barkid.fit(new, tmp_path / "added.barkid", add_to=fitted.path, backbone=name)
    (explained,) = barkid.explain(new / "ringed/t0", tmp_path / "why", model=added.path)
    assert explained.result.candidates[0].label == "ringed" and explained.picture.exists()


def test_training_sends_the_hub_no_token_either(hub, tmp_path):
    (tmp_path / "repository").mkdir()
    published = timm.create_model("test_resnet")
    safetensors.torch.save_model(published, tmp_path / "repository/model.safetensors")
    network = build_network(2, Network(architecture="test_resnet", size=SIDE))
    assert torch.equal(network.body.layer1[0].conv1.weight, published.layer1[0].conv1.weight)
    assert hub and not any("made-up" in str(sent) for sent in hub)
    assert not hub_settings.HF_HUB_DISABLE_IMPLICIT_TOKEN  # The user's own downloads may need it.


@pytest.mark.skipif(os.name != "posix", reason="it signals a process group")
@pytest.mark.parametrize("name", ["SIGINT", "SIGHUP"])
def test_ctrl_c_or_a_closed_terminal_ends_a_conversion_quietly(name, few, tmp_path):
    slow_torch = "import sys, time; print('importing', file=sys.stderr); time.sleep(100); exit()"
    (tmp_path / "torch.py").write_text(slow_torch)
    search_path = os.pathsep.join([str(tmp_path), os.environ.get("PYTHONPATH", "")])
    with subprocess.Popen(
        [*COMMAND, "suggest", few, "--backbone", "timm:resnet18"],
        env=os.environ | {"PYTHONPATH": search_path, "TMPDIR": str(tmp_path)},
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        # A test run in the background may have been told to ignore it.
        preexec_fn=lambda: signal.signal(signal.Signals[name], signal.SIG_DFL),
    ) as command:
        assert "importing\n" in command.stderr
        os.killpg(command.pid, signal.Signals[name])
        # The conversion holds the pipe too, so this waits for both processes.
        assert "Traceback" not in command.communicate(timeout=60)[1]
    if name == "SIGINT":
        assert command.returncode == 130 and not list(tmp_path.glob("barkid-*"))


def test_a_cnn_from_a_folder_fits_with_its_widest_map_thinned(in_process, few, tmp_path):
    network, name = save_network(tmp_path / "cnn", *CNN), f"timm:local-dir:{tmp_path / 'cnn'}"
    fitted = barkid.fit(few, tmp_path / "cnn.barkid", backbone=name)
    assert tmp_path.name not in repr(fitted.card)
    assert backbone_of(ModelFile(fitted.path)).finder is None
    layers = outputs_of(network, ["layer1", "layer2", "layer3", "layer4"], picture())
    *maps, last = (each.reshape(len(each), -1).T for each in layers)
    assert_describes(name, [*maps, last[:, np.arange(768) * 800 // 768]])
    assert_identifies_and_exports(fitted.path, ["onnx", "tflite"])

    (tmp_path / "cnn/model.safetensors").write_bytes(b"other weights in the same place")
    with pytest.raises(barkid.ModelError, match="could not be converted"):
        barkid.embed([], name)


def test_a_channels_last_network_is_read_by_channel(tmp_path):
    architecture, arguments = SWIN
    network = save_network(tmp_path / "swin", architecture, arguments | {"depths": [1] * 4})
    request = Request(f"local-dir:{tmp_path / 'swin'}", tmp_path / "swin/model.safetensors")
    images = torch.tensor(picture() / 255).float().permute(2, 0, 1)[None]
    maps = timm_conversion.texture_maps(load_network(request).module, images)
    stages = outputs_of(network, [f"layers.{depth}" for depth in range(4)], picture())
    for ours, theirs in zip(maps, stages, strict=True):
        assert np.allclose(ours[0].detach().permute(1, 2, 0), theirs, atol=1e-4)


@pytest.mark.parametrize("classes", [0, 7, 1000])
def test_fine_tuned_weights_load_whole_and_claim_no_licence(classes, tmp_path):
    tuned, file = timm.create_model("test_resnet", num_classes=classes), tmp_path / "w.safetensors"
    safetensors.torch.save_model(tuned, file)
    network = load_network(Request("test_resnet", file))
    torch.testing.assert_close(network.module.state_dict(), tuned.state_dict())
    assert network.info.licence == "not stated"
    assert hashlib.sha256(file.read_bytes()).hexdigest() in network.info.source


@pytest.mark.parametrize("layers", [[1, 1, 2, 1], [1, 1, 1, 1]])
def test_weights_are_never_left_random_or_unused(layers, tmp_path):
    state = timm.create_model("test_resnet", layers=layers, num_classes=7).state_dict()
    if layers == [1, 1, 1, 1]:
        del state["layer1.0.conv1.weight"]
    safetensors.torch.save_file(state, file := tmp_path / "w.safetensors")
    with pytest.raises(barkid.ModelError, match="not those of a test_resnet"):
        load_network(Request("test_resnet", file))


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("resnet18x", "nearest names are resnet18"),
        ("", "no network named"),
        ("someone/network", "Give timm:hf-hub:someone/network"),
        ("vit_giant_patch14_dinov2", "1,136 million weights"),
        ("local-dir:nowhere", "has no config.json"),
    ],
)
def test_a_wrong_name_is_explained(in_process, name, cause):
    with pytest.raises(barkid.ModelError, match=cause):
        barkid.embed([], f"timm:{name}")


def test_a_pickle_is_never_opened(tmp_path):
    (pickle := tmp_path / "pytorch_model.bin").write_bytes(b"anything")
    for weights in (tmp_path, pickle):
        with pytest.raises(barkid.ModelError, match="can run code"):
            barkid.embed([], "timm:resnet18", weights=weights)


def test_a_graph_that_differs_from_pytorch_is_refused(tmp_path, monkeypatch):
    network = timm.create_model("test_resnet")
    safetensors.torch.save_model(network, file := tmp_path / "w.safetensors")
    width = 2 * sum(stage["num_chs"] for stage in network.feature_info[1:])
    wrong = SimpleNamespace(embed=lambda _: {"features": np.ones((1, width))})
    monkeypatch.setattr(timm_conversion, "Backbone", lambda _: wrong)
    with pytest.raises(barkid.ModelError, match="differs from PyTorch"):
        timm_conversion.check_against_pytorch(b"", load_network(Request("test_resnet", file)))
