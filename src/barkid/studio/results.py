"""A project's results, from the same `Survey` and writers as those of `barkid suggest`."""

import io
from collections.abc import Callable, Sequence
from datetime import datetime
from itertools import count
from pathlib import Path

from PIL import Image

from barkid.errors import DataError
from barkid.inventory.project.records import PhotoRecord
from barkid.inventory.readers.project import inventory_of
from barkid.inventory.stand.tables import StandTables
from barkid.model.results import Status
from barkid.model.runtime import Prediction
from barkid.photos.photo import Photo
from barkid.photos.thumbnail import jpeg_url
from barkid.progress import SILENT, Progress
from barkid.studio.workspace import Workspace
from barkid.suggesting.judge import SuggestingJudge
from barkid.survey.counting import tabulate
from barkid.survey.darwin_core import Publication
from barkid.survey.output import Output
from barkid.survey.sources import Predictions, PredictionSource
from barkid.survey.survey import Survey, SurveyOptions

RESULTS_FOLDER = "barkid-results"
NOT_READ = "it has not been read yet"


def new_result(workspace: Workspace, stem: str, suffix: str) -> Path:
    """A path that is free: a person may have worked on in an earlier result."""
    start = workspace.folder / RESULTS_FOLDER / f"{stem}-{datetime.now():%Y-%m-%d}"
    paths = (Path(f"{start}{f'-{it}' if it > 1 else ''}{suffix}") for it in count(1))
    return next(path for path in paths if not path.exists())


class Results:
    """Of the project as it is when this is made, which needs the lock. Nothing else here does."""

    def __init__(self, workspace: Workspace) -> None:
        project, learner = workspace.project, workspace.learner
        advice = learner.advice()
        self._roots = [Path(it) for it in workspace.sources] or [workspace.folder]
        self._file = project.path
        self._inventory = inventory_of(project, project.photos)
        self._judge = learner.basis and SuggestingJudge(learner.basis, advice.suggestions)
        photos: list[tuple[PhotoRecord, bool]] = []
        for record in advice.trees:
            is_ready = learner.has_space and learner.is_ready(record)
            photos += [(project.photos[it], is_ready) for it in record.photos]
        self._source = _StoredPredictions(workspace, photos)
        named = zip(self._inventory.trees, advice.trees, strict=True)
        self.ids_by_name = {tree.name: record.id for tree, record in named}

    def stand_tables(self) -> list[StandTables]:
        """None before any photo has been read."""
        if not (self._judge and self._inventory.trees):
            return []
        survey = self._survey(SurveyOptions(self._file), SILENT)
        results = ((tree, result) for tree, result, _ in survey.tree_results())
        return tabulate(results, survey.inventory.plots)

    def write(
        self, path: Path, publication: Publication, *, with_positions: bool, progress: Progress
    ) -> None:
        """The format follows the ending of `path`."""
        output = Output(path, publication=publication)
        options = SurveyOptions(self._file, positions="table" if with_positions else "none")
        show_path = output.way_to_show_paths(self._roots, options)
        self._source.progress = progress
        with output.claim([], options, force=False):
            output.write(self._survey(options, progress, output.is_public, show_path))

    def _survey(
        self,
        options: SurveyOptions,
        progress: Progress,
        is_public: bool = False,
        show_path: Callable[[str], str] = str,
    ) -> Survey:
        if not (self._judge and self._inventory.trees):
            raise DataError("There are no results until some photos have been read.")
        return Survey(
            self._roots,
            self._judge,
            options,
            progress,
            needs_trees=True,
            is_public=is_public,
            show_path=show_path,
            inventory=self._inventory,
            source=self._source,
        )


class _StoredPredictions(PredictionSource):
    """`photos` are those of the inventory, in order, each with whether its tree is ready."""

    def __init__(self, workspace: Workspace, photos: Sequence[tuple[PhotoRecord, bool]]) -> None:
        self._workspace, self._photos = workspace, photos
        self.progress: Progress = SILENT

    def predict_all(self, photos: Sequence[Photo], side: int) -> Predictions:
        for photo, is_ready in self.progress.track(self._photos, "Writing", len(self._photos)):
            if photo.error or not is_ready:
                yield Prediction(Status.ERROR, error=photo.error or NOT_READ)
                continue
            yield Prediction(
                Status.UNCERTAIN if photo.bark else Status.UNFAMILIAR,
                warnings=list(photo.warnings),
                metadata=photo.metadata,
                bark=photo.bark,
                thumbnail=self._thumbnail(photo, side) if side else None,
            )

    def _thumbnail(self, photo: PhotoRecord, side: int) -> str:
        with self._workspace.lock:
            image = Image.open(io.BytesIO(self._workspace.project.thumbnail(photo.id) or b""))
        image.thumbnail((side, side))
        return jpeg_url(image)
