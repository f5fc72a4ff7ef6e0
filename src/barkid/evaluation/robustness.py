"""The same photos, as other phones would have taken or sent them."""

from collections.abc import Sequence
from pathlib import Path

import msgspec
import numpy as np

from barkid.model.results import Status
from barkid.model.runtime import Model
from barkid.parallel import map_in_order
from barkid.photos.alterations import OTHER_PHONES
from barkid.photos.reader import read_whole
from barkid.progress import Progress
from barkid.reporting.document import Cell, Table, percent
from barkid.scores import Scores


class Altered(msgspec.Struct, frozen=True):
    accuracy: float
    identified: float
    identified_right: float | None


def score_altered(
    model: Model, paths: Sequence[str], truths: Sequence[int], progress: Progress
) -> dict[str, Altered]:
    def answer(path: str) -> list[tuple[int, bool]]:
        image = read_whole(Path(path))
        seen = (model.predict(alter(image)) for alter in OTHER_PHONES.values())
        return [
            (-1, False)  # Such as a tiny photo, halved.
            if it.error
            else (
                int(model.species.merge(it.vote.probabilities).argmax()),
                it.status == Status.IDENTIFIED,
            )
            for it in seen
        ]

    answers = np.array(list(progress.track(map_in_order(answer, paths), "Altering", len(paths))))
    by_alteration = zip(
        np.equal(truths, answers[..., 0].T), answers[..., 1].T.astype(bool), strict=True
    )
    return {
        name: Altered(
            float(right.mean()),
            float(named.mean()),
            float(right[named].mean()) if named.any() else None,
        )
        for name, (right, named) in zip(OTHER_PHONES, by_alteration, strict=True)
    }


def robustness_table(plain: Scores, altered: dict[str, Altered]) -> Table:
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
    return Table("robustness", "Through another phone", header, rows)
