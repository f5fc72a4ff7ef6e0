"""What a model answered for each photo that `evaluate` scored."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass, fields
from pathlib import Path

from barkid.datasets.scan import Entry
from barkid.files import write_whole
from barkid.model.results import Status
from barkid.model.runtime import Model, Prediction
from barkid.text import encodable, write_csv


@dataclass(frozen=True)
class ScoredPhoto:
    """One labelled photo, and the model's best candidate for it, whatever the status."""

    path: str
    tree: str | None
    label: str
    """As the data spells it."""
    true_species: str | None
    """None if the model does not know the label."""
    predicted_species: str | None
    """None if no bark was found."""
    right: bool | None
    """None if the model does not know the label, since those photos are scored apart."""
    status: Status
    probability: float | None
    """Of `predicted_species`."""
    true_probability: float | None
    """Of `true_species`."""


def scored_photo(model: Model, entry: Entry[Prediction], label: int | None) -> ScoredPhoto:
    """`label` is the index of the photo's own among the model's."""
    species, vote = model.species, entry.content.vote
    probabilities = species.merge(vote.probabilities)
    truth = None if label is None else int(species.of_label[label])
    best = int(probabilities.argmax()) if vote.has_bark else None
    return ScoredPhoto(
        path=encodable(entry.sample.path),
        tree=entry.sample.tree and encodable(entry.sample.tree),
        label=entry.sample.label,
        true_species=None if truth is None else species.names[truth],
        predicted_species=None if best is None else species.names[best],
        right=None if truth is None else best == truth,
        status=vote.status,
        probability=None if best is None else float(probabilities[best]),
        true_probability=None if truth is None or best is None else float(probabilities[truth]),
    )


def write_predictions(path: Path, photos: Sequence[ScoredPhoto]) -> None:
    """As CSV, with a column for each field."""
    with write_whole(path) as file:
        write_csv(file, [field.name for field in fields(ScoredPhoto)], map(astuple, photos))
