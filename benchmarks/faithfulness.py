"""Evidence maps against a random control: python benchmarks/faithfulness.py [MODEL [SPLIT]]"""

import csv
import random
import sys

import numpy as np
from common import DATA

import barkid
from barkid.explaining.evidence import EvidenceMapper
from barkid.explaining.faithfulness import against_chance
from barkid.parallel import map_in_order
from barkid.photos.reader import read_photo

PHOTOS = 200
GRIDS = (7, 14)


def main(model_path="builtin", split="test"):
    model = barkid.load(None if model_path == "builtin" else model_path)
    mapper = EvidenceMapper(model)
    with (DATA / "barkvn50-block.csv").open(encoding="utf-8") as file:
        paths = [DATA / row["path"] for row in csv.DictReader(file) if row["split"] == split]

    def measure(numbered):
        photo = read_photo(numbered[1], model.card.backbone.side)
        return against_chance(model, mapper, photo.pixels, numbered[0], GRIDS)

    results = list(map_in_order(measure, enumerate(random.Random(0).sample(paths, PHOTOS))))
    for name in ("deletion", "insertion"):
        ours, *controls = np.array([[getattr(it, name) for it in photo] for photo in results]).T
        print(f"{name}: {ours.mean():.3f}")
        for grid, control in zip(GRIDS, controls, strict=True):
            error = 1.96 * (ours - control).std() / PHOTOS**0.5
            print(f"  random {grid}x{grid}: {control.mean():.3f}; the difference is ± {error:.3f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
