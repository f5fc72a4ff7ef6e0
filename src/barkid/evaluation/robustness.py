"""The same photos, as other phones would have taken or sent them, and with background."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import msgspec
import numpy as np
from PIL import Image

from barkid.files import PathLike
from barkid.model.results import Status
from barkid.model.runtime import Model
from barkid.parallel import map_in_order
from barkid.photos.alterations import OTHER_PHONES
from barkid.photos.finder import find_photos, require_photos
from barkid.photos.reader import read_photo, read_whole
from barkid.photos.scenes import Trunk, draw_foliage, part_of, with_background
from barkid.photos.thumbnail import in_proportion
from barkid.progress import Progress
from barkid.reporting.document import Cell, Table, percent
from barkid.scores import Scores

Scenes = list[Image.Image]

WITH_BACKGROUND = {
    "bark on 80% of the width": Trunk(0.8),
    "bark on half the width": Trunk(0.5),
    "twice as far away": Trunk(0.5, scale=0.5),
}
DRAWN_SCENES, MOST_SCENES = 6, 50
SCENE_SIDE = 1024


class Altered(msgspec.Struct, frozen=True):
    """The scores on photos that were altered in one way."""

    accuracy: float
    identified: float
    identified_right: float | None


def read_scenes(folder: PathLike | None) -> Scenes:
    """The photos in `folder` or, without one, drawn foliage."""
    if folder is None:
        return [draw_foliage(np.random.default_rng(seed)) for seed in range(DRAWN_SCENES)]
    photos = require_photos([Path(folder)], find_photos([folder]))[:MOST_SCENES]
    return [in_proportion(read_photo(photo.path, SCENE_SIDE), SCENE_SIDE) for photo in photos]


def score_altered(
    model: Model, paths: Sequence[str], truths: Sequence[int], scenes: Scenes, progress: Progress
) -> dict[str, Altered]:
    """Answer every photo again in each of `OTHER_PHONES` and `WITH_BACKGROUND`."""

    def answer(number: int) -> list[tuple[int, bool]]:
        image, random = read_whole(Path(paths[number])), np.random.default_rng(number)
        altered = [alter(image) for alter in OTHER_PHONES.values()]
        image.thumbnail((SCENE_SIDE, SCENE_SIDE))
        for trunk in WITH_BACKGROUND.values():
            centre = 0.5 + (1 - trunk.width) * random.uniform(-0.3, 0.3)
            placed = replace(trunk, centre=centre, lean=random.uniform(-0.08, 0.08))
            scene = part_of(scenes[number % len(scenes)], image.size, random)
            altered.append(with_background(image, scene, placed, random)[0])
        return [
            (
                int(model.species.merge(it.vote.probabilities).argmax()),
                it.status == Status.IDENTIFIED,
            )
            if it.bark
            else (-1, False)  # No bark was found, or a tiny photo was halved.
            for it in map(model.predict, altered)
        ]

    answers = np.array(
        list(progress.track(map_in_order(answer, range(len(paths))), "Altering", len(paths)))
    )
    by_alteration = zip(
        np.equal(truths, answers[..., 0].T), answers[..., 1].T.astype(bool), strict=True
    )
    return {
        name: Altered(
            float(right.mean()),
            float(named.mean()),
            float(right[named].mean()) if named.any() else None,
        )
        for name, (right, named) in zip(
            [*OTHER_PHONES, *WITH_BACKGROUND], by_alteration, strict=True
        )
    }


def robustness_table(plain: Scores, altered: dict[str, Altered]) -> Table:
    """A row for each alteration, with its change from the `plain` photos' scores."""
    rows: list[list[Cell]] = [
        [
            name,
            *map(percent, (it.accuracy, it.accuracy - plain.accuracy)),
            *map(percent, (it.identified, it.identified - plain.identified, it.identified_right)),
        ]
        for name, it in {
            "as taken": Altered(plain.accuracy, plain.identified, plain.identified_right),
            **altered,
        }.items()
    ]
    header = ["Photos", "Top-1 %", "Top-1 change", "Identified %", "Identified change", "Right %"]
    return Table("robustness", "Through another phone, and with background", header, rows)
