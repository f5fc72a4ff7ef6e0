"""The field page in Chromium, at phone size. BARKID_SCREENSHOTS names a folder for pictures."""

import os
import re
import shutil
import zipfile
from pathlib import Path

import pytest
from PIL import Image
from playwright.sync_api import expect
from support import TAUGHT, drawn, hosted, json_lines, read_csv, run, serving, write_text

import barkid
from barkid import SurveyOptions

HOSTILE = '=cmd|"<b>x</b>"'
HERE = {"latitude": 25.7439, "longitude": 89.2752, "accuracy": 4}

expect.set_options(timeout=30_000)


class Phone:
    """Fails the test on a script error, or on any request to another origin."""

    def __init__(self, browser, url, folder, script=""):
        self.url, self.folder, self.trouble = url, folder, []
        self.context = browser.new_context(
            viewport={"width": 390, "height": 800},
            is_mobile=True,
            has_touch=True,
            geolocation=HERE,
            permissions=["geolocation"],
        )
        self.context.add_init_script(script)
        own = (url, "data:", "blob:")
        self.context.on("request", lambda it: it.url.startswith(own) or self.trouble.append(it.url))
        self.page = self.context.new_page()
        self.page.on("pageerror", lambda error: self.trouble.append(error))
        self.page.on("console", lambda it: it.type == "error" and self.trouble.append(it.text))
        self.page.on("dialog", lambda dialog: dialog.accept())

    def __enter__(self):
        self.page.goto(self.url)
        return self

    def __exit__(self, *failure):
        self.context.close()
        assert any(failure) or self.trouble == []

    def tap(self, text):
        self.page.locator("a, button").filter(has_text=text).first.tap()

    def sees(self, text):
        expect(self.page.get_by_text(re.compile(re.escape(text))).first).to_be_visible()

    def start_tree(self, number, *photos, by="gallery"):
        self.tap("Next tree" if "#tree" in self.page.url else "New tree")
        self.sees(f"Tree {number}")
        self.add(*photos, by=by)

    def add(self, *photos, by="gallery"):
        before = self.page.locator("figure").count()
        self.page.set_input_files(f"#{by}", list(photos))
        expect(self.page.locator("figure")).to_have_count(before + len(photos))
        expect(self.page.get_by_text("Looking…")).to_have_count(0)

    def type(self, label, text):
        self.page.get_by_label(label).fill(text)

    def save_part(self, number=1):
        with self.page.expect_download() as download:
            self.tap(f"Save part {number}")
        download.value.save_as(path := self.folder / download.value.suggested_filename)
        self.shoot("export")
        self.tap("I have the file")
        self.sees(download.value.suggested_filename)
        expect(self.page.get_by_text("I have the file")).to_have_count(0)
        return path

    def export(self):
        self.page.goto(self.url + "#export")
        return self.save_part()

    def shoot(self, name):
        assert self.page.evaluate("document.documentElement.scrollWidth") <= 390
        if folder := os.environ.get("BARKID_SCREENSHOTS"):
            self.page.screenshot(path=Path(folder, f"{name}.png"))


@pytest.fixture(scope="module")
def site(fitted, npm, tmp_path_factory):
    return barkid.export(tmp_path_factory.mktemp("site"), to="web", model=fitted).path


@pytest.fixture
def collecting(browser, tmp_path):
    species = write_text(tmp_path / "list.csv", "species\nShorea robusta\nTectona grandis\n")
    barkid.export(tmp_path / "site", to="web", collect_only=True, species=species)
    with hosted(tmp_path / "site") as (url, _):
        yield lambda script="": Phone(browser, url, tmp_path / "exports", script)


def trees_of(*exports, model=None):
    return barkid.identify_trees(exports, SurveyOptions(trees="folders"), model=model)


def test_a_survey_with_no_network(browser, site, fitted, sure_photos, tmp_path):
    plain, second, third = sure_photos["plated"][:3]
    exif = Image.Exif()
    exif[274] = 6
    Image.open(second).rotate(90, expand=True).save(turned := tmp_path / "turned.jpg", exif=exif)
    Image.open(third).resize((4240, 5660)).save(huge := tmp_path / "24mp.jpg")
    with hosted(site) as (url, stop), Phone(browser, url, tmp_path / "exports") as phone:
        phone.sees("Ready for offline use")
        stop()
        phone.context.set_offline(True)
        phone.page.reload()
        phone.sees("Ready for offline use")
        phone.start_tree(1, plain, turned, huge)
        phone.sees("Identified: Ficus racemosa")
        phone.sees("Cluster fig")
        phone.shoot("identified")
        phone.tap("Show the evidence")
        expect(phone.page.locator("canvas:visible")).to_have_count(3)
        phone.shoot("evidence")
        phone.type("Another species", "sacred")
        phone.tap("Ficus religiosa")
        for label, text in (("Plot", "P7"), ("Diameter", "31,5"), ("Notes", HOSTILE)):
            phone.type(label, text)
        phone.sees("No position")
        phone.shoot("corrected")
        phone.page.reload()
        phone.sees("✓ Confirmed")
        expect(phone.page.locator("figure img")).to_have_count(3)

        drawn("furrowed", 30, 0).save(fresh := tmp_path / "fresh.jpg")
        phone.start_tree(2, fresh, by="camera")
        phone.sees("25.74390, 89.27520 ± 4 m")
        phone.type("Another species", "Mangifera indica")
        phone.page.keyboard.press("Enter")
        drawn("stringy", 0, 0).point(lambda it: it // 4).save(dark := tmp_path / "dark.jpg")
        (unopenable := tmp_path / "phone.HEIC").write_bytes(b"not what a browser decodes")
        phone.start_tree(3, dark, unopenable)
        for text in ("Too dark", "Saved, but not read", "Not a bark that this model knows"):
            phone.sees(text)
        phone.shoot("unfamiliar")
        phone.tap("All trees")
        phone.sees("3 trees not yet exported")
        phone.shoot("home")
        export = phone.export()
        phone.tap("All trees")
        phone.sees("All trees are exported")
        phone.tap("Settings")
        phone.page.get_by_label("Language").select_option("bn")
        phone.shoot("settings")
        phone.tap("Done")
        phone.tap("1. Ficus religiosa")
        phone.sees("ডুমুর")

    with zipfile.ZipFile(export) as archive:
        assert archive.testzip() is None
        kept = {archive.read(name) for name in archive.namelist()[1:]}
        assert kept == {it.read_bytes() for it in (plain, turned, huge, fresh, dark, unopenable)}
        rows = read_csv(Path(archive.extract(archive.namelist()[0], tmp_path / "table")))
    assert rows[0]["notes"] == f"'{HOSTILE}"
    done = run("identify", export, "--trees", export, "--model", fitted, "--format=jsonl", expect=1)
    first, second, third = json_lines(done.stdout)
    assert (first["model_species"], first["species"]) == ("Ficus racemosa", "Ficus religiosa")
    assert [first[it] for it in ("plot", "diameter_cm", "notes")] == ["P7", "31.5", HOSTILE]
    assert (first["latitude"], first["taken_at"]) == (None, None)
    assert [second[it] for it in ("latitude", "gps_accuracy_m", "plot")] == [25.7439, "4.0", "P7"]
    assert third["status"] == "unfamiliar"
    barkid.write_survey(export, tmp_path / "gbif.zip", model=fitted)
    assert "EPSG:4326\t4.0\t" in zipfile.Path(tmp_path / "gbif.zip", "occurrence.txt").read_text()
    card = barkid.fit(export, tmp_path / "new.barkid", backbone="builtin").card
    assert {it.label: it.photos for it in card.labels} == {
        "Ficus religiosa": 3,
        "Mangifera indica": 1,
    }


def test_overlapping_exports_and_two_phones_merge(collecting, sure_photos, tmp_path):
    photos = [sure_photos[pattern][0] for pattern in TAUGHT]
    with collecting() as phone:
        phone.start_tree(1, *photos[:2])
        phone.tap("Shorea robusta")
        phone.shoot("collecting")
        phone.start_tree(2, photos[2])
        phone.export()
        phone.tap("All trees")
        phone.tap("1. Shorea robusta")
        phone.type("Species", "শাল")
        phone.tap("as typed")
        phone.page.get_by_label("Remove this photo").first.tap()
        expect(phone.page.locator("figure")).to_have_count(1)
        phone.tap("All trees")
        phone.tap("2. No name yet")
        phone.tap("Delete this tree")
        phone.sees("2 trees not yet exported")
        phone.export()
        phone.page.reload()
        phone.tap("Remove exported trees")
        phone.sees("No trees yet")
        phone.start_tree(3)
    with collecting() as other:
        other.start_tree(1, photos[3])
        other.tap("Tectona grandis")
        other.export()
    merged = trees_of(tmp_path / "exports")
    for export in (tmp_path / "exports").iterdir():
        shutil.unpack_archive(export, tmp_path / "one-folder")
    assert {it.tree for it in trees_of(tmp_path / "one-folder")} == {it.tree for it in merged}
    assert sorted((it.species, len(it.photos)) for it in merged) == [
        ("Tectona grandis", 1),
        ("শাল", 1),
    ]


def test_half_a_word_is_kept_but_is_no_name(collecting, sure_photos):
    with collecting() as phone:
        phone.start_tree(1, sure_photos["plated"][0])
        phone.type("Species", "sho")
        (tree,) = trees_of(phone.export())
    assert (tree.confirmed_species, tree.columns["typed_but_not_confirmed"]) == (None, "sho")


def test_a_rough_position_improves_but_does_not_follow_a_walker(collecting):
    with collecting() as phone:
        phone.context.set_geolocation(HERE | {"accuracy": 2000})
        phone.start_tree(1)
        phone.tap("I am at this tree")
        phone.sees("This position is rough")
        phone.context.set_geolocation(HERE | {"accuracy": 12})
        phone.sees("± 12 m")
        phone.context.set_geolocation(HERE | {"latitude": 25.7444, "accuracy": 4})
        expect(phone.page.get_by_text("Finding the position")).to_have_count(0)
        phone.sees("25.74390, 89.27520 ± 12 m")


def test_750_trees_export_in_parts(collecting, sure_photos, tmp_path):
    fill = """async (bytes) => {
      const { blankTree, uuid } = await import("./trees.js");
      const { changeTrees } = await import("./store.js");
      const photos = new Map();
      const add = (tree) => {
        // A stated size of 400 kB makes two parts of this survey.
        tree.photos.push({ id: uuid(), ending: ".jpg", size: 400e3 });
        tree.revision = 1;
        photos.set(tree.photos[0].id, new Blob([Uint8Array.from(bytes)]));
        return tree;
      };
      const trees = Array.from({ length: 750 }, (_, at) => add(blankTree(uuid(), at + 1)));
      const copy = (stored, given) => void (stored.photos = given.photos);
      await changeTrees(trees, copy, photos, true);
    }"""
    with collecting() as phone:
        phone.page.evaluate(fill, list(sure_photos["plated"][0].read_bytes()))
        phone.page.reload()
        phone.sees("750 trees not yet exported")
        phone.export()
        phone.save_part(2)
        phone.tap("All trees")
        phone.sees("All trees are exported")
    trees = trees_of(tmp_path / "exports")
    assert len({it.tree for it in trees}) == 750 and not any(it.error for it in trees)


def test_a_failed_save_is_shown_until_it_succeeds(collecting, sure_photos):
    full = """const put = IDBObjectStore.prototype.put;
      IDBObjectStore.prototype.put = function (...values) {
        if (window.isFull) throw new DOMException("", "QuotaExceededError");
        return put.apply(this, values);
      }"""
    with collecting(full) as phone:
        phone.start_tree(1)
        phone.page.evaluate("window.isFull = true")
        phone.page.set_input_files("#gallery", photo := sure_photos["plated"][0])
        phone.type("Notes", "hollow")
        phone.sees("NOT SAVED: 2 changes")
        phone.sees("The storage is full")
        phone.shoot("not-saved")
        with phone.page.expect_download() as rescued:
            phone.tap("Download")
        assert Path(rescued.value.path()).read_bytes() == photo.read_bytes()
        phone.page.evaluate("window.isFull = false")
        phone.tap("Try again")
        expect(phone.page.locator("figure img")).to_have_count(1)
        expect(phone.page.get_by_role("alert")).to_be_hidden()
        (tree,) = trees_of(phone.export())
    assert (len(tree.photos), tree.columns["notes"]) == (1, "hollow")


def test_records_outlast_an_update(collecting, site, sure_photos, tmp_path):
    with collecting() as phone:
        phone.sees("Ready for offline use")
        phone.start_tree(1, *sure_photos["plated"][:2])
        phone.tap("All trees")
        shutil.copytree(site, tmp_path / "site", dirs_exist_ok=True)
        phone.page.reload()
        with phone.page.expect_event("load"):
            phone.tap("Update the app")
        phone.tap("1. No name yet")
        phone.sees("Identified: Ficus racemosa")
        assert len(phone.page.evaluate("caches.keys()")) == 1


def test_an_incomplete_upload_is_not_called_ready(collecting, tmp_path):
    write_text(tmp_path / "site/icon-512.png", "cut short")
    with collecting() as phone:
        phone.sees("The download is incomplete")
        phone.trouble.clear()


def test_ios_is_asked_to_install_first(collecting):
    with collecting("navigator.standalone = false") as phone:
        phone.sees("Add to Home Screen")
        phone.shoot("install")
        phone.tap("anyway")
        phone.sees("Safari may erase these records")


def test_the_served_page_asks_the_server(browser, fitted, sure_photos, tmp_path):
    Image.open(sure_photos["plated"][0]).save(heic := tmp_path / "a.heic", quality=95)
    with serving("--model", fitted) as (url, _), Phone(browser, url, tmp_path) as phone:
        phone.sees("The model runs on this computer")
        phone.start_tree(1, heic, sure_photos["plated"][1])
        phone.sees("Identified: Ficus racemosa")
        phone.add(sure_photos["furrowed"][0])
        phone.sees("The photos disagree")
        phone.tap("Show the evidence")
        expect(phone.page.locator("canvas:visible")).to_have_count(3)
        phone.shoot("uncertain")
        phone.page.goto(url + "docs")
        phone.sees("POST /api/identify")
        phone.shoot("api")
