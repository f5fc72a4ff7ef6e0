"""Telling the user which columns of a table were taken."""

from pathlib import Path

from barkid.files import PathLike
from barkid.inventory.options import Purpose
from barkid.inventory.readers.assembly import Roles
from barkid.inventory.readers.headers import Headers
from barkid.inventory.readers.layout import Layout
from barkid.inventory.readers.tally import Tally
from barkid.inventory.taken_columns import TakenColumns


def describe(
    table: PathLike, layout: Layout, roles: Roles, tally: Tally | None, purpose: Purpose
) -> str:
    """The one line that says which columns were taken."""
    unnamed = f"each row of {layout.tree_sheet.name}" if layout.rows_are_trees else None
    taken = {
        "tree": " and ".join(roles.tree) or unnamed,
        "photos": " and ".join(it for columns in layout.photo_columns.values() for it in columns),
        "species": " and ".join(filter(None, [roles.species, roles.confirmed])),
    }
    if span := layout.span:
        taken["photos"] = f"from {span.first} to {span.last or 'the next tree'}"
    if purpose != Purpose.LEARNING:
        unused = "not used" if purpose == Purpose.SURVEY_WITHOUT_POSITIONS else ""
        taken |= {"position": str(roles.position or unused), "date": roles.date}
    if tally:
        taken |= tally.description
    origin = f" ({layout.source.name})" if layout.source.name else ""
    columns = "; ".join(f"{role}: {column or 'none'}" for role, column in taken.items())
    return f"Columns taken from {Path(table).name}{origin} - {columns}."


def taken_columns(
    table: PathLike, layout: Layout, headers: Headers, roles: Roles, tally: Tally
) -> TakenColumns:
    """The same as data, once `tally` has filled the inventory."""
    sizes = tally.diameters.measurements
    photos = [it for columns in layout.photo_columns.values() for it in columns]
    return TakenColumns(
        table=Path(table),
        headers=list(dict.fromkeys([*layout.tree_sheet.columns, *headers.columns, *photos])),
        tree=roles.tree,
        photos=[] if layout.span else photos,
        first_photo=layout.span.first if layout.span else None,
        last_photo=layout.span.last if layout.span else None,
        species=roles.species,
        position=roles.position.columns if roles.position else (),
        date=roles.date,
        survey=tally.surveys.column if tally.surveys else None,
        plot=tally.plot_columns,
        plot_area=tally.plots.area,
        plot_area_unit=tally.plots.area_unit,
        diameters=[column for it in sizes if not it.notation.is_girth for column in it.columns],
        girths=[column for it in sizes if it.notation.is_girth for column in it.columns],
        diameter_unit=next((it.notation.unit for it in sizes if it.is_usable), None),
    )
