"""Every accuracy figure in docs/results.md: python benchmarks/accuracy.py [BACKBONE]...

Each model is fitted with default options, and scored on test rows through `barkid identify`.
"""

import csv
import json
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

from common import BARKID, DATA, split_rows, timed

PHOTOS_PER_TREE = 5
BARK101 = DATA / "bark101-part"


class Bench:
    def __init__(self, work):
        self.work = work

    def table(self, rows):
        with (path := self.work / "table.csv").open("w", newline="", encoding="utf-8") as file:
            writer = csv.DictWriter(file, list(rows[0]))
            writer.writeheader()
            writer.writerows(rows)
        return path

    def fit(self, title, data, backbone):
        model = self.work / "model.barkid"
        options = ["--backbone", backbone, "--output", model, "--force"]
        run = timed(*BARKID, "fit", data, *options, cache=self.work)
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

    def score_trees(self, model, rows):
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
        results = self.identify(model, DATA / "barkvn50", "--trees", self.table(grouped))
        report("runs of five", results, [row["recorded_species"] for row in results])

    def robustness(self, model):
        options = [DATA / "barkvn50-block.csv", *model, "--robustness", "--json"]
        plain = json.loads(timed(*BARKID, "evaluate", *options).output)
        print(f"  calibration error {plain['ece']:.3f}; changes in top-1 and in identified:")
        for name, it in plain["robustness"].items():
            changes = (f"{100 * (it[key] - plain[key]):+.1f}" for key in ("accuracy", "identified"))
            print(f"    {name}: {', '.join(changes)}")

    def strangers(self, model, title, *paths):
        named = [row["status"] == "identified" for row in self.identify(model, *paths)]
        print(f"  {title}: {sum(named) / len(named):.1%} of {len(named)} identified")


def report(title, results, labels):
    best = [row["candidates"][0]["label"] for row in results]
    right = [answer == label for answer, label in zip(best, labels, strict=True)]
    named = [ok for ok, row in zip(right, results, strict=True) if row["status"] == "identified"]
    print(
        f"  {len(right)} {title}: top-1 {sum(right) / len(right):.1%}, identified "
        f"{len(named) / len(right):.1%}, right among them {sum(named) / max(len(named), 1):.1%}"
    )


def test_rows(rows):
    return [row for row in rows if row["split"] == "test"]


def score_block(bench, model, *, robustness=True):
    bench.score(model, rows := test_rows(split_rows("block")))
    bench.score_trees(model, rows)
    bench.strangers(model, "not bark", DATA / "not-bark")
    bench.strangers(model, "Bark-101", BARK101)
    if robustness:
        bench.robustness(model)


def score_left_out(bench):
    block = split_rows("block")
    labels = sorted({row["label"] for row in block})
    for known in (set(labels) - set(labels[::5]), set(labels[:21:5])):
        table = bench.table([row for row in block if row["label"] in known])
        model = bench.fit(f"{len(known)} labels", table, "best")
        others = [row["path"] for row in test_rows(block) if row["label"] not in known]
        bench.strangers(model, "the other labels", *others)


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
            model = bench.fit(f"{name} split", DATA / f"barkvn50-{name}.csv", backbone)
            bench.score(model, test_rows(split_rows(name)))
    rows = [{"path": it, "label": it.parent.name} for it in sorted(BARK101.glob("test/*/*"))]
    bench.score(bench.fit("Bark-101", BARK101, backbone), rows)
    if backbone == "best":
        score_left_out(bench)


if __name__ == "__main__":
    sys.stdout.reconfigure(line_buffering=True)
    with tempfile.TemporaryDirectory() as folder:
        for name in sys.argv[1:] or ["builtin", "best", "finest", "fast"]:
            main(Bench(Path(folder)), name)
