"""Reading coordinates from a table's cells, as WGS 84 degrees."""

import re
from dataclasses import dataclass

from barkid.errors import DataError
from barkid.inventory.position import Position
from barkid.inventory.readers.sheets import Row
from barkid.photos.metadata import is_position

_NUMBER = r"[+-]?\d+(?:\.\d+)?(?:[eE][+-]?\d+)?"
# Latitude and longitude and then, as ODK and KoBoToolbox write them, altitude and accuracy.
_GEOPOINT = re.compile(
    rf"\(?({_NUMBER})°? ?([NS]?)[ ,;]+({_NUMBER})°? ?([EW]?)"
    rf"(?:[ ,;]+{_NUMBER}(?:[ ,;]+({_NUMBER}))?)?\)?"
)
_WKT_POINT = re.compile(
    rf"(?:SRID=\d+;)?(?:MULTI)?POINT ?[ZM]* ?[( ]+({_NUMBER}) ({_NUMBER})[^(),]*[) ]+",
    re.IGNORECASE,
)
_DEGREES = re.compile(rf"([NSEW]?) ?({_NUMBER}) ?°? ?([NSEW]?)", re.IGNORECASE)
_NO_FIX = re.compile(r"|(multi)?point empty|0 0( 0 0)?", re.IGNORECASE)


@dataclass(frozen=True)
class Coordinates:
    """The columns that hold a position."""

    columns: tuple[str, ...]
    """One of points, or that of latitude and then that of longitude."""
    accuracy_column: str | None = None
    longitude_first: bool = False
    """In a column of points whose header says so."""

    def __str__(self) -> str:
        return " and ".join(self.columns)

    def read(self, row: Row) -> Position | None:
        """None for a row with no position. A cell that is not degrees is a `DataError`."""
        if self.columns[1:]:
            latitude, longitude = map(row.text, self.columns)
            if bool(latitude) != bool(longitude):
                raise DataError(f"{row.where}: fill in both {self}, or neither.")
            return self._position(row, latitude, longitude, None) if latitude else None
        text = row.text(self.columns[0]).replace("\u2212", "-")
        if match := _WKT_POINT.fullmatch(text):
            return self._position(row, match[2], match[1], None)
        if is_geopoint(text) and (match := _GEOPOINT.fullmatch(text)):
            pair = [match[1] + match[2], match[3] + match[4]]
            latitude, longitude = reversed(pair) if self.longitude_first else pair
            return self._position(row, latitude, longitude, match[5])
        if not _NO_FIX.fullmatch(text):
            raise DataError(f"{row.where}: '{text}' is not one point, as 25.7439 89.2752 is.")
        return None

    def _position(self, row: Row, north: str, east: str, accuracy: str | None) -> Position | None:
        latitude, longitude = _degrees(north, "NS", row), _degrees(east, "EW", row)
        if abs(latitude) > 90 or abs(longitude) > 180:
            raise DataError(
                f"{row.where}: {latitude}, {longitude} is not a latitude and longitude: the "
                "coordinates look projected, or swapped. Export them in WGS 84 (EPSG:4326), or "
                "give --ignore-table-positions to use the photos' own."
            )
        if not is_position(latitude, longitude):
            return None
        metres = (accuracy or row.text(self.accuracy_column)).replace(",", ".")
        is_known = re.fullmatch(r"\d+(\.\d+)?", metres) and float(metres) > 0
        return Position(latitude, longitude, float(metres) if is_known else None)


def is_wkt_point(text: str) -> bool:
    return bool(_WKT_POINT.fullmatch(text))


def is_geopoint(text: str, decimals: int = 1) -> bool:
    """Whether it is a latitude and a longitude, either of which has so many decimals."""
    # Neither "3 14", a row and a place in it, nor "25,74 89,27" is 3 or 25 degrees north.
    match = _GEOPOINT.fullmatch(text.replace("\u2212", "-"))
    return bool(match and has_decimals(f"{match[1]} {match[3]}", decimals))


def has_decimals(text: str, decimals: int) -> bool:
    return bool(re.search(rf"\d[.,]\d{{{decimals}}}", text))


def _degrees(text: str, hemispheres: str, row: Row) -> float:
    plain = text.replace("\u2212", "-")
    match = _DEGREES.fullmatch(plain if "." in plain else plain.replace(",", ".", 1))
    hemisphere = (match[1] + match[3]).upper() if match else ""
    if not match or hemisphere not in ("", *hemispheres):
        raise DataError(
            f"{row.where}: the coordinate '{text}' is not in decimal degrees, as 25.7439 is."
        )
    return -abs(float(match[2])) if hemisphere in ("S", "W") else float(match[2])
