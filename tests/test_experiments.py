import json

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from pytorch_grad_cam import GradCAM, GradCAMPlusPlus
from pytorch_grad_cam.utils.model_targets import ClassifierOutputTarget
from statsmodels.stats.contingency_tables import mcnemar as reference_mcnemar
from support import ONE_STAGE, TAUGHT, Notes, draw_folder, drawn, read_csv, run

import barkid
from barkid import ExperimentOptions
from barkid.experiments import runs
from barkid.experiments.budgets import BUDGETS, LEAST_EPOCHS, MOST_EPOCHS
from barkid.experiments.costs import cost_of_graph, cost_of_network
from barkid.experiments.first_paper import ablation, backbones, mcnemar
from barkid.experiments.gradcam import class_activation
from barkid.experiments.study import Setting
from barkid.explaining.evidence import enlarge
from barkid.model.file import ModelFile
from barkid.photos.reader import read_photo
from barkid.reporting.document import Report, Table
from barkid.training.augment import to_unit_range
from barkid.training.finish import rebuild_network
from barkid.training.recipe import load_recipe

UNTRAINED_RESNET = ['network.architecture="resnet10t"', "network.pretrained=false"]


def smoke(name, data, folder, **options):
    notes = Notes()
    result = barkid.experiment(
        name, data, folder, budget="smoke", options=ExperimentOptions(**options), progress=notes
    )
    assert result.failed == [], notes.text
    assert "meaningless" in result.path.read_text(encoding="utf-8")
    assert "Estimated training time" in notes.text.partition("Epoch")[0]
    return notes.text


def table(folder, name="runs"):
    rows = json.loads((folder / "tables" / f"{name}.json").read_text(encoding="utf-8"))
    return {next(iter(row.values())): row for row in rows}


def test_seeds_does_a_subset_survives_a_failure_and_skips_finished_runs(
    labelled, tmp_path, monkeypatch
):
    small = {"overrides": [ONE_STAGE]}
    smoke("seeds", labelled, tmp_path, only=["seed-43"], **small)
    assert table(tmp_path)["seed-42"]["Note"] == "not run: not chosen"
    learn = runs.learn
    with monkeypatch.context() as patch:
        patch.setattr(
            runs, "learn", lambda *it, **more: 1 / 0 if it[2].seed == 44 else learn(*it, **more)
        )
        options = ExperimentOptions(**small)
        study = barkid.experiment("seeds", labelled, tmp_path, budget="smoke", options=options)
        assert study.failed == ["seed-44"]
    assert "1 run to do, 4 finished" in smoke("seeds", labelled, tmp_path, **small)
    accuracies = [row["Accuracy %"] for row in table(tmp_path).values()]
    spread = table(tmp_path, "seeds")[5]
    assert spread["Mean accuracy %"] == pytest.approx(np.mean(accuracies), abs=0.02)
    assert spread["Deviation"] == pytest.approx(np.std(accuracies, ddof=1), abs=0.02)
    with pytest.raises(barkid.OutputError, match="holds seeds smoke"):
        barkid.experiment("seeds", labelled, tmp_path, budget="quick")
    with pytest.raises(barkid.OutputError, match="other data or settings"):
        smoke("seeds", labelled, tmp_path, overrides=["epochs=2"])


def test_a_backbone_without_weights_has_its_costs_but_no_accuracy(labelled, tmp_path):
    offline = {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path / "hub")}
    offline["BARKID_CACHE"] = str(tmp_path / "cache")
    only = [f"--only={it}" for it in ("barknet-lite", "mobilenetv4_conv_small", "fit-fast")]
    options = ["--budget=smoke", *only, "--output", tmp_path]
    done = run("experiment", "backbones", labelled, *options, env=offline)
    rows = table(tmp_path)
    ours, theirs = rows.pop("barknet-lite"), rows["mobilenetv4_conv_small"]
    assert ours["Latency, ms"] > 0 and 2.9 < ours["Parameters, M"] < 3
    assert theirs["Latency, ms"] > 0 and theirs["MACs, M"] > 0
    assert 2.4 < theirs["Parameters, M"] < 2.6
    assert len(rows) == 11
    assert all(
        row["Accuracy %"] is None and row["Note"].startswith("not run") for row in rows.values()
    )
    assert "meaningless" in done.stdout
    assert not (tmp_path / "runs/mobilenetv4_conv_small/outcome.json").exists()


def test_only_a_run_that_has_not_learned_its_own_photos_is_called_not_converged(labelled, tmp_path):
    def study(name, *changes):
        settings = [ONE_STAGE, "network.size=64", "batch_size=8", *changes]
        options = ExperimentOptions(settings, ["seed-42"])
        result = barkid.experiment("seeds", labelled, tmp_path / name, options=options)
        return table(tmp_path / name)["seed-42"], result.path.read_text(encoding="utf-8")

    row, page = study("idle", "epochs=1", "optimiser.warmup_epochs=1000000")
    assert row["Note"] == "not converged" and row["On training photos %"] < 90
    assert "Not converged: seed-42." in page
    row, page = study("taught", "epochs=20", "optimiser.warmup_epochs=1", "validate_every=20")
    assert row["Note"] is None and "Not converged" not in page


def test_a_report_names_the_hardware_that_trained_its_runs(labelled, tmp_path):
    def notes():
        options = ExperimentOptions([ONE_STAGE], ["seed-42"], device="cpu")
        study = barkid.experiment("seeds", labelled, tmp_path, budget="smoke", options=options)
        return study.path.read_text(encoding="utf-8")

    assert "Trained on cpu" in notes()
    outcome = tmp_path / "runs/seed-42/outcome.json"
    outcome.write_text(outcome.read_text().replace('"hardware":"cpu', '"hardware":"cuda'))
    assert "Trained on cuda" in notes()


@given(st.integers(0, 100_000))
def test_the_quick_budget_gives_few_photos_more_epochs(photos):
    quick = BUDGETS["quick"]
    recipe = load_recipe(quick.barknet_recipe, quick.cuts("barknet-lite", photos))
    assert LEAST_EPOCHS <= recipe.epochs <= MOST_EPOCHS
    assert recipe.epochs * photos >= quick.photos_shown or recipe.epochs == MOST_EPOCHS
    assert (recipe.epochs - 1) * photos < quick.photos_shown or recipe.epochs == LEAST_EPOCHS
    assert 0 < recipe.optimiser.warmup_epochs < recipe.epochs / 8


def test_transfer_retrains_on_each_data_set(labelled, tmp_path):
    own_split = barkid.split_data(labelled, tmp_path / "own.csv").path
    smoke("transfer", [labelled, own_split], tmp_path / "out", overrides=[ONE_STAGE])
    assert [row["Test photos"] for row in table(tmp_path / "out").values()] == [6, 9]


def test_ablation(labelled, tmp_path):
    smoke("ablation", labelled, tmp_path)
    rows = table(tmp_path)
    assert rows["full"]["Parameters"] - rows["no-attention"]["Parameters"] == 2_967_228 - 2_917_254
    assert all(
        0 < row["McNemar p, against full"] <= 1 for name, row in rows.items() if name != "full"
    )
    gains = [row["Accuracy %"] - rows["full"]["Accuracy %"] for row in rows.values()]
    assert [row["Points gained"] or 0 for row in rows.values()] == pytest.approx(gains, abs=0.02)
    assert len(next(iter(table(tmp_path, "f1-lost").values()))) == len(rows) == 10


def test_crossval_tests_each_photo_once_and_has_its_two_options(labelled, tmp_path):
    other = draw_folder(tmp_path / "other", TAUGHT[:1], [30], 4)
    smoke(
        "crossval",
        labelled,
        tmp_path / "out",
        overrides=UNTRAINED_RESNET,
        sweep_epochs=[2],
        other_source=other,
    )
    rows = table(tmp_path / "out")
    assert (rows["epochs-2"]["Epochs"], rows["other-source"]["Test photos"]) == (2, 4)
    assert table(tmp_path / "out", "species")["(macro mean)"]["Photos"] == 45


def test_leakage(labelled, tmp_path):
    smoke("leakage", labelled, tmp_path, overrides=[ONE_STAGE])
    rows = table(tmp_path)
    assert all(row["Accuracy %"] is not None for row in rows.values()) and len(rows) == 5
    assert (
        rows["resampled-before-split"]["Test photos"] > rows["resampled-after-split"]["Test photos"]
    )


def test_deploy(labelled, tmp_path):
    smoke("deploy", labelled, tmp_path, overrides=[ONE_STAGE])
    rows = json.loads((tmp_path / "tables/forms.json").read_bytes())
    assert len(rows) == 9 and all(row["Accuracy %"] is not None and row["ms"] > 0 for row in rows)


def test_explain(labelled, tmp_path):
    smoke("explain", labelled, tmp_path)
    assert list(table(tmp_path, "faithfulness")) == [
        "Grad-CAM",
        "Grad-CAM++",
        "barkid explain",
        "Random",
    ]
    assert list(table(tmp_path, "randomisation"))[::5] == ["classifier", "stem"]
    assert "By stage" in (tmp_path / "report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(("reference", "plus"), [(GradCAM, False), (GradCAMPlusPlus, True)])
def test_gradcam_agrees_with_the_grad_cam_package(reference, plus):
    network = rebuild_network(ModelFile())
    layer = network.get_submodule("stages.4.texture.project")
    image = to_unit_range(torch.tensor(read_photo(drawn("plated", 0, 0), 224).pixels)[None])
    label = int(network(image).argmax())
    ours = enlarge(class_activation(network, layer, image, label, plus=plus), (224, 224))
    with reference(network, [layer]) as cam:
        (theirs,) = cam(image, [ClassifierOutputTarget(label)])
    assert ours.std() > 0.05 and np.corrcoef(ours.ravel(), theirs.ravel())[0, 1] > 0.999


@given(st.lists(st.tuples(st.booleans(), st.booleans()), min_size=1, max_size=80))
def test_mcnemar_agrees_with_statsmodels(pairs):
    counts = [[pairs.count((first, second)) for second in (True, False)] for first in (True, False)]
    assert mcnemar(*np.array(pairs).T) == pytest.approx(
        reference_mcnemar(counts, exact=True).pvalue
    )


def test_a_graph_and_its_network_cost_the_same():
    file = ModelFile()
    of_graph, of_network = (
        cost_of_graph(file.backbone, 224),
        cost_of_network(rebuild_network(file), 224, timed=False),
    )
    saved_by_pooling_first = 48 * (48 * (28**2 - 14**2) + 192 * (28**2 - 7**2))
    assert of_graph.macs == pytest.approx(of_network.macs - saved_by_pooling_first, rel=0.01)
    assert of_graph.parameters == pytest.approx(of_network.parameters, rel=0.01)


def test_a_reports_tables_keep_users_text_as_text(tmp_path):
    Report("<b>x</b>", parts=[Table("t", "T", ["A_b", "N"], [["=50% & \\x", 1.5]])]).write(tmp_path)
    assert read_csv(tmp_path / "tables/t.csv") == [{"A_b": "'=50% & \\x", "N": "1.5"}]
    assert r"=50\% \& \textbackslash{}x & 1.5 \\" in (tmp_path / "tables/t.tex").read_text()
    assert "<b>x" not in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_fit_writes_a_report_of_its_held_out_photos(labelled, tmp_path):
    card = barkid.fit(labelled, tmp_path / "m.barkid", backbone="builtin", report=tmp_path).card
    assert table(tmp_path, "summary")["Photos"]["Measured"] == card.estimate.scores.count
    assert (tmp_path / "report.html").read_text(encoding="utf-8").count("data:image/svg") == 5


def test_under_the_quick_budget_each_ablation_differs_from_the_full_run(labelled, tmp_path):
    setting = Setting([labelled], tmp_path, BUDGETS["quick"], ExperimentOptions(), Notes())
    recipes = [it.method for it in ablation(setting).runs]
    assert len(set(recipes)) == len(recipes) == 10
    assert {it.method.augmentation for it in backbones(setting).runs[:10]} == {
        recipes[0].augmentation
    }
