"""The HTML report, in which a person reviews a survey and saves the corrections as a table."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, BinaryIO

import msgspec

from barkid.errors import DataError
from barkid.inventory.diameters import CHECK_DIAMETER
from barkid.inventory.identity import ROWS_DISAGREE
from barkid.inventory.occurrence import OCCURRENCE_ID, occurrence_id
from barkid.inventory.position import FAR_APART, FAR_FROM_PHOTOS
from barkid.inventory.read import SHARED_PHOTO
from barkid.inventory.readers.folders import ONLY_A_DATE
from barkid.inventory.readers.headers import CONFIRMED_AT, SURVEY_ID
from barkid.inventory.readers.photo_numbers import CHECK_PHOTOS
from barkid.inventory.readers.sheets import column_key
from barkid.inventory.trees import Tree
from barkid.model.naming import Namer
from barkid.model.results import Status
from barkid.model.runtime import Prediction, to_result
from barkid.survey import report_identity as identity
from barkid.survey.bursts import MAY_BE_ONE_TREE, SPLIT_OFF
from barkid.survey.counting import non_name, tabulate
from barkid.survey.report_commands import next_commands
from barkid.survey.survey import Survey
from barkid.survey.tree_results import NOT_A_NAME, PHOTOS_DISAGREE, SPECIES_DISAGREE, TreeResult
from barkid.templates import render

MAX_TREES = 50_000
# Up to so many thumbnails, of this side: 5,000 trees stay a file that a laptop opens at ease.
THUMBNAIL_SIDES = ((1_000, 224), (5_000, 160), (20_000, 112))
SMALLEST_THUMBNAIL_SIDE = 80
# The warnings for which a tree needs review even when the model is sure, by the page's names.
DOUBTS = {
    "photos": (PHOTOS_DISAGREE,),
    "species": (SPECIES_DISAGREE, NOT_A_NAME),
    "distance": (FAR_APART, FAR_FROM_PHOTOS),
    "diameter": (CHECK_DIAMETER,),
    "numbers": (CHECK_PHOTOS,),
    "bursts": (SPLIT_OFF, MAY_BE_ONE_TREE),
    "shared": (SHARED_PHOTO, ROWS_DISAGREE, ONLY_A_DATE),
}


def write_report(file: BinaryIO, survey: Survey, title: str, folder: Path) -> None:
    """Write the page, for a report in `folder`. web/review/types.d.ts describes its data."""
    inventory, source = survey.inventory, survey.name_source
    if len(inventory.trees) > MAX_TREES:
        raise DataError(f"A report holds at most {MAX_TREES:,} trees: divide the survey.")
    saved_id = identity.saved_survey_id(it.columns.get(SURVEY_ID, "") for it in inventory.trees)
    columns = _users_columns(survey.columns, is_review=bool(saved_id))
    modified = max((it.stat().st_mtime for it in inventory.files if it.is_file()), default=0)
    results, trees = [], []
    for tree, result, predictions in survey.tree_results(_thumbnail_side(len(inventory.photos))):
        results.append((tree, result))
        trees.append(_tree(tree, result, predictions, list(columns), survey))
    stands = tabulate(results, inventory.plots, survey.options.plot_area)
    data = {
        "id": saved_id or identity.survey_id(survey.roots, survey.options.sources),
        "table": {"modifiedAt": int(1000 * modified), "isReview": bool(saved_id)},
        "labels": [
            {
                "species": it.species,
                "label": it.label,
                "common_names": it.common_names,
                "synonyms": it.synonyms,
            }
            for it in source.labels
        ],
        "language": source.language,
        "columns": list(columns.values()),
        "trees": trees,
        "stands": msgspec.to_builtins(stands),
    }
    strays = [survey.shown(photo.path) for photo in inventory.loose_photos]
    commands = next_commands(survey, folder)
    file.write(
        render(
            "report.html", title=title, source=source, strays=strays, commands=commands, data=data
        )
    )


def _thumbnail_side(photos: int) -> int:
    return next((side for most, side in THUMBNAIL_SIDES if photos <= most), SMALLEST_THUMBNAIL_SIDE)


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
    record: Tree,
    tree: TreeResult,
    predictions: Sequence[Prediction],
    columns: Sequence[str],
    survey: Survey,
) -> dict[str, Any]:
    is_familiar = tree.model_status != Status.UNFAMILIAR
    photos = zip(tree.photos, record.photos, predictions, strict=True)
    return {
        "name": tree.tree,
        "occurrenceId": occurrence_id(record),
        "status": tree.model_status.value,
        "species": tree.model_species,
        "genus": None if tree.confirmed_species else tree.genus,
        "confirmed": tree.species if tree.confirmed_species else "",
        "nonName": non_name(tree) or "",
        "confirmedAt": tree.columns.get(CONFIRMED_AT, ""),
        "recorded": tree.recorded_species or "",
        "candidates": [
            {"species": it.species, "probability": it.probability if is_familiar else None}
            for it in tree.candidates
        ],
        "warnings": [*tree.warnings, *filter(None, [tree.error])],
        "doubts": [
            doubt
            for doubt, words in DOUBTS.items()
            if any(warning.startswith(words) for warning in tree.warnings)
        ],
        "position": None if tree.latitude is None else [tree.latitude, tree.longitude],
        "takenAt": tree.taken_at,
        "cells": [tree.columns.get(column, "") for column in columns],
        "added": {name: getattr(tree, name) for name in survey.name_source.added_fields},
        "photos": [
            {"path": path, **_photo(Path(photo.path), seen, tree.tree, survey.namer)}
            for path, photo, seen in photos
        ],
    }


def _photo(file: Path, prediction: Prediction, tree: str, namer: Namer) -> dict[str, Any]:
    result = to_result(None, prediction, namer)
    has_answer = result.candidates and result.status in (Status.IDENTIFIED, Status.UNCERTAIN)
    return {
        **({} if result.error else identity.photo_ids(file, tree)),
        "thumbnail": prediction.thumbnail,
        "bark": prediction.bark,
        "status": result.status.value,
        "best": result.candidates[0].species if has_answer else None,
        "warnings": [result.error] if result.error else result.warnings,
        "position": None if result.latitude is None else [result.latitude, result.longitude],
    }
