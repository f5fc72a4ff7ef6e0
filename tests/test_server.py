import html
import json
import os
import re
import shutil
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import msgspec
import pytest
from fastapi.testclient import TestClient
from support import json_lines, run, serving

from barkid.model.card import Label
from barkid.model.file import write_model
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
    schemas = api["components"]["schemas"]
    assert {"candidates", "bark", "reason"} <= schemas["Identification"]["properties"].keys()
    assert "reason" in schemas["TreeResult"]["properties"]
    page = client.get("/docs").text
    assert schemas["Reason"]["enum"] and all(it in page for it in schemas["Reason"]["enum"])
    assert len(client.get("/api/model").json()["species"]) == 4


def test_other_hosts_and_origins_are_refused(client):
    assert client.get("/", headers={"Host": "example.invalid"}).status_code == 400
    assert client.get("/", headers={"Host": f"localhost:{client.base_url.port}"}).status_code == 200
    for origin in ("http://example.invalid", "null", "http://127.0.0.1:1"):
        assert client.post("/api/identify", headers={"Origin": origin}).status_code == 403


def test_a_page_of_another_model_gets_no_numbers(client):
    assert client.post("/look?model_id=old", files={"photo": b"x"}).status_code == 409
    assert client.post("/classify?model_id=old", json={"features": [0]}).status_code == 409


@pytest.mark.parametrize("embedding", [{}, {"features": [0]}, {"features": "x"}, []])
def test_features_that_the_head_cannot_take_are_refused(client, embedding):
    query = {"model_id": client.get("/api/model").json()["id"]}
    response = client.post("/classify", params=query, json=embedding)
    assert response.status_code == 422 and isinstance(response.json()["detail"], str)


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


def run_as_pasted(examples, roll):
    """Each must succeed in a shell, in a folder that holds the two photos that it names."""
    if not shutil.which("curl"):
        pytest.skip("no curl on PATH")
    for name in "ab":
        shutil.copy(roll / f"t1/1{name}.jpg", roll / f"{name}.jpg")
    direct = os.environ | {"no_proxy": "*"}
    answers = [
        json.loads(subprocess.check_output(line, shell=True, cwd=roll, env=direct))
        for line in examples
    ]
    assert answers and not any("detail" in it for it in answers), answers
    return answers


def examples_at(url):
    page = httpx.get(f"{url}docs", trust_env=False).text
    return [html.unescape(it) for it in re.findall(r"(curl [^<]+)</", page)]


def test_the_examples_work_as_pasted(client, roll):
    photos, tree, model = run_as_pasted(examples_at(client.base_url), roll)
    assert [it["common_name"] for it in (*photos, tree)] == ["Mango"] * 3
    assert len(model["species"]) == 4


def test_the_examples_work_for_a_model_with_no_common_names(model, roll, tmp_path):
    file, nameless = model.file, tmp_path / "nameless.barkid"
    labels = [Label(label=it.label) for it in model.card.labels]
    card = msgspec.structs.replace(model.card, labels=labels)
    write_model(nameless, card, file.backbone, file.head, file.memory)
    manual = (Path(__file__).parents[1] / "docs/field-app.md").read_text(encoding="utf-8")
    with serving("--model", nameless) as (url, _):
        lines = re.findall(r"^curl .*", manual.replace("http://127.0.0.1:8765/", url), re.MULTILINE)
        assert run_as_pasted(lines, roll)[0]["candidates"][0]["species"] == "furrowed"
        assert run_as_pasted(examples_at(url), roll)[1]["candidates"][0]["species"] == "furrowed"


@pytest.mark.parametrize(
    "request_",
    [
        {},
        {"files": {"photos": b"x"}, "params": {"language": "xx"}},
        {"content": b"x", "headers": {"Content-Type": "multipart/form-data"}},
        {"headers": {"Origin": "null"}},
        {"headers": {"Host": "example.invalid"}},
    ],
)
def test_a_refusal_is_as_openapi_describes_it(client, request_):
    api = client.get("/openapi.json").json()
    response = client.post("/api/tree", **request_)
    described = api["paths"]["/api/tree"]["post"]["responses"][str(response.status_code)]
    name = described["content"][response.headers["Content-Type"]]["schema"]["$ref"].split("/")[-1]
    fields = api["components"]["schemas"][name]["properties"]
    kinds = {str: "string", list: "array"}
    sent = {key: kinds[type(value)] for key, value in response.json().items()}
    assert sent == {key: field["type"] for key, field in fields.items()}
