"""Running and timing whole processes, for the benchmarks."""

import csv
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from PIL import Image

BARKID = [sys.executable, "-m", "barkid"]
DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
TILE = (606, 808)


@dataclass
class Run:
    output: str
    seconds: float
    megabytes: float

    @property
    def rows(self):
        return [json.loads(line) for line in self.output.splitlines()]


@cache
def _tiles():
    return [Image.open(it).resize(TILE) for it in sorted(DATA.glob("barkvn50/*/*.JPG"))[::25]]


def mosaic(seed, size=(3024, 4032)):
    """A large photo with real detail: BarkVN-50's photos, each enlarged twice."""
    choose, image = random.Random(seed).choice, Image.new("RGB", size)
    for left in range(0, size[0], TILE[0]):
        for top in range(0, size[1], TILE[1]):
            image.paste(choose(_tiles()), (left, top))
    return image


def split_rows(name):
    with (DATA / f"barkvn50-{name}.csv").open(encoding="utf-8") as file:
        return [row | {"path": DATA / row["path"]} for row in csv.DictReader(file)]


def timed(*command, cache=None):
    """Wall time and peak memory of one process. Needs Linux."""
    environment = os.environ | ({"BARKID_CACHE": str(cache)} if cache else {})
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
        started = time.perf_counter()
        process = subprocess.Popen(command, stdout=output, stderr=errors, env=environment)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        errors.seek(0)
        if process.returncode:
            sys.exit(errors.read().decode())
        return Run(output.read().decode(), seconds, usage.ru_maxrss / 1024)
