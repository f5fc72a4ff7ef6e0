"""CPU time of the readers at two sizes: python benchmarks/readers.py [NAME ...]

The inputs are made up, and the photos are empty files, since no reader looks at one. A reader that
is linear takes as many times longer as its input is larger.
"""

import csv
import sys
import tempfile
import time
import uuid
from functools import partial
from pathlib import Path

import numpy as np
import openpyxl

from barkid.photos.facts import Facts
from barkid.progress import Progress

TREES_IN_A_PLOT = 20
TREES_ON_A_CARD = 4_000


class Silent(Progress):
    def notice(self, message):
        pass

    status = notice


def read_survey(folder, trees):
    from barkid.inventory import read
    from barkid.inventory.options import Purpose, TableOptions

    return read.read_survey([folder], [trees], TableOptions(), Purpose.SURVEY, 30, Silent()).trees


def find_duplicates(facts):
    from barkid.datasets.duplicates import duplicate_sets

    return duplicate_sets(facts)


def touch(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.touch()


def write_csv(path, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(rows)
    return path


def position(tree):
    return f"{46 + tree / 1e6:.6f}", f"{9 + tree / 1e6:.6f}"


def folders(work, size):
    for tree in range(size):
        touch(work / f"photos/t{tree}/1.jpg")
    return partial(read_survey, work / "photos", "folders")


def look_up(work, size):
    """The table is not beside the trees' folders, so each 1.jpg must be searched for."""
    folders(work, size)
    rows = [["tree", "path"], *([tree, f"t{tree}/1.jpg"] for tree in range(size))]
    return partial(read_survey, work / "photos", write_csv(work / "t.csv", rows))


def table(work, size):
    """Two rows for each tree, which is numbered within its plot."""
    rows = [["plot", "tree", "path", "species", "latitude", "longitude", "date", "dbh", "crew"]]
    for row in range(size):
        plot, number = divmod(tree := row // 2, TREES_IN_A_PLOT)
        touch(work / (path := f"photos/{plot}/{row}.jpg"))
        rows.append([plot, number, path, f"sp{tree % 50}", *position(tree), "2026-03-14", 31, "A"])
    return partial(read_survey, work / "photos", write_csv(work / "t.csv", rows))


def field_sheet(work, size, first_only=False):
    """A row of camera numbers for each tree. Each card numbers its photos afresh."""
    header = "first photo" if first_only else "photos"
    rows = [["plot", "plot area m2", "tree", "folder", header, "dbh cm"]]
    for tree in range(size):
        plot, number = divmod(tree, TREES_IN_A_PLOT)
        card, place = divmod(tree, TREES_ON_A_CARD)
        first, last = 2 * place + 1, 2 * place + 2
        for photo in (first, last):
            touch(work / f"photos/card{card}/IMG_{photo:04}.JPG")
        photos = first if first_only else f"{first}-{last}"
        stems = f"{10 + tree % 70},{tree % 9}" + " + 12" * (tree % 10 == 0)
        rows.append([plot, 400, number, f"card{card}", photos, stems])
    return partial(read_survey, work / "photos", write_csv(work / "t.csv", rows))


def odk(work, size):
    plots = [["SubmissionDate", "plot", "today", "KEY", "ReviewState"]]
    stems = [["tree_no", "species", "gps-Latitude", "gps-Longitude", "bark", "PARENT_KEY", "KEY"]]
    for tree in range(size):
        plot, number = divmod(tree, TREES_IN_A_PLOT)
        key = f"uuid:{uuid.UUID(int=plot)}"
        if not number:
            plots.append(["2026-03-14T10:00:00Z", plot, "2026-03-14", key, ""])
        touch(work / f"media/{tree}.jpg")
        stems.append([number, "Musa", *position(tree), f"{tree}.jpg", key, f"{key}/stem[{number}]"])
    write_csv(work / "f-stem.csv", stems)
    return partial(read_survey, work / "media", write_csv(work / "f.csv", plots))


def kobo(work, size):
    """Every submission's folder holds the same file names."""
    book = openpyxl.Workbook(write_only=True)
    plots, stems = book.create_sheet("form"), book.create_sheet("stems")
    plots.append(["plot", "today", "_uuid", "_index"])
    ties = ["_index", "_parent_table_name", "_parent_index"]
    stems.append(["tree_no", "species", "gps", "bark", *ties])
    for tree in range(size):
        plot, number = divmod(tree, TREES_IN_A_PLOT)
        key, point = str(uuid.UUID(int=plot)), "{} {} 0 4".format(*position(tree))
        if not number:
            plots.append([plot, "2026-03-14", key, plot + 1])
        touch(work / f"attachments/{key}/{number}.jpg")
        stems.append([number, "Musa", point, f"{number}.jpg", tree + 1, "form", plot + 1])
    book.save(work / "k.xlsx")
    return partial(read_survey, work / "attachments", work / "k.xlsx")


def signatures(_, size, alike=1, flipped=0.0):
    """Crowds of `alike` signatures, each with the share `flipped` of its crowd's bits changed."""
    random = np.random.default_rng(0)
    bits = random.integers(2, size=(size // alike, 256), dtype=np.uint8).repeat(alike, axis=0)
    bits ^= random.random(bits.shape, np.float32) < flipped
    texts = (row.tobytes().hex() for row in np.packbits(bits, axis=1))
    return partial(find_duplicates, [Facts(text, text) for text in texts])


CASES = {
    "folders": (folders, 3_000, 30_000),
    "look-up": (look_up, 3_000, 30_000),
    "table": (table, 20_000, 200_000),
    "ranges": (field_sheet, 10_000, 100_000),
    "first": (partial(field_sheet, first_only=True), 10_000, 100_000),
    "odk": (odk, 2_000, 20_000),
    "kobo": (kobo, 2_000, 20_000),
    "unlike": (signatures, 30_000, 300_000),
    "copies": (partial(signatures, alike=1_000, flipped=0.02), 30_000, 300_000),
    # Alike enough to share buckets, but seldom near duplicates: the search's worst case.
    "similar": (partial(signatures, alike=1_000, flipped=0.12), 30_000, 300_000),
}


def measure(prepare, size):
    """CPU seconds, and how many trees or sets of duplicates were found."""
    with tempfile.TemporaryDirectory() as work:
        job = prepare(Path(work), size)
        started = time.process_time()
        found = len(job())
        return time.process_time() - started, found


def main(names):
    measure(folders, 1), measure(signatures, 2)  # So that no import is timed.
    for name in names or CASES:
        prepare, *sizes = CASES[name]
        for size in sizes:
            seconds, found = measure(prepare, size)
            print(f"{name:8} {size:>7,}: {seconds:6.2f} s, {found:,} found", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
