"""A plain list of species, for a crew to choose from in the field app."""

from pathlib import Path

from barkid.errors import DataError
from barkid.inventory.readers.headers import LAST_RESORT_SPECIES_NAMES, SPECIES_NAMES, Headers
from barkid.inventory.readers.sheets import read_sheets
from barkid.inventory.trees import is_species_name

MAX_SPECIES = 20_000


def read_species_list(table: Path, encoding: str | None = None) -> list[str]:
    """The names in a table's `species` column, each once."""
    usual = ["species", *SPECIES_NAMES, *LAST_RESORT_SPECIES_NAMES]
    for sheet in read_sheets(table, usual, encoding):
        if column := Headers.of(sheet).find(*usual):
            cells = (row.text(column) for row in sheet.rows)
            names = list(dict.fromkeys(filter(is_species_name, cells)))
            if not 0 < len(names) <= MAX_SPECIES:
                raise DataError(f"{table} lists {len(names):,} species: give 1 to {MAX_SPECIES:,}.")
            return names
    raise DataError(f"{table} has no column named species: put that word above the names.")
