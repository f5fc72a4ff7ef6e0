"""Where, when and with what a photo was taken, from its EXIF. Nothing is made up."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any

from PIL import Image
from PIL.ExifTags import GPS, IFD, Base

_ZONE_STEP, _WIDEST_ZONE = timedelta(minutes=15), timedelta(hours=14)
_CLOCK_ERROR = timedelta(minutes=1)


@dataclass(frozen=True, slots=True)
class Metadata:
    """What a photo records of itself. Whatever it does not record is None."""

    latitude: float | None = None
    longitude: float | None = None
    taken_at: str | None = None
    """ISO 8601, with a zone only if the camera recorded one."""
    camera: str | None = None

    @property
    def seconds(self) -> float | None:
        """The camera's own clock, for ordering its photos and measuring gaps."""
        if self.taken_at is None or "T" not in self.taken_at:
            return None
        return (datetime.fromisoformat(self.taken_at[:19]) - datetime.min).total_seconds()


def read_metadata(exif: Image.Exif) -> Metadata:
    """A tag that is missing or malformed gives None, and never an error."""
    if not exif:
        return Metadata()
    details = exif.get_ifd(IFD.Exif)
    latitude, longitude = _position(exif.get_ifd(IFD.GPSInfo)) or (None, None)
    camera = (exif.get(Base.Make), exif.get(Base.Model), details.get(Base.BodySerialNumber))
    taken_at = _time(details) or (None if latitude is None else _time_of_fix(exif))
    return Metadata(
        latitude, longitude, taken_at, " ".join(filter(None, map(_text, camera))) or None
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
    except KeyError, TypeError, ValueError, ZeroDivisionError:
        return None
    return (latitude, longitude) if is_position(latitude, longitude) else None


def _degrees(parts: Any) -> float:
    degrees, minutes, seconds = map(float, parts)
    return round(degrees + minutes / 60 + seconds / 3600, 7)


def _time(details: Mapping[int, Any]) -> str | None:
    # The plain DateTime tag is when the file was last edited, so it is not trusted alone.
    stamp = _text(details.get(Base.DateTimeOriginal)).replace(":", "-", 2)
    for text in (stamp + _text(details.get(Base.OffsetTimeOriginal)), stamp):
        try:
            return datetime.fromisoformat(text).isoformat()
        except ValueError:
            continue
    return None


def _time_of_fix(exif: Image.Exif) -> str | None:
    """From the GPS receiver's clock, for a file that has no capture time."""
    gps = exif.get_ifd(IFD.GPSInfo)
    try:
        day = datetime.strptime(_text(gps.get(GPS.GPSDateStamp)), "%Y:%m:%d")
    except ValueError:
        return None
    try:
        hours, minutes, seconds = map(int, gps[GPS.GPSTimeStamp])
        utc = day.replace(hour=hours, minute=minutes, second=seconds)
    except KeyError, TypeError, ValueError:
        return day.date().isoformat()
    # If the file's own time is that of the fix in some zone, it is unedited, and gives the local
    # date, which may not be the date at Greenwich.
    with suppress(ValueError):
        local = datetime.strptime(_text(exif.get(Base.DateTime)), "%Y:%m:%d %H:%M:%S")
        zone = round((local - utc) / _ZONE_STEP) * _ZONE_STEP
        if abs(zone) <= _WIDEST_ZONE and abs(local - utc - zone) <= _CLOCK_ERROR:
            return local.isoformat()
    return utc.replace(tzinfo=UTC).isoformat()
