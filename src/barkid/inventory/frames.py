"""A pandas data frame in place of a table's file. pandas is neither needed nor imported."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Protocol, overload, runtime_checkable

from barkid.files import PathLike


@runtime_checkable
class DataFrame(Protocol):
    """As much of `pandas.DataFrame` as barkid uses."""

    @property
    def columns(self) -> Any: ...

    @property
    def index(self) -> Any: ...

    @property
    def to_dict(self) -> Any: ...

    @property
    def reset_index(self) -> Any: ...


type Table = PathLike | DataFrame

_FIELDS_OF_RESULTS = {"candidates", "model_status", "confirmed_species"}
"""A frame has these if it was made of trees' results, and not read from their CSV file."""


@dataclass(frozen=True, eq=False)
class FrameTable:
    """A data frame that passes for a file in the current folder, where its paths therefore start.

    Hand it to a reader as it is: `Path(table)` keeps only the name.
    """

    frame: DataFrame
    name: str = "data frame"

    def __fspath__(self) -> str:
        return self.name

    def __str__(self) -> str:
        return self.name

    def values(self) -> list[list[object]]:
        """The header, and then each row. An index counts as columns if it has a name."""
        named = [name for name in self.frame.index.names if name is not None]
        levels = [name for name in named if name not in self.frame.columns]
        frame = self.frame.reset_index(levels) if levels else self.frame
        if set(frame.columns) >= _FIELDS_OF_RESULTS:
            frame = _as_results_are_written(frame)
        split = frame.to_dict("split")
        return [split["columns"], *split["data"]]


def _as_results_are_written(frame: Any) -> Any:
    """Their file has `other` and `not sure` among the names, and the user's columns only once."""
    if "confirmed_as" in frame:
        names = frame["confirmed_species"].astype(object)
        frame = frame.assign(confirmed_species=names.where(names.notna(), frame["confirmed_as"]))
    return frame.drop(columns=["confirmed_as", "columns"], errors="ignore")


@overload
def as_table(table: Table) -> PathLike: ...
@overload
def as_table(table: Table | None) -> PathLike | None: ...
def as_table(table: Table | None) -> PathLike | None:
    """A path as it is, and a data frame as a `FrameTable`. A public function calls this first."""
    return FrameTable(table) if isinstance(table, DataFrame) else table


def as_tables(tables: Table | Iterable[Table] | None) -> list[PathLike]:
    """The same for one or several. Data frames are numbered, since that names their surveys."""
    if tables is None or isinstance(tables, str | os.PathLike | DataFrame):
        return [table] if (table := as_table(tables)) else []
    return [
        FrameTable(table, f"data frame {number}") if isinstance(table, DataFrame) else table
        for number, table in enumerate(tables, 1)
    ]
