"""Fetching the browser's runtime, from a registry that each test runs on loopback."""

import io
import os
import tarfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from support import write_text

from barkid.deployment import web_runtime
from barkid.errors import BarkidError
from barkid.progress import QUIET

TARBALL = f"onnxruntime-web/-/onnxruntime-web-{web_runtime.VERSION}.tgz"
FILES = {"ort.js": b"script", "ort.wasm": b"binary"}


def package():
    with tarfile.open(fileobj=(file := io.BytesIO()), mode="w:gz") as archive:
        for ours, theirs in web_runtime.RUNTIME_FILES.items():
            member = tarfile.TarInfo(f"package/dist/{theirs}")
            member.size = len(FILES[ours])
            archive.addfile(member, io.BytesIO(FILES[ours]))
    return file.getvalue()


class Registry(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append((self.path, self.headers["Authorization"]))
        self.send_response(self.server.status)
        self.end_headers()
        self.wfile.write(self.server.content)

    def log_message(self, *_):
        pass


@pytest.fixture
def registry(tmp_path, monkeypatch):
    """It is the default one too, so that no test here can reach another host."""
    server = ThreadingHTTPServer(("127.0.0.1", 0), Registry)
    server.requests, server.status, server.content = [], 200, package()
    server.place = f"//127.0.0.1:{server.server_port}"
    for name in list(os.environ):
        if name.lower().startswith("npm_config_") or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    for name in ("HOME", "USERPROFILE", "BARKID_CACHE"):
        monkeypatch.setenv(name, str(tmp_path))
    (tmp_path / "project").mkdir()
    monkeypatch.chdir(tmp_path / "project")
    monkeypatch.setattr(web_runtime, "DEFAULT_REGISTRY", f"http:{server.place}/default/")
    monkeypatch.setattr(web_runtime, "PACKAGE_INTEGRITY", web_runtime.integrity(server.content))
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    yield server
    server.shutdown()
    server.server_close()


@pytest.mark.parametrize(
    ("settings", "used"),
    [
        ([], "default"),
        (["user"], "user"),
        (["user", "project"], "project"),
        (["user", "project", "NPM_CONFIG_REGISTRY"], "environment"),
        (["npm_config_registry"], "environment"),
    ],
)
def test_the_registry_is_the_one_that_npm_would_use(
    registry, tmp_path, monkeypatch, settings, used
):
    address = f"http:{registry.place}"
    for setting in settings:
        if setting == "user":
            lines = [f"; registry={address}/old", f'registry = "{address}/user/" # ours']
            write_text(tmp_path / ".npmrc", "\r\n".join([*lines, f"@a:registry={address}/a"]))
        elif setting == "project":
            write_text(tmp_path / "project/.npmrc", f"fund=\nregistry={address}/project")
        else:
            monkeypatch.setenv(setting, f"{address}/environment")
    for _ in range(2):
        assert web_runtime.fetch_runtime(QUIET) == FILES
    assert registry.requests == [(f"/{used}/{TARBALL}", None)]


@pytest.mark.parametrize(("place", "login"), [("/npm/", "Bearer made-up"), ("/other/", None)])
def test_a_login_goes_only_to_its_own_registry(registry, tmp_path, monkeypatch, place, login):
    monkeypatch.setenv("MIRROR_TOKEN", "made-up")
    lines = [f"registry=http:{registry.place}/npm/all", f"{registry.place}{place}:_authToken="]
    write_text(tmp_path / ".npmrc", "\n".join(lines) + "${MIRROR_TOKEN}")
    web_runtime.fetch_runtime(QUIET)
    assert registry.requests == [(f"/npm/all/{TARBALL}", login)]


def test_a_registry_in_an_unset_variable_is_not_replaced_by_the_default(registry, tmp_path):
    write_text(tmp_path / ".npmrc", "registry=${UNSET_MIRROR}")
    with pytest.raises(BarkidError, match="UNSET_MIRROR"):
        web_runtime.fetch_runtime(QUIET)
    assert registry.requests == []


@pytest.mark.parametrize(
    ("change", "cause"),
    [({"content": b"<html>"}, "wrong checksum"), ({"status": 404}, "HTTP error 404")],
)
def test_a_bad_download_is_named_and_not_kept(registry, tmp_path, change, cause):
    vars(registry).update(change)
    with pytest.raises(BarkidError, match=cause):
        web_runtime.fetch_runtime(QUIET)
    assert not list(tmp_path.glob("*.tgz"))


def test_a_registry_that_is_down_is_named_without_its_password(registry, monkeypatch):
    monkeypatch.setenv("npm_config_registry", f"http://me:made-up@{registry.place[2:]}")
    registry.shutdown()
    registry.server_close()
    with pytest.raises(BarkidError, match="Is this computer online") as raised:
        web_runtime.fetch_runtime(QUIET)
    assert registry.place in str(raised.value) and "made-up" not in str(raised.value)
