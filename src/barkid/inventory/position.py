"""Where a tree is: the one rule that weighs a recorded position against its photos' own."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from barkid.photos.metadata import Metadata

FAR_METRES = 100
"""Phones under a canopy are seldom wrong by more."""
FAR_APART = f"photos were taken over {FAR_METRES} m apart"
FAR_FROM_PHOTOS = "the table's position is far from the photos' own"
_METRES_PER_DEGREE = 111_000


@dataclass(frozen=True, slots=True)
class Position:
    """WGS 84 degrees."""

    latitude: float
    longitude: float
    accuracy: float | None = None
    """In metres, as the receiver gave it."""

    def metres_to(self, other: Position) -> float:
        """On a flat map, which is exact enough to tell near from far."""
        east = (other.longitude - self.longitude + 180) % 360 - 180
        east *= math.cos(math.radians((self.latitude + other.latitude) / 2))
        return math.hypot(other.latitude - self.latitude, east) * _METRES_PER_DEGREE

    def is_far_from(self, other: Position) -> bool:
        """Whether the two cannot be fixes of one trunk."""
        return self.metres_to(other) > FAR_METRES + (self.accuracy or 0) + (other.accuracy or 0)


def position_in(metadata: Metadata) -> Position | None:
    """Where a photo says that it was taken."""
    if metadata.latitude is None or metadata.longitude is None:
        return None
    return Position(metadata.latitude, metadata.longitude)


def middle(fixes: Sequence[Position]) -> Position | None:
    """The fix nearest the median, which one stale fix cannot move. Their order does not matter."""
    if len(set(fixes)) < 2:
        return next(iter(fixes), None)
    axes = zip(*((it.latitude, it.longitude) for it in fixes), strict=True)
    median = Position(*(sorted(axis)[len(fixes) // 2] for axis in axes))
    return min(
        fixes, key=lambda it: (median.metres_to(it), it.latitude, it.longitude, it.accuracy or 0)
    )


def locate(
    recorded: Position | None, of_photos: Sequence[Position]
) -> tuple[Position | None, list[str]]:
    """A tree's position, and warnings about it.

    The recorded position wins, unless it is plainly the photos' own written wrongly. Without
    one, the tree is at the middle one of its photos.
    """
    if not (centre := middle(of_photos)):
        return recorded, []
    warnings = [FAR_APART] if any(map(centre.is_far_from, of_photos)) else []
    if not recorded or not recorded.is_far_from(centre):
        return recorded or centre, warnings
    metres = recorded.metres_to(centre)
    distance = f"{metres:.0f} m" if metres < 2000 else f"{metres / 1000:,.0f} km"
    if not is_slip(recorded, centre):
        return recorded, [*warnings, f"{FAR_FROM_PHOTOS} ({distance})"]
    cause = "it has a wrong sign or swapped coordinates, so the photos' is used"
    return centre, [*warnings, f"{FAR_FROM_PHOTOS} ({distance}); {cause}"]


def is_slip(written: Position, meant: Position) -> bool:
    """Whether `written` is `meant` with a wrong sign, or with its coordinates swapped."""
    degrees = written.latitude, written.longitude
    return any(
        not Position(north * first, east * second).is_far_from(meant)
        for first, second in (degrees, degrees[::-1])
        for north in (1, -1)
        for east in (1, -1)
    )
