"""How well and how fast the field app learns: python benchmarks/phone_learning.py PART [BACKBONE]

The parts are accuracy, others and speed. Each drives an empty app in Chromium, with no network.
"""

import statistics
import sys
import tempfile
from collections import defaultdict
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from common import DATA, split_rows
from playwright.sync_api import expect, sync_playwright

from barkid.deployment.app_model import empty_app_model
from barkid.deployment.site import write_site
from barkid.deployment.web_runtime import fetch_runtime
from barkid.learning.backbones import load_backbone
from barkid.learning.bank import read_bank
from barkid.progress import QUIET

sys.path += [str(Path(__file__).parents[1] / it) for it in ("scripts", "tests", "tests/field_app")]
from make_banks import write_bank
from phone import Phone, first_format_tree
from support import find_chromium, hosted

RUN = 5
STORED_TREES, STORED_SPECIES, TIMED_TREES = 2000, 50, 9
STORE_EXAMPLES = """async ([trees, width]) => {
  const { keepExample } = await import("./phone/database.js");
  const { setup } = await import("./phone/setup.js");
  await Promise.all(trees.map(({ id, number, confirmed, photos }) => keepExample(
    { id, number, species: confirmed, photos: photos[0].id, backbone: setup.model.backbone_id },
    Float32Array.from({ length: width }, Math.random),
    "data:image/jpeg;base64," + "A".repeat(20_000))));
}"""
# From the tap on a name until the tree is stored and ready to be suggested, and that is drawn.
TIME_LEARNING = """async () => {
  const { learned } = await import("./phone/learned.js");
  const { answers } = await import("./phone/answers.js");
  const [before, started] = [learned.examples.length, performance.now()];
  document.querySelector(".picker .choice").click();
  while (learned.examples.length === before || learned.unprepared.length) {
    await new Promise((done) => answers.addEventListener("change", done, { once: true }));
  }
  await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
  return performance.now() - started;
}"""

expect.set_options(timeout=300_000)


@contextmanager
def empty_app(work, backbone, species):
    model = empty_app_model(backbone, QUIET)
    write_site(work / "site", species, model, fetch_runtime(QUIET))
    with hosted(work / "site") as (url, stop), sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=find_chromium())
        with Phone(chromium, url, work) as phone:
            phone.sees("Ready for offline use")
            stop()
            phone.context.set_offline(True)
            phone.reload()
            yield phone


def photograph(phone, photos):
    """Records a new tree, and gives its address."""
    phone.page.evaluate("location.hash = '#new'")
    expect(phone.page.locator("figure")).to_have_count(0)
    phone.add(*photos)
    return phone.page.evaluate("location.hash")


def teach(phone, species, photos):
    photograph(phone, photos)
    phone.search_species(species)
    phone.page.keyboard.press("Enter")
    expect(phone.page.locator(".answer")).to_contain_text("learn")


def suggested_at(phone, address):
    phone.page.evaluate(
        "(hash) => new Promise((done) => ((onhashchange = done), (location.hash = hash)))", address
    )
    return suggested(phone)


def suggested(phone):
    phone.sees_no("Looking…")
    return phone.page.locator(".shortlist .species").all_inner_texts()


def report(title, truths, suggestions):
    pairs = list(zip(truths, suggestions, strict=True))
    first = sum([truth] == names[:1] for truth, names in pairs)
    shown = sum(truth in names for truth, names in pairs)
    print(
        f"{title}: {first} of {len(pairs)} right first ({first / len(pairs):.1%}), and "
        f"{shown / len(pairs):.1%} among those shown"
    )


def runs_of(paths):
    return [paths[start : start + RUN] for start in range(0, len(paths) - RUN + 1, RUN)]


def accuracy(work, name):
    """Every second species of BarkVN-50, under a whitening that is made from the others."""
    photos = defaultdict(lambda: defaultdict(list))
    for row in split_rows("block"):
        photos[row["label"]][row["split"]].append(row["path"])
    # Two labels are one species, and it must not be in both halves.
    labels_of = defaultdict(list)
    for label in sorted(photos):
        labels_of[label.removesuffix(" A.Juss")].append(label)
    species = list(labels_of)
    tested, others = species[::2], [label for it in species[1::2] for label in labels_of[it]]
    write_bank(name, work / "bank.npz", others)
    backbone = replace(load_backbone(name, None, QUIET), bank=work / "bank.npz")
    later = [(it, run) for it in tested for run in runs_of(photos[it]["test"])]
    truths = [truth for truth, _ in later]

    def teach_each(thirds):
        """The run that starts this many thirds of the way through a species' training photos."""
        for it in tested:
            runs = runs_of(photos[it]["train"])
            teach(phone, it, runs[thirds * len(runs) // 3])

    with empty_app(work, backbone, tested) as phone:
        teach_each(0)
        visits = [(photograph(phone, run), suggested(phone)) for _, run in later]
        report(f"{name}, {len(tested)} species, one run", truths, [names for _, names in visits])
        teach_each(1)
        teach_each(2)
        again = [suggested_at(phone, address) for address, _ in visits]
        report(f"{name}, {len(tested)} species, three runs", truths, again)


def others(work, name):
    """bark101-part, under the whitening that barkid ships. Each photo is a tree."""
    train, test = (
        [(f"Species {it.parent.name}", it) for it in sorted(DATA.glob(f"bark101-part/{split}/*/*"))]
        for split in ("train", "test")
    )
    species = sorted({label for label, _ in train})
    with empty_app(work, load_backbone(name, None, QUIET), species) as phone:
        for label, photo in train:
            teach(phone, label, [photo])
        suggestions = []
        for _, photo in test:
            photograph(phone, [photo])
            suggestions.append(suggested(phone))
    report(f"{name}, bark101-part", [label for label, _ in test], suggestions)


def speed(work, name):
    """The stored trees have made-up features, so only the times mean anything."""
    backbone = load_backbone(name, None, QUIET)
    photos = [row["path"] for row in split_rows("block")[:: 50 * RUN]]
    trees = [
        first_format_tree(at + 1, [1], confirmed=f"Species {at % STORED_SPECIES}")
        | {"exportedRevision": 1, "wasPacked": True}
        for at in range(STORED_TREES)
    ]
    with empty_app(work, backbone, []) as phone:
        phone.page.evaluate("location.hash = '#settings'")
        phone.store(trees, restarts=False)
        phone.page.evaluate(STORE_EXAMPLES, [trees, len(read_bank(backbone.bank).variances)])
        phone.reload()
        session = phone.context.new_cdp_session(phone.page)
        for slower in (1, 4):
            session.send("Emulation.setCPUThrottlingRate", {"rate": slower})
            times = []
            for photo in photos[:TIMED_TREES]:
                photograph(phone, [photo])
                phone.settle()
                times.append(phone.page.evaluate(TIME_LEARNING))
            print(
                f"{name}, {STORED_TREES:,} trees stored, slowed {slower} times: a tree is learned "
                f"in {statistics.median(times):.0f} ms (median), and {max(times):.0f} ms at most"
            )


if __name__ == "__main__":
    sys.stdout.reconfigure(line_buffering=True)
    parts = {it.__name__: it for it in (accuracy, others, speed)}
    if len(sys.argv) < 2 or sys.argv[1] not in parts:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as scratch:
        parts[sys.argv[1]](Path(scratch), sys.argv[2] if sys.argv[2:] else "best")
