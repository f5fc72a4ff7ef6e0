"""Give the built-in model its bark finder, and fit its head again on the bark that this finds.

    python scripts/refit_builtin_head.py

Run it after `barkid train --recipe builtin` and scripts/make_bark_finders.py.
The network itself stays as it is.
"""

from pathlib import Path

import msgspec

from barkid.datasets.dataset import load_dataset
from barkid.datasets.partition import capture_order
from barkid.datasets.scan import examine, scan
from barkid.learning import training_set
from barkid.learning.backbones import backbone_of
from barkid.learning.calibration import judge
from barkid.learning.own_head import choose_head
from barkid.model.bark import BarkReader
from barkid.model.card import FORMAT_VERSION
from barkid.model.file import BUILTIN, ModelFile, write_model
from barkid.progress import QUIET
from barkid.version import __version__

BLOCK = Path(__file__).resolve().parents[2] / "shared" / "data" / "barkvn50-block.csv"


def main():
    old = ModelFile()
    frozen, labels, memory = backbone_of(old), old.card.labels, old.memory
    samples = load_dataset(BLOCK, None, QUIET).samples
    read, _ = scan(samples, lambda path: examine(path, frozen.info.side), QUIET)
    remembered = {photo.hash for photo in memory.photos}
    entries = capture_order(
        [it for it in read if it.facts.hash in remembered or it.sample.split == "test"]
    )
    head = choose_head(BarkReader(frozen.graph, frozen.finder), entries, labels, QUIET)
    used = [entry for entry in entries if entry.sample.split != "test"]
    card = msgspec.structs.replace(
        old.card,
        format_version=FORMAT_VERSION,
        barkid_version=__version__,
        head=head.name,
        thresholds=head.calibration.thresholds,
        estimate=training_set.estimate(used, labels, head.val, head.calibration, "the val rows"),
        test=judge(head.test, head.calibration, labels)[0],
        credit=frozen.credit,
    )
    write_model(BUILTIN, card, frozen.graph, head.graph, memory, finder=frozen.finder)
    print(card.head, card.estimate.scores, card.estimate.by_tree, card.thresholds, sep="\n")


if __name__ == "__main__":
    main()
