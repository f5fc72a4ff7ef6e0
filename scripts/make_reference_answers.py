"""Write the answers that Python and the field page are both tested against.

    python scripts/make_reference_answers.py

Run it only when a rule changes on purpose, and then change the other language to match.
"""

import base64
import io
import json
from pathlib import Path

import numpy as np
from PIL import Image, ImageFilter

from barkid.model.card import Label, Thresholds
from barkid.model.decision import SpeciesIndex, Vote, photo_votes, tree_verdict
from barkid.model.results import Status
from barkid.photos.alterations import relight
from barkid.photos.drawn import draw_bark
from barkid.photos.quality import quality_warnings
from barkid.photos.reader import read_photo
from barkid.text import guard_cell

FILE = Path(__file__).parents[1] / "tests" / "reference_answers.json"
SPECIES = SpeciesIndex([Label(label=str(at), scientific_name=it) for at, it in enumerate("abac")])
CELLS = ["oak", "=1+1", " @x", "-3", "-3,5", "+1e3", "-oak", "'=x", "'oak", "\tx", ""]


def saved(image, kind, **options):
    image.save(file := io.BytesIO(), kind, **options)
    return file.getvalue()


def text(content):
    return base64.b64encode(content).decode()


def resizing():
    bark, turned = draw_bark("plated", 0, 0), Image.Exif()
    turned[274] = 6
    see_through = bark.crop((0, 0, 40, 36)).convert("RGBA")
    see_through.paste((255, 0, 0, 0), (0, 0, 20, 36))
    for name, content, side in (
        ("reduced by boxes, with a remainder", saved(bark.crop((0, 0, 76, 101)), "PNG"), 16),
        ("enlarged one way", saved(bark.crop((0, 0, 33, 50)), "PNG"), 40),
        (
            "turned by EXIF",
            saved(bark.crop((0, 0, 44, 60)), "JPEG", exif=turned, subsampling=0),
            16,
        ),
        ("half transparent", saved(see_through, "PNG"), 16),
    ):
        pixels = read_photo(content, side).pixels.tobytes()
        yield {"name": name, "file": text(content), "side": side, "pixels": text(pixels)}


def quality():
    bark = draw_bark("warty", 0, 0).resize((224, 224))
    spoilt = (
        *(relight(gains)(bark) for gains in ([0.3] * 3, [2.4] * 3)),
        bark.crop((100, 0, 101, 224)).resize((224, 224)),
        bark.convert("L"),
    )
    blurred = bark.filter(ImageFilter.GaussianBlur(3))
    cases = [(image, 224) for image in (bark, blurred, *spoilt)] + [(bark, 96), (blurred, 308)]
    for image, side in cases:
        content = saved(image, "JPEG", quality=50)
        warnings = quality_warnings(read_photo(content, side).pixels)
        yield {"file": text(content), "side": side, "warnings": warnings}


def photos(random):
    for _ in range(80):
        limits = {"gates": {"a": 0.5, "b": -9}}
        for level in ("photo", "tree"):
            limits[level] = random.choice([0.75, 0.75, 0.875, None])
            limits[f"{level}_angle"] = random.choice([0.75, None])
        familiarity = [random.choice([0.25, 0.5, 0.75, 0.75]), random.choice([-10.0, -9, -9, -8])]
        confidence, usable = random.choice([0.625, 0.75, 1]), bool(random.random() < 0.8)
        probabilities = [confidence / 2, 1 - confidence, confidence / 2, 0]
        outputs, thresholds = np.array([probabilities]), Thresholds(**limits)
        statuses = [
            photo_votes(outputs, np.array([familiarity]), SPECIES, it, usable=usable)[0].status
            for it in (thresholds, thresholds.for_trees)
        ]
        scores = {"probabilities": probabilities, "familiarity": familiarity}
        yield {"given": [scores, SPECIES.of_label.tolist(), limits, usable], "statuses": statuses}


def trees(random):
    statuses = [Status.IDENTIFIED] * 2 + [Status.UNCERTAIN, Status.UNFAMILIAR]
    for _ in range(80):
        leaning = random.dirichlet([0.4] * 4)
        together, *votes = (
            Vote(statuses[random.integers(4)], random.dirichlet(3 * leaning + 0.1).round(4))
            for _ in range(random.integers(1, 6))
        )
        verdict = tree_verdict(votes, together, SPECIES)
        yield {
            "given": [list(map(as_given, votes)), as_given(together), SPECIES.of_label.tolist()],
            "status": verdict.status,
            "disagreement": verdict.disagreement,
            "probabilities": SPECIES.merge(verdict.probabilities).round(6).tolist(),
        }


def as_given(vote):
    return {"status": vote.status, "probabilities": vote.probabilities.tolist()}


def main():
    random = np.random.default_rng(0)
    parts = {
        "resizing": resizing(),
        "quality": quality(),
        "photos": photos(random),
        "trees": trees(random),
        "cells": ([cell, guard_cell(cell)] for cell in CELLS),
    }
    blocks = (
        f'"{name}": [\n' + ",\n".join(map(json.dumps, it)) + "\n]" for name, it in parts.items()
    )
    FILE.write_text("{\n" + ",\n".join(blocks) + "\n}\n", encoding="utf-8")


if __name__ == "__main__":
    main()
