"""The studio's process: whom it answers, and what a kill leaves."""

import time
from contextlib import closing

import httpx
import pytest
from studio_support import Client, draw_roll, open_project, running
from support import TAUGHT, write_text

from barkid.inventory.project.database import FILE_NAME
from barkid.inventory.project.project import Project

pytestmark = pytest.mark.slow


@pytest.fixture
def folder(tmp_path):
    open_project(tmp_path)[0].close()
    return tmp_path


def test_it_answers_only_its_own_page_and_serves_only_its_own_files(folder):
    private = write_text(folder / "private.txt", "for no page")
    with running(folder) as (address, _):
        client, url = Client(address), httpx.URL(address)
        http, origin = client.http, f"http://127.0.0.1:{url.port}"
        assert url.host == "127.0.0.1" and len(url.path) > 30
        page = http.get("")
        assert (
            "barkid studio" in page.text
            and "frame-ancestors" in page.headers["content-security-policy"]
        )
        assert http.get(address.rstrip("/"), follow_redirects=True).text == page.text
        for other in ("/", "/api/status", f"{url.path[:-2]}/api/status", "/é/api/status"):
            assert http.get(origin + other).status_code == 403
        for headers in (
            {"Host": f"forest.example:{url.port}"},
            {"Origin": "http://forest.example"},
            {"Origin": "null"},
        ):
            assert http.get("api/status", headers=headers).status_code == 403
            assert http.post(f"{client.project}/close", json={}, headers=headers).status_code == 403
        assert http.get("api/status", headers={"Origin": origin}).is_success
        paths = [private.name, "studio/..%2f..%2fversion.py", "server/studio.py", FILE_NAME]
        paths += [f"{client.project}/{it}" for it in ("photos/1/full", "results/1")]
        assert all(http.get(it).is_client_error for it in paths)
        assert "private" not in http.get("api/folder", params={"path": folder}).text
        assert http.post(f"{client.project}/edit", content="{").status_code == 422
        assert http.post("api/projects/another/undo", json={}).status_code == 409


def test_a_kill_during_any_work_loses_no_name_and_reading_goes_on(folder):
    roll, more = (
        draw_roll(folder / "roll", TAUGHT),
        draw_roll(folder / "more", TAUGHT * 6, first_tree=30),
    )
    names = {}

    def add(client, photos):
        client.post("add", task=client.finish("PreviewPhotos", path=str(photos))["id"], survey="s")

    def name_one(client):
        tree = client.screen("trees", filter="unnamed")["trees"][0]
        names[tree["id"]] = TAUGHT[len(names) % 4]
        client.post("edit", edit="Name", trees=[tree], species=names[tree["id"]])

    works = [
        lambda it: (add(it, roll), it.until(lambda status: not status["unread"]), name_one(it)),
        lambda it: it.post("task", task="PreviewPhotos", path=str(more)),
        lambda it: add(it, more),
        lambda it: (it.post("task", task="MakeModel", to="laptop"), time.sleep(0.5)),
        lambda it: it.post("task", task="Export", format="xlsx"),
    ]
    for work in works:
        with running(folder) as (address, process):
            work(client := Client(address))
            name_one(client)
            process.kill()
        with closing(Project(folder / FILE_NAME)) as project:
            assert {it.id: it.species for it in project.in_survey() if it.species} == names
    with running(folder) as (address, _):
        client = Client(address)
        client.until(lambda status: status["reading"]["state"] == "done")
        trees = client.screen("trees")["trees"]
        assert len(trees) == 28 and all(it["is_read"] for tree in trees for it in tree["photos"])
        job = client.finish("Export", format="csv")
        assert client.http.get(f"{client.project}/results/{job['id']}").text.count("\n") == 29
