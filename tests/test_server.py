import socket
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from fastapi.testclient import TestClient
from support import json_lines, run, serving

from barkid.web.server import guards
from barkid.web.server.api import create_app


@pytest.fixture(scope="module")
def spool(tmp_path_factory):
    return tmp_path_factory.mktemp("spool")


@pytest.fixture(scope="module")
def client(fitted, spool):
    with (
        serving("--model", fitted, env={"TMPDIR": str(spool)}) as (url, _),
        httpx.Client(base_url=url, trust_env=False, timeout=60) as client,
    ):
        yield client


def uploads(*paths):
    return [("photos", (path.name, path.read_bytes())) for path in paths]


def test_it_answers_as_the_command_does(client, fitted, roll):
    assert client.base_url.host == "127.0.0.1"
    photos = sorted((roll / "t1").iterdir())
    printed = json_lines(run("identify", *photos, "--model", fitted, "--format=jsonl").stdout)
    answered = client.post("/api/identify", files=uploads(*photos)).json()
    assert answered == [row | {"path": it.name} for row, it in zip(printed, photos, strict=True)]
    tree = client.post("/api/tree?language=bn&top=2", files=uploads(*photos)).json()
    assert [tree["species"], tree["common_name"]] == ["Mangifera indica", "আম"]
    assert len(tree["candidates"]) == 2


def test_the_api_is_described(client):
    api = client.get("/openapi.json").json()
    assert set(api["paths"]) == {"/api/identify", "/api/tree", "/api/model"}
    assert "candidates" in api["components"]["schemas"]["Identification"]["properties"]
    assert len(client.get("/api/model").json()["species"]) == 4


def test_other_hosts_and_origins_are_refused(client):
    assert client.get("/", headers={"Host": "example.invalid"}).status_code == 400
    assert client.get("/", headers={"Host": f"localhost:{client.base_url.port}"}).status_code == 200
    for origin in ("http://example.invalid", "null", "http://127.0.0.1:1"):
        assert client.post("/api/identify", headers={"Origin": origin}).status_code == 403


def test_a_page_of_another_model_gets_no_numbers(client):
    assert client.post("/look?model_id=old", files={"photo": b"x"}).status_code == 409


def test_a_path_is_only_ever_a_name(client, roll):
    photo = str(roll / "t1/1a.jpg")
    assert client.post("/api/identify", data={"photos": photo}).status_code == 422
    (result,) = client.post("/api/identify", files={"photos": (photo, photo.encode())}).json()
    assert "not an image" in result["error"]
    assert client.get("/%2e%2e/api.py").status_code == client.get("/" + photo).status_code == 404


@pytest.mark.parametrize(
    "request_",
    [
        {},
        {"content": b"\xff" * 50, "headers": {"Content-Type": "multipart/form-data; boundary=x"}},
        {"content": b"x", "headers": {"Content-Type": "multipart/form-data"}},
        {"files": {"photos": ("a.jpg", b"x")}, "params": {"top": 0}},
        {"files": {"photos": ("a.jpg", b"x")}, "params": {"language": "xx"}},
    ],
)
def test_a_bad_request_is_told_why(client, request_):
    response = client.post("/api/identify", **request_)
    assert response.status_code in (400, 422) and isinstance(response.json()["detail"], str)


def test_a_crowd_is_served_and_no_upload_is_kept(client, roll, spool):
    good = (roll / "t1/1a.jpg").read_bytes()
    bodies = [good + bytes(2_000_000), good[:900], b""] * 24

    def status(body):
        return client.post("/api/identify", files={"photos": ("a", body)}).json()[0]["status"]

    with ThreadPoolExecutor(32) as pool:
        assert list(pool.map(status, bodies)) == ["identified", "error", "error"] * 24
    assert not list(spool.iterdir())


def test_size_and_work_are_limited(model, monkeypatch):
    monkeypatch.setattr(guards, "MAX_UPLOAD_BYTES", 1000)
    client = TestClient(create_app(model, [], "127.0.0.1"), "http://localhost")
    assert client.post("/api/identify", files={"photos": bytes(2000)}).status_code == 413
    form = {"Content-Type": "multipart/form-data; boundary=x"}
    unmeasured = iter([b"--x\r\n", bytes(2000)])
    assert client.post("/api/identify", content=unmeasured, headers=form).status_code == 413
    monkeypatch.setattr(guards, "MOST_WAITING", 0)
    assert client.post("/api/identify", files={"photos": b"x"}).headers["Retry-After"] == "1"


def test_a_busy_port_is_named():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"port {port}" in run("serve", "--port", port, expect=2).stderr
