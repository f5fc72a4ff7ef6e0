"""Reading coordinates from a table's cells, as WGS 84 degrees."""

import re
from dataclasses import dataclass
from functools import cache

from barkid.errors import DataError
from barkid.inventory.position import Position
from barkid.inventory.readers.sheets import Row
from barkid.photos.metadata import is_position

_NUMBER = r"[+-]?\d+(?:\.\d+)?(?:[eE][+-]?\d+)?"
# Latitude and longitude and then, as ODK and KoBoToolbox write them, altitude and accuracy.
_GEOPOINT = re.compile(
    rf"\(?({_NUMBER})°?[ ,;]+({_NUMBER})°?(?:[ ,;]+{_NUMBER}(?:[ ,;]+({_NUMBER}))?)?\)?"
)
_WITH_DECIMAL_COMMAS = re.compile(r"([+-]?\d{1,3},\d{4,})(?:, |[ ;/]+)([+-]?\d{1,3},\d{4,})")
_ANGLE = r"\d[\d.,°º'\"\u2032\u2033 ]*?"
_WITH_HEMISPHERES = re.compile(
    rf"\(?(?:({_ANGLE}[NSEW])[ ,;/]*({_ANGLE}[NSEW])|([NSEW] ?{_ANGLE})[ ,;/]*([NSEW] ?{_ANGLE}))"
    r"\)?"
)
_WKT_POINT = re.compile(
    rf"(?:SRID=\d+;)?(?:MULTI)?POINT ?[ZM]* ?[( ]+({_NUMBER}) ({_NUMBER})[^(),]*[) ]+",
    re.IGNORECASE,
)
_DEGREES = re.compile(
    rf"(?P<before>[NSEW]?) ?(?P<degrees>{_NUMBER}) ?[°º]? ?"
    r"(?:(?<=[°º ])(?P<minutes>[0-5]?\d(?:\.\d+)?) ?['\u2032] ?"
    r"(?:(?P<seconds>[0-5]?\d(?:\.\d+)?) ?(?:[\"\u2033]|'') ?)?)?(?P<after>[NSEW]?)",
    re.IGNORECASE,
)
_DECIMAL = re.compile(_NUMBER)
_METRES = re.compile(r"±? ?(\d+(?:\.\d+)?) ?m?")
_NO_FIX = re.compile(r"|(multi)?point empty|0 0( 0 0)?", re.IGNORECASE)


@dataclass(frozen=True)
class Coordinates:
    """The columns that hold a position."""

    columns: tuple[str, ...]
    """One of points, or that of latitude and then that of longitude."""
    accuracy_column: str | None = None
    longitude_first: bool = False
    """In a column of points whose header says so."""
    hemisphere_columns: tuple[str | None, str | None] = (None, None)
    """Those that hold N or S, and E or W, beside degrees that have no sign."""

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
        if point := _split_point(text, 1, self.longitude_first):
            return self._position(row, *point)
        if not _NO_FIX.fullmatch(text):
            raise DataError(f"{row.where}: '{text}' is not one point, as 25.7439 89.2752 is.")
        return None

    def _hemisphere(self, row: Row, axis: int) -> str:
        """Its letter, from the row's own cell or else from a header such as `Longitude (W)`."""
        return row.text(self.hemisphere_columns[axis])[:1].upper() or _named_in(self.columns[axis])

    def _position(self, row: Row, north: str, east: str, accuracy: str | None) -> Position | None:
        latitude, longitude = _degrees(north, "NS", row), _degrees(east, "EW", row)
        if self.columns[1:]:
            latitude = -abs(latitude) if self._hemisphere(row, 0) == "S" else latitude
            longitude = -abs(longitude) if self._hemisphere(row, 1) == "W" else longitude
        if abs(latitude) > 90 or abs(longitude) > 180:
            raise DataError(
                f"{row.where}: {latitude}, {longitude} is not a latitude and longitude: the "
                "coordinates look projected, or swapped. Export them in WGS 84 (EPSG:4326), or "
                "give --ignore-table-positions to use the photos' own."
            )
        if not is_position(latitude, longitude):
            return None
        metres = _METRES.fullmatch((accuracy or row.text(self.accuracy_column)).replace(",", "."))
        return Position(latitude, longitude, (float(metres[1]) or None) if metres else None)


def is_point(text: str, decimals: int) -> bool:
    """Whether it is WKT, or a latitude and longitude with hemispheres or so many `decimals`."""
    return bool(_WKT_POINT.fullmatch(text) or _split_point(text.replace("\u2212", "-"), decimals))


def has_decimals(text: str, decimals: int) -> bool:
    """Whether any number in it has at least so many."""
    return bool(re.search(rf"\d[.,]\d{{{decimals}}}", text))


@cache
def _named_in(header: str) -> str:
    """The hemisphere that ends a header. `Latitude (N/S)` names none."""
    match = re.search(r"(?<![ne]/)(?<!th/|st/)(?<![^\W_])(s|south|w|west)\W*$", header.lower())
    return match[1][0].upper() if match else ""


def _split_point(
    text: str, decimals: int, longitude_first: bool = False
) -> tuple[str, str, str | None] | None:
    """The latitude, the longitude and any accuracy, as they are written."""
    accuracy = None
    if match := _WITH_DECIMAL_COMMAS.fullmatch(text):
        first, second = match.groups()
    elif match := _GEOPOINT.fullmatch(text):
        first, second, accuracy = match.groups()
        # Neither "3 14", a row and a place in it, nor "25,74 89,27" is 3 or 25 degrees north.
        if not has_decimals(f"{first} {second}", decimals):
            return None
    elif match := _WITH_HEMISPHERES.fullmatch(text):
        first, second = filter(None, match.groups())
        # "3N 14E" may be a cell of a grid.
        if not (has_decimals(text, 1) or re.search("['\u2032]", text)):
            return None
        longitude_first = bool(re.search("[EW]", first))
    else:
        return None
    return (second, first, accuracy) if longitude_first else (first, second, accuracy)


def _degrees(text: str, hemispheres: str, row: Row) -> float:
    if _DECIMAL.fullmatch(text):
        return float(text)
    plain = text.replace("\u2212", "-")
    match = _DEGREES.fullmatch(plain if "." in plain else plain.replace(",", ".", 1))
    hemisphere = (match["before"] + match["after"]).upper() if match else ""
    if not match or hemisphere not in ("", *hemispheres):
        raise DataError(
            f"{row.where}: the coordinate '{text}' is not in decimal degrees, as 25.7439 is."
        )
    degrees = abs(float(match["degrees"]))
    if match["minutes"]:
        degrees += float(match["minutes"]) / 60 + float(match["seconds"] or 0) / 3600
        degrees = round(degrees, 7)
    return -degrees if hemisphere in ("S", "W") or match["degrees"][0] == "-" else degrees
