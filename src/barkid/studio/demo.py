"""The demo's project: a camera roll of drawn trees, and a crew's field sheet for it."""

from datetime import datetime, timedelta
from pathlib import Path

import numpy as np

from barkid.files import write_whole
from barkid.parallel import map_in_order
from barkid.photos.drawn import PATTERNS, draw_bark, save_photo
from barkid.progress import SILENT
from barkid.studio.previews import PreviewPhotos, PreviewSheet, accept
from barkid.studio.stored_basis import BUILTIN, fetch_backbone
from barkid.studio.workspace import Workspace
from barkid.text import write_csv

NAME = "Demo of drawn trees"
TREES_IN_EACH_PLOT = (9, 11, 7, 9)
PHOTOS_OF_A_TREE = 3
PLOT_AREA_M2 = 400
FIRST_NUMBER = 1001


def fill_demo(workspace: Workspace) -> None:
    """It takes the steps that a person would, so they can be undone and tried again."""
    roll, sheet = workspace.folder / "camera roll", workspace.folder / "field sheet.csv"
    plots = [plot for plot, trees in enumerate(TREES_IN_EACH_PLOT) for _ in range(trees)]
    rows = list(map_in_order(lambda it: _draw_tree(roll, *it), enumerate(plots)))
    with write_whole(sheet) as file:
        write_csv(file, ["plot", "plot_area_m2", "tree", "dbh_cm", "photos", "notes"], rows)
    workspace.use_basis(*fetch_backbone(BUILTIN, SILENT))
    for preview in (PreviewPhotos(str(roll)), PreviewSheet(str(sheet), str(roll))):
        job = preview.start(workspace)
        job.wait()
        accept(workspace, job.shown.id, "demo")


def _draw_tree(roll: Path, tree: int, plot: int) -> list[object]:
    """Gives its row of the field sheet."""
    random = np.random.default_rng(tree)
    pattern = str(random.choice(list(PATTERNS)))
    first = FIRST_NUMBER + tree * PHOTOS_OF_A_TREE
    north, east = (2e-4 * (2.5 * it + random.uniform()) for it in divmod(plot, 2))
    for photo in range(PHOTOS_OF_A_TREE):
        save_photo(
            draw_bark(pattern, tree, photo),
            roll / f"IMG_{first + photo}.jpg",
            position=(25.74 + north, 89.27 + east),
            taken_at=datetime(2026, 3, 14, 9) + timedelta(minutes=3 * tree, seconds=6 * photo),
        )
    diameter = round(10 + random.gamma(2, 9), 1)
    photos = f"{first}-{first + PHOTOS_OF_A_TREE - 1}"
    return [plot + 1, PLOT_AREA_M2, f"T{tree + 1}", diameter, photos, f"Drawn as {pattern} bark"]
