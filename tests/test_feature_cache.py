"""The cache that makes a second run quick must never change an answer."""

import os
import shutil
import struct
import zipfile
from types import SimpleNamespace

import pytest
from support import Notes, drawn, json_lines

import barkid
from barkid.model.file import ModelFile, write_model
from barkid.photos.drawn import save_photo
from barkid.photos.reader import version_of
from barkid.store import Store

LATITUDE = 25.7439


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("BARKID_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def embedded(monkeypatch):
    """The photos that the backbone has been run on."""
    photos, embed = [], barkid.Model.embed
    monkeypatch.setattr(barkid.Model, "embed", lambda *it: photos.append(it[1]) or embed(*it))
    return photos


def written(roll, model, name="out.jsonl"):
    output = roll.parent / name
    barkid.write_survey(roll, output, model=model, force=True)
    return output.read_text(encoding="utf-8")


def test_a_refitted_model_reads_no_photo_again_and_answers_as_if_it_had(
    roll, model, cache, embedded
):
    save_photo(drawn("plated", 20, 0), roll / "placed.jpg", position=(LATITUDE, 89.2752))
    written(roll, barkid.load())
    embedded.clear()
    from_cache = written(roll, model)
    assert embedded == [] and json_lines(from_cache)[0]["latitude"] == LATITUDE

    kept = b"".join(path.read_bytes() for path in cache.glob("*/*"))
    assert b"placed" not in kept and struct.pack(">d", LATITUDE) not in kept
    shutil.rmtree(cache)
    assert written(roll, model) == from_cache and len(embedded) == 7


def test_a_model_that_reads_photos_otherwise_shares_nothing(roll, fitted, embedded, tmp_path):
    file, blind = ModelFile(fitted), tmp_path / "blind.barkid"
    write_model(blind, file.card, file.backbone, file.head, file.memory)
    written(roll, fitted)
    written(roll, blind)
    assert len(embedded) == 12


def test_a_report_from_the_cache_has_its_thumbnails(roll, model):
    first, second = (written(roll, model, "out.html") for _ in range(2))
    assert first.count("data:image/jpeg") == second.count("data:image/jpeg") >= 6


def test_an_edit_is_noticed_where_files_keep_their_size_and_times(tmp_path, monkeypatch):
    unchanging = SimpleNamespace(st_size=4, st_mtime_ns=0, st_ctime_ns=0)
    monkeypatch.setattr(os, "fstat", lambda _: unchanging)
    (path := tmp_path / "a.jpg").write_bytes(b"left")
    before = version_of(path)
    assert version_of(path) == before
    path.write_bytes(b"tilt")
    assert version_of(path) != before


def test_photos_in_a_zip_are_told_apart(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("1.jpg", b"left")
        archive.writestr("2.jpg", b"tilt")
    assert version_of(tmp_path / "a.zip/1.jpg") != version_of(tmp_path / "a.zip/2.jpg")


def test_stores_long_unused_are_deleted_and_the_one_in_use_is_not():
    stores = []
    for identity in (b"abandoned", b"in use"):
        with Store("test", identity, Notes()) as store:
            store.put(b"key", b"value")
        os.utime(store.path, (0, 0))
        stores.append(store)
    stores[1].trim_folder(10**6)
    assert [store.path.exists() for store in stores] == [False, True]
