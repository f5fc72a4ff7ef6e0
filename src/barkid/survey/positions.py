"""Coordinates in a user's table."""

import re
from collections.abc import Sequence

from barkid.datasets.records import Record
from barkid.datasets.tables import column_key
from barkid.errors import DataError
from barkid.photos.metadata import is_position
from barkid.progress import Progress

Position = tuple[float, float]

_NUMBER = r"[+-]?\d+(?:\.\d+)?(?:[eE][+-]?\d+)?"
_GEOPOINT = re.compile(rf"({_NUMBER})[ ,;]+({_NUMBER})(?:[ ,;]+{_NUMBER}){{0,2}}")
WKT_POINT = re.compile(rf"(?:SRID=\d+;)?POINT ?[ZM]* ?\( ?({_NUMBER}) ({_NUMBER})[^)]*\)", re.I)
_DEGREES = re.compile(rf"({_NUMBER}) ?°? ?([NSEW]?)", re.I)
_PRECISE = re.compile(r"\d[.,]\d{4}")

POINT_WORDS = {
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


def words(column: str) -> list[str]:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", column)
    return re.findall(r"what3words|[^\W\d_]+", spaced.lower())


class PositionColumns:
    """Finds the columns that hold a tree's position, and reads them as WGS 84 degrees."""

    def __init__(self, columns: Sequence[str], rows: Sequence[Record], progress: Progress) -> None:
        def filled(column: str) -> list[str]:
            return [text for row in rows if (text := row.text(column))]

        def named(*names: str) -> list[str]:
            found = [column for column in columns if set(names) & set(words(column))]
            return sorted(found, key=lambda column: column_key(column) not in names)

        pairs = zip(
            named("latitude", "lat"), named("longitude", "lon", "long", "lng"), strict=False
        )
        self._pairs = [pair for pair in pairs if any(map(filled, pair))]
        self._point = next(
            (
                column
                for column in columns
                if any(map(WKT_POINT.fullmatch, cells := filled(column)))
                or (POINT_WORDS & set(words(column)) and any(map(is_geopoint, cells)))
            ),
            None,
        )
        if self:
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

    def __bool__(self) -> bool:
        return bool(self._pairs or self._point)

    def read(self, row: Record) -> Position | None:
        for columns in self._pairs:
            latitude, longitude = map(row.text, columns)
            if bool(latitude) != bool(longitude):
                raise DataError(f"{row.where}: fill in both {' and '.join(columns)}, or neither.")
            if latitude:
                return _checked(_degrees(latitude, "NS", row), _degrees(longitude, "EW", row), row)
        text = row.text(self._point)
        if match := WKT_POINT.fullmatch(text):
            return _checked(float(match[2]), float(match[1]), row)
        if is_geopoint(text) and (match := _GEOPOINT.fullmatch(text)):
            return _checked(float(match[1]), float(match[2]), row)
        if text.lower() not in ("", "point empty", "0 0", "0 0 0 0"):
            raise DataError(f"{row.where}: '{text}' is not a point, as in 25.7439 89.2752.")
        return None


def is_geopoint(text: str) -> bool:
    # Neither "3 14", a row and a place in it, nor "25,74 89,27" is 3 or 25 degrees north.
    return bool((match := _GEOPOINT.fullmatch(text)) and "." in match[1] + match[2])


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
