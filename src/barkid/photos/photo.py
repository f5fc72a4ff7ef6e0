"""The one record of a photo, before it is read."""

from dataclasses import KW_ONLY, dataclass
from typing import Literal

type Split = Literal["train", "val", "test"]


@dataclass(frozen=True, slots=True)
class Photo:
    """A photo's file, with the part that a data set gives it."""

    path: str
    _: KW_ONLY
    error: str | None = None
    """Why this file or folder cannot be read, where that is known without opening it."""
    split: Split | None = None
    fold: str | None = None
    """Its cross-validation fold."""
