"""Helpers that several test files share."""

import csv
import io
import json
import os
import re
import shutil
import subprocess
import sys
import threading
import zipfile
from contextlib import contextmanager
from functools import cache, partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import openpyxl

from barkid.inventory.options import Purpose, TableOptions
from barkid.inventory.read import read_survey
from barkid.photos.drawn import draw_bark, save_photo
from barkid.progress import Progress

SHARED = Path(__file__).parents[2] / "shared"
TAUGHT = ["furrowed", "plated", "papery", "ringed"]
# For tests of what surrounds the network: a quarter of the layers trains and exports much sooner.
ONE_STAGE = "network.stages=[2]"
COMMAND = [sys.executable, "-m", "barkid"]

drawn = cache(draw_bark)


class Notes(Progress):
    def __init__(self):
        self.text = ""

    def status(self, message):
        self.text += message + "\n"

    notice = status


def draw_folder(folder, patterns, trees, photos, *, tree_folders=True):
    for pattern in patterns:
        for tree in trees:
            for photo in range(photos):
                name = f"t{tree}/{photo}.jpg" if tree_folders else f"IMG_{tree}_{photo}.jpg"
                save_photo(drawn(pattern, tree, photo), folder / pattern / name)
    return folder


def run(*arguments, expect=0, env=None, cwd=None):
    done = subprocess.run(
        [*COMMAND, *map(str, arguments)],
        capture_output=True,
        encoding="utf-8",
        env=os.environ | (env or {}),
        cwd=cwd,
    )
    assert "Traceback" not in done.stderr, done.stderr
    assert done.returncode == expect, done.stderr
    return done


def find_chromium():
    names = ("chromium", "chromium-browser", "google-chrome")
    return os.environ.get("BARKID_CHROMIUM") or next(filter(None, map(shutil.which, names)), None)


class _QuietFiles(SimpleHTTPRequestHandler):
    def send_head(self):
        del self.headers["If-Modified-Since"]  # Tests change files within its one second.
        return super().send_head()

    def log_message(self, *_):
        pass


@contextmanager
def hosted(folder):
    """A static host on loopback. Yields its address, and a function that takes it off the air."""
    server = ThreadingHTTPServer(("127.0.0.1", 0), partial(_QuietFiles, directory=folder))
    threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()

    def stop():
        server.shutdown()
        server.server_close()

    try:
        yield f"http://127.0.0.1:{server.server_port}/", stop
    finally:
        stop()


@contextmanager
def serving(*arguments, env=None):
    """`barkid serve` on a free port. Yields its address and its process."""
    command = [*COMMAND, "serve", "--port=0", *map(str, arguments)]
    with subprocess.Popen(
        command, stderr=subprocess.PIPE, text=True, env=os.environ | (env or {})
    ) as process:
        try:
            yield re.search(r"http://\S+", process.stderr.readline())[0], process
        finally:
            process.terminate()
        assert "Traceback" not in (errors := process.stderr.read()), errors


def looks_in_browser(page, paths):
    """What the open field page makes of each file, with its best `species` and the time in `ms`."""
    page.get_by_text("New tree", exact=True).wait_for()
    page.evaluate("document.body.innerHTML = '<input type=file multiple>'")
    page.set_input_files("input", paths)
    return page.evaluate("""async () => {
      const { lookAt } = await import("./phone/engine.js");
      const { argmax, bySpecies } = await import("./phone/decision.js");
      const setup = await (await fetch("setup.json")).json();
      const [{ model }, looks] = [setup, []];
      for (const file of document.querySelector("input").files) {
        const started = performance.now();
        const { status, error = null, bark, probabilities } = await lookAt(file, setup, model);
        const best = probabilities && argmax(bySpecies(probabilities, model.species_of_label));
        const ms = performance.now() - started;
        looks.push({ status, error, bark, ms, species: model.species[best] });
      }
      return looks;
    }""")


def json_lines(text):
    return [json.loads(line) for line in text.splitlines()]


def read_csv(path):
    return list(csv.DictReader(io.StringIO(path.read_text(encoding="utf-8-sig"))))


def write_text(path, text):
    path.write_text(text, encoding="utf-8")
    return path


def write_xlsx(path, sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def snapshot(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def touch(folder, *names):
    """Empty files, for tests of tables and folders that never look at a photo."""
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()


def read_trees(photos, *sources, notes=None, **options):
    """The trees of a survey by name, as they are before a model sees them."""
    inventory = read_survey(
        [photos], sources, TableOptions(**options), Purpose.SURVEY, 30, notes or Notes()
    )
    return {tree.name: tree for tree in inventory.trees}


def photo_names(trees):
    return {name: sorted(Path(it.path).name for it in tree.photos) for name, tree in trees.items()}


def occurrences(archive):
    """The rows of a Darwin Core Archive."""
    with zipfile.ZipFile(archive) as opened:
        header, *lines = opened.read("occurrence.txt").decode().splitlines()
    return [dict(zip(header.split("\t"), line.split("\t"), strict=True)) for line in lines]
