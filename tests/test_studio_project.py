"""The studio's work on a project, without its pages."""

import os
import random
import shutil
import sqlite3
import sys
from contextlib import closing
from datetime import timedelta

import msgspec
import openpyxl
import pytest
from studio_support import (
    MORNING,
    add,
    copy_of_project,
    draw_roll,
    finish,
    name,
    open_project,
    photo_numbers,
    seen,
    settle,
)
from support import TAUGHT, drawn, read_csv, snapshot, write_text

import barkid
from barkid.errors import DataError, OutputError
from barkid.files import cache_folder
from barkid.inventory.project.database import FILE_NAME
from barkid.inventory.project.project import Project
from barkid.model.file import BUILTIN
from barkid.photos.drawn import save_photo
from barkid.studio import screens
from barkid.studio.checking import draw_check, next_to_check, view_check
from barkid.studio.edits import StaleError, UnconfirmedError
from barkid.studio.name_edits import AnswerCheck, Name, RenameSpecies
from barkid.studio.pictures import picture
from barkid.studio.plot_edits import SetEmptyPlot, SetPlotArea
from barkid.studio.previews import PreviewPhotos, PreviewSheet, accept, accept_pairs
from barkid.studio.session import Session
from barkid.studio.tasks import Export, FindPhotos, MakeModel, UseModel
from barkid.studio.tree_edits import (
    BARK_CHANGED,
    Describe,
    LeaveOut,
    Merge,
    MovePhotos,
    RenameSurvey,
    Split,
)

PATTERNS = TAUGHT * 3


@pytest.fixture
def studio(tmp_path):
    session, workspace = open_project(copy_of_project(tmp_path / "forest", *PATTERNS))
    yield workspace
    session.close()


def undo(workspace):
    workspace.turn_back("undo", workspace.project.step_to_undo().id)


def exported(workspace, format="csv", **options):
    return finish(workspace, Export(format, **options)).kept


def test_a_camera_roll_becomes_trees_and_its_photos_are_not_changed(studio):
    before = snapshot(studio.folder / "roll")
    assert photo_numbers(studio) == [
        [first, first + 1, first + 2] for first in range(1001, 1037, 3)
    ]
    assert all(it.path.startswith(str(studio.folder)) for it in studio.project.photos.values())
    assert add(studio, studio.folder / "roll").words[0] == "Nothing is new."
    assert snapshot(studio.folder / "roll") == before


def test_a_suggestion_is_never_recorded_as_a_persons_name(studio):
    for place, pattern in enumerate(PATTERNS[:8]):
        name(studio, place, pattern)
    rows = read_csv(exported(studio))
    assert [it["candidate_1"] for it in rows[8:]] == PATTERNS[8:]
    assert [it["confirmed_species"] for it in rows] == [*PATTERNS[:8], "", "", "", ""]
    assert {it["identified_by"] for it in rows[8:]} <= {"model", ""}
    assert [it.species for it in studio.project.in_survey()[8:]] == [""] * 4


def test_random_edits_lose_no_photo_and_undo_restores_every_state(studio):
    chance, project, states = random.Random(7), studio.project, []
    for _ in range(120):
        one, other = chance.sample(project.in_order(), 2)
        photos = chance.sample(one.photos, min(len(one.photos), chance.randint(1, 2)))
        edit = chance.choice(
            [
                Split(seen(one), photos, chance.random() < 0.2),
                Split(seen(one), photos),
                Merge([seen(one), seen(other)]),
                MovePhotos(seen(one), photos, seen(other)),
                Name([seen(one)], chance.choice([*TAUGHT, ""])),
                Describe([seen(one)], diameter=chance.choice(["31,5", "12 + 14", "wide", ""])),
                LeaveOut([seen(one)], chance.random() < 0.3),
            ]
        )
        before = dict(project.trees)
        try:
            studio.take(edit.step)
            states.append(before)
        except DataError:
            assert project.trees == before
        assert sorted(it for tree in project.trees.values() for it in tree.photos) == [
            *range(1, 37)
        ]
    last = dict(project.trees)
    assert len(states) > 60
    assert len(screens.trees_screen(studio, {})["trees"]) == len(project.in_survey())
    for state in reversed(states):
        undo(studio)
        assert project.trees == state
    while step := project.step_to_redo():
        studio.turn_back("redo", step.id)
    with closing(Project(project.path)) as stored:
        assert project.trees == stored.trees == last


def test_a_change_from_a_stale_tab_is_refused(studio):
    first, step = studio.project.in_survey()[0], studio.project.step_to_undo()
    name(studio, 0, "Teak")
    with pytest.raises(StaleError):
        studio.take(Name([seen(first)], "Mango").step)
    with pytest.raises(StaleError):
        studio.turn_back("undo", step.id)
    assert studio.project.in_survey()[0].species == "Teak"


def test_one_species_has_one_spelling_and_no_answer_is_no_name(studio):
    name(studio, 0, "Tectona grandis")
    name(studio, 1, " tectona  GRANDIS")
    with pytest.raises(DataError, match="not a species"):
        name(studio, 2, "not sure")
    studio.take(RenameSpecies("Tectona grandis", "tectona grandis").step)
    assert [it.species for it in studio.project.in_survey()[:3]] == ["tectona grandis"] * 2 + [""]


def test_trees_with_different_names_are_not_merged(studio):
    name(studio, 0, "Teak")
    name(studio, 1, "Mango")
    with pytest.raises(DataError, match="different names"):
        studio.take(Merge(list(map(seen, studio.project.in_survey()[:2]))).step)


def test_moving_a_trees_last_photos_loses_no_name(studio):
    name(studio, 0, "Teak")
    name(studio, 1, "Mango")
    first, second, third = studio.project.in_survey()[:3]
    with pytest.raises(DataError, match="different names"):
        studio.take(MovePhotos(seen(first), first.photos, seen(second)).step)
    studio.take(MovePhotos(seen(first), first.photos, seen(third)).step)
    assert [it.species for it in studio.project.in_survey()[:2]] == ["Mango", "Teak"]


def test_photos_that_go_before_they_are_read_hold_up_only_their_tree(studio, tmp_path):
    studio.set_reading(is_on=False)
    roll = draw_roll(tmp_path / "card", TAUGHT[:2], first=2001, first_tree=50)
    job = finish(studio, PreviewPhotos(str(roll)))
    roll = roll.rename(tmp_path / "copied")
    (roll / "IMG_2006.jpg").unlink()
    accept(studio, job.shown.id, "later")
    settle(studio)
    assert add(studio, roll).words == ["Nothing is new."]
    [waiting] = screens.trees_screen(studio, {"filter": "warned", "search": "2004"})["trees"]
    assert waiting.state == "waiting" and "IMG_2006.jpg: it went missing" in waiting.warnings[0]
    studio.take(Split(seen(waiting), [waiting.photos[-1].id], is_left_out=True).step)
    settle(studio)
    assert not studio.lost_photos()
    assert all(map(studio.learner.is_ready, studio.project.in_survey()))


@pytest.mark.skipif(sys.platform != "linux", reason="Other systems refuse such names")
def test_damaged_photos_and_names_that_are_not_text_reach_the_results(studio, tmp_path):
    save_photo(drawn("plated", 50, 0), tmp_path / "odd" / os.fsdecode(b"caf\xe9.jpg"))
    write_text(tmp_path / "odd" / os.fsdecode(b"\xff.jpg"), "not a photo")
    assert add(studio, tmp_path / "odd").trees == 2
    trees = msgspec.to_builtins(screens.trees_screen(studio, {}))["trees"][12:]
    assert [it["state"] for it in trees] == ["unfamiliar", "no photo"]
    assert msgspec.json.encode([trees, screens.results_screen(studio, {})])
    assert len(read_csv(exported(studio))) == 14


def test_a_burst_of_two_trees_is_split_and_undone_with_its_addition(studio, tmp_path):
    for photo, pattern in enumerate(["furrowed"] * 3 + ["papery"] * 3):
        taken_at = MORNING + timedelta(days=1, seconds=5 * photo)
        save_photo(
            drawn(pattern, 50, photo), tmp_path / f"more/IMG_{2001 + photo}.jpg", None, taken_at
        )
    assert add(studio, tmp_path / "more").trees == 1
    assert photo_numbers(studio)[12:] == [[2001, 2002, 2003], [2004, 2005, 2006]]
    assert BARK_CHANGED in studio.project.in_survey()[13].warnings
    undo(studio)
    assert len(studio.project.trees) == 12
    studio.turn_back("redo", studio.project.step_to_redo().id)
    assert len(photo_numbers(studio)) == 14


def test_a_sheet_regroups_the_photos_and_keeps_the_names(studio, tmp_path):
    name(studio, 0, "Teak")
    name(studio, 11, "Mango")
    sheet = write_text(
        tmp_path / "sheet.csv",
        "plot,area (m2),tree,Umfang,photos,species\n"
        "1,500,7,100,1001-1002,Sal\n1,500,8,50,1004-1009,Neem\n2,500,,,,\n3,500,7,31.4,,\n",
    )
    choices = {"girths": "Umfang", "diameter_unit": "cm", "plot_area": "area (m2)"}
    preview = add(studio, sheet, studio.folder / "roll", **choices)
    assert (preview.taken["tree"], preview.taken["girths"]) == ("tree", "Umfang")
    assert photo_numbers(studio) == [[1001, 1002], [*range(1004, 1010)], [1034, 1035, 1036], []]
    trees = studio.project.in_survey()
    assert [it.species for it in trees] == ["Teak", "Neem", "Mango", ""]
    assert "the sheet says Sal" in trees[0].warnings
    assert trees[0].diameters_cm == pytest.approx([31.83], abs=0.01)
    assert sorted(it for tree in studio.project.trees.values() for it in tree.photos) == [
        *range(1, 37)
    ]

    add(studio, sheet, studio.folder / "roll", **choices)
    assert len(studio.project.in_survey()) == 4
    studio.take(LeaveOut([seen(studio.project.in_survey()[2])], True).step)
    book = openpyxl.load_workbook(exported(studio, "xlsx"))
    assert [row[0] for row in book["Plots"].values][1:4] == ["1", "2", "3"]
    teak = next(row for row in book["Species"].values if row[0] == "Teak")
    assert teak[1:4] == pytest.approx((1, 0.0796, 1 / 0.15), abs=0.001)


def test_a_sheet_with_no_photo_numbers_is_lined_up_by_a_person(studio, tmp_path):
    sheet = write_text(tmp_path / "tally.csv", "tree,dbh_cm\nA,10\nB,20\nC,30\n")
    job = finish(studio, PreviewSheet(str(sheet), str(studio.folder / "roll")))
    assert job.shown.result.needs_aligning
    trees = studio.project.in_survey()
    accept_pairs(studio, job.shown.id, trees[0].survey, [seen(trees[0]), None, seen(trees[2])])
    lined_up = [(it.tag, it.diameters_cm, len(it.photos)) for it in studio.project.in_survey()[:4]]
    assert lined_up == [("A", (10,), 3), ("B", (20,), 0), ("", (), 3), ("C", (30,), 3)]


def test_an_unreadable_sheet_offers_its_columns(studio, tmp_path):
    sheet = write_text(tmp_path / "odd.csv", "tree,tree no,photos\n1,1,1001-1003\n2,1,1004-1006\n")
    preview = finish(studio, PreviewSheet(str(sheet), str(studio.folder / "roll"))).shown.result
    assert preview.problem and list(preview.headers.values()) == [["tree", "tree no", "photos"]]
    assert add(studio, sheet, studio.folder / "roll", tree="tree").trees == 2


def test_next_months_photos_are_a_survey_of_their_own(studio):
    for place, pattern in enumerate(TAUGHT):
        name(studio, place, pattern)
    # The card was wiped, and the camera has started its numbers again.
    shutil.move(studio.folder / "roll", studio.folder / "march")
    later = MORNING + timedelta(days=40)
    draw_roll(studio.folder / "roll", TAUGHT[::-1], start=later, first_tree=60)
    assert add(studio, studio.folder / "roll").survey == "2026-04-23"
    assert len(studio.lost) == 36
    finish(studio, FindPhotos(str(studio.folder)))
    settle(studio)
    assert not studio.lost
    rows = read_csv(exported(studio))
    assert [(it["survey"], it["candidate_1"]) for it in rows[12:]] == [
        ("2026-04-23", it) for it in TAUGHT[::-1]
    ]
    assert rows[0]["tree"] == "2026-03-14/IMG_1001" and "march" in rows[0]["photos"]


def test_moved_and_renamed_photos_are_found_by_content(studio, tmp_path):
    name(studio, 0, "furrowed")
    name(studio, 1, "plated")
    for number, photo in enumerate(sorted((studio.folder / "roll").iterdir())):
        (tmp_path / "away").mkdir(exist_ok=True)
        photo.rename(tmp_path / "away" / f"{99 - number}.jpg")
    assert picture(studio, 1, "small").startswith(b"\xff\xd8")
    trees = barkid.identify_trees(tmp_path / "away", barkid.SurveyOptions(studio.project.path))
    assert [os.path.basename(it) for it in trees[0].photos] == ["99.jpg", "98.jpg", "97.jpg"]  # noqa: PTH119
    assert trees[0].confirmed_species == "furrowed"
    job = finish(studio, PreviewPhotos(str(tmp_path / "away")))
    assert job.shown.result.trees == 0
    assert picture(studio, 1, "large").startswith(b"\xff\xd8")


def test_fit_takes_a_project_and_the_studio_takes_the_model(studio, tmp_path):
    for place, pattern in enumerate(PATTERNS[:2]):
        name(studio, place, pattern)
    fitted = barkid.fit(studio.project.path, tmp_path / "m.barkid", backbone="builtin")
    assert [(it.label, it.photos) for it in fitted.card.labels] == [("furrowed", 3), ("plated", 3)]
    finish(studio, UseModel(str(fitted.path)))
    fitted.path.unlink()
    for_phones = finish(studio, MakeModel("phone")).kept
    assert list(for_phones.parent.iterdir()) == [for_phones]
    assert not studio.unread_photos()
    folder = studio.folder
    studio.close()
    session, reopened = open_project(folder)
    assert screens.add_screen(reopened, {})["model"] == "m"
    assert "<code>m.barkid</code>" in exported(reopened, "html").read_text(encoding="utf-8")
    assert not reopened.learner.basis.model.file.path.exists()
    assert not list(cache_folder().glob("studio/*.barkid"))
    session.close()


def test_a_model_that_cannot_be_added_to_lends_its_network(studio):
    finish(studio, UseModel(str(BUILTIN)))
    for place, pattern in enumerate(PATTERNS[:2]):
        name(studio, place, pattern)
    made = finish(studio, MakeModel("laptop"))
    assert [it.label for it in barkid.info(made.kept).labels] == ["furrowed", "plated"]
    assert "knows only your species" in made.shown.notices[0]


def test_the_check_is_blind_and_its_own_names_cannot_flatter_it(studio, fitted):
    finish(studio, UseModel(str(fitted)))
    settle(studio)
    population = len(studio.learner.advice().identified)
    assert population > 5
    studio.take(lambda project: draw_check(project, studio.learner.advice(), 5))
    assert screens.check_screen(studio, {})["tree"].candidates == []
    suggested = [it.suggested for it in studio.project.settings.check]
    for answer in [*suggested[:3], "Another tree", ""]:
        assert not view_check(studio.project).words
        studio.take(AnswerCheck(seen(next_to_check(studio.project)), answer).step)
    words = " ".join(view_check(studio.project).words)
    assert "right about 3 of 5" in words and "could not tell 1" in words
    assert "between 23% and 88%" in words and f"of the {population} names" in words


def test_a_tree_unticked_from_its_group_is_asked_for_and_never_named_by_barkid(studio, fitted):
    finish(studio, UseModel(str(fitted)))
    settle(studio)
    first, odd = studio.learner.advice().identified[:2]
    studio.take(Name([seen(first)], "Teak", odd=[seen(odd)]).step)
    assert odd.id not in [it.id for it in studio.learner.advice().identified]
    assert screens.name_screen(studio, {})["tree"].id == odd.id


def test_plots_and_their_areas_reach_the_tables_and_the_commands(studio, tmp_path):
    trees = studio.project.in_survey()
    studio.take(Describe(list(map(seen, trees)), plot="1", diameter="20", notes="=1+1").step)
    with pytest.raises(DataError, match="plain digits"):
        studio.take(SetPlotArea("1,000").step)
    for area in ("0.04", "4000000"):
        with pytest.raises(DataError, match="A hectare is 10000"):
            studio.take(SetPlotArea(area).step)
    studio.take(SetPlotArea("500").step)
    studio.take(SetEmptyPlot("2", trees[0].survey, True).step)
    barkid.write_survey(studio.folder, tmp_path / "cli.xlsx", barkid.SurveyOptions(studio.folder))
    for workbook in (exported(studio, "xlsx"), tmp_path / "cli.xlsx"):
        total = next(
            it for it in openpyxl.load_workbook(workbook)["Species"].values if it[0] == "Total"
        )
        assert (total[1], total[3]) == (12, 120)


@pytest.mark.parametrize("format", ["html", "kml", "geojson", "jsonl", "dwca"])
def test_every_export_is_a_new_file_and_can_leave_out_positions(studio, format):
    name(studio, 0, "Teak")
    first, second = exported(studio, format), exported(studio, format, without_positions=True)
    assert first != second and first.stat().st_size > 0
    if format != "dwca":
        assert b"25.74" in first.read_bytes() and b"25.74" not in second.read_bytes()


def test_a_full_disk_refuses_the_change_and_keeps_the_rest(studio):
    name(studio, 0, "Teak")
    database = studio.project._database
    database.rows("VACUUM")
    database.rows("PRAGMA max_page_count = 1")  # SQLite then fails as it does on a full disk.
    trees = list(map(seen, studio.project.in_survey()))
    with pytest.raises(OutputError, match="free space"):
        studio.take(Describe(trees, notes="x" * 9000).step)
    assert list(map(seen, studio.project.in_survey())) == trees
    database.rows("PRAGMA max_page_count = 1000000")
    name(studio, 1, "Mango")
    with closing(Project(studio.project.path)) as stored:
        assert [it.species for it in stored.in_survey()[:2]] == ["Teak", "Mango"]


def test_what_is_not_a_usable_project_is_refused_and_left_alone(studio, tmp_path):
    with pytest.raises(DataError, match="another studio"):
        Session().open(studio.folder)
    newer = shutil.copy(studio.project.path, tmp_path / "newer.sqlite")
    with closing(sqlite3.connect(newer)) as connection:
        connection.execute("PRAGMA user_version = 2")
    with closing(sqlite3.connect(tmp_path / "other.sqlite")) as connection:
        connection.execute("CREATE TABLE trees (name)")
    write_text(tmp_path / FILE_NAME, "not a database, though it is named like one" * 9)
    before = snapshot(tmp_path)
    causes = {"newer.sqlite": "newer barkid", "other.sqlite": "not a project", "": "not a database"}
    for file, cause in causes.items():
        with pytest.raises(DataError, match=cause):
            Session().open(tmp_path / file, may_create=True)
    assert snapshot(tmp_path) == before


def test_giving_a_survey_anothers_name_asks_before_they_are_merged(studio):
    first, second = studio.project.in_survey()[:2]
    studio.take(Describe([seen(first)], survey="May", plot="7").step)
    studio.take(Describe([seen(second)], plot="7").step)
    assert RenameSurvey("May", "June").step(studio.project).description.startswith("Rename")
    assert RenameSurvey("May", "MAY").step(studio.project).description.startswith("Rename")
    with pytest.raises(UnconfirmedError, match=r"called May already.*one plot: 7\.$"):
        RenameSurvey(first.survey, "may").step(studio.project)
    merging = RenameSurvey("May", first.survey, is_confirmed=True).step(studio.project)
    assert merging.description == f"Merge the survey May into {first.survey}"
