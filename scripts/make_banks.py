"""Write the bank of other barks for each backbone, into src/barkid/learning/priors.

    python scripts/make_banks.py [BACKBONE]...

It is made from every third training photo of BarkVN-50's block split. Make the finders first.
"""

import sys
from pathlib import Path

import numpy as np

from barkid.datasets.dataset import load_dataset
from barkid.learning.backbones import PRETRAINED, PRIORS, load_backbone
from barkid.learning.features import extract_features
from barkid.learning.texture_head import make_bank
from barkid.progress import QUIET

BLOCK = Path(__file__).resolve().parents[2] / "shared" / "data" / "barkvn50-block.csv"


def write_bank(backbone, path, labels=None):
    """Of `labels` alone, if they are given."""
    samples = [it for it in load_dataset(BLOCK, None, QUIET).samples if it.split == "train"][::3]
    chosen = [sample for sample in samples if labels is None or sample.label in labels]
    entries, _ = extract_features(chosen, load_backbone(backbone, None, QUIET), QUIET)
    targets = np.unique([entry.sample.label for entry in entries], return_inverse=True)[1]
    make_bank(np.stack([entry.content for entry in entries]), targets).write(path)


if __name__ == "__main__":
    for name in sys.argv[1:] or [*PRETRAINED, "builtin"]:
        write_bank(name, PRIORS / f"{name}-bank.npz")
