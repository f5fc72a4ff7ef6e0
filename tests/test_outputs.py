"""Outputs, caches and set-up, when runs collide, die or meet damage."""

import sqlite3
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from support import TAUGHT, Notes, draw_folder, run, snapshot, write_text

import barkid
from barkid import OutputError
from barkid.learning import backbones
from barkid.store import Store

KILLED_WHILE_WRITING = """
import os, pathlib, sys
from barkid.files import write_whole
from barkid.outputs import claim_output
path = pathlib.Path(sys.argv[1])
with claim_output(path, [], force=False), write_whole(path) as file:
    file.write(b"25.7439,89.2752")
    os._exit(9)
"""


def test_a_second_run_with_the_same_output_is_refused(roll, model, labelled, tmp_path):
    output = tmp_path / "out/o.csv"

    class Meanwhile(Notes):
        def track(self, items, description, total):
            assert (
                "Another run is writing"
                in run("identify", roll, "--output", output, expect=2).stderr
            )
            for job in (barkid.fit, barkid.split_data):
                with pytest.raises(OutputError, match="Another run"):
                    job(labelled, output, force=True)
            barkid.write_survey(roll, output.with_name("other.csv"), model=model)
            return iter(items)

    barkid.write_survey(roll, output, model=model, progress=Meanwhile())
    assert sorted(it.name for it in output.parent.iterdir()) == ["o.csv", "other.csv"]
    assert output.read_bytes() == output.with_name("other.csv").read_bytes()


@pytest.mark.skipif(sys.platform == "win32", reason="there, only a run with that output does")
def test_the_next_run_removes_what_a_killed_one_left(roll, model, tmp_path):
    subprocess.run([sys.executable, "-c", KILLED_WHILE_WRITING, tmp_path / "out/first.csv"])
    assert any(it.suffix == ".partial" for it in (tmp_path / "out").iterdir())
    barkid.write_survey(roll, tmp_path / "out/second.jsonl", model=model)
    assert [it.name for it in (tmp_path / "out").iterdir()] == ["second.jsonl"]


def test_a_report_never_replaces_a_table_of_the_users(labelled, tmp_path):
    (tmp_path / "tables").mkdir()
    names = write_text(tmp_path / "tables/species.csv", "label,name_en\nplated,Fig\n")
    for options, cause in (({"names": names}, "is an input"), ({}, "not part of a report")):
        with pytest.raises(OutputError, match=cause):
            barkid.fit(labelled, tmp_path / "m.barkid", report=tmp_path, force=True, **options)
    assert snapshot(tmp_path) == {names: b"label,name_en\nplated,Fig\n"}


def test_force_leaves_no_file_of_an_earlier_report(model, labelled, tmp_path):
    folder, new = tmp_path / "report", draw_folder(tmp_path / "new", TAUGHT[:2], [20], 1)
    barkid.evaluate(new, model=model, output=folder)
    for suffix in ("csv", "json", "tex"):  # As --robustness leaves it.
        (folder / f"tables/summary.{suffix}").rename(folder / f"tables/robustness.{suffix}")
    write_text(folder / "tables/mine.csv", "kept")
    barkid.fit(labelled, tmp_path / "m.barkid", backbone="builtin", report=folder, force=True)
    assert {it.stem for it in snapshot(folder)} == {
        "report",
        "summary",
        "species",
        "confusion",
        "mine",
    }


def test_damaged_bytes_in_the_cache_are_never_used(tmp_path):
    with Store("test", bytes(tmp_path), Notes()) as store:
        store.put(b"sound", b"features")
        store.put(b"zeroed", b"\1" * 100)
    store.path.write_bytes(store.path.read_bytes().replace(b"\1" * 50, b"\0" * 50))
    with Store("test", bytes(tmp_path), Notes()) as store:
        assert (store.get(b"sound"), store.get(b"zeroed")) == (b"features", None)

    store.path.write_bytes(bytes(4096))
    with Store("test", bytes(tmp_path), notes := Notes()) as store:
        assert store.get(b"sound") is None
        store.put(b"sound", b"again")
    assert "was damaged" in notes.text
    assert sqlite3.connect(store.path).execute("SELECT count(*) FROM work").fetchone() == (1,)


class _Forbidden(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.send_error(403)

    do_GET = do_HEAD  # noqa: N815

    def log_message(self, *_):
        pass


@pytest.mark.slow
def test_a_failed_download_names_its_cause(labelled, tmp_path):
    with HTTPServer(("127.0.0.1", 0), _Forbidden) as hub:
        threading.Thread(target=hub.serve_forever, args=[0.02], daemon=True).start()
        environment = {"HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}", "HF_HUB_OFFLINE": "0"}
        environment["HF_HUB_CACHE"] = str(tmp_path / "hub")
        environment["BARKID_CACHE"] = str(tmp_path / "cache")
        done = run("fit", labelled, "--output", tmp_path / "m.barkid", env=environment, expect=2)
        hub.shutdown()
    assert "HTTP error 403" in done.stderr and "offline" not in done.stderr


def test_an_unwritable_hub_cache_is_not_called_offline(labelled, tmp_path, monkeypatch):
    def download(*_, **__):
        raise PermissionError(13, "Permission denied", "/hub")

    monkeypatch.setenv("BARKID_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr("huggingface_hub.try_to_load_from_cache", lambda *_: None)
    monkeypatch.setattr("huggingface_hub.hf_hub_download", download)
    with pytest.raises(barkid.ModelError, match=r"cache, /hub, cannot be written \(Permission"):
        barkid.fit(labelled, tmp_path / "m.barkid")


def test_a_cached_backbone_needs_no_weights_but_checks_those_given(tmp_path, monkeypatch):
    fetched = []
    monkeypatch.setenv("BARKID_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(backbones, "_from_hub", lambda *_: fetched.append("once") or b"weights")
    monkeypatch.setattr(backbones, "_fill", lambda _, weights: b"graph of " + weights)
    graphs = [backbones.load_backbone("best", None, Notes()).graph for _ in range(2)]
    assert graphs == [b"graph of weights"] * 2 and fetched == ["once"]
    with pytest.raises(barkid.ModelError, match="does not hold"):
        backbones.load_backbone("best", tmp_path, Notes())
