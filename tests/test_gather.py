"""`gather`, against a server on loopback or a mock transport. Nothing here reaches a real host."""

import io
import json
import os
import subprocess
import threading
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime
from functools import cache
from pathlib import Path

import httpx
import numpy as np
import pytest
from gbif_server import (
    IMAGE,
    LATITUDE,
    MATCH,
    ORIGIN,
    SEARCH,
    Answer,
    FakeGbif,
    cut,
    cut_unstated,
    empty_page,
    refusal,
    serving_gbif,
)
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from PIL.ExifTags import GPS, IFD
from support import COMMAND, Notes, read_csv, run, snapshot, touch, write_text, write_xlsx

from barkid.datasets.credits import is_gathered, photo_name, tree_name
from barkid.errors import DataError, OutputError, ServiceError
from barkid.gathering import answers, service, workers
from barkid.gathering.gather import gather
from barkid.gathering.licences import open_licence
from barkid.gathering.regions import regions
from barkid.gathering.service import RefusedError, Service
from barkid.gathering.taxa import Taxon, resolve
from barkid.outputs import reserve

OAK, BEECH = "Quercus robur", "Fagus sylvatica"


def encoded(seed, **options):
    file = io.BytesIO()
    pixels = np.random.default_rng(seed).integers(256, size=(48, 64, 3), dtype=np.uint8)
    Image.fromarray(pixels).save(file, "JPEG", **options)
    return file.getvalue()


jpeg = cache(encoded)
OAKS, BEECHES = [jpeg(it) for it in range(7)], [jpeg(it) for it in range(10, 13)]


@pytest.fixture(autouse=True)
def gbif(monkeypatch):
    server = FakeGbif({OAK: OAKS, BEECH: BEECHES}, page_size=3)
    monkeypatch.setattr(service, "FIRST_PAUSE_SECONDS", 0.001)
    with serving_gbif(server) as origin:
        monkeypatch.setenv("BARKID_GBIF_URL", origin)
        yield server


@pytest.fixture
def out(tmp_path):
    return tmp_path / "gathered"


def contents(folder):
    return sorted(path.read_bytes() for path in folder.rglob("*.jpg"))


def test_the_command_takes_bark_photos_with_their_credit(gbif, out, tmp_path):
    gbif.observe(BEECH, gbif.photo(jpeg(20), "=one, two"), gbif.photo(jpeg(21), "=one, two"))
    table = write_text(tmp_path / "secret.csv", f"species,plot\n{OAK},secret\n{BEECH},\nOak?,\n")
    done = run("gather", "--species", table, "--output", out, expect=1)

    assert contents(out / OAK) == sorted(OAKS)
    assert contents(out / BEECH) == sorted([*BEECHES, jpeg(20), jpeg(21)])
    rows = read_csv(out / "credits.csv")
    assert {out / row["path"] for row in rows} == set(out.rglob("*.jpg"))
    pair = [row for row in rows if row["author"] == "'=one, two"]
    assert len(pair) == 2 and len({Path(row["path"]).parent for row in pair}) == 1
    assert pair[0]["licence"] == "CC BY-SA"
    assert pair[0]["link"] == "https://www.gbif.org/occurrence/1001000003"
    assert "Could not resolve Oak?" in done.stderr
    assert f"learned well: {OAK}, {BEECH}." in done.stdout

    assert not any(str(LATITUDE).encode() in content for content in snapshot(out).values())
    assert "secret" not in repr(gbif.requests) and "Oak?" not in repr(gbif.requests)
    assert all(it.headers["User-Agent"].startswith("barkid/") for it in gbif.requests)
    assert all(it.path.startswith("/image/m/") for it in gbif.asked(IMAGE))
    assert len(gbif.asked(IMAGE)) == 12 and gbif.most_at_once <= 3


def test_only_exact_matches_and_synonyms_are_taken(gbif, out):
    gbif.synonyms["Quercus pedunculata"] = OAK
    names = ["Quercus pedunculata", OAK, "Fagus silvatica", "Fagus nova", "Fagus", "Beech"]
    result = gather(names, out, progress=(notes := Notes()))
    assert [(it.name, it.asked_as, it.photos) for it in result.species] == [(OAK, names[:2], 7)]
    assert f"Quercus pedunculata is gathered as {OAK}" in notes.text
    assert [it.name for it in result.unresolved] == names[2:] and not result.is_complete
    fuzzy, higher, genus, none = (it.reason for it in result.unresolved)
    assert f"If you mean {BEECH}" in fuzzy and "scientific name" in none
    assert "only the genus Fagus" in higher and "only the genus Fagus" in genus
    assert sorted(it.name for it in out.iterdir()) == [OAK, "credits.csv"]


def resolved(name, match):
    transport = httpx.MockTransport(lambda _: httpx.Response(200, json=match))
    with Service(transport) as mocked:
        return resolve(mocked, name)


def test_sparse_matches_and_subspecies_resolve():
    assert resolved(OAK, {"usageKey": 5}) == Taxon("5", OAK)
    assert resolved(OAK, {"usageKey": 5, "acceptedUsageKey": 6}).key == "6"
    subspecies = {"usageKey": 5, "rank": "SUBSPECIES", "speciesKey": 4, "species": "Pinus nigra"}
    assert resolved("Pinus nigra subsp. laricio", subspecies) == Taxon("4", "Pinus nigra")


@pytest.mark.parametrize(
    "match",
    [
        {"usageKey": 6, "rank": "KINGDOM", "canonicalName": "Plantae", "matchType": "HIGHERRANK"},
        {"usageKey": 5, "rank": "SPECIES", "matchType": "HIGHERRANK"},
        {"usageKey": 5, "kingdom": "Animalia"},
        *(
            {"usageKey": 5, "species": it}
            for it in ["../up", "/a b", "a\\b", "NUL", "test", "other"]
        ),
    ],
)
def test_a_match_that_is_no_species_or_no_folder_name_is_refused(match):
    with pytest.raises(RefusedError):
        resolved(OAK, match)


@given(st.text(), st.text())
def test_any_key_and_address_give_a_plain_file_name(key, address):
    path = Path(tree_name(key), photo_name(key, address) + ".jpg")
    assert len(path.parts) == 2 and path.as_posix().isascii() and is_gathered(path)


@pytest.mark.parametrize(
    ("text", "licence"),
    [
        ("A (B) (cc-by-sa)", "CC BY-SA"),
        ("A (CC-BY)", "CC BY"),
        ("A (cc0)", "CC0"),
        ("CC_BY_4_0", "CC BY 4.0"),
        ("http://creativecommons.org/licenses/by-sa/4.0/legalcode", "CC BY-SA 4.0"),
        ("https://creativecommons.org/publicdomain/zero/1.0/", "CC0 1.0"),
        ("https://creativecommons.org/publicdomain/mark/1.0/", "Public domain 1.0"),
        ("A (cc-by-nc)", None),
        ("A (cc-by) (cc-by-nc-sa)", None),
        ("cc-by (©)", None),
        ("https://creativecommons.org/licenses/by-nd/4.0/", None),
        ("https://example.invalid/creativecommons.org/licenses/by/4.0/", None),
        ("", None),
    ],
)
def test_licences(text, licence):
    assert open_licence(text) == licence


def test_photos_that_may_not_or_cannot_be_used_are_counted(gbif, out, monkeypatch):
    monkeypatch.setattr(answers, "MOST_PHOTO_BYTES", 50_000)
    gbif.observe(
        "Acer rubrum",
        gbif.photo(jpeg(20), "holder", creator=None, rightsHolder=None),
        gbif.photo(jpeg(21), license="A (cc-by-nc)"),
        gbif.photo(jpeg(22), license=None),
        gbif.photo(jpeg(23), title="Paperbark: habit"),
        gbif.photo(jpeg(24), identifier="file:///photo.jpg"),
        gbif.photo(jpeg(25), identifier=f"{ORIGIN}/image/o/withdrawn"),
        gbif.photo(b"<html>"),
        gbif.photo(jpeg(26) + bytes(50_000)),
    )
    gbif.observe("Acer rubrum", gbif.photo(jpeg(27)), speciesKey=1, species="Acer negundo")
    gbif.observe("Acer rubrum", media="odd")
    gbif.key_of("Acer campestre")
    result = gather(["Acer rubrum", "Acer campestre"], out)
    assert contents(out) == [jpeg(20)] and read_csv(out / "credits.csv")[0]["author"] == "holder"
    assert sorted(result.species[0].left_out.values()) == [1, 1, 1, 1, 1, 2]
    assert result.is_complete and [it.has_too_few for it in result.species] == [True, True]


def test_a_position_in_a_photo_is_removed(gbif, out):
    exif = Image.Exif()
    exif.get_ifd(IFD.GPSInfo)[GPS.GPSLatitude] = (47.0, 7.0, 24.0)
    xmp = b'<x:xmpmeta xmlns:x="adobe:ns:meta/"><GPSLatitude>47</GPSLatitude></x:xmpmeta>'
    gbif.observe("Acer rubrum", gbif.photo(encoded(1, exif=exif)), gbif.photo(encoded(2, xmp=xmp)))
    assert gather(["Acer rubrum"], out).photos == 2
    for content in contents(out):
        assert not Image.open(io.BytesIO(content)).getexif() and b"GPS" not in content


def test_it_prefers_many_photographers_and_stops_at_the_limit(gbif, out):
    for seed in range(20, 32):
        author = "keen" if seed < 28 else f"casual {seed}"
        gbif.observe("Acer rubrum", gbif.photo(jpeg(seed), author))
    (maple,) = gather(["Acer rubrum"], out, per_species=5).species
    assert (maple.photos, maple.photographers, maple.has_too_few) == (5, 5, False)
    assert gather(["Acer rubrum"], out, per_species=20).photos == len(gbif.asked(IMAGE)) == 12


@pytest.mark.parametrize("path", [MATCH, SEARCH, IMAGE])
@pytest.mark.parametrize("fault", [refusal(429), refusal(500), refusal(503), cut, cut_unstated])
def test_a_passing_fault_costs_nothing(gbif, out, path, fault):
    gbif.fail(path, fault, times=2)
    assert gather([OAK], out).is_complete and contents(out) == sorted(OAKS)


def test_a_time_out_is_tried_again(gbif, out, monkeypatch):
    monkeypatch.setattr(service, "TIMEOUT_SECONDS", 0.5)
    gbif.fail(IMAGE, gbif.stall)
    assert gather([BEECH], out).is_complete and contents(out) == sorted(BEECHES)


@pytest.mark.parametrize(("times", "photos"), [(1, 7), (2, 4)])
def test_an_empty_page_is_not_the_end(gbif, out, times, photos):
    gbif.fail(SEARCH, empty_page, after=1, times=times)
    assert gather([OAK], out).photos == photos and OAKS[-1] in contents(out)


def test_the_original_serves_where_there_is_no_smaller_copy(gbif, out):
    gbif.fail("/image/m/", refusal(404), times=99)
    assert gather([BEECH], out).photos == 3


def test_every_connection_waits_as_long_as_it_is_asked_to(gbif, out):
    gbif.fail(MATCH, refusal(429, Retry_After="0.3"))
    gather([BEECH], out)
    assert gbif.requests[1].at - gbif.requests[0].at >= 0.3

    tomorrow = format_datetime(datetime.now(UTC) + timedelta(days=1), usegmt=True)
    gbif.fail(MATCH, refusal(429, Retry_After=tomorrow), after=2)
    with pytest.raises(ServiceError, match="a pause of 1,440 minutes"):
        gather([OAK], out)


def test_a_lasting_fault_is_reported_and_the_next_run_finishes(gbif, out):
    gbif.fail(SEARCH, refusal(500), after=1, times=4)
    oak, beech = (result := gather([OAK, BEECH], out)).species
    assert (oak.photos, beech.photos, result.is_complete) == (3, 3, False)
    assert "HTTP error 500" in oak.failed
    assert gather([OAK, BEECH], out).is_complete and len(gbif.asked(IMAGE)) == 10


@pytest.mark.parametrize(("status", "message"), [(429, "too busy"), (503, "keeps failing")])
def test_a_service_that_is_down_is_soon_left_alone(gbif, out, status, message):
    gbif.fail("/", refusal(status), times=999)
    with pytest.raises(ServiceError, match=message):
        gather("central-europe", out)
    assert len(gbif.requests) <= 16 and not out.exists()


def test_a_kill_costs_no_finished_download(gbif, out, tmp_path):
    # A fourth connection is never opened, so by the third stall the first four are stored.
    stalled = threading.Semaphore(0)
    gbif.fail(IMAGE, lambda answer: stalled.release() or gbif.stall(answer), after=4, times=3)
    table = write_text(tmp_path / "list.csv", f"species\n{OAK}\n{BEECH}\n")
    with subprocess.Popen([*COMMAND, "gather", "--species", table, "--output", out]) as process:
        has_stalled = all(stalled.acquire(timeout=60) for _ in range(3))
        process.kill()
    assert has_stalled and len(contents(out)) == len(read_csv(out / "credits.csv")) == 4
    touch(out, f"{OAK}/gbif-1/.gbif-1-0123456789ab.jpg.7.partial")

    gbif.requests.clear()
    gbif.faults.clear()
    assert gather(table, out).is_complete and len(gbif.asked(IMAGE)) == 6
    assert contents(out) == sorted(OAKS + BEECHES) and len(snapshot(out)) == 11
    assert not (out / OAK / "gbif-1").exists()


def test_it_can_be_cancelled_while_the_service_is_silent(gbif, out, monkeypatch):
    class Cancelling(Notes):
        def status(self, message):
            if len(contents(out)) == 2:
                raise InterruptedError

    monkeypatch.setattr(workers, "SECONDS_OF_SILENCE", 0.02)
    gbif.fail(IMAGE, gbif.stall, after=2)
    before = set(threading.enumerate())
    with pytest.raises(InterruptedError):
        gather([BEECH], out, progress=Cancelling())
    assert all(it.daemon for it in set(threading.enumerate()) - before)  # Exit waits for no other.
    assert len(read_csv(out / "credits.csv")) == 2 and gather([BEECH], out).photos == 3


def test_a_later_run_respects_moved_photos_and_restores_lost_credits(gbif, out):
    gather([OAK, BEECH], out, per_species=3)
    tree = next((out / OAK).iterdir())
    (out / "unsorted").mkdir()
    tree.rename(out / "unsorted" / tree.name)
    (out / "credits.csv").unlink()
    assert gather([OAK, BEECH], out, per_species=3).photos == 6
    assert len(gbif.asked(IMAGE)) == len(read_csv(out / "credits.csv")) == 7

    gather([OAK], out, per_species=3, progress=(notes := Notes()))
    assert f"also holds {BEECH}, from an earlier list" in notes.text


def test_it_replaces_nothing_of_the_users(gbif, out, tmp_path):
    touch(tmp_path, "mine/oak/1.jpg", "file")
    (tmp_path / "books").mkdir()
    write_text(tmp_path / "books" / "credits.csv", "who,amount\nbank,5\n")
    before = snapshot(tmp_path)
    for folder, message in [
        ("mine", "not gathered"),
        ("file", "not a folder"),
        ("books", "column"),
    ]:
        with pytest.raises((OutputError, DataError), match=message):
            gather([OAK], tmp_path / folder)
    with reserve(out / "credits.csv"), pytest.raises(OutputError, match="Another run"):
        gather([OAK], out)
    assert snapshot(tmp_path) == before and not gbif.requests


def test_a_bad_list_is_refused_before_any_request(gbif, out, tmp_path):
    headless = write_text(tmp_path / "list.csv", f"{OAK}\n{BEECH}\n")
    for species, message in [("mars", "central-europe"), ([], "0 species"), (headless, "column")]:
        with pytest.raises(DataError, match=message):
            gather(species, out)
    with pytest.raises(DataError, match="from 1 to 1,000"):
        gather([OAK], out, per_species=0)
    assert not gbif.requests


def test_a_scientific_name_column_wins(out, tmp_path):
    rows = [["My trees"], ["Species", "Scientific name"], ["Beech", f" {BEECH}"], ["Beech", BEECH]]
    assert gather(write_xlsx(tmp_path / "list.xlsx", {"Trees": rows}), out).photos == 3


def test_a_data_frame_or_its_column_lists_the_species(out):
    frame = pytest.importorskip("pandas").DataFrame({"species": [BEECH, None]})
    for species in (frame, frame["species"]):
        result = gather(species, out)
        assert result.is_complete and [it.name for it in result.species] == [BEECH]


def test_a_region_needs_no_table(out):
    result = gather("Central Europe", out, progress=(notes := Notes()))
    assert [it.name for it in result.species] == [BEECH, OAK] and "model-labelled" in notes.text
    assert read_csv(out / "credits.csv")[0]["name_en"] == "European beech"
    help_text = "".join(run("gather", "--help", env={"COLUMNS": "300"}).stdout.split())
    for region in regions():
        assert region.name in help_text and all(len(it.split()) == 2 for it in region.species)


@pytest.fixture
def live_defaults(monkeypatch):
    """A `Service` with the real origins, on a transport that opens no socket."""
    monkeypatch.delenv("BARKID_GBIF_URL")
    asked = []

    def answer(request):
        asked.append(str(request.url))
        if target := request.url.params.get("to"):
            return httpx.Response(302, headers={"Location": target})
        if "offline" in request.url.path:
            raise httpx.ConnectError("no route")
        return httpx.Response(200, json={"usageKey": 5})

    with Service(httpx.MockTransport(answer)) as mocked:
        yield mocked, asked


def test_the_default_origin_is_gbif(live_defaults):
    mocked, asked = live_defaults
    with pytest.raises(ServiceError, match=r"Could not reach https://api\.gbif\.org"):
        mocked.get(f"{mocked.api}/offline", bytes, 99)
    resolve(mocked, OAK)
    assert asked[-1] == "https://api.gbif.org/v1/species/match?name=Quercus+robur&kingdom=Plantae"
    redirect = {"to": "https://bs.plantnet.org:443/image/m/2"}
    assert mocked.get("https://bs.plantnet.org/image/m/1", json.loads, 99, redirect)


@pytest.mark.parametrize(
    "address",
    [
        "http://bs.plantnet.org/image/m/1",
        "https://bs.plantnet.org:8443/image/m/1",
        "https://bs.plantnet.org.example.invalid/1",
        "https://bs.plantnet.org@example.invalid/1",
        "https://user:word@bs.plantnet.org/1",
        "file:///photo.jpg",
    ],
)
def test_no_other_address_is_asked_for_even_by_redirect(live_defaults, address):
    mocked, asked = live_defaults
    for first, redirect in [(address, None), ("https://bs.plantnet.org/1", {"to": address})]:
        with pytest.raises(RefusedError, match="own hosts"):
            mocked.get(first, bytes, 99, redirect)
    assert len(asked) == 1


def test_a_test_origin_is_the_only_one(gbif, out):
    with Service(httpx.MockTransport(lambda _: httpx.Response(200))) as mocked:
        assert mocked.allows(os.environ["BARKID_GBIF_URL"] + "/image/m/1")
        assert not mocked.allows("https://bs.plantnet.org/image/m/1")
    gbif.fail(IMAGE, refusal(302, Location="/image/m/again"), times=99)
    assert gather([BEECH], out).species[0].left_out == {"too many redirects": 3}


def test_an_answer_with_no_stated_length_is_limited_too(gbif, out, monkeypatch):
    monkeypatch.setattr(answers, "MOST_PHOTO_BYTES", 50_000)
    gbif.fail(IMAGE, lambda it: Answer(body=it.body + bytes(50_000), states_length=False))
    assert gather([BEECH], out).photos == 2
