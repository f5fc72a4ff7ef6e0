import inspect
import json
import os
import shutil
import subprocess
import sys

import pytest
from msgspec import structs
from support import COMMAND, json_lines, read_csv, run, snapshot

import barkid
from barkid.cli.summaries import show_estimate
from barkid.files import write_whole
from barkid.reporting.advice import VAL_ROWS

DESIGNED_FIELDS = {
    *("path", "status", "species", "confidence", "candidates", "warnings", "error"),
    *("latitude", "longitude", "taken_at"),
}


def test_jsonl_has_the_designed_fields(roll, fitted):
    rows = json_lines(run("identify", roll, "--model", fitted, "--format", "jsonl").stdout)
    assert [row["species"] for row in rows[::2]] == [
        "Mangifera indica",
        "Ficus racemosa",
        "Ficus religiosa",
    ]
    assert set(rows[0]) >= DESIGNED_FIELDS
    assert len(rows[0]["candidates"]) == 3
    assert rows[0]["confidence"] == rows[0]["candidates"][0]["probability"]


def test_a_bad_file_is_a_row_and_exit_1(roll, fitted):
    (roll / "t1" / "bad.jpg").write_bytes(b"<html>")
    before = snapshot(roll)
    done = run("identify", roll, roll / "gone.jpg", "--model", fitted, expect=1)
    assert "not an image" in done.stdout and "No such file" in done.stdout
    assert "6 identified, 2 error" in done.stderr
    assert snapshot(roll) == before


def test_mostly_unfamiliar_says_why_and_gives_no_percentage(roll):
    done = run("identify", roll)
    assert "Vietnam" in done.stderr and "barkid fit" in done.stderr
    assert all("unfamiliar" in line and "%" not in line for line in done.stdout.splitlines()[1:])


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["absent"], "No such file or folder"),
        (["roll", "--format", "xml"], "not one of"),
        (["roll", "--output", "x.xyz"], "give --format"),
        (["roll", "--format", "dwca"], "--output"),
        (["roll", "--trees", "folder"], "folders, bursts or a table"),
        (["roll", "--model", "roll/t1/1a.jpg"], "not a barkid model"),
        (["roll", "--output", "roll/t1/1a.jpg", "--format", "csv", "--force"], "never replaced"),
        (["roll", "--output", "roll/t1/1a.jpg/x.csv"], "Could not write"),
        (["roll", "--output", "x.zip", "--licence", "MIT"], "CC-BY"),
    ],
)
def test_what_cannot_run_exits_2_with_its_cause(roll, arguments, cause):
    done = run("identify", *arguments, cwd=roll.parent, expect=2)
    assert cause in done.stderr and not done.stdout


def test_a_result_is_replaced_only_by_force(roll, tmp_path):
    (output := tmp_path / "out.csv").write_text("mine")
    assert "--force" in run("identify", roll, "--output", output, expect=2).stderr
    assert output.read_text() == "mine"
    run("identify", roll, "--output", output, "--force")
    assert len(read_csv(output)) == 6


def test_a_full_disk_leaves_the_earlier_file(tmp_path):
    (output := tmp_path / "out.csv").write_text("earlier")
    with pytest.raises(barkid.OutputError, match="No space"), write_whole(output) as file:
        file.write(b"half")
        raise OSError(28, "No space left on device")
    assert snapshot(tmp_path) == {output: b"earlier"}


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse these names")
@pytest.mark.slow
def test_awkward_names_stay_text(roll, fitted):
    names = ["=1+1.jpg", "[red]আম, (1).jpg", "\x1b[2Jclear.jpg", os.fsdecode(b"caf\xe9.jpg")]
    for name in names:
        shutil.copy(roll / "t1/1a.jpg", roll.parent / name)
    table = run("identify", *names, "--model", fitted, cwd=roll.parent).stdout
    assert names[1] in table and "\x1b" not in table
    for output in ("o.csv", "o.jsonl", "o.html", "o.zip", "o.geojson"):
        run(
            "identify",
            *names,
            "--model",
            fitted,
            "--language=bn",
            "--output",
            output,
            cwd=roll.parent,
        )
    assert (roll.parent / "o.csv").read_bytes().startswith(b"\xef\xbb\xbf")
    rows = read_csv(roll.parent / "o.csv")
    assert [row["path"] for row in rows[:2]] == ["'=1+1.jpg", names[1]]
    assert {row["common_name"] for row in rows} == {"আম"}


def test_a_closed_pipe_is_no_crash(roll):
    command = [*COMMAND, "identify", str(roll), "--format=jsonl"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert b"Error" not in process.stderr.read()


def test_info_shows_species_credit_scores_and_limit():
    printed = run("info").stdout
    for words in ("Chrysophyllum cainito", "Star apple", "CC BY 4.0", "Test accuracy", "Vietnam"):
        assert words in printed
    assert not [jargon for jargon in ("ECE", "held-out", "val rows") if jargon in printed]
    assert json.loads(run("info", "--json").stdout)["format_version"] == 2


@pytest.mark.parametrize(
    ("method", "lack"), [(VAL_ROWS, "photos marked `val`"), ("5-fold", "a second tree")]
)
def test_an_untested_species_is_given_the_true_cause(method, lack, capsys):
    card = barkid.info()
    estimate = structs.replace(card.estimate, method=method, not_validated=["oak"])
    show_estimate(structs.replace(card, estimate=estimate))
    assert f"for want of {lack} to test on: oak." in capsys.readouterr().out


def imported_by(*arguments, **options):
    done = run(*arguments, env={"PYTHONPROFILEIMPORTTIME": "1"}, **options)
    return {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}


def test_identify_imports_nothing_heavy(roll):
    modules = imported_by("identify", roll)
    assert "onnxruntime" in modules
    assert not modules & {"torch", "scipy", "sklearn", "onnx", "huggingface_hub", "jinja2"}


def test_suggest_imports_nothing_that_only_builds_a_backbone(roll):
    modules = imported_by("suggest", roll, "--trees=folders", "--backbone=builtin")
    assert "onnxruntime" in modules
    assert not modules & {"torch", "onnx", "huggingface_hub"}


def test_telemetry_is_off_before_its_libraries_load():
    code = (
        "import os, sys, barkid; print('onnxruntime' in sys.modules, *map(os.getenv, sys.argv[1:]))"
    )
    switches = ["ORT_DISABLE_TELEMETRY", "HF_HUB_DISABLE_TELEMETRY"]
    environment = {key: value for key, value in os.environ.items() if key not in switches}
    printed = subprocess.check_output([sys.executable, "-c", code, *switches], env=environment)
    assert printed.split() == [b"False", b"1", b"1"]


def test_a_hub_timeout_of_years_is_cut_to_one_that_sockets_take():
    code = "import barkid; from huggingface_hub.constants import *; "
    code += "print(HF_HUB_ETAG_TIMEOUT, HF_HUB_DOWNLOAD_TIMEOUT)"
    timeouts = {"HF_HUB_ETAG_TIMEOUT": "999999999", "HF_HUB_DOWNLOAD_TIMEOUT": "300"}
    printed = subprocess.check_output([sys.executable, "-c", code], env=os.environ | timeouts)
    assert printed.split() == [b"86400", b"300"]


def test_every_public_name_exists_and_can_be_inspected():
    public = [getattr(barkid, name) for name in barkid.__all__]
    assert all(public) and all(inspect.signature(it) for it in public if inspect.isfunction(it))


@pytest.mark.slow
def test_the_demo_runs_twice_offline_without_pytorch(tmp_path):
    assert not imported_by("demo", cwd=tmp_path) & {"torch", "huggingface_hub"}
    printed = run("demo", cwd=tmp_path).stdout
    for words in ("drawn", "identified", "unfamiliar", "photos disagree", "report.html"):
        assert words in printed
    assert (tmp_path / "barkid-demo" / "report.html").stat().st_size > 100_000
    assert "other files" in run("demo", "--output", tmp_path, expect=2).stderr
