"""The optional names table: a scientific name, a rank and common names for each label."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from barkid.errors import DataError
from barkid.files import PathLike
from barkid.inventory.readers.headers import Headers
from barkid.inventory.readers.sheets import Sheet, read_sheets
from barkid.progress import Progress
from barkid.text import fold, some

SCIENTIFIC_NAMES = ("scientific name", "species")
RANK_NAMES = ("rank", "taxon rank")
RANKS = ("family", "genus", "species", "subspecies", "variety", "form", "cultivar")
# Any language can be given by its code; these may be spelt out too.
LANGUAGE_CODES = {
    "arabic": "ar",
    "bangla": "bn",
    "bengali": "bn",
    "chinese": "zh",
    "english": "en",
    "french": "fr",
    "german": "de",
    "hindi": "hi",
    "indonesian": "id",
    "portuguese": "pt",
    "russian": "ru",
    "spanish": "es",
    "swahili": "sw",
    "vietnamese": "vi",
}
_CODE = re.compile(r"[a-z]{2,3}(-[a-z0-9]{2,8})?")
_NOT_LANGUAGES = ("id", "no", "key", "fid", "row")


@dataclass(frozen=True)
class Names:
    """Of one label. `common_names` are by language code."""

    scientific_name: str | None = None
    rank: str | None = None
    common_names: dict[str, str] = field(default_factory=dict)


def read_names(
    table: PathLike, labels: Iterable[str], progress: Progress, encoding: str | None = None
) -> dict[str, Names]:
    """The names of those of `labels` that the table has."""
    sheets = read_sheets(
        table, ["label", *SCIENTIFIC_NAMES, *RANK_NAMES, *LANGUAGE_CODES], encoding
    )
    for sheet in sheets:
        if key_column := Headers.of(sheet).find("label", *SCIENTIFIC_NAMES):
            break
    else:
        raise DataError(f"{table} has no `label` column. It has: {some(sheets[0].columns, 20)}.")
    by_folded = _read_rows(sheet, key_column, progress)
    names = {label: by_folded.get(fold(label)) for label in labels}
    if missing := [label for label, found in names.items() if found is None]:
        progress.notice(f"{table} has no row for {some(missing)}.")
    return {label: found for label, found in names.items() if found is not None}


def _read_rows(sheet: Sheet, key_column: str, progress: Progress) -> dict[str, Names]:
    sheet.report_total(progress)
    headers = Headers.of(sheet)
    scientific, rank_column = headers.find(*SCIENTIFIC_NAMES), headers.find(*RANK_NAMES)
    rest = [it for it in sheet.columns if it not in (key_column, scientific, rank_column)]
    languages = {column: code for column in rest if (code := _language(column))}
    if ignored := [column for column in rest if column not in languages]:
        progress.notice(
            f"{sheet.where}: ignored {some(ignored)}. A column of common names is headed by "
            "its language's code, as in name_bn."
        )
    by_folded: dict[str, Names] = {}
    for row in sheet.rows:
        if not (label := row.raw(key_column)):
            continue
        rank = row.text(rank_column).lower() or None
        if rank not in (None, *RANKS):
            raise DataError(f"{row.where}: the rank is '{rank}', not one of {some(RANKS, 9)}.")
        common = {code: row.text(it) for it, code in languages.items() if row.text(it)}
        names = Names(row.text(scientific) or None, rank, common)
        if by_folded.setdefault(fold(label), names) != names:
            raise DataError(f"{row.where}: {label} has other names in an earlier row.")
    return by_folded


def _language(column: str) -> str | None:
    if column.lower() in _NOT_LANGUAGES:
        return None
    words = re.split(r"[\s_:().]+", column.lower())
    rest = "-".join(word for word in words if word not in ("", "common", "vernacular", "name"))
    rest = rest.removeprefix("common-").removeprefix("name-").removesuffix("-name")
    if rest in ("", "name", "commonname"):
        return "en"
    return LANGUAGE_CODES.get(rest) or (rest if _CODE.fullmatch(rest) else None)
