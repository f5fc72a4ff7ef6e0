"""What a user can say about how a table or a folder is to be read."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto

from barkid.files import PathLike


@dataclass(frozen=True)
class TableOptions:
    """Choices that barkid would otherwise make from the usual names, or refuse to make."""

    photos: Sequence[PathLike] = ()
    """Folders to look in for photos that are not where the table says."""
    photo_columns: Sequence[str] = ()
    tree_columns: Sequence[str] = ()
    label_column: str | None = None
    child_table: PathLike | None = None
    join: str | None = None
    """`CHILD_COLUMN=PARENT_COLUMN`."""
    sheet: str | None = None
    position_columns: Sequence[str] = ()
    """One column of points, or that of latitude and then that of longitude."""
    date_column: str | None = None
    date_order: str | None = None
    """`dmy` or `mdy`, for dates such as 01/02/2026."""
    encoding: str | None = None
    """Of CSV files that are not UTF-8, such as `cp1252`."""
    tree_depth: int | None = None
    """How many levels of folders name a tree, below the survey's or the species' own."""


class Purpose(Enum):
    """What a table is read for. A job is never stopped by a column that it does not use."""

    SURVEY = auto()
    SURVEY_WITHOUT_POSITIONS = auto()
    """The table's positions are withheld, or not trusted."""
    LEARNING = auto()
    """Only photos, labels and trees count, and trees are optional."""
