"""`barkid suggest`, from photos to a table and back."""

import csv
import io
import shutil
import struct
import zipfile
from pathlib import Path

import pytest
from support import drawn, json_lines, read_csv, run, write_text
from typer.testing import CliRunner

import barkid
from barkid.cli.app import app
from barkid.inventory.trees import Inventory, Tree
from barkid.model.runtime import Embedder
from barkid.photos.drawn import save_photo
from barkid.photos.photo import Photo
from barkid.progress import SILENT
from barkid.suggesting.basis import load_basis
from barkid.suggesting.judge import SuggestingJudge
from barkid.survey import cache
from barkid.survey.output import Output
from barkid.survey.sources import PredictionSource
from barkid.survey.survey import Survey

PATTERNS = {"a": "furrowed", "b": "papery", "c": "warty"}
PLACE = (25.7439, 89.2752)


@pytest.fixture(scope="module")
def photos(tmp_path_factory):
    """Trees a1 to c3, of three kinds, with two photos each."""
    folder = tmp_path_factory.mktemp("unnamed") / "photos"
    for letter, pattern in PATTERNS.items():
        for tree in (1, 2, 3):
            for photo in range(2):
                path = folder / f"{letter}{tree}" / f"{letter}{tree}-{photo}.jpg"
                save_photo(drawn(pattern, 19 + tree, photo), path, PLACE)
    return folder


def suggest(photos, trees="folders", **options):
    options.setdefault("backbone", None if "model" in options else "builtin")
    results = barkid.suggest(photos, barkid.SurveyOptions(trees=trees), **options)
    return {result.tree: result for result in results}


def write(photos, output, trees="folders", **options):
    options = barkid.SurveyOptions(trees=trees, **options)
    return barkid.write_suggestions(photos, output, options, backbone="builtin")


def sheet(folder, header, **cells):
    """A table of the nine trees, with these cells under `header`."""
    trees = [f"{letter}{number}" for letter in PATTERNS for number in (1, 2, 3)]
    blank = "," * header.count(",")
    rows = [f"{it},{it}-0.jpg | {it}-1.jpg,{cells.get(it, blank)}\n" for it in trees]
    return write_text(folder / "sheet.csv", f"tree,photos,{header}\n{''.join(rows)}")


def type_names(table, **names):
    rows = read_csv(table)
    with table.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        for row in rows:
            writer.writerow(
                row | {"confirmed_species": names.get(row["tree"], row["confirmed_species"])}
            )


def test_with_no_names_it_groups_the_trees_and_asks_for_one_of_each(photos):
    done = run("suggest", photos, "--trees=folders", "--backbone=builtin", "--format=jsonl")
    rows = sorted(json_lines(done.stdout), key=lambda row: row["ask"])
    assert [row["ask"] for row in rows] == list(range(1, 10))
    assert {row["tree"][0] for row in rows[:3]} == set(PATTERNS)
    assert len({(row["tree"][0], row["group"]) for row in rows}) == 3
    assert all(row["candidates"] == [] and row["species"] is None for row in rows)
    assert f"Name these next: {rows[0]['tree']}, {rows[1]['tree']}" in done.stderr


def test_names_typed_in_its_table_go_round_and_suggestions_never_become_names(photos, tmp_path):
    first, second, third = (tmp_path / f"{number}.csv" for number in range(3))
    write(photos, first)
    type_names(first, a1="Teak", a2="teak", b1="other", c1="not sure")
    assert write(photos, second, first).to_name[0] in ("c2", "c3")
    write(photos, third, second)
    rows = {row["tree"]: row for row in read_csv(third)}
    assert read_csv(third) == read_csv(second) and list(rows["a1"])[:3] == ["tree", "ask", "group"]
    typed = {
        tree: row["confirmed_species"] for tree, row in rows.items() if row["confirmed_species"]
    }
    assert typed == {"a1": "Teak", "a2": "Teak", "b1": "other", "c1": "not sure"}
    assert {tree: row["identified_by"] for tree, row in rows.items() if row["species"]} == {
        "a1": "person",
        "a2": "person",
        "a3": "model",
    }
    assert [rows[tree]["ask"] for tree in ("a1", "b1", "c1")] == ["", "", "6"]


def test_its_data_frame_goes_round_as_its_table_does(photos, tmp_path):
    pandas = pytest.importorskip("pandas")
    cells = {"a1": "Teak,P1", "b1": "other,P1", "c1": "not sure,P2"}
    first = suggest(photos, sheet(tmp_path, "confirmed_species,site", **cells))
    frame = pandas.DataFrame(first.values())
    assert suggest(photos, frame) == first
    frame.loc[frame["tree"] == "c1", "confirmed_species"] = "Sal"
    assert suggest(photos, frame)["c1"].species == "Sal"


def test_a_species_column_gives_names_and_the_users_own_group_column_is_kept(photos, tmp_path):
    trees = suggest(photos, sheet(tmp_path, "species,Group", a1="Teak,north", b1="dead,"))
    assert (trees["a1"].confirmed_species, trees["a1"].ask, trees["a1"].warnings) == (
        "Teak",
        None,
        [],
    )
    assert trees["a1"].columns == {"table_Group": "north"}
    assert (trees["a2"].species, trees["a2"].identified_by) == ("Teak", "model")
    assert [it.species for it in trees["b2"].candidates] == ["Teak"] and not trees["b2"].species


def test_a_name_that_looks_wrong_is_warned_of(photos, tmp_path):
    table = sheet(tmp_path, "species", a1="Teak", a2="Teak", a3="Sal", b1="Sal", b2="Sal")
    warned = {name: tree.warnings for name, tree in suggest(photos, table).items() if tree.warnings}
    assert warned == {"a3": ["the model disagrees with Sal"]}


def test_a_models_species_are_known_too_under_any_of_their_names(photos, model, tmp_path):
    trees = suggest(photos, sheet(tmp_path, "species", a1="mango", c1="Sal"), model=model)
    named = [trees[it].species for it in ("a1", "a2", "b2")]
    assert named == ["Mangifera indica", "Mangifera indica", "Ficus religiosa"]
    assert trees["c2"].candidates[0].species == "Sal"
    assert trees["b2"].common_name == "Sacred fig"
    with pytest.raises(barkid.DataError, match="own backbone"):
        suggest(photos, model=model, backbone="fast")


def test_a_folder_with_two_barks_is_not_identified_and_an_empty_one_is_not_asked(photos, tmp_path):
    for tree in ("a1", "c1"):
        shutil.copytree(photos / tree, tmp_path / "mixed", dirs_exist_ok=True)
    (tmp_path / "empty").mkdir()
    trees = suggest(tmp_path)
    assert trees["mixed"].warnings == ["photos disagree"] and trees["mixed"].ask == 1
    assert (trees["empty"].status, trees["empty"].ask, trees["empty"].group) == (
        "error",
        None,
        None,
    )


def test_a_second_run_embeds_only_changed_photos_and_keeps_no_place(photos, tmp_path, monkeypatch):
    monkeypatch.setenv("BARKID_CACHE", str(tmp_path / "cache"))
    own = shutil.copytree(photos / "a1", tmp_path / "secret place" / "t1").parent
    first, done, embed = suggest(own), [], Embedder.embed
    monkeypatch.setattr(Embedder, "embed", lambda *it: done.append(it[1].path) or embed(*it))
    assert suggest(own) == first and done == [] and first["t1"].latitude == PLACE[0]
    shutil.copy(photos / "b1/b1-0.jpg", changed := own / "t1/a1-1.jpg")
    suggest(own)
    assert done == [str(changed)]

    [store] = (tmp_path / "cache/surveys").iterdir()
    kept = store.read_bytes()
    assert b"secret" not in kept and struct.pack(">d", PLACE[0]) not in kept
    monkeypatch.setattr(cache, "MOST_CACHED_BYTES", 1000)
    suggest(own)
    assert not store.exists()


@pytest.mark.parametrize("suffix", [".txt", ".geojson", ".html", ".xlsx", ".kml", ".zip"])
@pytest.mark.parametrize("names", [{}, {"a1": "Teak at 25.7439 89.2752"}])
def test_every_format_is_written_and_can_leave_positions_out(photos, tmp_path, suffix, names):
    output = tmp_path / f"out{suffix}"
    summary = write(photos, output, sheet(tmp_path, "species", **names), positions="none")
    assert summary.statuses["identified"] == 3 * len(names)
    assert b"25.74" not in output.read_bytes()


def test_an_archive_takes_the_options_that_it_asks_for(photos, tmp_path):
    options = ["--backbone=builtin", "--title=Oak wood", f"--output={tmp_path / 'out.zip'}"]
    assert CliRunner().invoke(app, ["suggest", str(photos / "a1"), *options]).exit_code == 0
    assert "Oak wood" in zipfile.Path(tmp_path / "out.zip", "eml.xml").read_text(encoding="utf-8")


def test_a_survey_can_be_made_of_stored_predictions_and_ready_suggestions(photos):
    basis, paths = load_basis(backbone="builtin"), sorted(photos.glob("a[12]/*-0.jpg"))
    stored = {str(path): basis.embedder.predict(path) for path in paths}
    barks = [basis.tree_bark([prediction]) for prediction in stored.values()]
    suggestions = basis.suggester(basis.fit_space(barks).place(barks)).suggest({0: "Teak"})

    class Stored(PredictionSource):
        def predict_all(self, photos, side):
            yield from (stored[photo.path] for photo in photos)

    trees = [Tree(Path(path).stem, [Photo(path)]) for path in stored]
    trees[0].confirmed_as = "Teak"
    survey = Survey(
        [],
        SuggestingJudge(basis, suggestions),
        barkid.SurveyOptions(positions="none"),
        SILENT,
        needs_trees=True,
        inventory=Inventory(trees, is_review=True),
        source=Stored(),
    )
    Output(file := io.BytesIO(), "jsonl").write(survey)
    rows = json_lines(file.getvalue().decode())
    assert [(row["ask"], row["latitude"]) for row in rows] == [(None, None), (1, None)]
    assert rows[1]["candidates"][0]["species"] == "Teak"
