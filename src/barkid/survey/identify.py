"""`barkid identify`: photos or trees, to any format."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, closing, nullcontext
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from typing import BinaryIO, TypeVar

from barkid.datasets.dataset import input_files
from barkid.datasets.field_exports import find_exports, holders, photos_beside, read_exports
from barkid.datasets.layout import TableOptions
from barkid.datasets.records import read_records
from barkid.errors import DataError, OutputError
from barkid.files import PathLike, as_paths, check_output, write_whole
from barkid.model.naming import DEFAULT_TOP, Namer
from barkid.model.results import Identification, Status
from barkid.model.runtime import Model, Observation, Sources, as_model, to_result
from barkid.photos.finder import Found, require_photos
from barkid.progress import QUIET, Progress
from barkid.survey import report, rows
from barkid.survey.darwin_core import Publication, write_archive
from barkid.survey.observe import Observer
from barkid.survey.occurrence import occurrence_id
from barkid.survey.plan import (
    DEFAULT_GAP_SECONDS,
    Plan,
    by_burst,
    by_folder,
    by_photo,
    report_strays,
)
from barkid.survey.table_plan import Positions, by_table
from barkid.survey.terminal_table import write_terminal_table
from barkid.survey.trees import TreeJudge, TreeResult
from barkid.survey.withholding import Withholder
from barkid.text import some

R = TypeVar("R", Identification, TreeResult)

FORMAT_OF_SUFFIX = {
    ".txt": "table",
    ".csv": "csv",
    ".jsonl": "jsonl",
    ".geojson": "geojson",
    ".zip": "dwca",
    ".html": "html",
}


@dataclass(frozen=True)
class SurveyOptions:
    trees: PathLike | None = None
    """`folders`, `bursts` or a table. With None, a row is a photo."""
    table: TableOptions = field(default_factory=TableOptions)
    gap: float = DEFAULT_GAP_SECONDS
    positions: Positions = "table"
    """`table` falls back on the photos; `none` leaves positions out of every output."""
    top: int = DEFAULT_TOP
    language: str | None = None


@dataclass(frozen=True)
class SurveySummary:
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
    """A result for each tree."""
    survey = _Survey(paths, as_model(model), options, progress, needs_trees=True, pictures=False)
    with closing(survey.observations):
        results = [result for result, _ in survey.trees()]
    survey.observer.finish()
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
    format = _choose_format(format, path)
    options, publication = options or SurveyOptions(), publication or Publication()
    publication.licence_terms()
    needs_trees, pictures = format in ("dwca", "html"), format == "html"
    survey = _Survey(paths, as_model(model), options, progress, needs_trees, pictures)
    sink: AbstractContextManager[BinaryIO]
    if isinstance(output, str | os.PathLike):
        check_output(Path(output), survey.inputs(), force=force)
        sink = write_whole(Path(output))
    else:
        sink = nullcontext(output)
    with closing(survey.observations), sink as file:
        _write(file, survey, format, publication, path)
    survey.observer.finish()
    return SurveySummary(survey.statuses, survey.observer.failures)


class _Survey:
    def __init__(
        self,
        paths: PathLike | Iterable[PathLike],
        model: Model,
        options: SurveyOptions,
        progress: Progress,
        needs_trees: bool,
        pictures: bool,
    ) -> None:
        self.roots = as_paths(paths)
        self.model, self.options, self.progress = model, options, progress
        self.namer = Namer(model.card, options.language, options.top)
        self.exports = find_exports([*self.roots, *_named_table(options)])
        self.records = read_exports(self.exports, progress) if self.exports else None
        self.photos = self._photos()
        self.plan = self._plan() if options.trees or needs_trees else None
        if self.plan:
            report_strays(self.plan, progress)
            self.photos = [photo for tree in self.plan.trees for photo in tree.photos]
        if pictures and self.plan and len(self.plan.trees) > report.MAX_TREES:
            raise DataError(
                f"A report holds at most {report.MAX_TREES:,} trees: divide the survey."
            )
        side = report.thumbnail_side(self.plan) if pictures and self.plan else 0
        self.observer = Observer(model, self.roots, side, options.positions != "none", progress)
        self.observations = self.observer.observe(self.photos)
        self.statuses: Counter[Status] = Counter()
        self._withholder = Withholder() if options.positions == "none" else None
        if self._withholder and self.plan:
            strays = [Found(self._withholder.name(it.path)) for it in self.plan.in_no_tree]
            self.plan = replace(self.plan, in_no_tree=strays)

    def inputs(self) -> list[Path]:
        tables = [
            it for of in _named_table(self.options) for it in input_files(of, self.options.table)
        ]
        return [*self.roots, self.model.file.path, *tables, *self.exports, *holders(self.exports)]

    def results(self) -> Iterator[rows.Result]:
        if self.plan:
            yield from (result for result, _ in self.trees())
            return
        for photo, observation in zip(self.photos, self.observations, strict=True):
            yield self._passed_on(to_result(photo.path, observation, self.namer))

    def trees(self) -> Iterator[tuple[TreeResult, list[Observation]]]:
        assert self.plan
        judge = TreeJudge(self.model, self.namer)
        for tree in self.plan.trees:
            observations = list(islice(self.observations, len(tree.photos)))
            yield self._passed_on(judge.judge(tree, observations)), observations

    def surveyed(self) -> Iterator[report.Surveyed]:
        assert self.plan
        for tree, (result, seen) in zip(self.plan.trees, self.trees(), strict=True):
            files = [Path(photo.path) for photo in tree.photos]
            yield report.Surveyed(occurrence_id(tree), result, files, seen)

    def origin(self) -> report.Origin:
        named = [it for it in _named_table(self.options) if not find_exports([it])]
        tables = named or holders(self.exports)
        hide = self._withholder.name if self._withholder else str
        return report.Origin(
            paths=[*self.roots, *map(Path, self.options.table.photos)],
            table=named[0] if named else None,
            table_modified=max((it.stat().st_mtime for it in tables), default=None),
            model=self.model.file.path,
            language=self.options.language,
            withholds_positions=self.options.positions == "none",
            without_positions=hide,
        )

    def _passed_on(self, result: R) -> R:
        self.statuses[result.status] += 1
        return self._withholder.apply(result) if self._withholder else result

    def _photos(self) -> list[Found]:
        if not self.records:
            return require_photos(self.roots)
        recorded = [photo for record in self.records.rows for photo in record.photos]
        return recorded + photos_beside(self.exports, self.roots)

    def _plan(self) -> Plan:
        trees, table, positions = self.options.trees, self.options.table, self.options.positions
        named = _named_table(self.options)
        if self.records and (find_exports(named) or not named):
            return by_table(self.exports[0], self.records, self.photos, positions, self.progress)
        if trees is None:
            return by_photo(self.photos, self.roots)
        if trees == "folders":
            return by_folder(self.photos, self.roots)
        if trees == "bursts":
            return by_burst(self.photos, self.roots, self.options.gap, self.progress)
        if not Path(trees).is_file():
            raise DataError(f"--trees takes folders, bursts or a table, and {trees} is not a file.")
        table = replace(table, photos=[*self.roots, *table.photos])
        records = read_records(Path(trees), table, self.progress)
        return by_table(trees, records, self.photos, positions, self.progress)


def _named_table(options: SurveyOptions) -> list[Path]:
    return [] if options.trees in (None, "folders", "bursts") else [Path(options.trees or "")]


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


def _write(
    file: BinaryIO, survey: _Survey, format: str, publication: Publication, path: Path | None
) -> None:
    plan, card = survey.plan, survey.model.card
    if format == "jsonl":
        rows.write_jsonl(file, survey.results())
    elif format == "geojson":
        rows.write_geojson(file, survey.results())
    elif format == "csv":
        top = min(survey.options.top, len(survey.model.species.names))
        columns = plan.columns if plan else None
        rows.write_table(file, survey.results(), top, columns, path and path.parent)
    elif format == "table":
        names = [it.name for it in plan.trees] if plan else [it.path for it in survey.photos]
        write_terminal_table(file, survey.results(), "Tree" if plan else "Photo", names)
    elif format == "dwca":
        trees = ((each.identifier, each.result) for each in survey.surveyed())
        withheld = survey.options.positions == "none"
        write_archive(file, trees, card, publication, withheld, survey.progress)
    else:
        assert plan
        title, folder = publication.title or "Tree survey", path.parent if path else Path()
        origin = survey.origin()
        report.write_report(file, survey.surveyed(), plan, card, origin, title, folder)
