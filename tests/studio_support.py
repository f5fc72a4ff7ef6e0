"""Helpers for the studio's tests."""

import atexit
import os
import re
import shutil
import subprocess
import time
from contextlib import contextmanager
from datetime import datetime, timedelta
from functools import cache
from tempfile import TemporaryDirectory

import httpx
from support import COMMAND, drawn

from barkid.photos.drawn import save_photo
from barkid.progress import SILENT
from barkid.studio.edits import Seen
from barkid.studio.name_edits import Name
from barkid.studio.previews import PreviewPhotos, PreviewSheet, accept
from barkid.studio.session import Session
from barkid.studio.stored_basis import fetch_backbone

MORNING = datetime(2026, 3, 14, 9)


def draw_roll(folder, patterns, *, photos=3, first=1001, start=MORNING, first_tree=20):
    """A camera roll with a burst for each of `patterns`, three minutes apart."""
    for tree, pattern in enumerate(patterns):
        for photo in range(photos):
            save_photo(
                drawn(pattern, first_tree + tree, photo),
                folder / f"IMG_{first + tree * photos + photo}.jpg",
                position=(25.74 + tree * 1e-4, 89.27),
                taken_at=start + timedelta(minutes=3 * tree, seconds=5 * photo),
            )
    return folder


def open_project(folder):
    """A session whose project is on the built-in network."""
    session = Session()
    workspace = session.open(folder, may_create=True)
    if not workspace.learner.basis:
        workspace.use_basis(*fetch_backbone("builtin", SILENT))
    settle(workspace)
    return session, workspace


def copy_of_project(folder, *patterns):
    """A project that has read `roll`, a burst of each pattern. It has moved with its photos."""
    return shutil.copytree(_original(patterns).name, folder)


@cache
def _original(patterns):
    folder = TemporaryDirectory()
    atexit.register(folder.cleanup)
    session, workspace = open_project(folder.name)
    add(workspace, draw_roll(workspace.folder / "roll", patterns), survey="2026-03-14")
    session.close()
    return folder


def settle(workspace):
    while workspace.reading.is_running:
        workspace.reading.wait()
    assert workspace.reading.shown.error is None


def finish(workspace, task):
    job = task.start(workspace)
    job.wait()
    assert job.shown.state == "done", job.shown.error
    return job


def add(workspace, path, photos=None, survey=None, **choices):
    """Preview and accept a folder or, with `photos`, a sheet. Gives the preview."""
    task = PreviewSheet(str(path), str(photos), choices) if photos else PreviewPhotos(str(path))
    job = finish(workspace, task)
    preview = job.shown.result
    assert preview.problem is None
    accept(workspace, job.shown.id, survey or preview.survey)
    settle(workspace)
    return preview


def seen(tree):
    return Seen(tree.id, tree.version)


def name(workspace, place, species):
    workspace.take(Name([seen(workspace.project.in_survey()[place])], species).step)


def photo_numbers(workspace):
    """Of each tree that counts."""
    project = workspace.project
    return [
        [int(project.photos[it].path[-8:-4]) for it in tree.photos] for tree in project.in_survey()
    ]


@contextmanager
def running(*arguments, env=None):
    """`barkid studio` on a free port. Yields its address and its process."""
    command = [*COMMAND, "studio", "--no-browser", *map(str, arguments)]
    with subprocess.Popen(
        command, stderr=subprocess.PIPE, text=True, env=os.environ | (env or {})
    ) as process:
        try:
            line = process.stderr.readline()
            assert "http" in line, line + process.stderr.read()
            yield re.search(r"http://\S+", line)[0], process
        finally:
            process.kill()
        assert "Traceback" not in (errors := process.stderr.read()), errors


class Client:
    """What the page does, without the page."""

    def __init__(self, address):
        self.http = httpx.Client(base_url=address, trust_env=False, timeout=120)
        self.project = f"api/projects/{self.status()['id']}"

    def status(self):
        return self.http.get("api/status").json()["project"]

    def screen(self, name, **parameters):
        response = self.http.get(f"{self.project}/screens/{name}", params=parameters)
        return response.raise_for_status().json()

    def post(self, route, **body):
        response = self.http.post(f"{self.project}/{route}", json=body)
        assert response.is_success, response.text
        return response.json()

    def until(self, condition):
        while not condition(status := self.status()):
            time.sleep(0.05)
        return status

    def finish(self, task, **fields):
        self.post("task", task=task, **fields)
        job = self.until(lambda it: it["task"]["state"] != "running")["task"]
        assert job["state"] == "done", job["error"]
        return job
