"""The HTML report, in which a person reviews a survey and saves the corrections as a table."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

import msgspec

from barkid.datasets.tables import column_key
from barkid.files import relative_to
from barkid.model.card import Card
from barkid.model.naming import Namer
from barkid.model.results import Status
from barkid.survey.plan import OCCURRENCE_ID, SHARED_PHOTO, Plan
from barkid.survey.trees import FAR_APART, PHOTOS_DISAGREE, SPECIES_DISAGREE, TreeResult
from barkid.templates import render
from barkid.text import encodable, guard_cell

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


def thumbnail_side(plan: Plan) -> int:
    shown = sum(min(len(tree.photos), MOST_THUMBNAILS_PER_TREE) for tree in plan.trees)
    return next((side for most, side in THUMBNAIL_SIDES if shown <= most), SMALLEST_THUMBNAIL_SIDE)


def write_report(
    file: BinaryIO,
    surveyed: Iterable[Surveyed],
    plan: Plan,
    card: Card,
    namer: Namer,
    title: str,
    folder: Path,
) -> None:
    """Paths in the page, and so in the table that it saves, are relative to `folder`."""
    species = sorted({label.species for label in card.labels})
    columns = [column for column in plan.columns if column_key(column) != column_key(OCCURRENCE_ID)]
    data = {
        "species": {name: namer.common_name(name) for name in species},
        "header": [
            *("tree", "path", "confirmed_species", "model_species", "recorded_species"),
            *("latitude", "longitude", OCCURRENCE_ID, *map(guard_cell, columns)),
        ],
        "trees": [_tree(each, columns, folder) for each in surveyed],
    }
    strays = [relative_to(photo.path, folder) for photo in plan.in_no_tree]
    file.write(render("report.html", title=title, card=card, strays=strays, data=data))


def _tree(surveyed: Surveyed, columns: Sequence[str], folder: Path) -> dict[str, Any]:
    tree = surveyed.result
    paths = [encodable(relative_to(path, folder)) for path in tree.photos]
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
