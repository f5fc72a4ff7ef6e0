"""One answer for a tree, from its photos, its table row and a person's review."""

import math
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

from barkid.model.decision import tree_verdict
from barkid.model.naming import LabelLookup, Namer
from barkid.model.results import Answer, Status
from barkid.model.runtime import Model, Prediction
from barkid.model.taxa import genus_of
from barkid.survey.plan import SEVERAL, Tree
from barkid.text import encodable, fold

PHOTOS_DISAGREE = "photos disagree"
SPECIES_DISAGREE = "the model disagrees with"
FAR_APART = "photos were taken over 100 m apart"
_FAR_METRES = 100
_METRES_PER_DEGREE = 111_000


class TreeResult(Answer, frozen=True, kw_only=True):
    tree: str
    photos: list[str]
    identified_by: Literal["model", "person"] | None = None
    model_status: Status
    model_species: str | None = None
    recorded_species: str | None = None
    """From the table's species column. It never changes `species`."""
    confirmed_species: str | None = None
    """From a review. It becomes `species`."""
    columns: dict[str, str] = {}  # noqa: RUF012
    """The table's other columns."""


class TreeJudge:
    def __init__(self, model: Model, namer: Namer) -> None:
        self._model = model
        self._namer = namer
        self._lookup = LabelLookup(model.card.labels)

    def judge(self, tree: Tree, observations: Sequence[Prediction]) -> TreeResult:
        readable = [each for each in observations if each.status != Status.ERROR]
        failures = [
            encodable(f"{Path(photo.path).name}: {each.error}")
            for photo, each in zip(tree.photos, observations, strict=True)
            if each.error
        ]
        warnings = list(tree.warnings)
        fields: dict[str, Any]
        if readable:
            votes = [each.vote for each in readable]
            verdict = tree_verdict(votes, self._model.species, self._model.card.thresholds.tree)
            fields = self._namer.name(verdict)
            warnings += [PHOTOS_DISAGREE] * verdict.disagreement + failures
            warnings += _photo_warnings(readable, verdict.status)
        else:
            fields = {"status": Status.ERROR, "error": "; ".join(failures) or "it has no photos"}
        fields |= {"model_status": fields["status"], "model_species": fields.get("species")}
        fields["identified_by"] = "model" if fields["model_species"] else None

        said = tree.confirmed_species or tree.recorded_species
        if said and self._disagrees(said, fields):
            warnings.append(f"{SPECIES_DISAGREE} {said}")
        if tree.confirmed_species:
            fields |= self._as_confirmed(tree.confirmed_species)

        located = [(it.metadata.latitude, it.metadata.longitude) for it in readable]
        position, spread = _middle([(a, b) for a, b in located if a is not None and b is not None])
        latitude, longitude = tree.position or position or (None, None)
        times = [each.metadata.taken_at for each in readable if each.metadata.taken_at]
        return TreeResult(
            tree=encodable(tree.name),
            photos=[encodable(photo.path) for photo in tree.photos],
            warnings=warnings + [FAR_APART] * (spread > _FAR_METRES),
            latitude=latitude,
            longitude=longitude,
            taken_at=min(times, default=tree.date),
            recorded_species=tree.recorded_species,
            confirmed_species=tree.confirmed_species,
            columns=tree.columns,
            **fields,
        )

    def _known_as(self, name: str) -> str:
        index = self._lookup.find(name)
        return name if index is None else self._model.card.labels[index].species

    def _disagrees(self, said: str, fields: dict[str, Any]) -> bool:
        if fields["status"] not in (Status.IDENTIFIED, Status.UNCERTAIN):
            return False
        offered = fields["candidates"][: 1 if fields["status"] == Status.IDENTIFIED else None]
        words = self._known_as(said).split()
        # A genus agrees with its species, and a name with its author added, with itself.
        return SEVERAL in said or not any(
            all(fold(a) == fold(b) for a, b in zip(words, it.species.split(), strict=False))
            for it in offered
        )

    def _as_confirmed(self, name: str) -> dict[str, Any]:
        species = self._known_as(name)
        return {
            "status": Status.IDENTIFIED,
            "identified_by": "person",
            "species": species,
            "common_name": self._namer.common_name(species),
            "genus": genus_of(species),
            "confidence": None,
        }


def _photo_warnings(readable: Sequence[Prediction], status: Status) -> list[str]:
    counts = Counter(warning for each in readable for warning in each.warnings)
    if status != Status.UNFAMILIAR:
        counts["unfamiliar"] = sum(each.status == Status.UNFAMILIAR for each in readable)
    return [
        warning if len(readable) == 1 else f"{warning} ({number} of {len(readable)} photos)"
        for warning, number in counts.items()
        if number
    ]


def _middle(points: list[tuple[float, float]]) -> tuple[tuple[float, float] | None, float]:
    """The fix nearest the median, which one stale fix cannot move, and the farthest from it."""
    if not points:
        return None, 0
    latitude, longitude = (sorted(axis)[len(points) // 2] for axis in zip(*points, strict=True))

    def metres(point: tuple[float, float]) -> float:
        east = ((point[1] - longitude + 180) % 360 - 180) * math.cos(math.radians(latitude))
        return math.hypot(point[0] - latitude, east) * _METRES_PER_DEGREE

    return min(points, key=metres), max(map(metres, points))
