"""One answer for a tree, from its photos, its table row and a person's review."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, Literal

from barkid.inventory.position import Position, locate, position_in
from barkid.inventory.readers.headers import ACCURACY
from barkid.inventory.trees import GROUPING, SEVERAL, Tree, is_species_name
from barkid.model.decision import Verdict
from barkid.model.naming import LabelLookup, Namer
from barkid.model.results import Answer, Reason, Status
from barkid.model.runtime import Model, Prediction
from barkid.model.taxa import genus_of
from barkid.text import encodable, fold

PHOTOS_DISAGREE = "photos disagree"
SPECIES_DISAGREE = "the model disagrees with"
NOT_A_NAME = "the reviewer gave no species"


class TreeResult(Answer, frozen=True, kw_only=True):
    """One tree's row in the results."""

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
    """The table's other columns. As a mapping, the result has each of them as a key too."""

    def __iter__(self) -> Iterator[str]:
        return iter(dict.fromkeys([*super().__iter__(), *self.columns]))

    def __getitem__(self, field: str) -> Any:
        return getattr(self, field) if field in self.__struct_fields__ else self.columns[field]


class Suggestion(TreeResult, frozen=True, kw_only=True):
    """One tree's row in the results of `suggest`."""

    group: int | None = None
    """Look-alikes share one. None if no photo of the tree could be read."""
    ask: int | None = None
    """1 for the tree to name next. None once it is named, or if no photo could be read."""
    confirmed_as: str | None = None
    """What a person wrote in place of a species, such as `other` or `not sure`."""


class TreeJudge:
    """Makes each tree's result for one model."""

    def __init__(self, model: Model, namer: Namer) -> None:
        self._model, self._rows = model, TreeRows(namer)

    def judge(self, tree: Tree, predictions: Sequence[Prediction]) -> TreeResult:
        """`predictions` are those of the tree's photos, in order."""
        readable = [each for each in predictions if each.status != Status.ERROR]
        verdict = self._model.judge_together(readable) if readable else None
        return self._rows.result(tree, predictions, verdict)


class TreeRows:
    """Joins the verdict on a tree to what its photos, its table row and a person say."""

    def __init__(self, namer: Namer) -> None:
        self._namer = namer
        self._lookup = LabelLookup(namer.labels)

    def result(
        self, tree: Tree, predictions: Sequence[Prediction], verdict: Verdict | None
    ) -> TreeResult:
        """`verdict` is None if not one of the tree's photos could be read."""
        readable = [each for each in predictions if each.status != Status.ERROR]
        failures = [
            encodable(f"{Path(photo.path).name}: {each.error}")
            for photo, each in zip(tree.photos, predictions, strict=True)
            if each.error
        ]
        warnings = list(tree.warnings)
        fields: dict[str, Any]
        if verdict:
            fields = self._namer.name(verdict)
            warnings += [PHOTOS_DISAGREE] * verdict.disagreement + failures
            warnings += _photo_warnings(readable, verdict.status)
        else:
            fields = {"status": Status.ERROR, "error": "; ".join(failures) or "it has no photos"}
        fields |= {"model_status": fields["status"], "model_species": fields.get("species")}
        fields["identified_by"] = "model" if fields["model_species"] else None

        said = tree.confirmed_species or tree.recorded_species
        if said and is_species_name(said) and self._disagrees(said, fields):
            warnings.append(f"{SPECIES_DISAGREE} {said}")
        if tree.confirmed_species:
            fields |= self._as_confirmed(tree.confirmed_species)
        elif tree.confirmed_as:
            warnings.append(f"{NOT_A_NAME}: {tree.confirmed_as}")

        fixes = filter(None, (position_in(each.metadata) for each in readable))
        position, doubts = locate(tree.position, list(fixes))
        times = [each.metadata.taken_at for each in readable if each.metadata.taken_at]
        return TreeResult(
            tree=encodable(tree.name),
            photos=[encodable(photo.path) for photo in tree.photos],
            warnings=warnings + doubts,
            latitude=position.latitude if position else None,
            longitude=position.longitude if position else None,
            taken_at=min(times, default=tree.date),
            recorded_species=tree.recorded_species,
            confirmed_species=tree.confirmed_species,
            columns=_columns(tree, position),
            **fields,
        )

    def _known_as(self, name: str) -> str:
        index = self._lookup.find(name)
        return name if index is None else self._namer.labels[index].species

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
            "reason": None,
        }


def _columns(tree: Tree, position: Position | None) -> dict[str, str]:
    """The tree's own, and what a table of results needs to be read back as the same trees."""
    columns = dict(tree.columns)
    if tree.grouping:
        columns[GROUPING] = tree.grouping.value
    if position and position.accuracy:
        columns[ACCURACY] = f"{position.accuracy:g}"
    elif position and ACCURACY in columns:
        columns[ACCURACY] = ""  # It was that of a position which is not used.
    return columns


def _photo_warnings(readable: Sequence[Prediction], status: Status) -> list[str]:
    counts = Counter(warning for each in readable for warning in each.warnings)
    if any(each.bark for each in readable):
        counts[Reason.NO_BARK.value] = sum(not each.bark for each in readable)
    if status != Status.UNFAMILIAR:
        counts["unfamiliar"] = sum(it.status == Status.UNFAMILIAR for it in readable if it.bark)
    return [
        warning if len(readable) == 1 else f"{warning} ({number} of {len(readable)} photos)"
        for warning, number in counts.items()
        if number
    ]
