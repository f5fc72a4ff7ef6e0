"""Coordinates in a user's table: reading them, and keeping them out of results."""

import re
from collections.abc import Sequence

from barkid.datasets.records import Record
from barkid.datasets.tables import column_key
from barkid.errors import DataError
from barkid.photos.metadata import is_position
from barkid.progress import Progress

Position = tuple[float, float]

WITHHELD = "[position withheld]"
_BLANK = ("", "na", "n/a", "nan", "null", "none", "-")
_NUMBER = r"[+-]?\d+(?:\.\d+)?(?:[eE][+-]?\d+)?"
_GEOPOINT = re.compile(rf"({_NUMBER})[ ,;]+({_NUMBER})(?:[ ,;]+{_NUMBER}){{0,2}}")
_WKT_POINT = re.compile(rf"(?:SRID=\d+;)?POINT ?[ZM]* ?\( ?({_NUMBER}) ({_NUMBER})[^)]*\)", re.I)
_DEGREES = re.compile(rf"({_NUMBER}) ?°? ?([NSEW]?)", re.I)
_PRECISE = re.compile(r"\d[.,]\d{4}")

_POINT_WORDS = {
    "geopoint",
    "gps",
    "location",
    "position",
    "coordinates",
    "coords",
    "wkt",
    "geometry",
    "geom",
}
_PLACE_WORDS = _POINT_WORDS | {
    *("lat", "latitude", "lon", "long", "lng", "longitude", "x", "y", "z", "easting", "northing"),
    *("coord", "coordinate", "geolocation", "geotrace", "geoshape", "geo", "gnss", "geohash"),
    *("utm", "mgrs", "grid", "gridref", "altitude", "elevation", "what3words", "pluscode"),
}
_PLACE_IN_TEXT = re.compile(
    r"[+-]?\d{1,3}[.,]\d{4,}"  # Decimal degrees, precise enough to find a tree by.
    r"|[+-]?\d{1,3}\.\d{2,} ?°? ?[NS]?[ ,;/]+[+-]?\d{1,3}\.\d{2,} ?°? ?[EW]?"
    r"|\d{1,3} ?[°º] ?\d[\d.,'\"′″ ]*[NSEW]?"  # noqa: RUF001
    r"|\b\d{6,7}(?:\.\d+)? ?m?[EN]?[ ,;/]+\d{6,7}(?:\.\d+)?"
)


def _words(column: str) -> list[str]:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", column)
    return re.findall(r"what3words|[^\W\d_]+", spaced.lower())


class PositionColumns:
    """Finds the columns that hold a tree's position, and reads them as WGS 84 degrees."""

    def __init__(self, columns: Sequence[str], rows: Sequence[Record], progress: Progress) -> None:
        def filled(column: str) -> list[str]:
            return [text for row in rows if (text := row.text(column)).lower() not in _BLANK]

        def named(*names: str) -> list[str]:
            found = [column for column in columns if set(names) & set(_words(column))]
            return sorted(found, key=lambda column: column_key(column) not in names)

        pairs = zip(
            named("latitude", "lat"), named("longitude", "lon", "long", "lng"), strict=False
        )
        self._pairs = [pair for pair in pairs if any(map(filled, pair))]
        self._point = next(
            (
                column
                for column in columns
                if any(map(_WKT_POINT.fullmatch, cells := filled(column)))
                or (_POINT_WORDS & set(_words(column)) and any(map(_is_geopoint, cells)))
            ),
            None,
        )
        if self._pairs or self._point:
            return
        for north, east in zip(named("y", "northing"), named("x", "easting"), strict=False):
            cells = filled(north) + filled(east)
            # Small, rough numbers may be metres within a plot. Large ones are refused on reading.
            if any(_PRECISE.search(cell) or re.match(r"-?\d{4}", cell) for cell in cells):
                self._pairs = [(north, east)]
                return
            if cells:
                progress.notice(
                    f"{east} and {north} do not look like degrees, so they are no position."
                )

    def read(self, row: Record) -> Position | None:
        for columns in self._pairs:
            latitude, longitude = map(row.text, columns)
            if latitude.lower() not in _BLANK or longitude.lower() not in _BLANK:
                return _checked(_degrees(latitude, "NS", row), _degrees(longitude, "EW", row), row)
        text = row.text(self._point)
        if match := _WKT_POINT.fullmatch(text):
            return _checked(float(match[2]), float(match[1]), row)
        if _is_geopoint(text) and (match := _GEOPOINT.fullmatch(text)):
            return _checked(float(match[1]), float(match[2]), row)
        if text.lower() not in (*_BLANK, "point empty"):
            raise DataError(f"{row.where}: '{text}' is not a point, as in 25.7439 89.2752.")
        return None


def _is_geopoint(text: str) -> bool:
    # With decimal commas, "25,74 89,27" would read as 25 north, 74 east.
    return bool(_GEOPOINT.fullmatch(text)) and ("." in text or "," not in text)


def _degrees(text: str, hemispheres: str, row: Record) -> float:
    plain = text.replace("\u2212", "-")
    match = _DEGREES.fullmatch(plain if "." in plain else plain.replace(",", ".", 1))
    if not match or match[2].upper() not in hemispheres:
        raise DataError(
            f"{row.where}: the coordinate '{text}' is not in decimal degrees, as 25.7439 is."
        )
    return -abs(float(match[1])) if match[2].upper() in ("S", "W") else float(match[1])


def _checked(latitude: float, longitude: float, row: Record) -> Position | None:
    if abs(latitude) > 90 or abs(longitude) > 180:
        raise DataError(
            f"{row.where}: {latitude}, {longitude} is not a latitude and longitude: the "
            "coordinates look projected, or swapped. Export them in WGS 84 (EPSG:4326), or give "
            "--ignore-table-positions to use the photos' own."
        )
    return (latitude, longitude) if is_position(latitude, longitude) else None


def reveals_position(column: str, rows: Sequence[Record]) -> bool:
    """By its name or, since people name columns freely, by what most of its cells hold."""
    if _PLACE_WORDS & set(_words(column)) or re.search("coord|latit|longit", column, re.I):
        return True
    cells = [text for row in rows if (text := row.text(column))]
    places = sum(
        bool(_WKT_POINT.fullmatch(cell) or re.fullmatch(r"-?\d{6,7}([.,]\d+)?", cell))
        or (_is_geopoint(cell) and "." in cell)
        for cell in cells
    )
    return places > len(cells) / 2


def without_positions(text: str) -> str:
    return _PLACE_IN_TEXT.sub(WITHHELD, text)
