"""What `gather` reports."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class GatheredSpecies:
    """What the folder now holds of one species, from this run and from earlier ones."""

    name: str
    """Its accepted name, which its folder has."""
    asked_as: list[str]
    photos: int
    trees: int
    photographers: int
    has_too_few: bool
    """A model will know it poorly or, with no photos, not at all."""
    left_out: dict[str, int]
    """How many bark photos this run passed over, for each reason."""
    failed: str | None
    """Why the service gave fewer photos than it may give on another run."""


@dataclass(frozen=True)
class UnresolvedName:
    """A name on the list that could not be tied to one species, and why."""

    name: str
    reason: str


@dataclass(frozen=True)
class GatherResult:
    """The folder that `gather` filled. `path` is data for `fit`."""

    path: Path
    species: list[GatheredSpecies]
    unresolved: list[UnresolvedName]

    @property
    def photos(self) -> int:
        """Of all the species that were asked for."""
        return sum(species.photos for species in self.species)

    @property
    def is_complete(self) -> bool:
        """Every name was resolved, and another run would find no more."""
        return not self.unresolved and not any(species.failed for species in self.species)
