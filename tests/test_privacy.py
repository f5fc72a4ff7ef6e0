"""Nothing leaves unless it is asked for."""

import json
import shutil

import pytest
from support import Notes, occurrences, read_csv, read_trees, run, write_text

import barkid
from barkid import DataError, SurveyOptions
from barkid.datasets.dataset import load_dataset
from barkid.inventory.report_paths import ReportPaths
from barkid.inventory.withholding import Withholder, has_position

ODK = (
    "username,phonenumber,plot,tree-dbh_cm,crown,gps-Latitude,gps-Longitude,gps-Accuracy,photo,KEY\n"
    "crew1,+000 555 0100,P1,31.5,broken,10.12345,106.12345,35.0,1a.jpg,uuid:1\n"
)


def text_of(output):
    return str(occurrences(output)) if output.suffix == ".zip" else output.read_text("utf-8")


def test_an_archive_holds_only_understood_and_named_columns(roll, fitted, tmp_path):
    table, output = write_text(tmp_path / "f.csv", ODK), tmp_path / "o.zip"
    options = ("--model", fitted, "--trees", table, "--keep-column=Crown", "--output", output)
    notes = run("identify", roll, *options).stderr
    (row,) = occurrences(output)
    assert json.loads(row["dynamicProperties"]) == {
        "plot": "P1",
        "tree-dbh_cm": "31.5",
        "crown": "broken",
    }
    assert row["coordinateUncertaintyInMeters"] == "35"
    assert "Left out these columns: username, phonenumber, gps-Latitude" in notes


def test_the_accuracy_survives_barkids_own_table_and_goes_with_the_position(roll, model, tmp_path):
    table = write_text(tmp_path / "f.csv", ODK)
    barkid.write_survey(roll, tmp_path / "o.csv", SurveyOptions(trees=table), model=model)
    for positions, metres in (("table", "35"), ("photos", ""), ("none", "")):
        options = SurveyOptions(trees=tmp_path / "o.csv", positions=positions)
        barkid.write_survey(roll, output := tmp_path / f"{positions}.zip", options, model=model)
        assert occurrences(output)[0]["coordinateUncertaintyInMeters"] == metres
        assert "555" not in occurrences(output)[0]["dynamicProperties"]


@pytest.mark.parametrize("suffix", ["txt", "csv", "jsonl", "geojson", "zip", "html"])
def test_no_column_name_or_path_carries_a_withheld_position(roll, model, tmp_path, suffix):
    shutil.move(roll / "t1", roll / (name := "T1 lat10.87121 lon106.79364"))
    text = (
        "tree,path,tree_north,plot_E,Breite,site\n1,2a.jpg,25.743912,728456,25.743,10.871 106.793\n"
    )
    options = SurveyOptions(
        trees=[write_text(tmp_path / "t.csv", text), "folders"], positions="none"
    )
    barkid.write_survey(roll, output := tmp_path / f"o.{suffix}", options, model=model)
    written = text_of(output)
    assert not any(it in written for it in ("10.871", "106.793", "25.743", "728456", name))
    assert "T1 [position" in written


@pytest.mark.parametrize(
    "name",
    [
        "IMG_20260314_091502.jpg",
        "PXL_20260314_091502123.MP.jpg",
        "2026-03-14 at 9.15.02.jpg",
        "14.03.2026/12.5",
        "plot 12/tree 1234",
        "1773479702123.jpg",
        "14.03.2026/t1/15.03.2026.jpg",
        "Photo_14-03-2026_09_15_02-9_17_1.jpg",
        "0b5e1f6a-1234-4000-8000-12345678e00a",
    ],
)
def test_ordinary_names_are_not_taken_for_positions(name):
    assert not has_position(name)


def test_a_column_of_coordinates_cannot_be_kept_and_a_misspelt_one_is_named(roll, model, tmp_path):
    table = write_text(tmp_path / "f.csv", ODK)
    for column, cause in (("gps-Latitude", "may give a position"), ("crwon", "not among")):
        options = SurveyOptions(trees=table, positions="none", keep_columns=[column])
        with pytest.raises(DataError, match=cause):
            barkid.identify_trees(roll, options, model=model)


def test_a_table_without_positions_still_finds_its_photos(roll, model, tmp_path):
    for tree, place in (("t1", "10.87121 106.79364"), ("t2", "10.87155 106.79301")):
        shutil.move(roll / tree, roll / place)
        next((roll / place).glob("*a.jpg")).rename(roll / place / "same name.jpg")
    options = SurveyOptions(trees="folders", positions="none")
    barkid.write_survey(roll, table := tmp_path / "o.csv", options, model=model)
    assert "10.87" not in read_csv(table)[0]["photos"]
    again, first = read_trees(roll, table), read_trees(roll, "folders")
    assert [it.photos for it in again.values()] == [it.photos for it in first.values()]


@pytest.mark.parametrize(
    ("folder", "shown"),
    [
        ("client/secret", "survey/t1/1a.jpg"),
        ("client/secret/out", "../survey/t1/1a.jpg"),
        ("client/secret/survey", "t1/1a.jpg"),
        ("client", "…/survey/t1/1a.jpg"),
        ("desktop", "…/survey/t1/1a.jpg"),
    ],
)
def test_a_reports_paths_name_no_folder_above_the_survey(roll, tmp_path, folder, shown):
    (tmp_path / "client/secret").mkdir(parents=True)
    survey = roll.rename(tmp_path / "client/secret/survey")
    (place := tmp_path / folder).mkdir(exist_ok=True)
    assert ReportPaths([survey], place).of(str(survey / "t1/1a.jpg")) == shown
    review = write_text(place / "review.csv", f"tree,path,confirmed_species\nt1,{shown},Oak\n")
    (sample,) = load_dataset(review, None, Notes()).samples
    assert (survey / "t1/1a.jpg").samefile(sample.path)
    assert read_trees(survey, review)["t1"].photos[0].error is None


def test_no_page_names_a_folder_above_its_photos(roll, model, tmp_path):
    (tmp_path / "secret client").mkdir()
    survey = roll.rename(tmp_path / "secret client/survey")
    shutil.copy(survey / "t1/1a.jpg", survey / "t2/copy.jpg")
    shutil.copy(survey / "t1/1b.jpg", survey / "loose.jpg")
    (survey / "t1/broken.jpg").touch()
    barkid.write_survey(
        survey, tmp_path / "out/a.html", SurveyOptions(trees="folders"), model=model
    )
    run("data", "check", survey, "--output", tmp_path / "out/b.html", expect=1)
    for page in (tmp_path / "out").iterdir():
        assert "secret" not in text_of(page) and tmp_path.name not in text_of(page)
        assert "t2/copy.jpg" in text_of(page)


@pytest.mark.parametrize(
    "place",
    [
        "10-87121 106-79364",
        "10p87121_106p79364",
        "46_12345_9_12345",
        "10-52-16N 106-47-37E",
        "106:47:37E 10:52:16N",
        "105216N1064737E",
        "N1052.272 E10647.618",
        "n10_8712 e106_7936",
        "10.87, 106.79",
        "10.8712.106.7936",
        "10.8712 and further to the east 106.7936",
        "10.8712N",
        "10°52.272' 106°47.618'",
        "10 52 16.4, 106 47 37.1",
        "696123E1202345N",
        "SU 12345 67890",
        "7p28vqcv+ff",
    ],
)
def test_no_figure_of_a_position_stays_in_a_name(place):
    assert Withholder().name(f"oak_{place}.jpg") == ("oak_[position 1 withheld].jpg")


def test_the_diameters_of_two_stems_are_no_position():
    assert Withholder().note("12.25, 14.50") == "12.25, 14.50"
