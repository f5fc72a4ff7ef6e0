"""Which column of a table was taken for what, for a person to check."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True, kw_only=True)
class TakenColumns:
    """Each can be chosen otherwise in `TableOptions`. A role with no column is empty or None."""

    table: Path
    headers: Sequence[str]
    """All that there are to choose from."""
    tree: Sequence[str]
    photos: Sequence[str]
    first_photo: str | None
    last_photo: str | None
    species: str | None
    position: Sequence[str]
    date: str | None
    survey: str | None
    plot: Sequence[str]
    plot_area: str | None
    plot_area_unit: str | None
    diameters: Sequence[str]
    girths: Sequence[str]
    diameter_unit: str | None
    """That of the girths too. None if the values left it in doubt, and were not used."""
