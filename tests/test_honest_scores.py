"""Scores never claim more than the data shows, and a model says what it was taught."""

import json
import shutil

import pytest
from support import TAUGHT, Notes, draw_folder, drawn, occurrences, read_csv, write_text

import barkid
from barkid import SurveyOptions
from barkid.learning import fit as fitting
from barkid.photos.drawn import save_photo

pytestmark = pytest.mark.slow


def fit(data, output, **options):
    options.setdefault("backbone", None if "add_to" in options else "builtin")
    return barkid.fit(data, output, progress=(notes := Notes()), **options).card, notes.text


def test_new_photos_of_learned_trees_give_an_upper_bound(model, tmp_path):
    for pattern in TAUGHT[:2]:
        save_photo(drawn(pattern, 0, 9), tmp_path / "again" / pattern / "t0/2026-04-14/a.jpg")
    result = barkid.evaluate(tmp_path / "again", model=model)
    assert result.upper_bound and result.caveats[0].startswith("2 photos are of trees")
    assert not barkid.evaluate(
        draw_folder(tmp_path / "new", TAUGHT[:2], [20], 1), model=model
    ).upper_bound
    unnamed = draw_folder(tmp_path / "unnamed", TAUGHT[:2], [20], 1, tree_folders=False)
    assert barkid.evaluate(unnamed, model=model).upper_bound


def test_add_to_never_claims_that_its_trees_are_new(fitted, tmp_path):
    for pattern in TAUGHT[:2]:
        save_photo(drawn(pattern, 0, 9), tmp_path / "again" / pattern / "renamed/a.jpg")
    card, _ = fit(tmp_path / "again", tmp_path / "a.barkid", add_to=fitted)
    assert card.estimate.upper_bound and "by tree" not in card.estimate.method
    another_species = draw_folder(tmp_path / "new", ["warty"], [0, 1], 1)
    assert fit(another_species, tmp_path / "b.barkid", add_to=tmp_path / "a.barkid")[
        0
    ].estimate.upper_bound


def test_the_tables_own_folds_are_used_and_their_leaks_named(labelled, tmp_path):
    table = barkid.split_data(labelled, tmp_path / "s.csv", folds=2).path
    estimate = fit(table, tmp_path / "a.barkid")[0].estimate
    assert (estimate.method, estimate.upper_bound) == ("the table's own folds", False)
    rows = (
        f"{it},{it.parts[-3]},{it.parts[-2]},{it.stem if it.stem < '2' else ''}\n"
        for it in labelled.rglob("*.jpg")
    )
    card, notes = fit(
        write_text(table, "path,label,tree,fold\n" + "".join(rows)), tmp_path / "b.barkid"
    )
    assert (card.estimate.scores.count, card.estimate.upper_bound) == (40, True)
    assert "in more than one fold" in notes


def test_a_table_with_no_photo_fails_before_any_download(tmp_path, monkeypatch):
    monkeypatch.setattr(fitting, "load_backbone", lambda *_: pytest.fail("it would download"))
    table = write_text(tmp_path / "t.csv", "path,label\na.jpg,oak\nb.jpg,elm\n")
    with pytest.raises(barkid.DataError, match="the photo is missing"):
        barkid.fit(table, tmp_path / "m.barkid")


def test_add_to_points_out_a_misspelt_species(labelled, fitted, tmp_path):
    text = f"path,label\n{labelled}/plated/t0/0.jpg,Ficus racemosaa\n"
    text += f"{labelled}/ringed/t0/0.jpg,Coconut tree\n"
    _, notes = fit(write_text(tmp_path / "t.csv", text), tmp_path / "m.barkid", add_to=fitted)
    assert "Ficus racemosaa is learned as a new species" in notes and "spell it Cocos" in notes


def test_common_names_are_not_published_as_genera(roll, model, tmp_path):
    rows = "1,1a.jpg,Rubber\n2,2a.jpg,Silver wattle\n3,3a.jpg,Hopea\n"
    table = write_text(tmp_path / "t.csv", "tree,path,confirmed_species\n" + rows)
    options = SurveyOptions(trees=table)
    assert [it.genus for it in barkid.identify_trees(roll, options, model=model)] == [
        None,
        None,
        "Hopea",
    ]
    barkid.write_survey(roll, tmp_path / "o.zip", options, model=model)
    assert [
        (it["scientificName"], it["vernacularName"]) for it in occurrences(tmp_path / "o.zip")
    ] == [
        ("Plantae", "Rubber"),
        ("Plantae", "Silver wattle"),
        ("Hopea", ""),
    ]


def test_a_model_on_the_built_in_backbone_keeps_its_credit(model):
    assert "BarkVN-50" in model.card.credit and "CC BY 4.0" in model.card.credit


def test_a_colourless_photo_is_named_only_by_a_model_that_learned_in_grey(
    labelled, model, tmp_path
):
    for pattern in TAUGHT[:2]:
        for tree in range(5):
            for photo in range(6):
                save_photo(
                    drawn(pattern, tree, photo).convert("L"),
                    tmp_path / f"d/{pattern}/{tree}/{photo}.jpg",
                )
    grey = [
        drawn(pattern, tree, 0).convert("L") for pattern in TAUGHT[:2] for tree in range(20, 24)
    ]
    fit(tmp_path / "d", tmp_path / "grey.barkid")
    assert "identified" in {
        it.status for it in barkid.identify(grey, model=tmp_path / "grey.barkid")
    }
    # With one species in colour, being grey would itself point to the others.
    shutil.copytree(labelled / TAUGHT[2], tmp_path / "d" / TAUGHT[2])
    fit(tmp_path / "d", tmp_path / "mixed.barkid")
    for used in (model, tmp_path / "mixed.barkid"):
        assert "identified" not in {it.status for it in barkid.identify(grey, model=used)}


def test_the_built_in_model_does_not_name_a_real_photo_in_grey(shared):
    (result,) = barkid.identify(shared / "inputs/grey-8bit.png")
    assert result.species is None and "colour is missing" in result.warnings


def test_the_evaluation_page_says_all_that_the_terminal_does(model, tmp_path):
    data = draw_folder(tmp_path / "d", ["ringed", "stringy", "warty"], [20], 3)
    result = barkid.evaluate(data, model=model, output=tmp_path / "out")
    page = (tmp_path / "out/report.html").read_text(encoding="utf-8")
    assert all(line in page for line in result.in_words())
    assert "6 photos of unknown labels" in page and "Accuracy by tree: 100.0%" in page


def test_a_species_that_was_not_validated_is_in_no_mean(labelled, tmp_path):
    data = shutil.copytree(labelled, tmp_path / "d")
    shutil.copytree(data / "plated/t0", data / "lone/t0")
    shutil.rmtree(data / "plated/t0")
    fit(data, tmp_path / "m.barkid", report=tmp_path / "out")
    rows = json.loads((tmp_path / "out/tables/species.json").read_text(encoding="utf-8"))
    scores = {row["Species"]: row["F1 %"] for row in rows}
    assert (
        scores["lone"] is None
        and read_csv(tmp_path / "out/tables/species.csv")[4]["Note"] == "Not validated"
    )
    assert scores["(macro mean)"] == pytest.approx(sum(scores[it] for it in TAUGHT) / 4, abs=0.01)
