"""Adding sheets and phones' exports to a project that has trees, names and edits already."""

import io
import random
import shutil
import uuid
import zipfile
from datetime import timedelta
from itertools import pairwise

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
)
from support import TAUGHT, drawn, write_text

from barkid.inventory.readers.project import inventory_of
from barkid.studio import screens
from barkid.studio.edits import Seen
from barkid.studio.previews import PreviewPhotos, PreviewSheet, accept_pairs
from barkid.studio.tasks import Export
from barkid.studio.tree_edits import Describe, LeaveOut, Merge, RenameSurvey, Split

MARCH = "2026-03-14"
HEADER = "plot,plot_area_m2,tree,dbh_cm,photos,species\n"
PHONES_HEADER = "tree,path,confirmed_species,tag,plot,diameter_cm,revision,deleted,format\n"


@pytest.fixture
def studio(tmp_path):
    """Four trees, with the photos 1001 to 1012."""
    session, workspace = open_project(copy_of_project(tmp_path / "forest", *TAUGHT))
    yield workspace
    session.close()


def add_sheet(studio, *rows, file="sheet.csv", photos=None, **choices):
    sheet = write_text(studio.folder / file, HEADER + "\n".join(rows))
    return " ".join(add(studio, sheet, photos or studio.sources[-1], **choices).words)


def field(studio, name):
    return [getattr(it, name) for it in studio.project.in_survey()]


def edit(studio, kind, *places, **fields):
    trees = [seen(studio.project.in_survey()[it]) for it in places]
    studio.take(kind(trees, **fields).step)


def plots(studio):
    inventory = inventory_of(studio.project, studio.project.photos)
    return [(it.survey, it.name, it.area_m2) for it in inventory.plots]


def export(studio, *trees):
    """Each tree is its number, species, diameter, revision, and whether it is deleted."""
    path = studio.folder.parent / f"barkid-{uuid.uuid4()}.zip"
    with zipfile.ZipFile(path, "w") as archive:
        table = PHONES_HEADER
        for number, species, diameter, revision, deleted in trees:
            tree = uuid.UUID(int=number)
            photo = "" if deleted else f"photos/{tree}/1.jpg"
            table += f"{tree},{photo},{species},,A,{diameter},{revision},{deleted},1\n"
            if photo:
                drawn("furrowed", 70 + number, 0).save(jpeg := io.BytesIO(), "JPEG")
                archive.writestr(photo, jpeg.getvalue())
        archive.writestr("barkid-trees.csv", table)
    return path


@pytest.mark.parametrize("file", ["sheet.csv", "sheet, corrected.csv"])
def test_a_corrected_sheet_changes_only_what_was_corrected(studio, file):
    rows = ["1,400,A,10,1001-1003,Sal", "1,400,B,20,1004-1006,Sal", "1,400,C,30,1007-1009,"]
    add_sheet(studio, *rows, "1,400,D,40,,")
    edit(studio, Describe, 0, diameter="11")
    first = studio.project.in_survey()[0]
    studio.take(Split(seen(first), first.photos[2:], is_left_out=True).step)
    name(studio, 1, "Sal")
    edit(studio, LeaveOut, 2, is_left_out=True)
    assert add_sheet(studio, *rows, "1,400,D,40,,", file=file) == "Nothing is new."

    rows = [it.replace("Sal", "Neem") for it in rows]
    words = add_sheet(studio, *rows, "1,400,D,44,,", file=file)
    assert photo_numbers(studio) == [[1001, 1002], [1004, 1005, 1006], []]
    assert field(studio, "diameters_cm") == [(11,), (20,), (44,)]
    assert field(studio, "species") == ["Neem", "Sal", ""]
    assert "another diameter: D." in words and "the row gives another: B (Sal)." in words


def test_a_sheets_guesses_can_be_taken_back_and_a_row_that_went_is_reported(studio):
    rows = ["1,400,A,10,1001-1003,Sal", "1,400,B,20,1004-1006,sal", "1,400,C,30,1007-1012,"]
    add_sheet(studio, *rows)
    assert field(studio, "species") == ["Sal", "Sal", ""]
    words = add_sheet(studio, *rows[:2], species="none")
    assert field(studio, "species") == [""] * 3
    assert "still counted: C." in words and "lose their name: A (Sal)" in words


def test_a_name_stays_with_the_photos_that_the_person_saw(studio):
    name(studio, 0, "Teak")
    name(studio, 3, "Mango")
    edit(studio, Describe, 2, notes="leans")
    add_sheet(studio, "1,400,A,10,1001-1003,", "1,400,B,20,1004-1006,", "1,400,C,30,1007-1012,")
    assert field(studio, "species") == ["Teak", "", "Mango"]
    add_sheet(studio, "1,400,A,10,1004-1006,", "1,400,B,20,1001-1003,", "1,400,C,30,1007-1012,")
    assert field(studio, "tag") == ["B", "A", "C"]
    assert field(studio, "species") == ["Teak", "", "Mango"]


def test_two_crews_may_use_the_same_tags(studio):
    add_sheet(studio, "1,400,1,10,1001-1003,Sal", "1,400,2,20,,", file="north.csv")
    words = add_sheet(studio, "1,400,1,30,1004-1004,", "1,400,2,40,,", file="south.csv")
    assert "same plot and tag: 1 (Sal), 2." in words
    assert sorted(field(studio, "diameters_cm")) == [(10,), (20,), (30,), (40,)]
    assert photo_numbers(studio)[:2] == [[1001, 1002, 1003], [1004]]


def test_each_sheet_goes_to_the_survey_of_its_photos(studio):
    add_sheet(studio, "1,400,A,10,1001-1012,Sal")
    april = studio.folder / "april"
    draw_roll(april, TAUGHT[:1], start=MORNING + timedelta(days=40), first_tree=60)
    add_sheet(studio, "1,500,A,12,1001-1003,", photos=april)
    add_sheet(studio, "1,400,A,10,1001-1012,Sal", "1,400,B,20,,", photos=studio.folder / "roll")
    trees = [(it.survey, it.tag, *it.diameters_cm) for it in studio.project.in_survey()]
    assert sorted(trees) == [(MARCH, "A", 10), (MARCH, "B", 20), ("2026-04-23", "A", 12)]
    assert plots(studio) == [(MARCH, "1", 400), ("2026-04-23", "1", 500)]


def test_a_renamed_survey_or_plot_keeps_its_areas_and_empty_plots(studio):
    add_sheet(studio, "n,400,A,10,1001-1003,", "s,500,B,20,1004-1012,", "e,600,,,,")
    edit(studio, Describe, 0, survey="Spring")
    studio.take(RenameSurvey(MARCH, "spring", is_confirmed=True).step)
    edit(studio, Describe, 0, plot="North")
    assert plots(studio) == [("", "North", 400), ("", "s", 500), ("", "e", 600)]
    edit(studio, Describe, 1, plot="north")
    assert plots(studio) == [("", "North", 400), ("", "e", 600)]


def test_a_corrected_tally_sheet_is_laid_beside_the_same_trees(studio):
    def line_up(rows, partners):
        sheet = write_text(studio.folder / "tally.csv", f"tree,dbh_cm\n{rows}")
        job = finish(studio, PreviewSheet(str(sheet), studio.sources[-1]))
        screen = screens.align_screen(studio, {})
        trees = [Seen(it.id, it.version) for it in screen["trees"]]
        accept_pairs(studio, job.shown.id, MARCH, [it and trees[it - 1] for it in partners])
        return screen

    line_up("A,10\nB,20\nC,30", [None, 1, 3])
    assert field(studio, "tag") == ["A", "B", "", "C", ""]
    assert len(line_up("A,10\nB,22\nC,30", [1, 2, 4])["had_no_row"]) == 2
    assert field(studio, "diameters_cm") == [(10,), (22,), (), (30,), ()]


@pytest.mark.parametrize("format", ["xlsx", "csv"])
def test_barkids_own_results_as_a_sheet_change_no_tree(studio, format):
    add_sheet(studio, "1,400,7,10,1001-1003,", "2,500,7,20,1004-1006,", "2,500,8,,1007-1012,")
    name(studio, 0, "Teak")
    fields = ("tag", "plot", "survey", "species", "photos", "diameters_cm", "notes", "columns")
    before = [field(studio, it) for it in fields], plots(studio)
    add(studio, finish(studio, Export(format)).kept, studio.sources[-1])
    assert ([field(studio, it) for it in fields], plots(studio)) == before


def test_phones_exports_may_come_in_any_order_and_undo_no_edit(studio):
    first = export(studio, (1, "Sal", 10, 1, ""), (2, "Sal", 20, 1, ""), (3, "", 30, 1, ""))
    second = export(studio, (1, "Neem", 10, 2, ""), (2, "", 20, 2, ""), (4, "", 40, 2, "yes"))
    add(studio, first, survey=MARCH)
    edit(studio, Describe, 4, diameter="11")
    add(studio, second, survey=MARCH)
    older = shutil.unpack_archive(first, studio.folder / "unzipped") or studio.folder / "unzipped"
    assert add(studio, older).words == ["Nothing is new."]
    assert add(studio, export(studio, (4, "Sal", 40, 1, ""))).words == ["Nothing is new."]
    assert field(studio, "species")[4:] == ["Neem", "", ""]
    assert field(studio, "diameters_cm")[4:] == [(11,), (20,), (30,)]

    assert "Deleted on the phone" in add(studio, export(studio, (3, "", 30, 2, "yes"))).words[1]
    assert len(studio.project.in_survey()) == 6
    add(studio, export(studio, (3, "", 30, 3, "")))
    assert len(studio.project.in_survey()) == 7


def test_a_zip_that_is_no_export_is_refused(studio):
    job = PreviewPhotos(shutil.make_archive(studio.folder / "a", "zip", studio.sources[0])).start(
        studio
    )
    job.wait()
    assert "unzip it" in job.shown.error


def test_two_of_a_phones_trees_that_were_merged_stay_one(studio):
    add(studio, export(studio, (1, "", "", 1, ""), (2, "", "", 1, "")), survey=MARCH)
    edit(studio, Merge, 4, 5)
    add(studio, export(studio, (1, "", "", 1, ""), (2, "Sal", 20, 2, "")))
    assert [(it.species, len(it.photos)) for it in studio.project.in_survey()[4:]] == [("Sal", 2)]


def test_random_sheets_lose_no_photo_no_row_and_no_name_unannounced(studio):
    chance, project = random.Random(3), studio.project
    for _ in range(12):
        name(studio, chance.randrange(len(project.in_survey())), chance.choice(["Teak", "Sal"]))
        names = {it.species for it in project.in_survey()} - {""}
        cuts = sorted(chance.sample(range(1001, 1014), chance.randint(2, 5)))
        ranges = list(pairwise(cuts))
        tags = chance.sample("ABCDE", len(ranges))
        rows = [f"1,400,{tag},20,{a}-{b - 1}," for tag, (a, b) in zip(tags, ranges, strict=True)]
        words = add_sheet(studio, *rows)
        assert sorted(it for tree in project.trees.values() for it in tree.photos) == [
            *range(1, 13)
        ]
        trees = list(zip(field(studio, "tag"), photo_numbers(studio), strict=True))
        assert all((tag, [*range(*it)]) in trees for tag, it in zip(tags, ranges, strict=True))
        assert names <= set(field(studio, "species")) or "lose their name" in words
        assert add_sheet(studio, *rows) == "Nothing is new."
