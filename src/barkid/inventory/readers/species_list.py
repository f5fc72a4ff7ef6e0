"""A plain list of species, for a crew to choose from in the field app, or to gather photos of."""

from collections.abc import Sequence

from barkid.errors import DataError
from barkid.files import PathLike
from barkid.inventory.readers.headers import LAST_RESORT_SPECIES_NAMES, SPECIES_NAMES, Headers
from barkid.inventory.readers.sheets import filled_cells, read_sheets
from barkid.inventory.trees import is_species_name

MAX_SPECIES = 20_000
_USUAL = ("species", *SPECIES_NAMES, *LAST_RESORT_SPECIES_NAMES)
_SCIENTIFIC = (
    "scientific name",
    "latin name",
    "botanical name",
    "species",
    "species name",
    "taxon",
)


def read_species_list(table: PathLike, encoding: str | None = None) -> list[str]:
    """The names in a table's `species` column, each once."""
    names = list(filter(is_species_name, _distinct_cells(table, _USUAL, encoding)))
    if not 0 < len(names) <= MAX_SPECIES:
        raise DataError(f"{table} lists {len(names):,} species: give 1 to {MAX_SPECIES:,}.")
    return names


def read_scientific_names(table: PathLike, encoding: str | None = None) -> list[str]:
    """The same from its `scientific_name` column if it has one, and with doubtful names too."""
    return _distinct_cells(table, (*_SCIENTIFIC, *_USUAL), encoding)


def _distinct_cells(table: PathLike, headers: Sequence[str], encoding: str | None) -> list[str]:
    for sheet in read_sheets(table, headers, encoding):
        if column := Headers.of(sheet).find(*headers):
            return list(dict.fromkeys(filled_cells(column, sheet.rows)))
    raise DataError(f"{table} has no column named species: put that word above the names.")
