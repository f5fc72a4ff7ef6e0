"""The HTML report, in which a person reviews a survey and saves the corrections as a table."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

import msgspec

from barkid.errors import DataError
from barkid.inventory.occurrence import OCCURRENCE_ID, occurrence_id
from barkid.inventory.position import FAR_APART
from barkid.inventory.read import SHARED_PHOTO
from barkid.inventory.readers.sheets import column_key
from barkid.inventory.trees import Inventory
from barkid.model.results import Status
from barkid.survey.survey import Survey
from barkid.survey.tree_results import PHOTOS_DISAGREE, SPECIES_DISAGREE, TreeResult
from barkid.templates import render
from barkid.text import guard_cell

MAX_TREES = 50_000
MOST_THUMBNAILS_PER_TREE = 6
# Up to so many thumbnails, of this side: 5,000 trees stay a file that a laptop opens at ease.
THUMBNAIL_SIDES = ((1_000, 224), (5_000, 160), (20_000, 112))
SMALLEST_THUMBNAIL_SIDE = 80


@dataclass(frozen=True)
class Surveyed:
    identifier: str
    result: TreeResult
    thumbnails: list[str | None]


def thumbnail_side(plan: Inventory) -> int:
    shown = sum(min(len(tree.photos), MOST_THUMBNAILS_PER_TREE) for tree in plan.trees)
    return next((side for most, side in THUMBNAIL_SIDES if shown <= most), SMALLEST_THUMBNAIL_SIDE)


def write_report(file: BinaryIO, survey: Survey, title: str, folder: Path) -> None:
    """Write the page, as the survey's trees are done."""
    plan, card, namer = survey.inventory, survey.model.card, survey.namer
    if len(plan.trees) > MAX_TREES:
        raise DataError(f"A report holds at most {MAX_TREES:,} trees: divide the survey.")
    surveyed = (
        Surveyed(occurrence_id(tree), result, [it.thumbnail for it in seen])
        for tree, result, seen in survey.tree_results(thumbnail_side(plan))
    )
    species = sorted({label.species for label in card.labels})
    columns = [
        column for column in survey.columns if column_key(column) != column_key(OCCURRENCE_ID)
    ]
    data = {
        "species": {name: namer.common_name(name) for name in species},
        "header": [
            *("tree", "path", "confirmed_species", "model_species", "recorded_species"),
            *("latitude", "longitude", OCCURRENCE_ID, *map(guard_cell, columns)),
        ],
        "trees": [_tree(each, columns, folder) for each in surveyed],
    }
    strays = [survey.shown(photo.path) for photo in plan.loose_photos]
    file.write(render("report.html", title=title, card=card, strays=strays, data=data))


def _tree(surveyed: Surveyed, columns: Sequence[str], folder: Path) -> dict[str, Any]:
    tree = surveyed.result
    paths = tree.photos
    pictured = [pair for pair in zip(paths, surveyed.thumbnails, strict=True) if pair[1]]
    rest = [
        *(tree.model_species, tree.recorded_species, tree.latitude, tree.longitude),
        *(surveyed.identifier, *(tree.columns.get(column) for column in columns)),
    ]
    conflicts = (PHOTOS_DISAGREE, SPECIES_DISAGREE, FAR_APART, SHARED_PHOTO)
    is_unfamiliar = tree.model_status == Status.UNFAMILIAR
    return {
        "id": surveyed.identifier,
        "name": tree.tree,
        "status": tree.model_status.value,
        "species": tree.model_species,
        "genus": None if tree.confirmed_species else tree.genus,
        "confirmed": tree.species if tree.confirmed_species else None,
        "recorded": tree.recorded_species,
        "candidates": [] if is_unfamiliar else msgspec.to_builtins(tree.candidates),
        "warnings": [*tree.warnings, *filter(None, [tree.error])],
        "flagged": any(warning.startswith(conflicts) for warning in tree.warnings),
        "position": None if tree.latitude is None else [tree.latitude, tree.longitude],
        "takenAt": tree.taken_at,
        "columns": [(name, tree.columns[name]) for name in columns if tree.columns.get(name)],
        "thumbnails": pictured[:MOST_THUMBNAILS_PER_TREE],
        # The saved table's cells, made safe for spreadsheets here.
        "cells": {
            "tree": guard_cell(tree.tree),
            "paths": list(map(guard_cell, paths)),
            "rest": ["" if cell is None else guard_cell(str(cell)) for cell in rest],
        },
    }
