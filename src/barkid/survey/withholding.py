"""Keeping positions out of results, wherever in a table or a file name people put them."""

import re
from collections.abc import Sequence
from typing import TypeVar

import msgspec

from barkid.datasets.records import Record
from barkid.model.results import Identification
from barkid.survey.positions import POINT_WORDS, WKT_POINT, is_geopoint, words
from barkid.survey.trees import TreeResult

R = TypeVar("R", Identification, TreeResult)

_PLACE_WORDS = POINT_WORDS | {
    *("lat", "latitude", "lon", "long", "lng", "longitude", "x", "y", "z", "easting", "northing"),
    *("coord", "coordinate", "geolocation", "geotrace", "geoshape", "geo", "gnss", "geohash"),
    *("utm", "mgrs", "grid", "gridref", "altitude", "elevation", "what3words", "pluscode"),
}
# Their numbers can look like degrees or like a grid reference, and are neither.
_MEASURE_WORDS = {
    *("dbh", "diameter", "girth", "circumference", "height", "area", "volume", "biomass"),
    *("tag", "id", "no", "number", "tree", "plot"),
}
_DEGREES = r"[+-]?\d{1,3}[.,]\d{2,}"
_SEXAGESIMAL = (
    r"\d{1,3}[ °º]+\d{1,2}(?:[.,]\d+)?(?:['\u2032 ]+\d{1,2}(?:[.,]\d+)?)?['\"\u2032\u2033]*"
)
_ANGLE = rf"(?:{_SEXAGESIMAL}|{_DEGREES}°?)"
_BETWEEN = r"[ ,;/_]+"
_POSITION = "|".join(
    [
        rf"\b[NS] ?{_ANGLE}{_BETWEEN}[EW] ?{_ANGLE}",
        rf"(?<!\d){_ANGLE} ?[NS][ ,;/_]*{_ANGLE} ?[EW]",
        rf"(?<![\d.])[+-]?\d{{1,2}}[.,]\d{{3,}}°?(?:{_BETWEEN}|(?=[+-])){_DEGREES}",
        r"(?<!\d)\d{1,3} ?[°º] ?\d[\d.,'\"\u2032\u2033 ]*[NSEW]?",
        r"(?<![\d_])\d{6,7}(?:\.\d+)? ?m?[EN]?[ ,;/]+\d{6,7}(?:\.\d+)?",
    ]
)
_IN_A_NAME = re.compile(_POSITION)
# In a sentence, one precise number is enough, since the other may be some words away.
_IN_A_NOTE = re.compile(rf"{_POSITION}|(?<![\d:])[+-]?\d{{1,3}}[.,]\d{{4,}}")
_LONE_COORDINATE = re.compile(r"[+-]?(\d{6,7}([.,]\d+)?|\d{1,3}[.,]\d{4,})")
_NUMBER = re.compile(r"[+-]?\d+([.,]\d+)?")


def reveals_position(column: str, rows: Sequence[Record]) -> bool:
    """By its name or, since people name columns freely, by what most of its cells hold."""
    named = set(words(column))
    if (
        named & _PLACE_WORDS
        or named in ({"n"}, {"e"})
        or re.search("coord|latit|longit", column, re.I)
    ):
        return True
    cells = [text for row in rows if (text := row.text(column))]
    is_measure = bool(named & _MEASURE_WORDS)
    places = sum(
        bool(
            WKT_POINT.fullmatch(it)
            or is_geopoint(it)
            or (not is_measure and _LONE_COORDINATE.fullmatch(it))
        )
        for it in cells
    )
    return places > len(cells) / 2


class Withholder:
    """Each position becomes a numbered mark, so that names which differed still differ."""

    def __init__(self) -> None:
        self._marks: dict[str, int] = {}

    def apply(self, result: R) -> R:
        changes: dict[str, object] = {
            "warnings": list(map(self.name, result.warnings)),
            "error": result.error and self.name(result.error),
        }
        if isinstance(result, TreeResult):
            changes["tree"] = self.name(result.tree)
            changes["photos"] = list(map(self.name, result.photos))
            changes["columns"] = {name: self.note(cell) for name, cell in result.columns.items()}
        else:
            changes["path"] = result.path and self.name(result.path)
        return msgspec.structs.replace(result, **changes)

    def name(self, text: str) -> str:
        return _IN_A_NAME.sub(self._mark, text)

    def note(self, text: str) -> str:
        return text if _NUMBER.fullmatch(text.strip()) else _IN_A_NOTE.sub(self._mark, text)

    def _mark(self, position: re.Match[str]) -> str:
        return f"[position {self._marks.setdefault(position[0], len(self._marks) + 1)} withheld]"
