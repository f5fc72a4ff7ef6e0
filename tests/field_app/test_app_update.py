"""A site and a phone that have version 0.1's app, whose source comes from this repository."""

import io
import json
import subprocess
import tarfile
from pathlib import Path

import pytest
from phone import first_format_tree, rows_of, trees_of
from support import run, snapshot, write_text

import barkid

RELEASE = "bf7c6e7"


@pytest.fixture
def released_site(tmp_path):
    command = ["git", "archive", RELEASE, "src"]
    try:
        source = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True)
        source.check_returncode()
    except OSError, subprocess.CalledProcessError:
        pytest.skip("the repository's history is not here")
    with tarfile.open(fileobj=io.BytesIO(source.stdout)) as archive:
        archive.extractall(tmp_path / "release", filter="data")
    options = ["--to=web", "--collect-only", "--output", tmp_path / "site"]
    run("export", *options, env={"PYTHONPATH": str(tmp_path / "release/src")})
    assert (tmp_path / "site/trees.js").is_file()
    return tmp_path / "site"


def contents(folder):
    return {path.relative_to(folder).as_posix(): it for path, it in snapshot(folder).items()}


def test_replacing_a_site_leaves_only_the_new_app_and_the_owners_files(released_site, tmp_path):
    write_text(released_site / "CNAME", "trees.example.org")
    for folder in (released_site, tmp_path / "fresh"):
        barkid.export(folder, to="web", collect_only=True, replace=True)
    assert contents(released_site) == contents(tmp_path / "fresh") | {"CNAME": b"trees.example.org"}


def test_a_folder_with_another_programs_setup_is_refused(tmp_path):
    write_text(tmp_path / "setup.json", json.dumps({"engine": "steam"}))
    with pytest.raises(barkid.OutputError, match="holds other files"):
        barkid.export(tmp_path, to="web", collect_only=True, replace=True)


def test_a_phone_updates_and_keeps_its_records(opening, released_site, fitted, photo, tmp_path):
    with opening() as phone:
        phone.sees("Ready for offline use")
        phone.tap("Settings")
        phone.type("Your species", "Shorea robusta")
        phone.tap("Done")
        phone.start_tree(1, photo, by="camera")
        phone.sees("± 4 m")
        phone.tap("Shorea robusta")
        for label, text in (("Plot", "P7"), ("Diameter", "31,5"), ("Tag", "=7"), ("Notes", "শাল")):
            phone.type(label, text)
        phone.stored()
        phone.start_tree(2, photo)
        phone.search_species("tec")
        phone.start_tree(3, photo)
        phone.export()
        phone.tap("All trees")
        phone.tap("3. No name yet")
        phone.tap("Delete this tree")
        phone.sees("1 tree not yet exported")
        phone.tap("Export")
        phone.tap("Export everything again")
        rows, records = rows_of(phone.save_part()), phone.stored()
        phone.tap("All trees")

        barkid.export(released_site, to="web", model=fitted, replace=True)
        phone.reload()
        with phone.page.expect_event("load"):
            phone.tap("Update the app")
        phone.sees("Ready for offline use")
        phone.context.set_offline(True)
        phone.reload()
        phone.sees("All trees are exported")
        assert phone.stored() == records
        phone.tap("Export")
        phone.tap("Export everything again")
        again = rows_of(phone.save_part())
        phone.tap("All trees")
        phone.tap("2. “tec”")
        phone.sees("Identified: Ficus racemosa")
        phone.start_tree(4)
        phone.search_species("shorea robusta")
        phone.page.keyboard.press("Enter")
        assert [phone.stored()[-1][it] for it in ("confirmed", "plot")] == ["Shorea robusta", "P7"]
        phone.add(photo)
        phone.sees("Like your tree 1")
        phone.tap("All trees")
        phone.tap("2. “tec”")
        phone.search_species("Ficus racemosa")
        phone.page.keyboard.press("Enter")
        phone.export()
    # The released app's zips and the new one's are in one folder.
    merged = trees_of(tmp_path / "exports", model=fitted)
    assert sorted(it.species for it in merged) == ["Ficus racemosa", *["Shorea robusta"] * 2]
    assert {it["tree"] for it in rows if not it["deleted"]} < {it.tree for it in merged}
    assert len(rows) == 3 and [{name: it[name] for name in rows[0]} for it in again] == rows
    assert all(it.startswith("app_") for it in again[0].keys() - rows[0].keys())
    assert records[0].keys() == first_format_tree(1).keys()
