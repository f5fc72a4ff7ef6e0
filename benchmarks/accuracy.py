"""Every accuracy figure in docs/results.md: python benchmarks/accuracy.py [BACKBONE]...

Each model is fitted with default options, and scored on test rows through `barkid identify`.
"""

import csv
import json
import os
import random
import shutil
import sys
import tempfile
from collections import defaultdict, deque
from itertools import islice
from pathlib import Path
from statistics import mean

from common import BARKID, DATA, split_rows, timed

import barkid
from barkid.learning.backbones import load_backbone
from barkid.model.bark import BarkReader
from barkid.parallel import map_in_order
from barkid.photos.reader import read_photo
from barkid.progress import QUIET, SILENT

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "scripts"))
from make_banks import write_bank

PHOTOS_PER_TREE = 5
BARK101 = DATA / "bark101-part"
# It is the same species as another label, so it could be neither known nor unknown.
SECOND_KHAYA = "Khaya senegalensis A.Juss"
LEFT_OUT_DRAWS = {2: 8, 3: 6, 12: 4, 36: 14}
"""How many models of each number of species. Those of 36 leave each species out twice."""
MOST_UNKNOWN = 12


class Bench:
    def __init__(self, work):
        self.work = work
        self.cache = os.environ.setdefault("BARKID_CACHE", str(work))

    def table(self, rows):
        with (path := self.work / "table.csv").open("w", newline="", encoding="utf-8") as file:
            writer = csv.DictWriter(file, list(rows[0]))
            writer.writeheader()
            writer.writerows(rows)
        return path

    def fit(self, title, data, backbone, *more):
        model = self.work / "model.barkid"
        options = ["--backbone", backbone, "--output", model, "--force", *more]
        run = timed(*BARKID, "fit", data, *options, cache=self.cache)
        card = json.loads(timed(*BARKID, "info", "--json", "--model", model).output)
        expected = card["estimate"]["scores"]["accuracy"]
        cost = f"{run.seconds:.1f} s, {run.megabytes:.0f} MB"
        print(f"{backbone}, {title}: {cost}, expects {expected:.1%}")
        return ["--model", model]

    def identify(self, model, *arguments):
        return timed(*BARKID, "identify", *model, "--format=jsonl", *arguments).rows

    def score(self, model, rows):
        results = self.identify(model, *(row["path"] for row in rows))
        report("test photos", results, [row["label"] for row in rows])

    def identify_runs(self, model, rows):
        by_label = defaultdict(list)
        for row in rows:
            by_label[row["label"]].append(row)
        grouped = [
            row | {"tree": f"{label} {number // PHOTOS_PER_TREE}"}
            for label, members in by_label.items()
            for number, row in enumerate(
                members[: len(members) // PHOTOS_PER_TREE * PHOTOS_PER_TREE]
            )
        ]
        return self.identify(model, DATA / "barkvn50", "--trees", self.table(grouped))

    def robustness(self, model):
        (scenes := self.work / "scenes").mkdir(exist_ok=True)
        for scene in sorted(DATA.glob("backgrounds/*.jpg"))[3::4]:  # No finder learned these.
            shutil.copyfile(scene, scenes / scene.name)
        options = [DATA / "barkvn50-block.csv", *model, "--backgrounds", scenes, "--json"]
        plain = json.loads(timed(*BARKID, "evaluate", *options).output)
        print(f"  calibration error {plain['ece']:.3f}; top-1, identified and named wrongly:")
        for name, it in {"as taken": plain, **plain["robustness"]}.items():
            wrong = it["identified"] * (1 - (it["identified_right"] or 0))
            print(f"    {name}: {it['accuracy']:.1%}, {it['identified']:.1%}, {wrong:.1%}")

    def unknown(self, model, title, *paths):
        rows = self.identify(model, *paths)
        no_bark = sum(row["reason"] == "no bark" for row in rows) / len(rows)
        print(
            f"  {title}: {share_named(rows):.1%} of {len(rows)} identified, {no_bark:.1%} no bark"
        )


def report(title, results, labels):
    best = [row["candidates"] and row["candidates"][0]["label"] for row in results]
    right = [answer == label for answer, label in zip(best, labels, strict=True)]
    named = [ok for ok, row in zip(right, results, strict=True) if row["status"] == "identified"]
    print(
        f"  {len(right)} {title}: top-1 {sum(right) / len(right):.1%}, identified "
        f"{len(named) / len(right):.1%}, right among them {sum(named) / max(len(named), 1):.1%}"
    )


def share_named(results):
    return sum(row["status"] == "identified" for row in results) / len(results)


def test_rows(rows):
    return [row for row in rows if row["split"] == "test"]


def score_block(bench, model, *, robustness=True):
    bench.score(model, rows := test_rows(split_rows("block")))
    runs = bench.identify_runs(model, rows)
    report("runs of five", runs, [row["recorded_species"] for row in runs])
    bench.unknown(model, "not bark", DATA / "not-bark")
    bench.unknown(model, "Bark-101", BARK101)
    if robustness:
        bench.robustness(model)


def left_out_draws(labels, size):
    """Known, unknown and banked species. Each shuffle's species take turns to be unknown."""
    unknown, shuffler = min((len(labels) - size + 1) // 2, MOST_UNKNOWN), random.Random(size)
    while True:
        order = deque(shuffler.sample(labels, len(labels)))
        for _ in range(len(labels) // unknown):
            turn = list(order)
            yield turn[:size], turn[size : size + unknown], turn[size + unknown :]
            order.rotate(unknown)


def score_left_out(bench, backbone, split="test"):
    """Known and unknown species by runs of five, with a bank that has neither."""
    block = [row for row in split_rows("block") if row["label"] != SECOND_KHAYA]
    labels, readings = sorted({row["label"] for row in block}), defaultdict(list)
    frozen, scored = (
        load_backbone(backbone, None, QUIET),
        [it for it in block if it["split"] == split],
    )
    reader = BarkReader(frozen.graph, frozen.finder)
    read = map_in_order(
        lambda it: reader.read(it["path"], read_photo(it["path"], frozen.info.side)), scored
    )
    for row, reading in zip(scored, read, strict=True):
        readings[row["label"]].append(reading)

    for size, draws in LEFT_OUT_DRAWS.items():
        named, wrong, unknown_runs, unknown_photos = [], [], [], []
        for known, unknown, banked in islice(left_out_draws(labels, size), draws):
            write_bank(backbone, bank := bench.work / "bank.npz", banked)
            table = bench.table([row for row in block if row["label"] in known])
            options = {"backbone": backbone, "bank": bank, "force": True, "progress": SILENT}
            model = barkid.load(barkid.fit(table, bench.work / "few.barkid", **options).path)
            for label in (*known, *unknown):
                seen = list(map(model.judge, readings[label]))
                names = names_of_runs(model, seen)
                if label in known:
                    named += map(bool, names)
                    wrong += [name not in (None, label) for name in names]
                else:
                    unknown_runs += map(bool, names)
                    unknown_photos += [it.status == "identified" for it in seen]
        print(
            f"{backbone}, {draws} models of {size} species: of {len(named)} known runs "
            f"{mean(named):.1%} identified, {mean(wrong):.1%} wrongly; of {len(unknown_runs)} "
            f"unknown runs {mean(unknown_runs):.1%}, and of their photos {mean(unknown_photos):.1%}"
        )


def names_of_runs(model, predictions):
    starts = range(0, len(predictions) - PHOTOS_PER_TREE + 1, PHOTOS_PER_TREE)
    verdicts = (model.judge_together(predictions[at : at + PHOTOS_PER_TREE]) for at in starts)
    labels = [it.label for it in model.card.labels]
    return [
        labels[it.probabilities.argmax()] if it.status == "identified" else None for it in verdicts
    ]


def main(bench, backbone):
    block = DATA / "barkvn50-block.csv"
    if backbone == "builtin":
        print("built-in model, block split")
        score_block(bench, [])
    elif backbone == "finest":
        score_block(bench, bench.fit("block split", block, backbone), robustness=False)
    else:
        score_block(bench, bench.fit("block split", block, backbone))
        bench.fit("block split again, from the cache", block, backbone)
        for name in ("random", "ten"):
            model = bench.fit(
                f"{name} split", DATA / f"barkvn50-{name}.csv", backbone, "--bank=none"
            )
            bench.score(model, test_rows(split_rows(name)))
    rows = [{"path": it, "label": it.parent.name} for it in sorted(BARK101.glob("test/*/*"))]
    bench.score(bench.fit("Bark-101", BARK101, backbone), rows)
    if backbone in ("best", "fast"):
        score_left_out(bench, backbone)


if __name__ == "__main__":
    sys.stdout.reconfigure(line_buffering=True)
    with tempfile.TemporaryDirectory() as folder:
        for name in sys.argv[1:] or ["builtin", "best", "finest", "fast"]:
            main(Bench(Path(folder)), name)
