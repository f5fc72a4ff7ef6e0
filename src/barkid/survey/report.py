"""The HTML report, in which a person reviews a survey and saves the corrections as a table."""

import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

from barkid.datasets.tables import column_key
from barkid.files import relative_to
from barkid.model.card import Card
from barkid.model.naming import Namer
from barkid.model.results import Status
from barkid.model.runtime import Observation, to_result
from barkid.photos.finder import is_photo_name
from barkid.survey import report_identity as identity
from barkid.survey.plan import OCCURRENCE_ID, SHARED_PHOTO, Plan
from barkid.survey.report_commands import next_commands
from barkid.survey.report_identity import CONFIRMED_AT, SURVEY_ID
from barkid.survey.trees import FAR_APART, PHOTOS_DISAGREE, SPECIES_DISAGREE, TreeResult
from barkid.templates import render
from barkid.text import encodable

MAX_TREES = 50_000
# Up to so many thumbnails, of this side: 5,000 trees stay a file that a laptop opens at ease.
THUMBNAIL_SIDES = ((1_000, 224), (5_000, 160), (20_000, 112))
SMALLEST_THUMBNAIL_SIDE = 80
# The warnings for which a tree needs review even when the model is sure, by the page's names.
DOUBTS = {
    "photos": PHOTOS_DISAGREE,
    "species": SPECIES_DISAGREE,
    "distance": FAR_APART,
    "shared": SHARED_PHOTO,
}


@dataclass(frozen=True)
class Surveyed:
    identifier: str
    result: TreeResult
    files: list[Path]
    """Where `result.photos` really are. They are read, and never shown."""
    observations: list[Observation]


@dataclass(frozen=True)
class Origin:
    """What the report was made from."""

    paths: list[Path]
    """The photos, folders and exports that were given."""
    table: Path | None
    """None for folders, bursts and the field app's exports."""
    table_modified: float | None
    """When the table or the newest export was last written, in seconds since 1970."""
    model: Path
    language: str | None
    withholds_positions: bool
    without_positions: Callable[[str], str]
    """A path as the results hold it."""


def thumbnail_side(plan: Plan) -> int:
    shown = sum(len(tree.photos) for tree in plan.trees)
    return next((side for most, side in THUMBNAIL_SIDES if shown <= most), SMALLEST_THUMBNAIL_SIDE)


def write_report(
    file: BinaryIO,
    surveyed: Iterable[Surveyed],
    plan: Plan,
    card: Card,
    origin: Origin,
    title: str,
    folder: Path,
) -> None:
    """Paths in the page, and so in the table that it saves, are relative to `folder`.

    web/review/types.d.ts describes the data that the page is given.
    """

    def page_path(path: str) -> str:
        return encodable(relative_to(path, folder))

    trees, namer = list(surveyed), Namer(card, origin.language)
    saved_id = identity.saved_survey_id(it.result.columns.get(SURVEY_ID, "") for it in trees)
    columns = _users_columns(plan.columns, is_review=bool(saved_id))
    data = {
        "id": saved_id or identity.survey_id(origin.table or _photo_folder(origin.paths[0])),
        "table": {
            "modifiedAt": int(1000 * (origin.table_modified or 0)),
            "isReview": bool(saved_id),
        },
        "labels": [
            {"species": it.species, "label": it.label, "common_names": it.common_names}
            for it in card.labels
        ],
        "language": namer.language,
        "columns": list(columns.values()),
        "trees": [_tree(each, list(columns), namer, page_path) for each in trees],
    }
    given = [it.parent if is_photo_name(it.name) and it.is_file() else it for it in origin.paths]
    commands = next_commands(
        {page_path(origin.without_positions(os.fspath(it))): it.is_dir() for it in given},
        origin.model,
        card,
        folder,
        language=origin.language,
        withholds_positions=origin.withholds_positions,
    )
    strays = [page_path(photo.path) for photo in plan.in_no_tree]
    file.write(
        render("report.html", title=title, card=card, strays=strays, commands=commands, data=data)
    )


def _photo_folder(path: Path) -> Path:
    return path if path.is_dir() else path.parent


def _users_columns(columns: Sequence[str], *, is_review: bool) -> dict[str, str]:
    """Each column that goes on to the saved table, and its name there."""
    ours = {column_key(SURVEY_ID), column_key(CONFIRMED_AT)}
    return {
        column: f"table_{column}" if column_key(column) in ours else column
        for column in columns
        if column_key(column) != column_key(OCCURRENCE_ID)
        and not (is_review and column_key(column) in ours)
    }


def _tree(
    surveyed: Surveyed, columns: Sequence[str], namer: Namer, page_path: Callable[[str], str]
) -> dict[str, Any]:
    tree = surveyed.result
    candidates = [] if tree.model_status == Status.UNFAMILIAR else tree.candidates
    photos = zip(tree.photos, surveyed.files, surveyed.observations, strict=True)
    return {
        "name": tree.tree,
        "occurrenceId": surveyed.identifier,
        "status": tree.model_status.value,
        "species": tree.model_species,
        "genus": None if tree.confirmed_species else tree.genus,
        "confirmed": tree.species if tree.confirmed_species else "",
        "confirmedAt": tree.columns.get(CONFIRMED_AT, ""),
        "recorded": tree.recorded_species or "",
        "candidates": [{"species": it.species, "probability": it.probability} for it in candidates],
        "warnings": [*tree.warnings, *filter(None, [tree.error])],
        "doubts": [
            doubt
            for doubt, words in DOUBTS.items()
            if any(warning.startswith(words) for warning in tree.warnings)
        ],
        "position": None if tree.latitude is None else [tree.latitude, tree.longitude],
        "takenAt": tree.taken_at,
        "cells": [tree.columns.get(column, "") for column in columns],
        "photos": [
            {"path": page_path(path), **_photo(file, seen, tree.tree, namer)}
            for path, file, seen in photos
        ],
    }


def _photo(file: Path, observation: Observation, tree: str, namer: Namer) -> dict[str, Any]:
    result = to_result(None, observation, namer)
    has_answer = result.status in (Status.IDENTIFIED, Status.UNCERTAIN)
    return {
        **({} if result.error else identity.photo_ids(file, tree)),
        "thumbnail": observation.thumbnail,
        "status": result.status.value,
        "best": result.candidates[0].species if has_answer else None,
        "warnings": [result.error] if result.error else result.warnings,
        "position": None if result.latitude is None else [result.latitude, result.longitude],
    }
