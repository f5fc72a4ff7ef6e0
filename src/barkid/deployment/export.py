"""`barkid export`: a checked ONNX or TFLite file, or the phone app."""

from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path

import msgspec

from barkid.datasets.scan import Unreadable
from barkid.deployment import site
from barkid.deployment.conversion import PRECISIONS, Converted, Converter
from barkid.deployment.runtimes import require_litert
from barkid.deployment.trial_photos import drawn_photos, labelled_photos
from barkid.errors import DataError, ModelError, OutputError
from barkid.files import PathLike, write_bytes
from barkid.inventory.frames import Table, as_table
from barkid.inventory.options import TableOptions
from barkid.inventory.read import named_files
from barkid.inventory.readers.species_list import read_species_list
from barkid.model.description import describe_model
from barkid.model.runtime import Model, as_model
from barkid.outputs import check_output, claim_output
from barkid.progress import QUIET, Progress
from barkid.text import some

TARGETS = ("onnx", "tflite", "web")


@dataclass(frozen=True)
class ExportResult:
    path: Path
    total_bytes: int
    converted: Converted | None
    """None for an app that only collects."""
    unreadable: list[Unreadable]


class ExportRefusedError(ModelError):
    """The export answers worse than its source, so it was not written."""

    def __init__(self, converted: Converted) -> None:
        self.converted = converted
        super().__init__(
            f"The export was not written: {'; '.join(converted.comparison.faults())}. Choose "
            "another precision, check on more photos, or accept it with --force."
        )


def export(
    output: PathLike,
    *,
    to: str,
    model: Model | PathLike | None = None,
    precision: str = "fp32",
    data: Table | None = None,
    species: Table | None = None,
    collect_only: bool = False,
    table: TableOptions | None = None,
    replace: bool = False,
    force: bool = False,
    progress: Progress = QUIET,
) -> ExportResult:
    """`replace` overwrites an earlier export. `force` does too, and accepts a failed check."""
    data, species = as_table(data), as_table(species)
    path, replace = Path(output), replace or force
    _check_choices(to, precision, data, for_web=bool(species or collect_only))
    if collect_only and (model or data):
        raise DataError("An app that only collects has no model: drop --model and --data.")
    names = read_species_list(species, table.encoding if table else None) if species else []
    if collect_only:
        with _claim(path, to, [], replace):
            return ExportResult(path, site.write_site(path, names, {}), None, [])

    loaded = as_model(model)
    with _claim(path, to, [loaded.file.path, *(named_files(data, table) if data else [])], replace):
        runtime = site.fetch_runtime(progress) if to == "web" else {}
        outputs = [] if to == "web" else [path]
        photos = (
            labelled_photos(
                loaded, data, table, progress, tunes=precision != "fp32", outputs=outputs
            )
            if data
            else drawn_photos(loaded)
        )
        converter = Converter(loaded, photos, progress)
        converted = converter.convert("onnx" if to == "web" else to, precision, for_app=to == "web")
        if converter.is_quantised:
            progress.notice("This model's backbone is in int8 already, so it is exported as it is.")
        _accept(converted, force, progress)
        thresholds = converted.thresholds if to == "web" else converted.thresholds.as_one_gate
        description = describe_model(loaded, thresholds)
        if to == "web":
            files = runtime | {site.GRAPH: converted.content, site.HEAD: converted.head}
            if loaded.file.finder:
                files[site.FINDER] = loaded.file.finder
            size = site.write_site(path, names, files, description)
        else:
            facts = {"precision": converted.precision, "check": converted.comparison}
            text = msgspec.json.encode(msgspec.structs.asdict(description) | facts)
            write_bytes(path, converted.content)
            write_bytes(Path(f"{path}.json"), msgspec.json.format(text))
            size = len(converted.content)
    return ExportResult(path, size, converted, photos.unreadable)


def _claim(path: Path, to: str, inputs: list[Path], replace: bool) -> AbstractContextManager[None]:
    if to == "web":
        if (path / site.WORKER).is_file() and not replace:
            raise OutputError(f"{path} exists already: name another output, or use --replace.")
        site.check_folder(path)
        return claim_output(path / site.WORKER, inputs, force=replace, flag="--replace")
    if path.suffix.lower() == ".barkid":
        raise OutputError(f"{path} would pass for a barkid model: end it with .{to}.")
    for file in (path, Path(f"{path}.json")):
        check_output(file, inputs, force=replace, flag="--replace")
    return claim_output(path, inputs, force=replace, flag="--replace")


def _check_choices(to: str, precision: str, data: PathLike | None, *, for_web: bool) -> None:
    if to not in TARGETS or precision not in PRECISIONS:
        raise DataError(f"--to takes {some(TARGETS)}, and --precision {some(PRECISIONS)}.")
    if precision != "fp32" and not data:
        raise DataError(f"{precision} is tuned and checked on labelled photos: give --data.")
    if for_web and to != "web":
        raise DataError("--species and --collect-only are for --to web.")
    if to == "tflite":
        require_litert()


def _accept(converted: Converted, force: bool, progress: Progress) -> None:
    if faults := converted.comparison.faults():
        if not force:
            raise ExportRefusedError(converted)
        progress.notice(f"Written only because of --force: {'; '.join(faults)}.")
