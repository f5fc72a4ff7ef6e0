"""`barkid identify`: photos or trees, to any format."""

import os
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import BinaryIO

import msgspec

from barkid.errors import OutputError
from barkid.files import PathLike, as_paths, relative_to, write_whole
from barkid.inventory.occurrence import OCCURRENCE_ID, occurrence_id
from barkid.inventory.read import named_files
from barkid.inventory.readers.sheets import column_key
from barkid.inventory.report_paths import ReportPaths
from barkid.inventory.withholding import has_position
from barkid.model.naming import DEFAULT_TOP
from barkid.model.results import Identification, Status
from barkid.model.runtime import Model, Sources, as_model
from barkid.outputs import check_output, claim_output
from barkid.progress import QUIET, Progress
from barkid.survey import rows
from barkid.survey.darwin_core import Publication, write_archive
from barkid.survey.report import write_report
from barkid.survey.survey import Survey, SurveyOptions
from barkid.survey.terminal_table import write_terminal_table
from barkid.survey.tree_results import TreeResult
from barkid.text import some

FORMAT_OF_SUFFIX = {
    ".txt": "table",
    ".csv": "csv",
    ".jsonl": "jsonl",
    ".geojson": "geojson",
    ".zip": "dwca",
    ".html": "html",
}


@dataclass(frozen=True)
class SurveySummary:
    """How many rows have each status."""

    statuses: Counter[Status]
    unreadable: int
    """Files that were missing or could not be read."""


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
    path = Path(output) if isinstance(output, str | os.PathLike) else None
    format, roots, loaded = _choose_format(format, path), as_paths(paths), as_model(model)
    options, publication = options or SurveyOptions(), publication or Publication()
    publication.licence_terms()
    with ExitStack() as stack:
        if path:
            tables = [file for it in options.sources for file in named_files(it, options.table)]
            stack.enter_context(
                claim_output(path, [*roots, loaded.file.path, *tables], force=force)
            )
        survey = Survey(
            roots,
            loaded,
            options,
            progress,
            needs_trees=format in ("dwca", "html"),
            is_public=format == "dwca",
            show_path=_way_to_show_paths(format, roots, path, options),
        )
        if isinstance(output, str | os.PathLike):
            check_output(Path(output), survey.inventory.files, force=True)
            output = stack.enter_context(write_whole(Path(output)))
        _write(output, stack.enter_context(closing(survey)), format, publication, path)
    survey.finish()
    return SurveySummary(survey.statuses, survey.unreadable)


def _choose_format(format: str | None, path: Path | None) -> str:
    formats = list(FORMAT_OF_SUFFIX.values())
    if format is None:
        format = FORMAT_OF_SUFFIX.get(path.suffix.lower()) if path else "table"
    if format is None:
        raise OutputError(f"End {path} with {some(FORMAT_OF_SUFFIX, 9)}, or give --format.")
    if format not in formats:
        raise OutputError(f"The format is '{format}', not one of {some(formats, 9)}.")
    if format == "dwca" and path is None:
        raise OutputError("A Darwin Core Archive is a zip file: give --output NAME.zip.")
    return format


def _way_to_show_paths(
    format: str, roots: list[Path], output: Path | None, options: SurveyOptions
) -> Callable[[str], str]:
    """A table of trees can be given back, so its paths start from its own folder."""
    if format == "html":
        return ReportPaths(roots, output.parent if output else Path()).of
    if format == "csv" and output and options.sources:
        return partial(relative_to, folder=output.parent)
    return str


def _names_hide_tags(survey: Survey) -> bool:
    """If so, a table that is given back could not make the same occurrenceIDs from the names."""
    return any(
        tree.name != tree.tag or (survey.withholder and has_position(tree.name))
        for tree in survey.inventory.trees
    )


def _with_occurrence_ids(survey: Survey) -> tuple[str, Iterable[TreeResult]]:
    """The column for them, which is the user's own if there is one, and results that fill it."""
    own = (it for it in survey.columns if column_key(it) == column_key(OCCURRENCE_ID))
    column = next(own, OCCURRENCE_ID)
    return column, (
        msgspec.structs.replace(result, columns=result.columns | {column: occurrence_id(tree)})
        for tree, result, _ in survey.tree_results()
    )


def _write(
    file: BinaryIO, survey: Survey, format: str, publication: Publication, path: Path | None
) -> None:
    inventory = survey.inventory
    results: Iterable[rows.Result] = (
        (result for _, result, _ in survey.tree_results())
        if survey.has_trees
        else survey.photo_results()
    )
    if format == "jsonl":
        rows.write_jsonl(file, results)
    elif format == "geojson":
        rows.write_geojson(file, results)
    elif format == "csv":
        top = min(survey.options.top, len(survey.model.species.names))
        columns = survey.columns if survey.has_trees else None
        if columns is not None and _names_hide_tags(survey):
            column, results = _with_occurrence_ids(survey)
            columns = list(dict.fromkeys([*columns, column]))
        # Programs that read a pipe would take the byte-order mark for part of the first name.
        rows.write_table(file, results, top, columns, mark=bool(path))
    elif format == "table" and survey.has_trees:
        write_terminal_table(file, results, "Tree", [tree.name for tree in inventory.trees])
    elif format == "table":
        write_terminal_table(file, results, "Photo", [it.path for it in inventory.loose_photos])
    elif format == "dwca":
        trees = ((occurrence_id(tree), result) for tree, result, _ in survey.tree_results())
        withheld = survey.withholder is not None
        write_archive(file, trees, survey.model.card, publication, withheld, survey.progress)
    else:
        write_report(
            file, survey, publication.title or "Tree survey", path.parent if path else Path()
        )
