"""Writing a `Survey` in any format, to a file or a stream."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager, closing, nullcontext
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import BinaryIO

from barkid.errors import OutputError
from barkid.files import PathLike, relative_to, write_whole
from barkid.inventory.occurrence import occurrence_id
from barkid.inventory.read import named_files
from barkid.inventory.report_paths import ReportPaths
from barkid.inventory.stand.stand import check_plot_area
from barkid.model.results import Status
from barkid.outputs import check_output, claim_output
from barkid.survey import rows
from barkid.survey.darwin_core import Publication, write_archive
from barkid.survey.kml import write_kml
from barkid.survey.report import write_report
from barkid.survey.survey import Survey, SurveyOptions
from barkid.survey.terminal_table import write_terminal_table
from barkid.survey.tree_table import TreeTable, shortlist_length
from barkid.survey.workbook import write_workbook
from barkid.text import some, write_csv

FORMAT_OF_SUFFIX = {
    ".txt": "table",
    ".csv": "csv",
    ".jsonl": "jsonl",
    ".geojson": "geojson",
    ".zip": "dwca",
    ".html": "html",
    ".xlsx": "xlsx",
    ".kml": "kml",
}


@dataclass(frozen=True)
class SurveySummary:
    """How many rows have each status."""

    statuses: Counter[Status]
    unreadable: int
    """Files that were missing or could not be read."""


class Output:
    """Where a survey goes, and in which format. Without `format`, a file's ending sets it.

    Claim it, make the survey with its `needs_trees`, `is_public` and `way_to_show_paths`, and
    then write.
    """

    def __init__(
        self,
        target: PathLike | BinaryIO,
        format: str | None = None,
        publication: Publication | None = None,
    ) -> None:
        self._target = Path(target) if isinstance(target, str | os.PathLike) else target
        self.path = self._target if isinstance(self._target, Path) else None
        self.format = _choose_format(format, self.path)
        self.needs_trees = self.format in ("dwca", "html", "xlsx", "kml")
        self.is_public = self.format == "dwca"
        self._folder = self.path.parent if self.path else Path()
        self._publication = publication or Publication()
        self._publication.licence_terms()  # A wrong licence is refused before the work starts.

    def claim(
        self, inputs: Iterable[Path], options: SurveyOptions, *, force: bool
    ) -> AbstractContextManager[None]:
        """Refuse to replace `inputs` or the survey's tables, and keep other runs off the file."""
        check_plot_area(options.plot_area)
        if not self.path:
            return nullcontext()
        tables = [file for it in options.sources for file in named_files(it, options.table)]
        return claim_output(self.path, [*inputs, *tables], force=force)

    def way_to_show_paths(
        self, roots: Sequence[Path], options: SurveyOptions
    ) -> Callable[[str], str]:
        """A table of trees can be given back, so its paths start from its own folder."""
        if self.format == "html":
            return ReportPaths(roots, self._folder).of
        is_of_trees = self.needs_trees or bool(options.sources)
        if self.path and is_of_trees and self.format in ("csv", "xlsx", "kml"):
            return _paths_from(self._folder)
        return str

    def write(self, survey: Survey) -> SurveySummary:
        """Write all its results, and close it. A file appears only when it is whole."""
        if isinstance(self._target, Path):
            check_output(self._target, survey.inventory.files, force=True)
            opened: AbstractContextManager[BinaryIO] = write_whole(self._target)
        else:
            opened = nullcontext(self._target)
        if survey.options.plot_area and self.format not in ("xlsx", "html"):
            survey.progress.notice("The plot area is used only by the formats xlsx and html.")
        with opened as file, closing(survey):
            self._write_to(file, survey)
        survey.finish()
        return SurveySummary(survey.statuses, survey.unreadable)

    def _write_to(self, file: BinaryIO, survey: Survey) -> None:
        title = self._publication.title or "Tree survey"
        match self.format:
            case "jsonl":
                rows.write_jsonl(file, _results(survey))
            case "geojson":
                rows.write_geojson(file, _results(survey))
            case "csv":
                # Programs that read a pipe would take a byte-order mark for part of the first name.
                _write_csv(file, survey, mark=bool(self.path))
            case "table":
                _write_for_terminal(file, survey)
            case "dwca":
                trees = ((occurrence_id(tree), result) for tree, result, _ in survey.tree_results())
                source, withheld = survey.name_source, survey.withholder is not None
                write_archive(file, trees, source, self._publication, withheld, survey.progress)
            case "html":
                write_report(file, survey, title, self._folder)
            case "xlsx":
                write_workbook(file, survey, title)
            case "kml":
                write_kml(file, survey, title)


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
    if format == "xlsx" and path is None:
        raise OutputError("A workbook is not text: give --output NAME.xlsx.")
    return format


def _paths_from(folder: Path) -> Callable[[str], str]:
    """As `relative_to`, but each folder of photos is resolved only once."""
    way_to = cache(lambda parent: relative_to(Path(parent).resolve(), folder))

    def show(photo: str) -> str:
        parent, name = os.path.split(photo)
        return f"{way_to(parent)}/{name}".removeprefix("./")

    return show


def _results(survey: Survey) -> Iterable[rows.Result]:
    if survey.has_trees:
        return (result for _, result, _ in survey.tree_results())
    return survey.photo_results()


def _write_for_terminal(file: BinaryIO, survey: Survey) -> None:
    if survey.has_trees:
        heading, names = "Tree", [tree.name for tree in survey.inventory.trees]
    else:
        heading, names = "Photo", [photo.path for photo in survey.inventory.loose_photos]
    write_terminal_table(file, _results(survey), heading, names)


def _write_csv(file: BinaryIO, survey: Survey, *, mark: bool) -> None:
    results: Iterable[rows.Result]
    if survey.has_trees:
        table = TreeTable(survey, keeps_non_names=survey.name_source.is_suggesting)
        header, results = table.header, (result for _, result in table)
    else:
        header = rows.photo_header(shortlist_length(survey))
        results = survey.photo_results()
    write_csv(file, header, (rows.cells(result, header) for result in results), mark=mark)
