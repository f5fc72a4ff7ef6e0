import json
from dataclasses import replace

import numpy as np
import onnx
import onnxruntime
import pytest
from ai_edge_litert.interpreter import Interpreter
from onnx import numpy_helper
from support import TAUGHT, draw_folder, drawn, run, write_text

import barkid
from barkid.deployment import comparison, conversion
from barkid.deployment.comparison import Answers, compare
from barkid.deployment.export import ExportRefusedError
from barkid.deployment.trial_photos import UNKNOWN_SPECIES, TrialPhotos
from barkid.photos.reader import read_photo

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    folder = tmp_path_factory.mktemp("trial")
    draw_folder(folder / "train", TAUGHT, trees=range(5), photos=2)
    draw_folder(folder / "test", TAUGHT, trees=range(20, 26), photos=3)
    return folder


def answer_of(path, pixels):
    """As another program would, with no barkid."""
    if path.suffix == ".onnx":
        return onnxruntime.InferenceSession(path).run(["probabilities"], {"pixels": pixels})[0]
    return Interpreter(str(path)).get_signature_runner()(pixels=pixels)["probabilities"]


@pytest.mark.parametrize("to", ["onnx", "tflite"])
@pytest.mark.parametrize("precision", ["fp32", "dynamic", "int8"])
def test_each_form_answers_as_its_source(to, precision, model, data, tmp_path):
    path = tmp_path / f"m.{to}"
    form = barkid.export(path, to=to, precision=precision, model=model, data=data, force=True)
    check = form.converted.comparison
    assert (check.photos, check.origin, check.agreement) == (72, "test photos", 1)
    assert check.status_agreement >= 0.85
    assert precision == "fp32" or path.stat().st_size < 5e6
    description = json.loads(path.with_name(f"m.{to}.json").read_bytes())
    assert [it["label"] for it in description["labels"]] == sorted(TAUGHT)
    is_retuned = description["thresholds"]["gates"] != model.card.thresholds.gates
    assert is_retuned == (precision != "fp32")
    pixels = read_photo(drawn("plated", 20, 0), description["input"]["shape"][1]).pixels
    allowed = 1e-4 if precision == "fp32" else 0.05
    assert np.allclose(answer_of(path, pixels[None]), model.forward(pixels)[0], atol=allowed)
    assert model.file.memory.photos[0].hash.encode() not in path.read_bytes()


def test_int8_weights_cannot_overflow_without_vnni(data, model, tmp_path):
    barkid.export(tmp_path / "m", to="onnx", precision="int8", model=model, data=data, force=True)
    stored = onnx.load(tmp_path / "m").graph.initializer
    # The head, whose weights are named part1/, computes in float.
    weights = [numpy_helper.to_array(it) for it in stored if not it.name.startswith("part")]
    assert max(np.abs(it.astype(int)).max() for it in weights if it.dtype == np.int8) == 64


def test_the_builtin_model_exports_without_data(tmp_path):
    done = run("export", "--to", "tflite", "--output", tmp_path / "m.tflite")
    for words in ("source is 100.0%", "Accuracy was not measured", "Size", "Latency"):
        assert words in done.stdout


@pytest.mark.parametrize("backbone", ["fast", "best"])
def test_fitted_backbones_export_or_say_why_not(backbone, data, tmp_path):
    try:
        model = barkid.fit(data, tmp_path / "m.barkid", backbone=backbone).path
    except barkid.ModelError as error:
        pytest.skip(str(error))
    options = {"model": model, "precision": "int8", "data": data, "force": True}
    assert barkid.export(tmp_path / "o", to="onnx", **options).converted.comparison.agreement == 1
    if backbone == "best":
        with pytest.raises(barkid.ModelError, match="can't be converted to TFLite"):
            barkid.export(tmp_path / "t", to="tflite", **options)
    else:
        form = barkid.export(tmp_path / "t", to="tflite", **options)
        assert form.converted.comparison.agreement == 1


def test_a_harmed_export_is_refused_unless_forced(model, data, tmp_path, monkeypatch):
    def with_shut_gates(*arguments):
        head, thresholds = retune(*arguments)
        return head, type(thresholds)(gates=dict.fromkeys(thresholds.gates, 9), photo=1, tree=1)

    retune = conversion.retune
    monkeypatch.setattr(conversion, "retune", with_shut_gates)
    options = {"to": "onnx", "precision": "dynamic", "model": model, "data": data}
    with pytest.raises(ExportRefusedError, match=r"unfamiliar goes from .* to 100"):
        barkid.export(tmp_path / "m.onnx", **options)
    assert not list(tmp_path.iterdir())
    assert barkid.export(tmp_path / "m.onnx", force=True, **options).path.exists()


@pytest.mark.parametrize(("lost", "faults"), [(2, 0), (3, 2)])
def test_a_point_may_be_lost_and_no_more(lost, faults):
    source = Answers(np.zeros(200, int), np.full(200, "identified"))
    export = replace(source, best=(np.arange(200) < lost).astype(int))
    photos = TrialPhotos([], [None] * 200, "", [0] * 200)
    assert len(compare(source, export, photos).faults()) == faults


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--to=coreml"], "onnx, tflite, web"),
        (["--to=onnx", "--precision=int8"], "give --data"),
        (["--to=onnx", "--collect-only"], "for --to web"),
    ],
)
def test_hopeless_exports_name_the_cause(arguments, cause, tmp_path):
    done = run("export", *arguments, "--output", tmp_path / "out", expect=2)
    assert cause in done.stderr and not (tmp_path / "out").exists()


def test_replacing_an_export_does_not_waive_the_check(data, model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    barkid.export(".", to="web", collect_only=True)
    with pytest.raises(barkid.OutputError, match="--replace"):
        barkid.export(".", to="web", collect_only=True)
    monkeypatch.setattr(comparison, "LEAST_AGREEMENT", 1.1)
    with pytest.raises(ExportRefusedError):
        barkid.export("index.html", to="onnx", model=model, data=data, replace=True)


def test_naming_a_stranger_counts_against_an_export():
    source = Answers(np.zeros(100, int), np.array(["identified"] * 97 + ["unfamiliar"] * 3))
    export = replace(source, statuses=np.full(100, "identified"))
    check = compare(
        source, export, TrialPhotos([], [None] * 100, "", [0] * 97 + [UNKNOWN_SPECIES] * 3)
    )
    assert check.export.accuracy == 1
    assert check.faults() == ["the share given a wrong name goes from 0.0% to 3.0%"]


def test_the_app_is_never_written_among_other_files(tmp_path):
    write_text(tmp_path / "index.html", "mine")
    with pytest.raises(barkid.OutputError, match="holds other files"):
        barkid.export(tmp_path, to="web", collect_only=True, force=True)


def test_bench_times_each_form_in_each_runtime(model):
    result = barkid.bench(model, threads=[2], runs=1)
    assert len({(it.runtime, it.precision) for it in result.timings}) == 9
    assert all(it.start_up_ms > 0 and it.accuracy is None for it in result.timings)
    assert not result.not_run


def test_too_few_photos_are_refused_with_the_rule_that_chose_them(tmp_path):
    few = draw_folder(tmp_path / "few", ["plated"], [0], 3)
    (few / "plated").rename(few / "Persea")  # A label of the built-in model.
    with pytest.raises(barkid.DataError, match=r"1 readable photo to check.*every third photo"):
        barkid.export(tmp_path / "m.onnx", to="onnx", data=few)
