"""Whole days with the field app, from the first tap to the laptop's survey."""

import shutil
import zipfile
from pathlib import Path

from phone import Phone, first_format_tree, trees_of
from PIL import Image
from playwright.sync_api import expect
from support import TAUGHT, drawn, hosted, json_lines, read_csv, read_trees, run

import barkid
from barkid.photos.reader import content_hash

HOSTILE = '=cmd|"<b>x</b>"'


def test_a_survey_with_no_network(browser, site, fitted, sure_photos, tmp_path):
    plain, second, third = sure_photos["plated"][:3]
    exif = Image.Exif()
    exif[274] = 6
    Image.open(second).rotate(90, expand=True).save(turned := tmp_path / "turned.jpg", exif=exif)
    Image.open(third).resize((4240, 5660)).save(huge := tmp_path / "24mp.jpg")
    with (
        hosted(site.parent) as (host, stop),
        Phone(browser, f"{host}{site.name}/", tmp_path / "exports") as phone,
    ):
        phone.sees("Ready for offline use")
        stop()
        phone.context.set_offline(True)
        phone.reload()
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
        phone.reload()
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
        phone.sees("Ready for offline use")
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
    assert [second[it] for it in ("latitude", "gps_accuracy_m", "plot")] == [25.7439, "4", "P7"]
    assert third["status"] == "unfamiliar"
    barkid.write_survey(export, tmp_path / "gbif.zip", model=fitted)
    assert "EPSG:4326\t4\t" in zipfile.Path(tmp_path / "gbif.zip", "occurrence.txt").read_text()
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
        phone.tap("Add a new name")
        phone.tap("as a new species")
        phone.tap(phone.page.get_by_label("Remove this photo").first)
        expect(phone.page.locator("figure")).to_have_count(1)
        phone.tap("All trees")
        phone.tap("2. No name yet")
        phone.tap("Delete this tree")
        phone.sees("1 tree and 1 deletion not yet exported")
        phone.export()
        phone.reload()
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


def test_750_trees_export_in_parts(collecting, sure_photos, tmp_path):
    # A stated size of 400 kB makes two parts of this survey.
    records = [first_format_tree(number, [400_000]) for number in range(1, 751)]
    with collecting() as phone:
        phone.store(records, sure_photos["plated"][0].read_bytes())
        phone.sees("750 trees not yet exported")
        phone.export()
        phone.save_part(2)
        phone.tap("All trees")
        phone.sees("All trees are exported")
    trees = read_trees(tmp_path / "exports", "folders").values()
    kept = [[content_hash(Path(photo.path)) for photo in it.photos] for it in trees]
    assert kept == [[content_hash(sure_photos["plated"][0])]] * 750
