"""The commands at the foot of a report, which give the saved table back to barkid."""

import os
import re
import shlex
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from barkid.inventory.readers.field_app import may_be_export
from barkid.inventory.report_paths import ELSEWHERE
from barkid.model.file import BUILTIN
from barkid.photos.finder import is_photo_name
from barkid.survey.survey import Survey

TABLE = "review.csv"


@dataclass(frozen=True)
class Commands:
    """Each command is quoted for `shell`."""

    identify: str
    workbook: str
    fit: str
    adds_to_model: bool
    """If not, `fit` makes a model of the confirmed trees alone."""
    model_to_copy: str | None
    """The model's file name, if it must first be put beside the report."""
    shell: str


def next_commands(survey: Survey, folder: Path) -> Commands:
    """To be run in `folder`, where the report of `survey` is."""
    source = survey.name_source
    model, language = source.file or BUILTIN, survey.options.language
    paths = _photo_paths(survey)
    is_builtin, is_fitted = model == BUILTIN, model != BUILTIN and source.is_fitted
    model_name = "builtin" if is_builtin else _not_an_option(model.name)
    backbone = ["--backbone", source.backbone] if source.backbone else []

    def identify(suffix: str) -> list[str]:
        words = ["barkid", "suggest" if source.is_suggesting else "identify"]
        words += map(_not_an_option, paths)
        # Only `identify` takes the built-in model without being told to.
        if source.file and (source.is_suggesting or not is_builtin):
            words += ["--model", model_name]
        words += backbone
        words += ["--trees", TABLE, "--output", _unused_name("inventory", suffix, folder, model)]
        words += ["--language", language] if language else []
        words += ["--no-positions"] if survey.withholder else []
        return words

    plot_area = survey.options.plot_area
    workbook = identify(".xlsx") + (["--plot-area", f"{plot_area:.10g}"] if plot_area else [])

    fit = ["barkid", "fit", TABLE]
    for path in (path for path, is_folder in paths.items() if is_folder and path != "."):
        fit += ["--photos", _not_an_option(path)]
    if source.file:
        fit += ["--add-to" if is_fitted else "--backbone", model_name]
    fit += backbone
    stem = re.sub(r"-\d$", "", model.stem) if is_fitted else "my"
    fit += ["--output", _not_an_option(_unused_name(stem, ".barkid", folder, model))]

    is_at_hand = is_builtin or (folder / model.name).resolve() == model.resolve()
    is_windows = os.name == "nt"
    quote = quote_for_powershell if is_windows else shlex.quote
    return Commands(
        identify=" ".join(map(quote, identify(".csv"))),
        workbook=" ".join(map(quote, workbook)),
        fit=" ".join(map(quote, fit)),
        adds_to_model=is_fitted,
        model_to_copy=None if is_at_hand else model.name,
        shell="PowerShell" if is_windows else "a terminal",
    )


def _photo_paths(survey: Survey) -> dict[str, bool]:
    """The folders and exports that were given, and whether each is a folder.

    One that the report may not name becomes ".", from where barkid finds it again.
    """
    paths = {}
    for given in (*survey.roots, *map(Path, survey.options.table.photos)):
        if given in survey.inventory.files and not may_be_export(str(given)):
            continue  # A second table after --trees, whose trees the saved table will hold.
        path = given.parent if is_photo_name(given.name) and given.is_file() else given
        shown = survey.shown(os.fspath(path))
        is_hidden = shown.startswith(ELSEWHERE) or "withheld" in shown
        paths["." if is_hidden else shown] = is_hidden or path.is_dir()
    return paths


def quote_for_powershell(word: str) -> str:
    """PowerShell takes curly quotation marks for straight ones, and doubling escapes each."""
    if re.fullmatch(r"[\w./-]+", word):
        return word
    return "'" + re.sub("['\u2018-\u201b]", r"\g<0>\g<0>", word) + "'"


def _not_an_option(path: str) -> str:
    return f"./{path}" if path.startswith("-") else path


def _unused_name(stem: str, suffix: str, folder: Path, model: Path) -> str:
    names = (f"{stem}-{number}{suffix}" if number > 1 else stem + suffix for number in count(1))
    return next(name for name in names if name != model.name and not (folder / name).exists())
