"""What a release stored opens whole, and works. The release itself writes it, from git history."""

import io
import json
import os
import shutil
import subprocess
import sys
import tarfile
import zipfile
from pathlib import Path

import pytest
from support import (
    TAUGHT,
    Notes,
    draw_folder,
    drawn,
    json_lines,
    occurrences,
    read_trees,
    write_text,
)

import barkid
from barkid import SurveyOptions
from barkid.inventory.occurrence import occurrence_id
from barkid.learning.backbones import PRIORS_CREDIT, load_backbone
from barkid.photos.drawn import save_photo

pytestmark = pytest.mark.slow

RELEASE = "bf7c6e7"
# As the release's review page and field app write them, cell for cell.
REVIEW = (
    '\ufeff"tree","path","confirmed_species","model_species","recorded_species","latitude",'
    '"longitude","occurrence_id","plot","notes"\r\n'
    '"A/1","roll/t1/1a.jpg","Shorea robusta","Mangifera indica","Mango | Sal","25.7439","89.2752",'
    '"urn:uuid:5c0e7d0a-3d5e-5a44-9d0b-6c1f6f1b2a01","A","\'=leaning"\r\n'
    '"A/1","roll/t1/1b.jpg","Shorea robusta","Mangifera indica","Mango | Sal","25.7439","89.2752",'
    '"urn:uuid:5c0e7d0a-3d5e-5a44-9d0b-6c1f6f1b2a01","A","\'=leaning"\r\n'
    '"NA","roll/t2/2a.jpg","","Ficus racemosa","","","",'
    '"urn:uuid:5c0e7d0a-3d5e-5a44-9d0b-6c1f6f1b2a02","B",""\r\n'
)
TREE = "0b5e1f6a-0000-4000-8000-00000000000a"
EXPORT = (
    '\ufeff"tree","path","confirmed_species","typed_but_not_confirmed","tag","plot","diameter_cm",'
    '"notes","latitude","longitude","gps_accuracy_m","date","entered_at","app_number","app_status",'
    '"app_species","app_model","revision","deleted","format"\r\n'
    f'"{TREE}","photos/{TREE}/9f3c01aa.jpg","Shorea robusta","","17","P1","31.5","by the river",'
    '"25.7439000","89.2752000","4.5","2026-03-14","2026-03-14T03:15:00.000Z","1","identified",'
    '"Mangifera indica","drawn","7","","1"\r\n'
)


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    """Runs the released `barkid` command."""
    archive = shutil.which("git") and subprocess.run(
        ["git", "archive", RELEASE, "src"], cwd=Path(__file__).parents[1], capture_output=True
    )
    if not archive or archive.returncode:
        pytest.skip(f"this copy has no git history with {RELEASE}")
    folder = tmp_path_factory.mktemp("released")
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as source:
        source.extractall(folder, filter="data")

    def run(*arguments, before=""):
        code = f"{before}\nfrom barkid.cli.app import main\nmain()"
        environment = os.environ | {"PYTHONPATH": str(folder / "src")}
        command = [sys.executable, "-c", code, *map(str, arguments)]
        done = subprocess.run(command, env=environment, capture_output=True, encoding="utf-8")
        assert done.returncode == 0, done.stderr
        return done.stdout

    assert run("--version") == "barkid 0.1.0\n"
    return run


@pytest.fixture(scope="module")
def few(tmp_path_factory):
    return draw_folder(tmp_path_factory.mktemp("few"), TAUGHT[:2], range(3), 2)


def answers(rows):
    return [
        (it["status"], [(c["label"], c["probability"]) for c in it["candidates"]]) for it in rows
    ]


def answers_now(photos, model):
    barkid.write_survey(photos, stream := io.BytesIO(), format="jsonl", model=model)
    return answers(json_lines(stream.getvalue().decode()))


@pytest.mark.parametrize("backbone", ["builtin", "best", "finest", "fast"])
def test_a_released_model_answers_the_same_and_can_be_added_to(released, few, tmp_path, backbone):
    try:
        load_backbone(backbone, None, Notes())
    except barkid.ModelError as error:
        pytest.skip(str(error))
    old, new = tmp_path / "old.barkid", draw_folder(tmp_path / "new", ["warty"], range(2), 1)
    released("fit", few, "--backbone", backbone, "--output", old)
    before = released("identify", new, few / TAUGHT[0] / "t0", "--model", old, "--format=jsonl")
    assert answers_now([new, few / TAUGHT[0] / "t0"], old) == answers(json_lines(before))

    card = barkid.fit(new, tmp_path / "added.barkid", add_to=old).card
    assert {it.label: it.photos for it in card.labels} == {"furrowed": 6, "plated": 6, "warty": 2}
    assert card.credit.count(PRIORS_CREDIT) == 1
    results = barkid.identify(
        [drawn(it, 9, 0) for it in ("plated", "warty")], model=tmp_path / "added.barkid"
    )
    assert [it.candidates[0].label for it in results] == ["plated", "warty"]
    save_photo(drawn("plated", 0, 9), tmp_path / "again/plated/t0/a.jpg")
    assert barkid.evaluate(tmp_path / "again", model=old).upper_bound


def test_a_released_training_run_resumes_and_its_model_is_a_backbone(released, few, tmp_path):
    settings = ["epochs=2", "network.size=64", "batch_size=4", "optimiser.warmup_epochs=0"]
    stop_after_one_epoch = (
        "import os; from barkid.training.run_folder import RunFolder as R\n"
        "save = R.save; R.save = lambda *it: (save(*it), os._exit(0))"
    )
    options = [f"--set={it}" for it in settings]
    released("train", few, "--output", tmp_path / "run", *options, before=stop_after_one_epoch)
    shutil.copytree(tmp_path / "run", tmp_path / "finished")
    result = barkid.train(few, tmp_path / "run", overrides=settings, progress=(notes := Notes()))
    assert "Resuming after epoch 1" in notes.text and result.epochs == 2

    released("train", few, "--output", tmp_path / "finished", *options)
    old = tmp_path / "finished/model.barkid"
    before = released("identify", few, "--model", old, "--format=jsonl")
    assert answers_now(few, old) == answers(json_lines(before))
    assert barkid.fit(few, tmp_path / "m.barkid", backbone=old).card.backbone.side == 64
    assert barkid.train(few, tmp_path / "finished", overrides=settings).epochs == 2


def test_the_occurrence_ids_of_a_folder_survey_are_the_releases(released, roll, tmp_path):
    for old, new in (("t2", "north/2026-03-14/Cây 2"), ("t3", "3 at 10.87121 106.79364")):
        (roll / new).parent.mkdir(parents=True, exist_ok=True)
        (roll / old).rename(roll / new)
    released("identify", roll, "--trees=folders", "--output", tmp_path / "old.zip")
    expected = [row["occurrenceID"] for row in occurrences(tmp_path / "old.zip")]
    for positions in ("table", "none"):
        options = SurveyOptions(trees="folders", positions=positions)
        barkid.write_survey(roll, output := tmp_path / f"{positions}.zip", options)
        assert [row["occurrenceID"] for row in occurrences(output)] == expected


def test_the_occurrence_id_of_a_known_folder_never_changes(tmp_path):
    (tmp_path / "plot/t1").mkdir(parents=True)
    write_text(tmp_path / "plot/t1/IMG_10.jpg", "second")
    write_text(tmp_path / "plot/t1/IMG_2.jpg", "first")
    (tree,) = read_trees(tmp_path, "folders").values()
    assert occurrence_id(tree) == "urn:uuid:329d2f78-da96-59fc-8f93-1a9f77ec03b5"


def test_a_released_review_gives_its_trees_and_teaches(roll, model, fitted, tmp_path):
    (table := tmp_path / "review.csv").write_bytes(REVIEW.encode())
    first, second = barkid.identify_trees(roll, SurveyOptions(trees=table), model=model)
    assert (first.tree, first.species, first.latitude, len(first.photos)) == (
        "A/1",
        "Shorea robusta",
        25.7439,
        2,
    )
    assert (first.columns["notes"], second.tree, second.identified_by) == (
        "=leaning",
        "NA",
        "model",
    )
    barkid.write_survey(roll, tmp_path / "o.zip", SurveyOptions(trees=table), model=model)
    assert [row["occurrenceID"][-4:] for row in occurrences(tmp_path / "o.zip")] == ["2a01", "2a02"]
    labels = barkid.fit(table, tmp_path / "m.barkid", add_to=fitted).card.labels
    assert {it.label: it.photos for it in labels if it.photos != 30} == {"Shorea robusta": 2}


def test_a_released_phone_export_gives_its_trees_and_teaches(roll, model, fitted, tmp_path):
    with zipfile.ZipFile(export := tmp_path / "barkid-2026-03-14-0915-4be1a0-part1.zip", "w") as it:
        it.writestr("barkid-trees-2026-03-14-0915-4be1a0-part1.csv", EXPORT)
        it.write(roll / "t1/1a.jpg", f"photos/{TREE}/9f3c01aa.jpg")
    (tree,) = barkid.identify_trees(export, SurveyOptions(trees=export), model=model)
    assert (tree.species, tree.columns["notes"], tree.columns["app_number"]) == (
        "Shorea robusta",
        "by the river",
        "1",
    )
    barkid.write_survey(export, tmp_path / "o.zip", SurveyOptions(trees=export), model=model)
    (row,) = occurrences(tmp_path / "o.zip")
    terms = ("occurrenceID", "decimalLatitude", "coordinateUncertaintyInMeters", "eventDate")
    assert [row[it] for it in terms] == [f"urn:uuid:{TREE}", "25.7439", "4.5", "2026-03-14"]
    assert (
        json.loads(row["dynamicProperties"]).items() >= {"tag": "17", "diameter_cm": "31.5"}.items()
    )
    labels = barkid.fit(export, tmp_path / "m.barkid", add_to=fitted).card.labels
    assert {it.label: it.photos for it in labels if it.photos != 30} == {"Shorea robusta": 1}
