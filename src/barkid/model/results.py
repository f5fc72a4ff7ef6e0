"""What identifying gives back."""

from collections.abc import Iterator, Mapping
from enum import StrEnum
from typing import Any

import msgspec


class Status(StrEnum):
    """How far an answer can be trusted. Only `identified` has a species."""

    IDENTIFIED = "identified"
    UNCERTAIN = "uncertain"
    UNFAMILIAR = "unfamiliar"
    ERROR = "error"


class Reason(StrEnum):
    """Why a result is `unfamiliar`."""

    NO_BARK = "no bark"
    UNLIKE_KNOWN_BARK = "unlike known bark"


class Candidate(msgspec.Struct, frozen=True):
    """A species on a result's shortlist, under its likeliest label."""

    label: str
    species: str
    probability: float
    common_name: str | None = None


class Answer(msgspec.Struct, frozen=True, kw_only=True):
    """The fields that a photo's result and a tree's result share.

    A result is also a read-only mapping of its fields, so a list of them makes a data frame.
    """

    status: Status
    species: str | None = None
    """Set only if the status is `identified`."""
    confidence: float | None = None
    """The best candidate's probability; None if unfamiliar, where it means nothing."""
    candidates: list[Candidate] = []
    """If unfamiliar, only the closest matches; with no bark, none."""
    warnings: list[str] = []
    error: str | None = None
    latitude: float | None = None
    longitude: float | None = None
    taken_at: str | None = None
    common_name: str | None = None
    genus: str | None = None
    """Also set when the species is uncertain but its genus is not."""
    reason: Reason | None = None
    """Set only if the status is `unfamiliar`."""

    def __iter__(self) -> Iterator[str]:
        # What says which photo or tree this is, comes first.
        return iter(sorted(self.__struct_fields__, key=lambda it: it not in ("path", "tree")))

    def __getitem__(self, field: str) -> Any:
        if field not in self.__struct_fields__:
            raise KeyError(field)
        return getattr(self, field)

    def __len__(self) -> int:
        return sum(1 for _ in self)

    # The metaclasses of Struct and Mapping conflict, so these can't be inherited.
    get, keys, items, values = Mapping.get, Mapping.keys, Mapping.items, Mapping.values


Mapping.register(Answer)


class Identification(Answer, frozen=True, kw_only=True):
    """One photo's result."""

    path: str | None
    """None for a Pillow image or an array."""
    bark: tuple[float, float, float, float] | None = None
    """The part that was read: left, top, right and bottom, as shares of the upright photo."""
