"""Helpers that several test files share."""

import csv
import io
import json
import os
import subprocess
import sys
from functools import cache
from pathlib import Path

import openpyxl

from barkid.photos.drawn import draw_bark, save_photo
from barkid.progress import Progress

SHARED = Path(__file__).parents[2] / "shared"
TAUGHT = ["furrowed", "plated", "papery", "ringed"]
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
