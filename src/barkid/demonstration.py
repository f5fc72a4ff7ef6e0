"""`barkid demo`: the whole workflow on drawn pictures, with no photos and no network."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
from PIL import ImageEnhance, ImageFilter

from barkid.errors import OutputError
from barkid.files import PathLike, write_bytes
from barkid.learning.fit import FitResult, fit
from barkid.parallel import map_in_order
from barkid.photos.drawn import PATTERNS, draw_bark, save_photo
from barkid.progress import QUIET, Progress
from barkid.survey.darwin_core import Publication
from barkid.survey.identify import write_survey
from barkid.survey.survey import SurveyOptions

NEVER_TAUGHT = "stringy"
TAUGHT = [pattern for pattern in PATTERNS if pattern != NEVER_TAUGHT]
TREES_PER_PATTERN, PHOTOS_PER_TREE = 6, 6
SURVEYED_TREES, PHOTOS_PER_VISIT = 20, 3
NOTE = b"Written by `barkid demo`, which replaces these files. The pictures are drawn, not real.\n"


@dataclass(frozen=True)
class DemoResult:
    fitted: FitResult
    survey: Path
    report: Path


def demo(output: PathLike = "barkid-demo", *, progress: Progress = QUIET) -> DemoResult:
    """Draw some trees in `output`, fit a model to them, and survey new ones."""
    folder = Path(output)
    _claim(folder)
    labelled, survey, report = folder / "labelled", folder / "survey", folder / "report.html"
    progress.status("Drawing bark-like pictures. They are not photos of real trees.")
    list(map_in_order(lambda pattern: _draw_labelled(labelled, pattern), TAUGHT))
    list(map_in_order(lambda tree: _draw_visit(survey, tree), range(SURVEYED_TREES)))
    fitted = fit(
        labelled, folder / "demo.barkid", backbone="builtin", force=True, progress=progress
    )
    write_survey(
        survey,
        report,
        SurveyOptions(trees="folders"),
        model=fitted.path,
        publication=Publication(title="Demo survey of drawn trees"),
        force=True,
        progress=progress,
    )
    return DemoResult(fitted, survey, report)


def _claim(folder: Path) -> None:
    note = folder / "README.txt"
    is_ours = note.is_file() and note.read_bytes() == NOTE
    if folder.exists() and not is_ours and (not folder.is_dir() or any(folder.iterdir())):
        raise OutputError(f"{folder} holds other files: name a new folder with --output.")
    write_bytes(note, NOTE)


def _draw_labelled(folder: Path, pattern: str) -> None:
    for tree in range(TREES_PER_PATTERN):
        for photo in range(PHOTOS_PER_TREE):
            path = folder / f"{pattern} bark" / f"tree {tree + 1}" / f"IMG_{photo + 1}.jpg"
            save_photo(draw_bark(pattern, tree, photo), path)


def _draw_visit(folder: Path, tree: int) -> None:
    """New trees, and a few of the mishaps of a real day."""
    random = np.random.default_rng(tree)
    east, north = tree % 7 + random.uniform(0, 0.8), tree // 7 + random.uniform(0, 0.8)
    pattern = NEVER_TAUGHT if tree == 9 else TAUGHT[int(random.integers(len(TAUGHT)))]
    for photo in range(PHOTOS_PER_VISIT):
        shown = "mottled" if (tree, photo) == (2, 2) else pattern  # A neighbour's photo, misfiled.
        picture = draw_bark(shown, TREES_PER_PATTERN + tree, photo)
        if (tree, photo) == (12, 0):
            picture = picture.filter(ImageFilter.GaussianBlur(4))
        if (tree, photo) == (15, 1):
            picture = ImageEnhance.Brightness(picture).enhance(0.15)
        save_photo(
            picture,
            folder / f"tree {tree + 1:02}" / f"IMG_{tree * PHOTOS_PER_VISIT + photo + 1:04}.jpg",
            position=(25.74 + north * 2e-4, 89.27 + east * 2e-4),
            taken_at=datetime(2026, 3, 14, 9) + timedelta(minutes=3 * tree, seconds=6 * photo),
        )
