"""Results as rows, for the formats that stream: CSV, JSON Lines and GeoJSON."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, BinaryIO, TypeAlias

import msgspec

from barkid.files import relative_to
from barkid.model.results import Identification, Status
from barkid.survey.plan import SEVERAL
from barkid.survey.trees import TreeResult
from barkid.text import write_csv

Result: TypeAlias = Identification | TreeResult

_NAMING = ("status", "species", "confidence", "common_name", "genus")
_PEOPLE = (
    "identified_by",
    "model_status",
    "model_species",
    "recorded_species",
    "confirmed_species",
)
_DETAILS = ("warnings", "error", "latitude", "longitude", "taken_at")
_OURS = {"path", "tree", "photos", "candidates", *_NAMING, *_PEOPLE, *_DETAILS}


def is_result_column(name: str) -> bool:
    """Case is ignored, as it is by GDAL and by databases."""
    return name.lower() in _OURS or bool(re.fullmatch(r"(candidate|probability)_\d+", name.lower()))


def as_dict(result: Result) -> dict[str, Any]:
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


def write_table(
    file: BinaryIO,
    results: Iterable[Result],
    top: int,
    tree_columns: Sequence[str] | None,
    folder: Path | None,
) -> None:
    """CSV. `tree_columns` is None where a row is a photo, and `folder` None for a stream."""
    shortlist = [
        f"{it}_{rank}" for rank in range(1, top + 1) for it in ("candidate", "probability")
    ]
    header = ["path", *_NAMING, *shortlist, *_DETAILS]
    if tree_columns is not None:
        header = ["tree", *_NAMING, *_PEOPLE, *shortlist, *_DETAILS, *tree_columns, "photos"]

    def cells(result: Result) -> list[object]:
        fields = as_dict(result)
        if fields.get("model_status", result.status) != Status.UNFAMILIAR:
            for rank, candidate in enumerate(result.candidates, 1):
                fields[f"candidate_{rank}"] = candidate.species
                fields[f"probability_{rank}"] = candidate.probability
        if folder and isinstance(result, TreeResult):  # So that the table can be given back.
            fields["photos"] = [relative_to(photo, folder) for photo in result.photos]
        values = (fields.get(column) for column in header)
        return [SEVERAL.join(value) if isinstance(value, list) else value for value in values]

    # Programs that read a pipe would take the byte-order mark for part of the first name.
    write_csv(file, header, map(cells, results), mark=folder is not None)
