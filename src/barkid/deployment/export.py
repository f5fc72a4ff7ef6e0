"""`barkid export`: a checked ONNX or TFLite file, the phone app, or a model for that app."""

from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path

import msgspec

from barkid.datasets.scan import Unreadable
from barkid.deployment import phone_file, site
from barkid.deployment.app_model import AppModel, empty_app_model, fitted_app_model
from barkid.deployment.conversion import PRECISIONS, Converted, Converter
from barkid.deployment.runtimes import require_litert
from barkid.deployment.trial_photos import drawn_photos, labelled_photos
from barkid.deployment.web_runtime import fetch_runtime
from barkid.errors import DataError, ModelError, OutputError
from barkid.files import PathLike, write_bytes
from barkid.inventory.frames import Table, as_table
from barkid.inventory.options import TableOptions
from barkid.inventory.read import named_files
from barkid.inventory.readers.species_list import read_species_list
from barkid.learning.backbones import load_backbone
from barkid.model.description import describe_model
from barkid.model.runtime import Model, as_model
from barkid.outputs import check_output, claim_output
from barkid.progress import QUIET, Progress
from barkid.text import some

FOR_THE_APP = ("web", "phone")
TARGETS = ("onnx", "tflite", *FOR_THE_APP)
EMPTY_BACKBONE = "best"


@dataclass(frozen=True)
class ExportResult:
    path: Path
    total_bytes: int
    converted: Converted | None
    """None if no fitted model was exported."""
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
    species: Table | list[str] | None = None,
    collect_only: bool = False,
    empty: bool = False,
    backbone: PathLike | None = None,
    weights: PathLike | None = None,
    table: TableOptions | None = None,
    replace: bool = False,
    force: bool = False,
    progress: Progress = QUIET,
) -> ExportResult:
    """Write a model as `onnx` or `tflite`, as the field app (`web`), or as a file for it (`phone`).

    The app is a folder, or one zip if `output` ends in `.zip`. With `empty` it has only `backbone`,
    and learns its species on the phone. `species` is a table or a list of names to choose from.
    `replace` overwrites an earlier export. `force` does too, and accepts a failed check.
    """
    path, replace = Path(output), replace or force
    data, species = as_table(data), species if isinstance(species, list) else as_table(species)
    _check_choices(to, precision, data, for_app=bool(species or empty), collect_only=collect_only)
    if (collect_only or empty) and (model or data):
        kind = "An empty app" if empty else "An app that only collects"
        raise DataError(f"{kind} has no model: drop --model and --data.")
    if collect_only and empty:
        raise DataError("An empty app learns, and one that only collects does not: choose one.")
    if (backbone or weights) and not empty:
        raise DataError("--backbone and --weights are for --empty. A model has its own backbone.")
    names = _species_names(species, table)
    if collect_only:
        with _claim(path, to, [], replace):
            return ExportResult(path, site.write_site(path, names, None, {}), None, [])
    if empty:
        with _claim(path, to, [], replace):
            frozen = load_backbone(backbone or EMPTY_BACKBONE, weights, progress)
            size = _write_for_app(path, to, empty_app_model(frozen, progress), names, progress)
            return ExportResult(path, size, None, [])

    loaded, for_app = as_model(model), to in FOR_THE_APP
    with _claim(path, to, [loaded.file.path, *(named_files(data, table) if data else [])], replace):
        outputs = [] if for_app else [path]
        photos = (
            labelled_photos(
                loaded, data, table, progress, tunes=precision != "fp32", outputs=outputs
            )
            if data
            else drawn_photos(loaded.side)
        )
        converter = Converter(loaded, photos, progress)
        converted = converter.convert("onnx" if for_app else to, precision, for_app=for_app)
        if converter.is_quantised:
            progress.notice("This model's backbone is in int8 already, so it is exported as it is.")
        _accept(converted, force, progress)
        if for_app:
            size = _write_for_app(path, to, fitted_app_model(loaded, converted), names, progress)
        else:
            size = _write_graph(path, loaded, converted)
    return ExportResult(path, size, converted, photos.unreadable)


def _species_names(species: PathLike | list[str] | None, table: TableOptions | None) -> list[str]:
    if isinstance(species, list):
        return list(dict.fromkeys(species))
    return read_species_list(species, table.encoding if table else None) if species else []


def _write_for_app(
    path: Path, to: str, model: AppModel, species: list[str], progress: Progress
) -> int:
    if to == "web":
        return site.write_site(path, species, model, fetch_runtime(progress))
    write_bytes(path, content := phone_file.phone_file(model, species))
    return len(content)


def _write_graph(path: Path, model: Model, converted: Converted) -> int:
    description = describe_model(model, converted.thresholds.as_one_gate)
    facts = {"precision": converted.precision, "check": converted.comparison}
    text = msgspec.json.encode(msgspec.structs.asdict(description) | facts)
    write_bytes(path, converted.content)
    write_bytes(Path(f"{path}.json"), msgspec.json.format(text))
    return len(converted.content)


def _claim(path: Path, to: str, inputs: list[Path], replace: bool) -> AbstractContextManager[None]:
    if to == "web" and not site.is_zip(path):
        if (path / site.WORKER).is_file() and not replace:
            raise OutputError(f"{path} exists already: name another output, or use --replace.")
        site.check_folder(path)
        return claim_output(path / site.WORKER, inputs, force=replace, flag="--replace")
    if path.suffix.lower() == ".barkid":
        ending = phone_file.SUFFIX if to == "phone" else f".{to}"
        raise OutputError(f"{path} would pass for a barkid model: end it with {ending}.")
    for file in [path] if to in FOR_THE_APP else [path, Path(f"{path}.json")]:
        check_output(file, inputs, force=replace, flag="--replace")
    return claim_output(path, inputs, force=replace, flag="--replace")


def _check_choices(
    to: str, precision: str, data: PathLike | None, *, for_app: bool, collect_only: bool
) -> None:
    if to not in TARGETS or precision not in PRECISIONS:
        raise DataError(f"--to takes {', '.join(TARGETS)}, and --precision {some(PRECISIONS)}.")
    if precision != "fp32" and not data:
        raise DataError(f"{precision} is tuned and checked on labelled photos: give --data.")
    if collect_only and to != "web":
        raise DataError("--collect-only is for --to web.")
    if for_app and to not in FOR_THE_APP:
        raise DataError("--species and --empty are for --to web and --to phone.")
    if to == "tflite":
        require_litert()


def _accept(converted: Converted, force: bool, progress: Progress) -> None:
    if faults := converted.comparison.faults():
        if not force:
            raise ExportRefusedError(converted)
        progress.notice(f"Written only because of --force: {'; '.join(faults)}.")
