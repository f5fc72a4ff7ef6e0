import json
import os
import shutil
import subprocess
import time
import zipfile
from datetime import datetime, timedelta

import pyogrio.raw
import pytest
from dwca.darwincore.utils import qualname
from dwca.read import DwCAReader
from PIL import Image
from support import COMMAND, Notes, drawn, json_lines, read_csv, run, write_text

import barkid
from barkid import Publication, SurveyOptions, TableOptions
from barkid.parallel import core_count
from barkid.photos.drawn import save_photo

HEADER = "tree,path,species,latitude,longitude,dbh,status\n"
ROWS = (
    "007,1a.jpg,Mango,25.7439,89.2752,31.50,alive\n"
    "007,1b.jpg,Mango,25.7439,89.2752,31.50,alive\n"
    "=2,2a.jpg,Mangifera indica,,,=1+1,dead\n"
)


def trees(roll, model, how, notes=None, **options):
    results = barkid.identify_trees(
        roll, SurveyOptions(trees=how, **options), model=model, progress=notes or Notes()
    )
    return {result.tree: result for result in results}


def stamp(path, **exif):
    save_photo(Image.open(path).copy(), path, **exif)


def test_a_folder_is_a_tree(roll, model):
    shutil.copy(roll / "t1/1a.jpg", roll / "t2/stray.jpg")
    shutil.copy(roll / "t1/1a.jpg", roll / "loose.jpg")
    (roll / "t1/broken.jpg").touch()
    for photo in range(3):
        save_photo(drawn("stringy", 0, photo), roll / f"t3/{photo}.jpg")
    found = trees(roll, model, "folders", notes := Notes())
    assert {name: it.status for name, it in found.items()} == {
        "t1": "identified",
        "t2": "uncertain",
        "t3": "unfamiliar",
    }
    assert found["t1"].warnings == ["broken.jpg: the file is empty"]
    assert found["t2"].warnings == ["photos disagree"]
    assert "loose.jpg" in notes.text


def test_doubt_between_two_figs_gives_the_genus(roll, model):
    shutil.copytree(roll / "t2", roll / "t3", dirs_exist_ok=True)
    figs = trees(roll, model, "folders")["t3"]
    assert (figs.status, figs.species, figs.genus) == ("uncertain", None, "Ficus")


def test_bursts_split_on_pauses_and_cameras_and_are_marked_as_guesses(tmp_path, model):
    shots = [("A", 0), ("A", 20), ("B", 25), ("A", 45), ("A", 200), (None, None)]
    for number, (camera, second) in enumerate(shots):
        taken = camera and datetime(2026, 3, 14) + timedelta(seconds=second)
        save_photo(drawn("plated", 20, number), tmp_path / f"{number}.jpg", None, taken, camera)
    found = trees(tmp_path, model, "bursts")
    assert {name: len(it.photos) for name, it in found.items()} == {
        "burst 0.jpg": 3,
        "burst 4.jpg": 1,
        "burst 2.jpg": 1,
        "5.jpg": 1,
    }
    assert found["burst 0.jpg"].columns["grouping"] == "guess"
    assert len(trees(tmp_path, model, "bursts", gap=300)) == 3


def test_a_tables_columns_pass_through_and_its_position_wins(roll, fitted, tmp_path):
    stamp(roll / "t1/1a.jpg", position=(1.0, 2.0))
    stamp(roll / "t2/2a.jpg", position=(-3.1, -60.025), taken_at=datetime(2026, 3, 14))
    table = write_text(tmp_path / "t.csv", HEADER + ROWS + "9,gone.jpg,,,,,\n")
    arguments = ("identify", roll, "--model", fitted, "--trees", table)
    done = run(*arguments, "--format=jsonl", expect=1)
    first, second, missing = json_lines(done.stdout)
    assert (first["tree"], first["latitude"], first["dbh"], first["table_status"]) == (
        "007",
        25.7439,
        "31.50",
        "alive",
    )
    assert "path" not in first and len(first["photos"]) == 2
    assert not any("disagrees" in warning for warning in first["warnings"])
    assert (second["latitude"], second["taken_at"]) == (-3.1, "2026-03-14T00:00:00")
    assert (second["species"], second["recorded_species"]) == ("Ficus racemosa", "Mangifera indica")
    assert second["warnings"] == [
        "check its diameter: =1+1 is not a measurement",
        "the model disagrees with Mangifera indica",
    ]
    assert (missing["status"], missing["error"]) == ("error", "gone.jpg: the photo is missing")
    assert "Left out 3 photos in no tree's row" in done.stderr
    run(*arguments, "--output", tmp_path / "o.csv", expect=1)
    row = read_csv(tmp_path / "o.csv")[1]
    assert (row["tree"], row["dbh"], row["longitude"]) == ("'=2", "'=1+1", "-60.025")


@pytest.mark.parametrize(
    ("columns", "cells"),
    [
        ("Lat;Long", "-25,7439;89,2752"),
        ("site-Latitude;site-Longitude", "25.7439 S;89.2752°E"),
        ("tree_location;_tree_location_precision", "-25.7439 89.2752 31.0 4.5;4.5"),
        ("X;Y", "89.2752;-25.7439"),
        ("shape", "Point (89.2752 -25.7439)"),
    ],
)
def test_positions_as_field_tools_write_them(roll, model, tmp_path, columns, cells):
    table = write_text(tmp_path / "t.csv", f"tree;path;{columns}\n1;1a.jpg;{cells}\n")
    tree = trees(roll, model, table)["1"]
    assert (tree.latitude, tree.longitude) == (-25.7439, 89.2752)
    hidden = trees(roll, model, table, positions="none")["1"]
    assert hidden.latitude is None and "7439" not in str(hidden.columns)


@pytest.mark.parametrize(
    ("columns", "cells", "cause"),
    [
        ("x,y", "727000,2848000", "projected"),
        ("Easting,Northing", "727000.1,2848000.2", "projected"),
        ("WKT", "POINT (727000 2848000)", "projected"),
        ("lat,lon", "25.7,", "line 2: fill in both lat and lon"),
    ],
)
def test_coordinates_that_are_not_degrees_are_refused(roll, model, tmp_path, columns, cells, cause):
    table = write_text(tmp_path / "t.csv", f"tree,path,{columns}\n1,1a.jpg,{cells}\n")
    with pytest.raises(barkid.DataError, match=cause):
        trees(roll, model, table)
    assert trees(roll, model, table, positions="photos")["1"].latitude is None


def test_a_key_can_span_plot_and_number(roll, model, tmp_path):
    table = write_text(tmp_path / "t.csv", "stand,no,file\nA,1,1a.jpg\nB,1,2a.jpg\n")
    with pytest.raises(barkid.DataError, match="--tree-column"):
        trees(roll, model, table)
    found = trees(roll, model, table, table=TableOptions(tree_columns=["stand", "no"]))
    assert list(found) == ["A/1", "B/1"] and found["B/1"].columns == {"stand": "B", "no": "1"}


@pytest.mark.parametrize("suffix", ["txt", "csv", "jsonl", "geojson", "zip", "html"])
def test_no_positions_leaves_them_out_of_every_output(roll, model, tmp_path, suffix):
    stamp(roll / "t1/1a.jpg", position=(25.7439, 89.2752))
    table = write_text(
        tmp_path / "t.csv",
        "tree,path,gps,Rechtswert,notes\n1,1a.jpg,25.7439 89.2752,727439,Old; near 25.7439 N\n",
    )
    output = tmp_path / f"out.{suffix}"
    options = SurveyOptions(trees=table, positions="none", keep_columns=["notes"])
    barkid.write_survey(roll, output, options, model=model)
    content = (
        zipfile.ZipFile(output).read("occurrence.txt") if suffix == "zip" else output.read_bytes()
    )
    assert not any(secret in content for secret in (b"25.7439", b"89.2752", b"727439"))
    assert suffix == "txt" or b"Old; near" in content


def test_gdal_reads_the_geojson(roll, model, tmp_path):
    table = write_text(tmp_path / "t.csv", HEADER + ROWS)
    barkid.write_survey(
        roll, output := tmp_path / "o.geojson", SurveyOptions(trees=table), model=model
    )
    meta, _, geometry, columns = pyogrio.raw.read(output)
    values = dict(zip(meta["fields"], columns, strict=True))
    assert meta["crs"] == "EPSG:4326" and geometry[1] is None
    assert pyogrio.read_info(output)["total_bounds"] == (89.2752, 25.7439, 89.2752, 25.7439)
    assert list(values["species"]) == ["Mangifera indica", "Ficus racemosa"]
    assert list(values["tree"]) == ["007", "=2"]
    assert "crs" not in json.loads(output.read_text())


def occurrences(path):
    with DwCAReader(str(path)) as archive:
        rows = [
            {term.rpartition("/")[2]: value for term, value in row.data.items()} for row in archive
        ]
        assert archive.descriptor.core.type == qualname("Occurrence")
        return rows, archive.metadata


def test_the_darwin_core_archive_reads_back(roll, model, tmp_path):
    stamp(roll / "t1/1a.jpg", position=(-3.1, -60.025), taken_at=datetime(2026, 3, 14, 9))
    shutil.copy(roll / "t1/1b.jpg", roll / "t2/stray.jpg")
    publication = Publication("Trees <& more>", "বন বিভাগ", "cc by 4.0", "trees@example.org")
    output, notes = tmp_path / "o.zip", Notes()
    barkid.write_survey(
        roll,
        output,
        SurveyOptions(trees="folders"),
        model=model,
        publication=publication,
        progress=notes,
    )
    (mango, doubtful, _), eml = occurrences(output)
    assert (
        mango.items()
        >= {
            "scientificName": "Mangifera indica",
            "taxonRank": "species",
            "kingdom": "Plantae",
            "basisOfRecord": "MachineObservation",
            "eventDate": "2026-03-14T09:00:00",
            "decimalLatitude": "-3.1",
            "decimalLongitude": "-60.025",
            "geodeticDatum": "EPSG:4326",
            "identificationVerificationStatus": "unverified",
        }.items()
    )
    assert "model drawn" in mango["identifiedBy"]
    assert (doubtful["scientificName"], doubtful["taxonRank"]) == ("Plantae", "kingdom")
    assert "Ficus" not in str(doubtful)
    assert eml.findtext("dataset/title") == "Trees <& more>"
    assert eml.findtext("dataset/contact/organizationName") == "বন বিভাগ"
    assert "/licenses/by/4.0" in eml.find("dataset/intellectualRights/para/ulink").get("url")
    assert "Missing for publishing to GBIF: a date for 2 trees" in notes.text


def test_an_occurrence_id_survives_correction_and_another_model(roll, model, tmp_path):
    notes = Notes()
    barkid.write_survey(
        roll, tmp_path / "a.zip", SurveyOptions(trees="folders"), model=model, progress=notes
    )
    assert "--title, --publisher, --licence" in notes.text
    table = write_text(
        tmp_path / "t.csv", "tree,path,confirmed_species\nt1,1b.jpg,Shorea robusta\nt1,1a.jpg,\n"
    )
    barkid.write_survey(roll, tmp_path / "b.zip", SurveyOptions(trees=table))
    before, (after,) = (occurrences(tmp_path / name)[0] for name in ("a.zip", "b.zip"))
    assert after["occurrenceID"] == before[0]["occurrenceID"] != before[1]["occurrenceID"]
    assert (after["scientificName"], after["identificationVerificationStatus"]) == (
        "Shorea robusta",
        "verified",
    )


def test_the_trees_csv_can_be_corrected_in_a_spreadsheet_and_given_back(roll, model, tmp_path):
    barkid.write_survey(
        roll, table := tmp_path / "o.csv", SurveyOptions(trees="folders"), model=model
    )
    text = table.read_text(encoding="utf-8").replace("Ficus racemosa,,,", "Ficus racemosa,,mango,")
    found = trees(roll, model, write_text(table, text))
    assert [(it.species, it.identified_by) for it in found.values()][:2] == [
        ("Mangifera indica", "model"),
        ("Mangifera indica", "person"),
    ]
    assert (found["t2"].model_species, len(found["t2"].photos), found["t2"].columns) == (
        "Ficus racemosa",
        2,
        {},
    )


def test_after_ctrl_c_only_new_and_changed_photos_are_done(roll, model, tmp_path, monkeypatch):
    class Interrupting(Notes):
        def track(self, items, description, total):
            yield from list(items)[:-1]
            raise KeyboardInterrupt

    def interrupt(used):
        with pytest.raises(KeyboardInterrupt):
            barkid.write_survey(roll, tmp_path / "o.csv", model=used, progress=Interrupting())

    interrupt(model)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["roll"]
    shutil.copy(roll / "t3/3a.jpg", roll / "t1/1a.jpg")
    done, look = [], barkid.Model.embed
    monkeypatch.setattr(barkid.Model, "embed", lambda *it: done.append(it[1].path) or look(*it))
    barkid.write_survey(roll, tmp_path / "o.csv", model=model)
    assert done == [str(roll / "t1/1a.jpg")]
    assert read_csv(tmp_path / "o.csv")[0]["species"] == "Ficus religiosa"


@pytest.mark.slow
def test_a_killed_run_resumes_to_the_output_of_an_unbroken_one(roll, fitted, tmp_path):
    for number in range(400 * core_count()):
        os.link(roll / f"t{number % 3 + 1}/{number % 3 + 1}a.jpg", roll / f"{number}.jpg")
    cache, out = tmp_path / "cache", tmp_path / "out"
    arguments = ["identify", str(roll), "--model", str(fitted), "--output"]
    environment = {"BARKID_CACHE": str(cache)}
    with subprocess.Popen(
        [*COMMAND, *arguments, out / "a.jsonl"], env=os.environ | environment
    ) as process:
        while process.poll() is None and not any(
            it.stat().st_size > 20_000 for it in cache.glob("*/*.sqlite")
        ):
            time.sleep(0.02)
        process.kill()
    if process.returncode == 0:
        pytest.skip("this machine finished before the kill")
    assert not (out / "a.jsonl").exists()
    assert "from the cache" in run(*arguments, out / "a.jsonl", env=environment).stderr
    shutil.rmtree(cache)
    assert "from the cache" not in run(*arguments, out / "b.jsonl", env=environment).stderr
    assert (out / "a.jsonl").read_bytes() == (out / "b.jsonl").read_bytes()
    assert sorted(path.name for path in out.iterdir()) == ["a.jsonl", "b.jsonl"]


def test_a_trees_position_wins_over_its_plots(roll, model, tmp_path):
    parent = write_text(tmp_path / "f.csv", "centre-Latitude,centre-Longitude,KEY\n25.1,89.1,A\n")
    write_text(
        tmp_path / "f-t.csv",
        "tree,photo,gps,position,PARENT_KEY,KEY\n1,1a.jpg,25.2 89.2 0 0,3 14,A,A1\n",
    )
    assert trees(roll, model, parent)["1"].latitude == 25.2


@pytest.mark.parametrize(
    "place",
    [
        *("N 25 44.633 E 89 16.512", "25 44 38.2 N 89 16 30.7 E", "25°44'38\"N 89°16'31\"E"),
        *("25.74391_89.27521", "25.74391N_89.27521E", "-25.743,-89.275", "727439 2848891"),
        *(
            "lat25.74391 lon89.27521",
            "Lat 25.74 Long 89.27",
            "25_74391_89_27521",
            "E727439_N2848891",
        ),
        *(
            "25d44m38sN 89d16m31sE",
            "45RYJ2743948891",
            "7MQFP7VG+H3",
            "25.743 and 89.275",
            "25,74391",
        ),
    ],
)
def test_positions_are_withheld_from_notes_and_names_and_measures_are_kept(
    roll, model, tmp_path, place
):
    cell = place.replace('"', '""')
    rows = f'"at {cell}",1a.jpg,"by {cell}",25.743,31.830989,100234\n12.0001,2a.jpg,,,,\n'
    table = write_text(tmp_path / "t.csv", "tree,path,notes,N,dbh,tag\n" + rows)
    found = trees(roll, model, table, notes := Notes(), positions="none", keep_columns=["notes"])
    hidden, numbered = found
    assert not any(
        digits in hidden + found[hidden].columns["notes"] for digits in ("25", "89", "72")
    )
    assert (numbered, found[hidden].columns["dbh"], found[hidden].columns["tag"]) == (
        "12.0001",
        "31.830989",
        "100234",
    )
    assert "Left out these columns: N." in notes.text


def test_a_photo_claimed_by_two_trees_is_flagged(roll, model, tmp_path):
    table = write_text(tmp_path / "t.csv", "tree,path\n1,1a.jpg\n2,1a.jpg\n3,2a.jpg\n")
    assert [bool(it.warnings) for it in trees(roll, model, table).values()] == [True, True, False]


def test_a_users_occurrence_id_survives_the_csv(roll, model, tmp_path):
    table = write_text(tmp_path / "t.csv", "tree,path,occurrenceID\n1,1a.jpg,urn:my:1\n")
    for output in (tmp_path / "o.csv", tmp_path / "o.zip"):
        barkid.write_survey(roll, output, SurveyOptions(trees=table), model=model)
        table = output
    assert occurrences(table)[0][0]["occurrenceID"] == "urn:my:1"


def test_the_csv_of_bursts_can_be_given_back_from_any_folder(roll, fitted, tmp_path):
    for photo in roll.glob("*/*.jpg"):
        stamp(photo, taken_at=datetime(2026, 3, 14))
    options = ("identify", "roll", "--model", fitted, "--trees")
    run(*options, "bursts", "--output=out/o.csv", cwd=tmp_path)
    assert read_csv(tmp_path / "out/o.csv")[0]["photos"] == "../roll/t1/1a.jpg | ../roll/t1/1b.jpg"
    rows = json_lines(run(*options, "out/o.csv", "--format=jsonl", cwd=tmp_path).stdout)
    assert [(row["grouping"], len(row["photos"])) for row in rows] == [("guess", 2)] * 3


@pytest.mark.parametrize(
    ("first", "second", "date"),
    [
        ("2026-03-01T09:00:00+06:00", "2026/03/14", "2026-03-01"),
        ("01.03.2026", "14.03.2026", "2026-03-01"),
        ("3/1/2026", "3/14/2026", "2026-03-01"),
        ("1 Mar 2026", "", "2026-03-01"),
        ("01/03/2026", "02/03/2026", None),
    ],
)
def test_a_tables_dates_are_read_unless_ambiguous(roll, model, tmp_path, first, second, date):
    table = write_text(tmp_path / "t.csv", f"tree,path,date\n1,1a.jpg,{first}\n2,2a.jpg,{second}\n")
    assert trees(roll, model, table, notes := Notes())["1"].taken_at == date
    assert ("ambiguous" in notes.text) == (date is None)
