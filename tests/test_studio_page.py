"""The studio in a real browser. BARKID_SCREENSHOTS names a folder for pictures of its screens."""

import os
import random
import re
from collections import Counter
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path

import openpyxl
import pytest
from gbif_server import FakeGbif, serving_gbif
from PIL import Image
from playwright.sync_api import expect
from studio_support import MORNING, Client, copy_of_project, running
from support import TAUGHT, write_text

import barkid
from barkid.photos.drawn import save_photo

expect.set_options(timeout=30_000)
LOOKING_MS = 400
LONG_WORK_MS = 400_000


class Person:
    def __init__(self, context, address):
        self.page, self.errors = context.new_page(), []
        self.page.set_default_timeout(30_000)
        self.page.on("pageerror", lambda error: self.errors.append(error))
        self.page.goto(address)

    def look(self, picture=None):
        """Waits as a person would, until the page has stopped changing."""
        self.page.locator("main[aria-busy=false]").wait_for()
        self.page.wait_for_timeout(LOOKING_MS)
        if picture and (folder := os.environ.get("BARKID_SCREENSHOTS")):
            self.page.wait_for_function(
                "[...document.images].every((it) => it.complete || it.loading == 'lazy')"
            )
            self.page.screenshot(path=Path(folder) / f"{picture}.png")
        assert not self.errors

    def press(self, name, exact=False):
        self.page.get_by_role("button", name=name, exact=exact).first.click()

    def go(self, step, picture=None):
        self.page.get_by_label("Steps").get_by_text(step).click()
        expect(self.page).to_have_title(re.compile(step))
        self.look(picture)

    def choose(self, opener, path, picture=None):
        self.press(opener)
        folder = path if path.is_dir() else path.parent
        dialog = self.page.locator("dialog")
        dialog.locator(".trail button").first.wait_for()
        dialog.get_by_label("Folder").fill(str(folder))
        self.page.keyboard.press("Enter")
        expect(dialog.locator(".trail button").last).to_have_text(folder.name)
        self.look(picture)
        dialog.locator("footer .primary" if path.is_dir() else f"text={path.name}").click()

    def type_name(self, species):
        """By keyboard alone. A name that is new takes two more steps."""
        keyboard = self.page.keyboard
        keyboard.type(species)
        if (new := self.page.locator(".new-name summary")).count():
            while not new.evaluate("(it) => it === document.activeElement"):
                keyboard.press("ArrowDown")
            keyboard.press("Enter")
            keyboard.press("ArrowDown")
        keyboard.press("Enter")
        self.look()

    def save(self, name, picture=None):
        self.press(name)
        link = self.page.get_by_role("link", name="Download a copy")
        link.wait_for(timeout=LONG_WORK_MS)
        self.look(picture)
        with self.page.expect_download() as download:
            link.click()
        self.press("Close", exact=True)
        link.wait_for(state="detached")
        return download.value

    def wait_for_reading(self):
        expect(self.page.locator(".top .banner")).to_have_count(0, timeout=LONG_WORK_MS)

    @property
    def tree(self):
        return self.page.locator("main h1").inner_text()

    @property
    def latest(self):
        return self.page.locator("#latest")


@contextmanager
def visiting(browser, *arguments, env=None):
    with running(*arguments, env=env) as (address, process):
        context = browser.new_context(viewport={"width": 1280, "height": 760})
        asked = []
        context.on("request", lambda request: asked.append(request.url))
        yield Person(context, address), address, process
        context.close()
        assert all(it.startswith((address, "data:", "blob:")) for it in asked)


@pytest.fixture
def project(tmp_path):
    return copy_of_project(tmp_path / "forest", *TAUGHT * 3)


def names_in(address):
    return {
        it["title"]: it["species"]
        for it in Client(address).screen("trees")["trees"]
        if it["species"]
    }


def real_roll(shared, folder):
    """400 photos of 12 species, as 80 bursts in a shuffled order. Gives each burst's species."""
    labels = sorted(
        it for it in (shared / "data/barkvn50").iterdir() if len(list(it.iterdir())) >= 80
    )
    labels = random.Random(16).sample([it for it in labels if "A.Juss" not in it.name], 12)
    trees = [(labels[number % 12], number // 12) for number in range(80)]
    random.Random(16).shuffle(trees)
    for tree, (label, run) in enumerate(trees):
        for photo, file in enumerate(sorted(label.iterdir())[10 * run : 10 * run + 5]):
            save_photo(
                Image.open(file).convert("RGB"),
                folder / f"IMG_{1001 + 5 * tree + photo}.jpg",
                position=(10.77 + tree // 20 * 6e-4 + tree % 5 * 4e-5, 106.69 + tree % 20 * 4e-5),
                taken_at=MORNING + timedelta(minutes=2 * tree, seconds=5 * photo),
            )
    return [" ".join(label.name.split()) for label, _ in trees]


def test_from_400_unnamed_photos_to_a_workbook_and_a_model(browser, shared, tmp_path):
    species = real_roll(shared, tmp_path / "camera")
    truth = {f"T{number + 1}": name for number, name in enumerate(species)}
    rows = (
        f"{n // 20 + 1},400,T{n + 1},{15 + n % 30},{1001 + 5 * n}-{1005 + 5 * n}" for n in range(80)
    )
    sheet = write_text(
        tmp_path / "sheet.csv", "plot,plot_area_m2,tree,dbh_cm,photos\n" + "\n".join(rows)
    )

    with visiting(browser) as (person, _, _):
        page = person.page
        person.look("start")
        person.choose("Change", tmp_path)
        page.get_by_label("Its name").fill("City park")
        page.keyboard.press("Enter")
        page.get_by_text("Begin with your photos").wait_for()
        person.look("add")
        person.choose("Choose a folder of photos", tmp_path / "camera", "chooser")
        expect(page.locator("#preview")).to_contain_text("80 trees, with 400 photos")
        person.look("preview")
        person.press("Add 80 trees")
        page.get_by_text("Is each row one tree?").wait_for()
        person.look("reading")
        person.go("Add photos")
        person.choose("Choose a field sheet", sheet)
        page.get_by_text("The columns that were taken").wait_for()
        person.look("sheet")
        person.press("Take 80 rows")
        page.get_by_text("Is each row one tree?").wait_for()
        person.wait_for_reading()
        person.go("Name")

        typed = []
        while len(typed) < 12:
            person.look(f"name-{len(typed)}" if len(typed) in (0, 11) else None)
            typed.append(truth[person.tree])
            person.type_name(typed[-1])
        person.go("Trees", "trees")
        person.go("Check", "check")
        person.go("Groups", "groups")
        while titles := page.locator(".tile .tick").all_inner_texts():
            right = truth[titles[0]]
            for title in (it for it in titles if truth[it] != right):
                page.get_by_label(title, exact=True).uncheck()
            if right in person.tree:
                page.locator("main").press("Enter")
                person.look()
            else:
                typed.append(right)
                person.type_name(right)
        person.go("Name")
        while not page.get_by_text("Nothing is left to ask").count():
            if (offered := page.locator(".shortlist .choice", has_text=truth[person.tree])).count():
                offered.click()
                person.look()
            else:
                typed.append(truth[person.tree])
                person.type_name(typed[-1])
        assert len(typed) <= 15

        person.go("Results", "results")
        person.save("Workbook", "saved").save_as(tmp_path / "inventory.xlsx")
        person.save("Model file", "model").save_as(tmp_path / "park.barkid")

    book = openpyxl.load_workbook(tmp_path / "inventory.xlsx")
    header, *trees = book["Trees"].values
    assert {it[0]: it[header.index("species")] for it in trees} == truth
    stems = {row[0]: (row[1], row[3]) for row in book["Species"].values if row[0] in species}
    assert stems == {name: (n, pytest.approx(n / 0.16)) for name, n in Counter(species).items()}
    assert {it.label for it in barkid.info(tmp_path / "park.barkid").labels} == set(species)


def test_the_demo_opens_with_no_project_and_no_network(browser, tmp_path):
    with visiting(browser, env={"HF_HUB_OFFLINE": "1"}) as (person, _, process):
        person.choose("Change", tmp_path)
        person.page.get_by_role("button", name="Open the demo").dblclick()
        person.page.get_by_label("Which species is it?").wait_for()
        person.look()
        person.type_name("Furrowed oak")
        person.go("Results", "demo-results")
        expect(person.page.locator("main")).to_contain_text("Furrowed oak")
        person.press("Demo of drawn trees")
        person.page.locator(".recent", has_text="Demo of drawn trees").first.click()
        expect(person.page.locator("#tally")).to_contain_text("1 named by you")
        process.kill()
        expect(person.page.get_by_role("alert")).to_contain_text("The studio has stopped")


def test_naming_in_a_hurry_and_in_two_tabs(browser, project):
    with visiting(browser, project) as (person, address, _):
        page = person.page
        person.look()
        first = person.tree
        person.type_name("Teak <b>& co</b>")
        page.keyboard.press("Enter")
        second = person.tree
        page.reload()
        person.look()
        assert (person.tree, names_in(address)) == (second, {first: "Teak <b>& co</b>"})

        page.get_by_role("button", name="The same").dblclick()
        person.look()
        assert set(names_in(address)) == {first, second}
        page.go_back()
        expect(page.locator("main h1")).to_have_text(second)
        page.keyboard.press("Control+z")
        expect(person.latest).to_contain_text(f"Name {first}")
        person.look()
        assert (person.tree, set(names_in(address))) == (second, {first})

        other = Person(page.context, page.url)
        other.look()
        person.type_name("Mango")
        other.type_name("Neem")
        expect(other.page.locator("#problem")).to_contain_text("another tab")
        assert names_in(address)[second] == "Mango"

        # The next tree is slow to come, and the person types on.
        third, held = person.tree, []
        page.route("**/screens/name*", lambda route: held.append(route))
        page.keyboard.type("Mango\n")
        expect(person.latest).to_contain_text(f"Name {third}")
        page.keyboard.type("Teak <b>& co</b>\nRed ")
        held.pop().continue_()
        page.unroute("**/screens/name*")
        person.look()
        page.keyboard.type("mango")
        expect(page.get_by_label("Which species is it?")).to_have_value("Red mango")
        assert names_in(address)[third] == "Mango" and len(names_in(address)) == 3

        page.set_viewport_size({"width": 900, "height": 420})
        person.go("Groups", "scrolling")
        expect(page.locator("#confirm-group")).to_be_enabled()  # Once the browser has drawn them.
        person.look()
        in_sight = int(re.search(r"\d+", page.locator("#confirm-group").inner_text())[0])
        assert 0 < in_sight < page.locator(".tile").count()
        page.locator("#confirm-group").focus()
        for _ in range(3):
            page.keyboard.down("Enter")  # It is held.
            person.look()
        assert len(names_in(address)) == 3 + in_sight


def test_making_trees_and_lining_up_a_sheet(browser, project, tmp_path):
    with visiting(browser, project) as (person, address, _):
        page, client = person.page, Client(address)

        def sizes():
            person.look()
            return [len(it["photos"]) for it in client.screen("trees")["trees"][:3]]

        person.go("Trees")
        page.get_by_label("Start a new tree at IMG_1003.jpg").dblclick()
        assert sizes() == [2, 1, 3]
        page.get_by_label("Tick IMG_1004.jpg").check()
        person.look("moving")
        page.get_by_label("IMG_1003", exact=True).get_by_text("Move here").click()
        assert sizes() == [2, 2, 2]
        for title in ("IMG_1001", "IMG_1003"):
            page.get_by_role("checkbox", name=title, exact=True).check()
        person.look("merging")
        person.press("Merge into one")
        assert sizes() == [4, 2, 3]

        row = page.locator(".tree-row").first
        row.get_by_label("Tag").focus()
        for text in ("007", "North", "wide"):
            page.keyboard.type(text)
            page.keyboard.press("Tab")
        expect(page.locator("#problem")).to_contain_text("not a measurement")
        expect(row.get_by_label("Diameter")).to_have_attribute("aria-invalid", "true")
        row.get_by_label("Diameter").fill("31,5")
        page.reload()
        expect(row.get_by_label("Diameter")).to_have_value("31.5")
        tree = client.screen("trees")["trees"][0]
        assert (tree["tag"], tree["plot"]) == ("007", "North")
        for _ in range(6):
            page.keyboard.press("Control+z")
        assert sizes() == [3, 3, 3]

        person.go("Add photos")
        rows = "\n".join(f"{number};{number}.5" for number in range(1, 12))
        person.choose(
            "Choose a field sheet", write_text(tmp_path / "tally.csv", f"Baum;BHD\n{rows}")
        )
        page.get_by_label("Tree number").select_option("Baum")
        person.look()
        page.get_by_role("combobox", name=re.compile(r"^Diameter\b")).select_option("BHD")
        person.look()
        page.get_by_text("Line it up").click()
        expect(page.locator("main [role=status]")).to_contain_text("do not end together")
        page.get_by_role("button", name="This tree has no row").nth(1).click()
        person.look("align")
        expect(page.locator("main [role=status]")).to_have_text(
            "11 pairs, 1 tree with no row, and 0 rows with no photos."
        )
        person.press("Take these pairs")
        page.get_by_text("Is each row one tree?").wait_for()
        trees = client.screen("trees")["trees"][:3]
        assert [(it["title"], it["diameter"]) for it in trees] == [
            ("1", "1.5"),
            ("IMG_1004", ""),
            ("2", "2.5"),
        ]


def test_two_surveys_are_merged_only_after_a_yes(browser, project):
    with visiting(browser, project) as (person, address, _):
        page, client, questions = person.page, Client(address), []
        client.post("edit", edit="Describe", trees=client.screen("trees")["trees"][:1], survey="A")
        person.go("Results")
        fields = page.get_by_label("Name of the survey")

        def rename(answer):
            page.once("dialog", lambda it: (questions.append(it.message), getattr(it, answer)()))
            fields.last.fill("a")
            fields.last.press("Enter")
            person.look()
            return client.screen("results")["surveys"]

        assert rename("dismiss") == ["A", "2026-03-14"]
        expect(fields.last).to_have_value("2026-03-14")
        expect(page.locator("#problem")).to_have_count(0)
        assert rename("accept") == ["A"]
        assert ["Merge 2026-03-14 into it?" in it for it in questions] == [True, True]


def test_starting_from_open_photos_and_checking_its_answers(browser, project, labelled, tmp_path):
    latin = dict(
        zip(
            TAUGHT,
            ["Quercus robur", "Pinus nigra", "Betula pendula", "Fagus sylvatica"],
            strict=True,
        )
    )
    photos = {
        name: [it.read_bytes() for it in sorted((labelled / of).rglob("*.jpg"))]
        for of, name in latin.items()
    }
    table = write_text(tmp_path / "list.csv", "\n".join(["species", *photos]))
    truth = {f"IMG_{1001 + 3 * number}": latin[it] for number, it in enumerate(TAUGHT * 3)}
    with (
        serving_gbif(FakeGbif(photos)) as origin,
        visiting(browser, project, env={"BARKID_GBIF_URL": origin}) as (person, address, _),
    ):
        page = person.page
        person.go("Add photos")
        page.get_by_text("Make a model from open photos").click()
        person.choose("Use my own list", table)
        expect(page.locator("#outcome")).to_contain_text("now draw on it", timeout=LONG_WORK_MS)
        person.press("Close", exact=True)
        person.go("Name")
        for _ in range(6):
            expect(page.locator(".shortlist .choice").first).to_contain_text(truth[person.tree])
            page.locator(".shortlist .choice").first.click()
            person.look()
        person.go("Check")
        page.get_by_role("button", name=re.compile(r"Check \d")).first.click()
        page.locator("#checked-tree").wait_for()
        person.look("checking")
        checked = 0
        while page.locator("#checked-tree").count():
            person.type_name(truth[page.locator("#checked-tree").inner_text()])
            checked += 1
        expect(page.locator("main")).to_contain_text(f"right about {checked} of {checked}")
        assert names_in(address).items() <= truth.items()
