"""The figures in docs/gather.md: python benchmarks/gather.py [two-commands] [own-trees] [speed]

Everything is gathered from the tests' server on loopback, and never from the real service.
"""

import json
import os
import sys
import tempfile
from collections import defaultdict
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np
from common import BARKID, DATA, split_rows, timed

from barkid.datasets.credits import Credit
from barkid.datasets.dataset import Sample
from barkid.learning.backbones import load_backbone
from barkid.learning.bank import read_bank
from barkid.learning.features import extract_features
from barkid.learning.gathered import photo_weights
from barkid.learning.head_graph import apply_head
from barkid.learning.texture_head import fit_texture_head
from barkid.progress import SILENT

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))
from gbif_server import FakeGbif, serving_gbif

BARK101 = DATA / "bark101-part"
DRAWS = 10


def commonest(count):
    """The training photos of Bark-101's species that have the most."""
    photos = {it.name: sorted(it.iterdir()) for it in sorted((BARK101 / "train").iterdir())}
    return dict(sorted(photos.items(), key=lambda item: -len(item[1]))[:count])


@contextmanager
def gathered(photos):
    """Runs `barkid gather` for these photos' species. Yields a folder to work in, and the run."""
    with tempfile.TemporaryDirectory() as folder, serving_gbif(FakeGbif(photos)) as origin:
        os.environ["BARKID_GBIF_URL"], work = origin, Path(folder)
        (work / "list.csv").write_text("\n".join(["species", *photos]), encoding="utf-8")
        options = ["--species", work / "list.csv", "--output", work / "bark"]
        yield work, timed(*BARKID, "gather", *options)


def two_commands():
    # Bark-101's labels are numbers, so these names are made up.
    species = {f"Arbor no{label}": paths for label, paths in commonest(8).items()}
    contents = {name: [it.read_bytes() for it in paths] for name, paths in species.items()}
    with gathered(contents) as (work, run):
        model, table = work / "model.barkid", work / "test.csv"
        print(run.output, timed(*BARKID, "fit", work / "bark", "--output", model).output)
        rows = [
            f"{path},{name}"
            for name, paths in species.items()
            for path in (BARK101 / "test" / paths[0].parent.name).iterdir()
        ]
        table.write_text("\n".join(["path,label", *rows]), encoding="utf-8")
        print(timed(*BARKID, "evaluate", table, "--model", model).output)


def speed():
    photo = next(iter(commonest(1).values()))[0].read_bytes()
    for species in (2, 20):
        # Bytes after a JPEG's end make it another file, of the size that Pl@ntNet sends.
        photos = {
            f"Arbor no{it}": [(photo + b"%d %d" % (it, n)).ljust(100_000) for n in range(150)]
            for it in range(species)
        }
        with gathered(photos) as (_, run):
            print(f"{150 * species:,} photos: {run.seconds:.1f} s")


def features_of(paths, backbone):
    samples = [Sample(str(path), "") for path in paths]
    entries, _ = extract_features(samples, load_backbone(backbone, None, SILENT), SILENT)
    return {Path(entry.sample.path): entry.content for entry in entries}


def bark101_forest(photos, looks, random):
    """Ten photos of each species are the user's trees: five to add, and five to score.

    With `looks`, they are the ten most like a random one, as the trees of one wood might be.
    """
    for label, paths in photos.items():
        paths = [paths[it] for it in random.permutation(len(paths))]
        if looks:
            likeness = {path: looks[path] @ looks[paths[0]] for path in paths}
            paths.sort(key=likeness.get, reverse=True)
        forest = [paths[it] for it in random.permutation(10)]
        own = [Sample(it, label, it.name) for it in forest[:5]]
        yield [Sample(it, label, credit=Credit()) for it in paths[10:]], own, forest[5:]


def barkvn_forest(rows, random):
    """The block split's training photos are gathered. Six val photos are two trees to add."""
    by_label = defaultdict(lambda: defaultdict(list))
    for row in rows:
        by_label[row["label"]][row["split"]].append(row["path"])
    labels = [label for label, it in by_label.items() if len(it["val"]) >= 14]
    for label in random.choice(labels, 12, replace=False):
        train, val = by_label[label]["train"], by_label[label]["val"]
        own = [Sample(path, label, str(at // 3)) for at, path in enumerate(val[:6])]
        yield [Sample(it, label, credit=Credit()) for it in train], own, val[6:]


def top_1(forest, features, bank, added, *, weighted):
    """`added` is the numbers of the species whose own trees are learned."""
    learned = [
        replace(sample, label=number)
        for number, (web, own, _) in enumerate(forest)
        for sample in (web + own if number in added else web)
    ]
    head = fit_texture_head(
        np.stack([features[it.path] for it in learned]),
        np.array([it.label for it in learned]),
        np.arange(len(learned)),
        len(forest),
        bank,
        photo_weights(learned) if weighted else None,
    )
    truths = [number for number, (*_, paths) in enumerate(forest) for _ in paths]
    scored = np.stack([features[path] for *_, paths in forest for path in paths])
    return np.mean(apply_head(head, scored, np.arange(len(scored))).scores.argmax(1) == truths)


def own_trees():
    photos = commonest(6)
    paths = [path for each in photos.values() for path in each]
    rows = [row for row in split_rows("block") if row["split"] != "test"]
    features = features_of([*paths, *(row["path"] for row in rows)], "best")
    # Another network says which photos look alike, so that the one on trial does not.
    looks = np.stack([it[0] for it in features_of(paths, "fast").values()], dtype=np.float32)
    looks = (looks - looks.mean(0)) / (looks.std(0) + 1e-6)
    looks = dict(zip(paths, looks / np.linalg.norm(looks, axis=1, keepdims=True), strict=True))
    bank = read_bank(load_backbone("best", None, SILENT).bank)
    trials = {
        "Bark-101, alike": (lambda random: bark101_forest(photos, looks, random), bank),
        "Bark-101, any": (lambda random: bark101_forest(photos, None, random), bank),
        "BarkVN-50": (lambda random: barkvn_forest(rows, random), None),  # The bank has seen it.
    }
    for title, (draw, bank) in trials.items():
        results = defaultdict(list)
        for seed in range(DRAWS):
            forest = list(draw(np.random.default_rng([1, seed])))
            results["gathered only"].append(top_1(forest, features, bank, [], weighted=False))
            for which, step in (("all", 1), ("half", 2)):
                for weighted in (False, True):
                    added = range(0, len(forest), step)
                    results[f"{which}, {'weighted' if weighted else 'equal'}"].append(
                        top_1(forest, features, bank, added, weighted=weighted)
                    )
        means = {name: f"{np.mean(it):.1%}" for name, it in results.items()}
        gains = np.subtract(results["all, weighted"], results["all, equal"])
        error = gains.std(ddof=1) / np.sqrt(DRAWS)
        print(title, json.dumps(means), f"gain {gains.mean():.1%} ± {error:.1%}", flush=True)


if __name__ == "__main__":
    parts = {"two-commands": two_commands, "own-trees": own_trees, "speed": speed}
    for name in sys.argv[1:] or parts:
        parts[name]()
