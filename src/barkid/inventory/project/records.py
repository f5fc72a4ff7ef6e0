"""What a project stores. These are its format, so a field may be added but never changed."""

import zlib

import msgspec

from barkid.inventory.position import Position
from barkid.inventory.trees import Grouping, Plot
from barkid.photos.metadata import Metadata
from barkid.photos.reader import Box


class PhotoRecord(msgspec.Struct, frozen=True, omit_defaults=True):
    """A photo's file as it was last seen, and what barkid has read from it."""

    id: int
    path: str = ""
    """Absolute. It has a column of its own, since a file's name need not be valid text."""
    size: int | None = None
    modified_ns: int | None = None
    hash: str | None = None
    error: str | None = None
    read_by: str = ""
    """Which network made its features. It is read again if the project's network is another."""
    bark: Box | None = None
    warnings: tuple[str, ...] = ()
    metadata: Metadata = Metadata()


class RowRecord(msgspec.Struct, frozen=True, omit_defaults=True):
    """What a row said when it was taken, so that adding it again undoes no edit made since."""

    source: str
    """The field sheet's path. Empty for the phone app."""
    identifier: str | None = None
    revision: int = 0
    photos: tuple[int, ...] = ()
    species: str = ""
    survey: str = ""
    plot: str = ""
    tag: str = ""
    diameters_cm: tuple[float, ...] = ()
    notes: str = ""


class TreeRecord(msgspec.Struct, frozen=True, omit_defaults=True):
    """One tree, as a person has left it. It never holds a suggestion."""

    id: int
    order: tuple[int, ...]
    """Its place in the list. A part that is split off gets its tree's order and one number more."""
    photos: tuple[int, ...] = ()
    rows: tuple[RowRecord, ...] = ()
    """Those that it was given, from field sheets and phones' exports."""
    grouping: Grouping | None = None
    may_split: bool = False
    """It is a burst that will be split where its bark changes, once its photos are read."""
    is_left_out: bool = False

    species: str = ""
    """The name that a person confirmed."""
    is_named_by_row: bool = False
    """The name came with a row, so a later version of that row may change it."""
    is_name_checked: bool = False
    """A person was told that the name looks wrong, and kept it."""
    is_skipped: bool = False
    """A person was asked for its name, and did not know."""
    is_odd: bool = False
    """A person unticked it from its group, so barkid may not name it by itself."""

    survey: str = ""
    plot: str = ""
    tag: str = ""
    diameters_cm: tuple[float, ...] = ()
    notes: str = ""
    recorded_species: str | None = None
    position: Position | None = None
    date: str | None = None
    occurrence_id: str | None = None
    warnings: tuple[str, ...] = ()
    columns: dict[str, str] = {}

    @property
    def version(self) -> int:
        """Changes whenever the record does, which shows that another tab has got there first."""
        return zlib.crc32(msgspec.json.encode(self))


class CheckedAnswer(msgspec.Struct, frozen=True):
    """One tree of a random check."""

    tree: int
    suggested: str
    """As it was when the sample was drawn, so the check's own names cannot flatter it."""
    answer: str | None = None
    """None until a person has looked; empty if they could not tell."""


class Settings(msgspec.Struct, frozen=True, omit_defaults=True):
    """What can be undone, but belongs to no one tree."""

    plot_area: float | None = None
    """In square metres, for each plot that is not among `measured_plots`."""
    measured_plots: tuple[Plot, ...] = ()
    """They only give areas: one counts while a tree stands in it, or if it is listed as empty."""
    empty_plots: tuple[Plot, ...] = ()
    understood_columns: tuple[str, ...] = ()
    deleted_on_phones: dict[str, int] = {}
    """The revision that deleted each such tree, so that an older export cannot bring it back."""
    check: tuple[CheckedAnswer, ...] = ()
    check_population: int = 0
    """How many answers the check was drawn from."""
