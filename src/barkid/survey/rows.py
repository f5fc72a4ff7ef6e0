"""Results as rows, for the formats that stream: CSV, JSON Lines and GeoJSON."""

from collections.abc import Iterable, Sequence
from typing import Any, BinaryIO

import msgspec

from barkid.inventory.trees import SEVERAL
from barkid.model.results import Identification, Status
from barkid.survey.tree_results import TreeResult

type Result = Identification | TreeResult

_NAMING = ("status", "species", "confidence", "common_name", "genus")
_PEOPLE = (
    "identified_by",
    "model_status",
    "model_species",
    "recorded_species",
    "confirmed_species",
)
_DETAILS = ("warnings", "error", "latitude", "longitude", "taken_at", "reason")


def as_dict(result: Result) -> dict[str, Any]:
    """A result's fields, with a tree's own columns among them."""
    fields = msgspec.structs.asdict(result)
    if isinstance(result, Identification):
        return {"path": fields.pop("path")} | fields
    columns: dict[str, Any] = fields.pop("columns")
    return {"tree": fields.pop("tree"), "photos": fields.pop("photos")} | fields | columns


def write_jsonl(file: BinaryIO, results: Iterable[Result]) -> None:
    for result in results:
        file.write(msgspec.json.encode(as_dict(result)) + b"\n")


def write_geojson(file: BinaryIO, results: Iterable[Result]) -> None:
    file.write(b'{"type":"FeatureCollection","features":[')
    for number, result in enumerate(results):
        point = {"type": "Point", "coordinates": [result.longitude, result.latitude]}
        feature = {
            "type": "Feature",
            "geometry": None if result.latitude is None else point,
            "properties": as_dict(result),
        }
        file.write((b",\n" if number else b"\n") + msgspec.json.encode(feature))
    file.write(b"\n]}\n")


def photo_header(top: int) -> list[str]:
    """The columns of a table with a row for each photo, and `top` candidates."""
    return ["path", *_NAMING, *_shortlist(top), *_DETAILS, "bark"]


def tree_header(top: int, added_fields: Sequence[str], columns: Sequence[str]) -> list[str]:
    """The columns of a table with a row for each tree. `columns` are the user's own."""
    ours = ["tree", *added_fields, *_NAMING, *_PEOPLE, *_shortlist(top), *_DETAILS]
    return [*ours, *columns, "photos"]


def cells(result: Result, header: Sequence[str]) -> list[Any]:
    """A result's row in a table. An empty cell is None."""
    fields = as_dict(result)
    is_familiar = fields.get("model_status", result.status) != Status.UNFAMILIAR
    for rank, candidate in enumerate(result.candidates, 1):
        fields[f"candidate_{rank}"] = candidate.species
        fields[f"probability_{rank}"] = candidate.probability if is_familiar else None
    if isinstance(result, Identification) and result.bark:
        fields["bark"] = " ".join(f"{share:g}" for share in result.bark)
    values = (fields.get(column) for column in header)
    return [SEVERAL.join(value) if isinstance(value, list) else value for value in values]


def _shortlist(top: int) -> list[str]:
    return [f"{it}_{rank}" for rank in range(1, top + 1) for it in ("candidate", "probability")]
