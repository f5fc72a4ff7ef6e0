"""How a large project opens and relearns: python benchmarks/studio.py [TREES]

The project has five photos for each tree. Its features are those of BarkVN-50's photos under the
default backbone, repeated with noise, since reading 50,000 photos would take most of an hour. The
studio runs as a process of its own, and is asked what its page would ask. Peak memory needs Linux.
"""

import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import httpx
import numpy as np
from common import DATA
from msgspec.structs import replace

import barkid
from barkid.inventory.project.photo_files import at_path
from barkid.inventory.project.project import Step
from barkid.inventory.project.records import PhotoRecord, TreeRecord
from barkid.model.results import Status
from barkid.model.runtime import Prediction
from barkid.photos.metadata import Metadata
from barkid.photos.reader import WHOLE
from barkid.progress import SILENT
from barkid.studio.session import Session
from barkid.studio.stored_basis import fetch_backbone

PHOTOS_OF_A_TREE, RUNS_OF_A_LABEL = 5, 4
NAMES = 30
THUMBNAIL = bytes(9_000)


def real_runs():
    """Each is a label, and the features of five photos in a row."""
    runs = []
    for label in sorted((DATA / "barkvn50").iterdir()):
        photos = sorted(label.iterdir())[: PHOTOS_OF_A_TREE * RUNS_OF_A_LABEL]
        runs += [
            (label.name, it) for it in np.split(barkid.embed(photos).features, RUNS_OF_A_LABEL)
        ]
    return runs


def make_project(folder, trees):
    """Gives each tree's species, by its id."""
    session = Session()
    workspace = session.open(folder, may_create=True)
    workspace.use_basis(*fetch_backbone("best", SILENT))
    workspace.reading.wait()
    project, random, runs = workspace.project, np.random.default_rng(0), real_runs()
    records, truth = [], {}
    for first in range(1, trees + 1, 500):
        photos, features = [], {}
        for tree in range(first, min(first + 500, trees + 1)):
            truth[tree], rows = runs[random.integers(len(runs))]
            noise = rows.std(0) * random.standard_normal(rows.shape, np.float32)
            ids = range(tree * PHOTOS_OF_A_TREE, (tree + 1) * PHOTOS_OF_A_TREE)
            place = Metadata(
                10 + tree / 1e5, 106 + tree % 100 / 1e4, "2026-03-14T09:00:00", "camera"
            )
            for id, row in zip(ids, rows + noise, strict=True):
                (file := folder / f"IMG_{id}.jpg").write_bytes(b"never read")
                read = PhotoRecord(id, hash=os.urandom(16).hex(), bark=WHOLE, metadata=place)
                photos.append(at_path(replace(read, read_by=workspace.learner.reader), str(file)))
                embedding = {"features": row.astype(np.float32).tobytes()}
                seen = Prediction(Status.UNCERTAIN, bark=WHOLE, embedding=embedding)
                features[id] = seen.to_bytes()
            stand = {"survey": "one", "plot": str(tree // 25), "diameters_cm": (10.0 + tree % 50,)}
            records.append(TreeRecord(tree, (tree,), tuple(ids), **stand))
        project.put_photos(photos, features, dict.fromkeys(features, THUMBNAIL))
    project.take(Step("Add them", records))
    started = time.perf_counter()
    workspace.learner.refit(1)
    print(f"Comparing all the trees, once, after reading: {time.perf_counter() - started:.1f} s")
    session.close()
    return truth


def measure(folder, truth):
    started = time.perf_counter()
    command = [sys.executable, "-m", "barkid", "studio", str(folder), "--no-browser"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        address = re.search(r"http://\S+", process.stderr.readline())[0]
        http = httpx.Client(base_url=address, trust_env=False, timeout=600)
        project = f"api/projects/{http.get('api/status').json()['project']['id']}"

        def screen(name):
            return http.get(f"{project}/screens/{name}").raise_for_status().json()

        tree = screen("name")["tree"]
        print(f"From the command to the first tree to name: {time.perf_counter() - started:.2f} s")
        seconds = []
        for _ in range(NAMES):
            started = time.perf_counter()
            edit = {"edit": "Name", "trees": [tree], "species": truth[tree["id"]]}
            http.post(f"{project}/edit", json=edit).raise_for_status()
            http.get("api/status")
            tree = screen("name")["tree"]
            seconds.append(time.perf_counter() - started)
        print(
            f"A name, to the next tree: median {median(seconds):.2f} s, most {max(seconds):.2f} s"
        )

        started = time.perf_counter()
        edit = {"edit": "Split", "tree": tree, "photos": [tree["photos"][0]["id"]]}
        http.post(f"{project}/edit", json=edit).raise_for_status()
        screen("trees")
        print(f"Splitting a tree: {time.perf_counter() - started:.2f} s")
        for name in ("trees", "groups", "check", "results"):
            started = time.perf_counter()
            screen(name)
            print(f"The screen {name}: {time.perf_counter() - started:.2f} s")
        started = time.perf_counter()
        http.post(f"{project}/task", json={"task": "Export", "format": "xlsx"})
        while (task := http.get("api/status").json()["project"]["task"])["state"] == "running":
            time.sleep(0.3)
        print(f"The workbook: {task['state']} in {time.perf_counter() - started:.1f} s")
        peak = re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{process.pid}/status").read_text())[1]
        print(f"Peak memory: {int(peak) / 1000:,.0f} MB")
        process.terminate()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        truth = make_project(Path(scratch), int(sys.argv[1]) if sys.argv[1:] else 10_000)
        size = next(Path(scratch).glob("*.sqlite")).stat().st_size
        print(f"The project's file: {size / 1e6:,.0f} MB")
        measure(Path(scratch), truth)
