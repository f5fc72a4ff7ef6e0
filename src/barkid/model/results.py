"""What identifying gives back."""

from enum import StrEnum

import msgspec


class Status(StrEnum):
    IDENTIFIED = "identified"
    UNCERTAIN = "uncertain"
    UNFAMILIAR = "unfamiliar"
    ERROR = "error"


class Reason(StrEnum):
    """Why a result is `unfamiliar`."""

    NO_BARK = "no bark"
    UNLIKE_KNOWN_BARK = "unlike known bark"


class Candidate(msgspec.Struct, frozen=True):
    label: str
    species: str
    probability: float
    common_name: str | None = None


class Answer(msgspec.Struct, frozen=True, kw_only=True):
    """The fields that a photo's result and a tree's result share."""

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


class Identification(Answer, frozen=True, kw_only=True):
    path: str | None
    """None for a Pillow image or an array."""
    bark: tuple[float, float, float, float] | None = None
    """The part that was read: left, top, right and bottom, as shares of the upright photo."""
