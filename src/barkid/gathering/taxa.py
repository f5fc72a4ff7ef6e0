"""From a name on the user's list to a species in GBIF's checklist."""

import re
from dataclasses import dataclass

import msgspec

from barkid.gathering.answers import get_json
from barkid.gathering.service import RefusedError, Service
from barkid.inventory.readers.splits import SPLIT_NAMES
from barkid.inventory.trees import is_species_name
from barkid.text import fold, tidy

MOST_NAME_LENGTH = 200
_WITHIN_A_SPECIES = {"SPECIES", "SUBSPECIES", "VARIETY", "SUBVARIETY", "FORM", "INFRASPECIFIC_NAME"}
_FOLDER_NAME = re.compile(r"[^\W_][\w×-]{1,40}( [\w×.'-]{0,30}[\w×]){0,3}")  # noqa: RUF001
_WINDOWS_DEVICE = re.compile(r"con|prn|aux|nul|com\d|lpt\d", re.IGNORECASE)


@dataclass(frozen=True)
class Taxon:
    """A species. Its accepted `name` is safe as a folder's."""

    key: str
    name: str


class _Match(msgspec.Struct, rename="camel"):
    """The answer of /v1/species/match."""

    match_type: str | None = None
    usage_key: int | str | None = None
    accepted_usage_key: int | str | None = None
    species_key: int | str | None = None
    canonical_name: str | None = None
    species: str | None = None
    """The accepted name, also where the match is a synonym or a subspecies."""
    rank: str | None = None
    kingdom: str | None = None


def resolve(service: Service, name: str) -> Taxon:
    """The species that `name` is, or is a synonym or a subspecies of.

    `RefusedError` says why there is none. A near match is only suggested, since a letter's
    difference can be another species.
    """
    if not is_species_name(name) or len(name) > MOST_NAME_LENGTH:
        raise RefusedError("it is not a species' name")
    match = get_json(service, "/v1/species/match", _Match, {"name": name, "kingdom": "Plantae"})
    key = match.species_key or match.accepted_usage_key or match.usage_key
    matched = match.canonical_name or match.species
    match_type, rank = (match.match_type or "EXACT").upper(), (match.rank or "SPECIES").upper()
    if not key or match_type == "NONE" or rank == "KINGDOM":
        raise RefusedError("GBIF knows no one plant by this name. Give the scientific name")
    if rank not in _WITHIN_A_SPECIES:
        group = f"{rank.lower()} {matched or ''}".strip()
        raise RefusedError(f"GBIF matches only the {group}, and no species")
    if match_type != "EXACT":
        guess = f". If you mean {matched}, spell it so" if matched else ""
        raise RefusedError(f"GBIF has no exact match{guess}")
    if match.kingdom not in (None, "Plantae"):
        raise RefusedError("it is not a plant")
    accepted = tidy(match.species or matched or name)
    if not _is_folder_name(accepted):
        raise RefusedError(f"GBIF calls it {accepted!r}, which can't be a folder's name")
    return Taxon(str(key), accepted)


def _is_folder_name(name: str) -> bool:
    has_a_meaning = _WINDOWS_DEVICE.fullmatch(name) or fold(name) in SPLIT_NAMES
    return bool(_FOLDER_NAME.fullmatch(name)) and is_species_name(name) and not has_a_meaning
