"""KML for Google Earth: a placemark for each tree, coloured by its species."""

import re
from collections.abc import Iterable, Sequence
from typing import Any, BinaryIO

from barkid.survey.survey import Survey
from barkid.survey.tree_table import MeasuredTable
from barkid.templates import render_in_parts
from barkid.text import count

_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
# GDAL would put a column with one of these names in place of the placemark's own property.
_KMLS_OWN = re.compile(
    "name|description|snippet|timestamp|begin|end|altitudemode|tessellate|extrude|visibility"
    "|draworder|icon",
    re.IGNORECASE,
)


def write_kml(file: BinaryIO, survey: Survey, title: str) -> None:
    """The placemarks are in no folders, since a GIS would make a layer of each."""
    table = MeasuredTable.of(survey)
    colours = {it.species: it.colour for stand in table.stands for it in stand.legend}
    style_of_species = {species: f"species-{number}" for number, species in enumerate(colours, 1)}
    trees = {tree.name: tree for stand in table.stands for tree in stand.trees}
    header = _field_names(table.header)
    rows = (dict(zip(header, row, strict=True)) for row in table.rows)
    parts = render_in_parts(
        "survey.kml",
        title=title,
        source=survey.name_source,
        styles=[(style_of_species[it], it, colour) for it, colour in colours.items()],
        fields={
            name: _field_type(row[index] for row in table.rows) for index, name in enumerate(header)
        },
        placemarks=((row, style_of_species[trees[row["tree"]].species]) for row in rows),
    )
    for part in parts:
        file.write(_NOT_IN_XML.sub(lambda it: ascii(it[0])[1:-1], part).encode())
    if unplaced := sum(tree.position is None for tree in trees.values()):
        survey.progress.notice(
            f"{count(unplaced, 'tree has', 'trees have')} no position. Google Earth lists such a "
            "tree, but does not show it on the map."
        )


def _field_names(header: Sequence[str]) -> list[str]:
    names = []
    for column in header:
        name = column
        while _KMLS_OWN.fullmatch(name) or (name != column and name in header):
            name = f"table_{name}"
        names.append(name)
    return names


def _field_type(values: Iterable[Any]) -> str:
    kinds = {type(value) for value in values if value is not None}
    return "int" if kinds == {int} else "double" if kinds and kinds <= {int, float} else "string"
