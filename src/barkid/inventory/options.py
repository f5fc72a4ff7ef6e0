"""What a user can say about how a table or a folder is to be read."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto

from barkid.errors import DataError
from barkid.files import PathLike
from barkid.inventory.frames import Table
from barkid.text import some

NO_COLUMN = "none"
"""In place of a column's name, it says to take none."""
_CHOICES = {
    "diameter_unit": ("cm", "mm", "m", "in", "ft"),
    "decimal_mark": ("point", "comma"),
    "plot_area_unit": ("m2", "ha", "ac"),
}


@dataclass(frozen=True)
class TableOptions:
    """Choices that barkid would otherwise make from the usual names, or refuse to make."""

    photos: Sequence[PathLike] = ()
    """Folders to look in for photos that are not where the table says."""
    photo_columns: Sequence[str] = ()
    tree_columns: Sequence[str] = ()
    label_column: str | None = None
    child_table: Table | None = None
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
    first_photo_column: str | None = None
    """A tree's photos run from this one to its last, or else up to the next tree's first."""
    last_photo_column: str | None = None
    folder_column: str | None = None
    """It names the folder in which a row's photo numbers are looked up."""
    diameter_columns: Sequence[str] = ()
    """One, or one for each stem."""
    girth_columns: Sequence[str] = ()
    diameter_unit: str | None = None
    """Of diameters and girths whose header has no unit, or whose columns are named here."""
    decimal_mark: str | None = None
    """`comma` if a diameter of 12,15 is one stem, and `point` if it is two."""
    plot_columns: Sequence[str] = ()
    """One, or several that together tell plots apart, the largest first."""
    plot_area_column: str | None = None
    plot_area_unit: str | None = None
    survey_column: str | None = None
    one_survey: bool = False
    """All the tables are parts of one survey, as when each crew has its own sheet."""

    def __post_init__(self) -> None:
        for name, choices in _CHOICES.items():
            if (value := getattr(self, name)) and value not in choices:
                raise DataError(f"--{name.replace('_', '-')} takes {some(choices)}, not {value}.")

    @property
    def names_diameters(self) -> bool:
        """Whether the user chose the columns of diameters or girths."""
        return bool(self.diameter_columns or self.girth_columns)

    @property
    def named_columns(self) -> list[str]:
        """Every column that an option names."""
        single = [self.label_column, self.date_column, self.survey_column, self.plot_area_column]
        single += [self.first_photo_column, self.last_photo_column, self.folder_column]
        several = [*self.photo_columns, *self.tree_columns, *self.position_columns]
        several += [*self.diameter_columns, *self.girth_columns, *self.plot_columns]
        return [it for it in (*several, *single) if it and it != NO_COLUMN]


class Purpose(Enum):
    """What a table is read for. A job is never stopped by a column that it does not use."""

    SURVEY = auto()
    SURVEY_WITHOUT_POSITIONS = auto()
    """The table's positions are withheld, or not trusted."""
    LEARNING = auto()
    """Only photos, labels and trees count, and trees are optional."""
