"""`barkid identify`: photos or trees, to any format."""

from collections.abc import Iterable
from contextlib import closing
from typing import BinaryIO

from barkid.files import PathLike, as_paths
from barkid.model.naming import DEFAULT_TOP
from barkid.model.results import Identification
from barkid.model.runtime import Model, Sources, as_model
from barkid.progress import QUIET, Progress
from barkid.survey.darwin_core import Publication
from barkid.survey.output import Output, SurveySummary
from barkid.survey.survey import Survey, SurveyOptions
from barkid.survey.tree_results import TreeResult


def identify(
    photos: Sources,
    *,
    model: Model | PathLike | None = None,
    top: int = DEFAULT_TOP,
    language: str | None = None,
) -> list[Identification]:
    """A result for each photo. To identify many times, `load` the model once."""
    return as_model(model).identify(photos, top=top, language=language)


def identify_trees(
    paths: PathLike | Iterable[PathLike],
    options: SurveyOptions,
    *,
    model: Model | PathLike | None = None,
    progress: Progress = QUIET,
) -> list[TreeResult]:
    """A result for each tree of the photos under `paths`."""
    survey = Survey(as_paths(paths), as_model(model), options, progress, needs_trees=True)
    with closing(survey):
        results = [result for _, result, _ in survey.tree_results()]
    survey.finish()
    return results


def write_survey(
    paths: PathLike | Iterable[PathLike],
    output: PathLike | BinaryIO,
    options: SurveyOptions | None = None,
    *,
    format: str | None = None,
    model: Model | PathLike | None = None,
    publication: Publication | None = None,
    force: bool = False,
    progress: Progress = QUIET,
) -> SurveySummary:
    """Stream results to a file, which appears only when whole, or to an open binary stream."""
    destination = Output(output, format, publication)
    roots, loaded, options = as_paths(paths), as_model(model), options or SurveyOptions()
    with destination.claim([*roots, loaded.file.path], options, force=force):
        survey = Survey(
            roots,
            loaded,
            options,
            progress,
            needs_trees=destination.needs_trees,
            is_public=destination.is_public,
            show_path=destination.way_to_show_paths(roots, options),
        )
        return destination.write(survey)
