"""Where, when and with what a photo was taken, from its EXIF. Nothing is made up."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from PIL import Image
from PIL.ExifTags import GPS, IFD, Base


@dataclass(frozen=True, slots=True)
class Metadata:
    latitude: float | None = None
    longitude: float | None = None
    taken_at: str | None = None
    """ISO 8601, with a zone only if the camera recorded one."""
    camera: str | None = None

    @property
    def seconds(self) -> float | None:
        """The camera's own clock, for ordering its photos and measuring gaps."""
        if self.taken_at is None:
            return None
        return (datetime.fromisoformat(self.taken_at[:19]) - datetime.min).total_seconds()


def read_metadata(exif: Image.Exif) -> Metadata:
    if not exif:
        return Metadata()
    details = exif.get_ifd(IFD.Exif)
    latitude, longitude = _position(exif.get_ifd(IFD.GPSInfo)) or (None, None)
    camera = (exif.get(Base.Make), exif.get(Base.Model), details.get(Base.BodySerialNumber))
    return Metadata(
        latitude, longitude, _time(details), " ".join(filter(None, map(_text, camera))) or None
    )


def is_position(latitude: float, longitude: float) -> bool:
    """Receivers without a fix write NaN or 0, 0."""
    return abs(latitude) <= 90 and abs(longitude) <= 180 and (latitude, longitude) != (0, 0)


def _text(value: object) -> str:
    return value.strip("\0 ") if isinstance(value, str) else ""


def _position(gps: Mapping[int, Any]) -> tuple[float, float] | None:
    if _text(gps.get(GPS.GPSStatus)) == "V":  # "void": the receiver had no fix
        return None
    try:
        latitude = _degrees(gps[GPS.GPSLatitude]) * {"N": 1, "S": -1}[_text(gps[1]).upper()]
        longitude = _degrees(gps[GPS.GPSLongitude]) * {"E": 1, "W": -1}[_text(gps[3]).upper()]
    except (KeyError, TypeError, ValueError, ZeroDivisionError):
        return None
    return (latitude, longitude) if is_position(latitude, longitude) else None


def _degrees(parts: Any) -> float:
    degrees, minutes, seconds = map(float, parts)
    return round(degrees + minutes / 60 + seconds / 3600, 7)


def _time(details: Mapping[int, Any]) -> str | None:
    # The plain DateTime tag is when the file was last edited, so it is never used.
    stamp = _text(details.get(Base.DateTimeOriginal)).replace(":", "-", 2)
    for text in (stamp + _text(details.get(Base.OffsetTimeOriginal)), stamp):
        try:
            return datetime.fromisoformat(text).isoformat()
        except ValueError:
            continue
    return None
