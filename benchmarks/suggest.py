"""The figures in docs/suggest.md, and those on bursts in docs/surveys.md.

    python benchmarks/suggest.py naming [BACKBONE]...
    python benchmarks/suggest.py bursts [BACKBONE]...
    python benchmarks/suggest.py speed

The first two read the photos in ../shared once, which takes minutes, and then use barkid's cache.
The shipped banks learned from BarkVN-50, so its species are never judged with those.
"""

import resource
import sys
import tempfile
import time
from dataclasses import replace
from datetime import datetime, timedelta
from functools import partial
from itertools import accumulate, groupby
from pathlib import Path

import msgspec
import numpy as np
from common import DATA, split_rows

from barkid.datasets.dataset import Sample
from barkid.learning.bank import read_bank
from barkid.learning.bark_space import BarkSpace, TreeBark, TreePoint
from barkid.learning.features import extract_features
from barkid.learning.texture_head import make_bank
from barkid.photos.metadata import Metadata
from barkid.photos.photo import Photo
from barkid.progress import SILENT
from barkid.suggesting.basis import load_basis
from barkid.survey.cache import CachedEmbedder

AT_ONCE = 5
RANDOM_ORDERS = 10
FOLDS = 4
BURSTS = 500
"""Of each kind, in each fold."""


def species_of(label):
    return label.removesuffix(" A.Juss")  # Two of BarkVN-50's labels name one species.


def predict(basis, paths):
    return list(CachedEmbedder(basis.embedder, SILENT).predict([Photo(str(it)) for it in paths]))


def rolls(basis, split):
    """Each label's species, and its photos in the order in which they were taken."""
    rows = [row for row in split_rows("block") if row["split"] == split]
    return [
        (species_of(label), predict(basis, [row["path"] for row in own]))
        for label, own in groupby(rows, lambda row: row["label"])
    ]


def held_out_folds(basis, folder):
    """For each quarter of BarkVN-50's species, a basis whose bank is of the other species."""
    rows = [row for row in split_rows("block") if row["split"] == "train"][::3]
    samples = [Sample(str(row["path"]), species_of(row["label"]), None) for row in rows]
    entries, _ = extract_features(samples, basis.backbone, SILENT)
    features = np.stack([entry.content for entry in entries])
    species, numbers = np.unique([entry.sample.label for entry in entries], return_inverse=True)
    for fold in range(FOLDS):
        others, bank = numbers % FOLDS != fold, Path(folder) / f"{fold}.npz"
        make_bank(features[others], np.unique(numbers[others], return_inverse=True)[1]).write(bank)
        yield set(species[fold::FOLDS]), with_bank(basis, bank)


def with_bank(basis, bank):
    return replace(basis, backbone=replace(basis.backbone, bank=bank))


def runs_of_five(labelled_rolls):
    return [
        (species, photos[start : start + 5])
        for species, photos in labelled_rolls
        for start in range(0, len(photos) - 4, 5)
    ]


def simulate(suggester, truth, most, order=None):
    """After each five names: the share of all trees right, and those identified and right."""
    names, stages = {}, {}
    suggestions = suggester.suggest(names)
    while len(names) < most:
        asked = [tree for tree, ask in enumerate(suggestions.asks) if ask and ask <= AT_ONCE]
        chosen = asked if order is None else order[len(names) : len(names) + AT_ONCE]
        names |= {tree: truth[tree] for tree in chosen}
        suggestions = suggester.suggest(names)
        unnamed = [tree for tree in range(len(truth)) if tree not in names]
        right = {tree for tree in unnamed if suggestions.candidates(tree)[0][0] == truth[tree]}
        identified = {tree for tree in unnamed if suggestions.statuses[tree] == "identified"}
        share_right = (len(names) + len(right)) / len(truth)
        stages[len(names)] = share_right, len(identified), len(identified & right)
    return stages


def report_naming(title, basis, trees, shown):
    truth = [species for species, _ in trees]
    barks = [basis.tree_bark(photos) for _, photos in trees]
    suggester = basis.suggester(basis.fit_space(barks).place(barks))
    print(f"\n{title}: {len(trees)} trees of {len(set(truth))} species")
    groups = np.array(suggester.suggest({}).groups)
    members = [np.array(truth)[groups == group] for group in set(groups)]
    pure = sum(np.unique(it, return_counts=True)[1].max() for it in members) / len(truth)
    print(f"{len(members)} groups; {pure:.1%} of trees are of their group's main species")

    asked = simulate(suggester, truth, shown[-1])
    orders = (np.random.default_rng(seed).permutation(len(truth)) for seed in range(RANDOM_ORDERS))
    at_random = [simulate(suggester, truth, shown[-1], order.tolist()) for order in orders]
    print("Names | Right, as asked | Right, random order | Unnamed trees identified | Wrongly")
    for names in shown:
        right, identified, correct = asked[names]
        random = np.mean([stages[names][0] for stages in at_random])
        share = identified / (len(truth) - names)
        print(f"{names} | {right:.1%} | {random:.1%} | {share:.0%} | {identified - correct}")
    for name, runs in ("As asked", [asked]), ("In random order", at_random):
        counts = np.array([stage[1:] for stages in runs for stage in stages.values()])
        identified, correct = counts[counts[:, 0] > 0].T
        worst = (correct / identified).min(initial=1)
        print(
            f"{name}, over all stages: {correct.sum()} of {identified.sum()} identified are "
            f"right; {worst:.1%} at the worst stage"
        )
    report_wrong_names(suggester, truth)


def report_wrong_names(suggester, truth):
    """A third of the trees are named, and one name in ten is that of another species."""
    random = np.random.default_rng(0)
    names = {tree: truth[tree] for tree in random.permutation(len(truth))[::3].tolist()}
    wrong = set(list(names)[::10])
    for tree in wrong:
        names[tree] = str(random.choice(sorted(set(truth) - {truth[tree]})))
    doubted = {doubt.tree for doubt in suggester.suggest(names).doubtful_names}
    print(
        f"Doubted {len(doubted & wrong)} of {len(wrong)} wrong names, "
        f"and {len(doubted - wrong)} of {len(names) - len(wrong)} right ones"
    )


def naming(basis, folder):
    training = rolls(basis, "train")
    shown = [5, 25, 50, 75, 100, 150]
    report_naming("BarkVN-50, no bank", with_bank(basis, None), runs_of_five(training), shown)
    for species, held_out in held_out_folds(basis, folder):
        own = runs_of_five(roll for roll in training if roll[0] in species)
        report_naming("A quarter of it, with the others' bank", held_out, own, [5, 10, 15, 20, 30])
    for part, shown in ("*", [5, 25, 75, 150, 225, 320]), ("test", [5, 25, 110]):
        paths = sorted(DATA.glob(f"bark101-part/{part}/*/*"))
        trees = [
            (path.parent.name, [it]) for path, it in zip(paths, predict(basis, paths), strict=True)
        ]
        report_naming(f"bark101-part/{part}", basis, trees, shown)


def bursts(basis, folder):
    """A tree is three to six consecutive test photos of one label."""
    every_roll, random, outcomes = rolls(basis, "test"), np.random.default_rng(0), []

    def draw_tree(photos):
        """Its photos, and the seconds before each: a short walk, and perhaps a pause as long."""
        size = random.integers(3, 7)
        start, pauses = random.integers(len(photos) - size + 1), random.integers(2, 7, size)
        pauses[[0, random.integers(1, size) * random.integers(2)]] = random.integers(10, 26, 2)
        return photos[start : start + size], pauses.tolist()

    for species, held_out in held_out_folds(basis, folder):
        own, changes = [roll for roll in every_roll if roll[0] in species], held_out.bark_changes
        for _ in range(BURSTS):
            name, photos = own[random.integers(len(own))]
            rivals = [other for its_name, other in own if its_name != name]
            first, pauses = draw_tree(photos)
            second, later_pauses = draw_tree(rivals[random.integers(len(rivals))])
            both, halfway = first + second, random.integers(1, len(first))
            timed, untimed = (
                taken_after(both, pauses + later_pauses),
                taken_after(both, [0] * len(both)),
            )
            outcomes.append(
                {
                    "Two species split rightly": changes.starts(timed) == [len(first)],
                    "One tree split": bool(changes.starts(timed[: len(first)])),
                    "Split rightly, where the second tree has two photos": changes.starts(
                        timed[: len(first) + 2]
                    )
                    == [len(first)],
                    "Two species split rightly, by bark alone": changes.starts(untimed)
                    == [len(first)],
                    "One tree split, by bark alone": bool(changes.starts(untimed[: len(first)])),
                    "Two parts of a tree flagged": changes.look_like_one(
                        first[:halfway], first[halfway:]
                    ),
                    "Two species flagged": changes.look_like_one(first, second),
                }
            )
    for outcome in outcomes[0]:
        print(f"{outcome} | {np.mean([it[outcome] for it in outcomes]):.2%}")


def taken_after(photos, pauses):
    times = (datetime(2026, 3, 14) + timedelta(seconds=it) for it in accumulate(pauses))
    return [
        msgspec.structs.replace(photo, metadata=Metadata(taken_at=moment.isoformat()))
        for photo, moment in zip(photos, times, strict=True)
    ]


def speed():
    """10,000 trees of five photos and 100 species, with made-up features as wide as `best`'s."""
    basis, random = load_basis(), np.random.default_rng(0)
    bank = read_bank(basis.backbone.bank)
    draw = partial(random.standard_normal, dtype=np.float32)
    kinds, deviations = random.integers(100, size=10_000), np.sqrt(bank.variances)
    barks = [
        TreeBark((bank.means[kind] + deviations * draw((5, len(deviations)))).astype(np.float16))
        for kind in kinds
    ]

    def timed(step, work):
        started, used = time.perf_counter(), time.process_time()
        result = work()
        seconds, used = time.perf_counter() - started, time.process_time() - used
        print(f"{step} | {seconds:.2f} s | {used:.2f} s of CPU time")
        return result

    space = timed("Learn the space", lambda: basis.fit_space(barks))
    points = timed("Place every tree", lambda: space.place(barks))
    kept_space, kept_points = space.to_bytes(), msgspec.msgpack.encode(points)
    names = {tree: f"species {kinds[tree]}" for tree in range(5000)}

    def reopen():
        BarkSpace.from_bytes(kept_space)
        suggester = basis.suggester(msgspec.msgpack.decode(kept_points, type=list[TreePoint]))
        suggester.suggest(names)
        return suggester

    suggester = timed("Group and judge them all, from those, with 5,000 names", reopen)
    timed("One more name", lambda: suggester.suggest(names | {5000: "species 0"}))
    print(f"Peak memory | {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MB")


if __name__ == "__main__":
    job, *backbones = sys.argv[1:]
    if job == "speed":
        speed()
    else:
        for backbone in backbones or ["best"]:
            print(f"\n== {backbone}")
            with tempfile.TemporaryDirectory() as folder:
                {"naming": naming, "bursts": bursts}[job](load_basis(backbone=backbone), folder)
