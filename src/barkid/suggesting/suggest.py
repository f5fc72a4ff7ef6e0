"""`barkid suggest`: names for all trees from those of a few, and which to name next."""

from collections.abc import Iterable
from contextlib import closing
from dataclasses import dataclass
from typing import BinaryIO, cast

from barkid.files import PathLike, as_paths
from barkid.model.runtime import Model
from barkid.progress import QUIET, Progress
from barkid.suggesting.basis import load_basis
from barkid.suggesting.judge import SuggestingJudge
from barkid.survey.darwin_core import Publication
from barkid.survey.output import Output, SurveySummary
from barkid.survey.survey import Survey, SurveyOptions
from barkid.survey.tree_results import Suggestion


@dataclass(frozen=True)
class SuggestionSummary(SurveySummary):
    """How many trees have each status, and which to name."""

    to_name: list[str]
    """The trees that have no name yet, in the order in which to name them."""


def suggest(
    paths: PathLike | Iterable[PathLike],
    options: SurveyOptions | None = None,
    *,
    model: Model | PathLike | None = None,
    backbone: PathLike | None = None,
    weights: PathLike | None = None,
    progress: Progress = QUIET,
) -> list[Suggestion]:
    """A suggestion for each tree under `paths`, from the names in the table of `options.trees`.

    With a `model`, its species are known too, and its backbone reads the photos. Otherwise
    `backbone` does, which is `best` unless it is given.
    """
    judge = SuggestingJudge(load_basis(model, backbone, weights, progress))
    survey = Survey(as_paths(paths), judge, options or SurveyOptions(), progress, needs_trees=True)
    with closing(survey):
        results = [cast(Suggestion, result) for _, result, _ in survey.tree_results()]
    survey.finish()
    return results


def write_suggestions(
    paths: PathLike | Iterable[PathLike],
    output: PathLike | BinaryIO,
    options: SurveyOptions | None = None,
    *,
    format: str | None = None,
    model: Model | PathLike | None = None,
    backbone: PathLike | None = None,
    weights: PathLike | None = None,
    publication: Publication | None = None,
    force: bool = False,
    progress: Progress = QUIET,
) -> SuggestionSummary:
    """As `suggest`, but written as `write_survey` writes."""
    destination, roots = Output(output, format, publication), as_paths(paths)
    options = options or SurveyOptions()
    basis = load_basis(model, backbone, weights, progress)
    judge = SuggestingJudge(basis)
    networks = as_paths([basis.model.file.path] if basis.model else filter(None, [backbone]))
    with destination.claim([*roots, *networks], options, force=force):
        survey = Survey(
            roots,
            judge,
            options,
            progress,
            needs_trees=True,
            is_public=destination.is_public,
            show_path=destination.way_to_show_paths(roots, options),
        )
        written = destination.write(survey)
    to_name = [tree for _, tree in sorted(judge.asked.items())]
    return SuggestionSummary(written.statuses, written.unreadable, to_name)
