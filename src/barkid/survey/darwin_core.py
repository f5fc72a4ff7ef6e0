"""A Darwin Core Archive: an occurrence for each tree, with the metadata that GBIF asks for."""

import re
import uuid
import zipfile
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date
from typing import BinaryIO

import msgspec

from barkid.errors import DataError
from barkid.inventory.readers.headers import ACCURACY, CONFIRMED_AT, EMPTY_PLOTS, SURVEY_ID
from barkid.inventory.trees import is_species_name
from barkid.model.taxa import rank_of
from barkid.progress import Progress
from barkid.survey.name_source import NameSource
from barkid.survey.tree_results import TreeResult
from barkid.templates import render
from barkid.text import count, guard_cell, printable, some, tidy
from barkid.version import __version__

# The three that GBIF takes, worded as its own publishing tool words them.
LICENCES = {
    "cc0": (
        "Public Domain (CC0 1.0)",
        "http://creativecommons.org/publicdomain/zero/1.0/legalcode",
    ),
    "ccby": (
        "Creative Commons Attribution (CC-BY) 4.0 License",
        "http://creativecommons.org/licenses/by/4.0/legalcode",
    ),
    "ccbync": (
        "Creative Commons Attribution Non Commercial (CC-BY-NC) 4.0 License",
        "http://creativecommons.org/licenses/by-nc/4.0/legalcode",
    ),
}
TERMS = (
    "occurrenceID",
    "basisOfRecord",
    "occurrenceStatus",
    "recordNumber",
    "scientificName",
    "taxonRank",
    "kingdom",
    "vernacularName",
    "verbatimIdentification",
    "eventDate",
    "decimalLatitude",
    "decimalLongitude",
    "geodeticDatum",
    "coordinateUncertaintyInMeters",
    "identifiedBy",
    "identificationVerificationStatus",
    "identificationRemarks",
    "informationWithheld",
    "dynamicProperties",
)


@dataclass(frozen=True)
class Publication:
    """What an archive says of itself. The title also heads an HTML report."""

    title: str | None = None
    publisher: str | None = None
    licence: str | None = None
    """CC0, CC-BY or CC-BY-NC."""
    contact_email: str | None = None
    description: str | None = None

    def licence_terms(self) -> tuple[str, str] | None:
        """The licence's title and address. One that GBIF does not take is a `DataError`."""
        if self.licence is None:
            return None
        key = re.sub(r"[\s_-]|[14]\.0", "", self.licence.lower())
        if key not in LICENCES:
            raise DataError(
                f"GBIF does not take the licence {self.licence}: give CC0, CC-BY or CC-BY-NC."
            )
        return LICENCES[key]


def write_archive(
    file: BinaryIO,
    trees: Iterable[tuple[str, TreeResult]],
    source: NameSource,
    publication: Publication,
    positions_withheld: bool,
    progress: Progress,
) -> None:
    """`trees` pairs each result with its occurrenceID."""
    ranks = {label.species: label.rank for label in source.labels if label.scientific_name}
    model = f"barkid {__version__}, model {source.name}"
    identifiers, undated, unplaced = [], 0, 0
    from_labels, not_scientific = set(), set()
    with zipfile.ZipFile(file, "w") as archive:
        with archive.open(_member("occurrence.txt"), "w") as table:
            table.write(_line(TERMS))
            for identifier, tree in trees:
                terms = (
                    {"occurrenceID": identifier}
                    | _record(tree, source)
                    | _taxon(tree, ranks, model)
                )
                if positions_withheld:
                    terms["informationWithheld"] = "The position is withheld."
                table.write(_line(terms.get(term) for term in TERMS))
                identifiers.append(identifier)
                undated += tree.taken_at is None
                unplaced += tree.latitude is None and not positions_withheld
                if tree.species and terms["taxonRank"] == "kingdom":
                    not_scientific.add(tree.species)
                elif tree.species and tree.species not in ranks:
                    from_labels.add(tree.species)
        archive.writestr(_member("meta.xml"), render("meta.xml", terms=TERMS))
        text = {name: printable(tidy(value or "")) for name, value in vars(publication).items()}
        eml = render(
            "eml.xml",
            **text,
            terms=publication.licence_terms(),
            package=uuid.uuid5(uuid.NAMESPACE_URL, " ".join(identifiers)),
            today=date.today().isoformat(),
            model=printable(model),
        )
        archive.writestr(_member("eml.xml"), eml)

    missing = [
        f"--{name.replace('_', '-')}"
        for name in ("title", "publisher", "licence", "contact_email")
        if not text[name]
    ]
    if undated:
        missing.append(f"a date for {count(undated, 'tree')} (add a `date` column, as 2026-03-14)")
    if len(set(identifiers)) < len(identifiers):
        missing.append("a different occurrenceID for each tree")
    for is_so, message in (
        (missing, f"Missing for publishing to GBIF: {', '.join(missing)}."),
        (unplaced, f"{count(unplaced, 'tree has', 'trees have')} no position."),
        (
            not_scientific,
            f"Written as Plantae, for want of a scientific name: {some(sorted(not_scientific))}.",
        ),
        (from_labels, f"Taken as scientific names, so check them: {some(sorted(from_labels))}."),
    ):
        if is_so:
            progress.notice(message)


def _member(name: str) -> zipfile.ZipInfo:
    member = zipfile.ZipInfo(name)  # With no date, so that equal surveys give equal files.
    member.compress_type = zipfile.ZIP_DEFLATED
    member.external_attr = 0o644 << 16
    return member


def _line(cells: Iterable[object]) -> bytes:
    texts = ("" if cell is None else guard_cell(" ".join(str(cell).split())) for cell in cells)
    return ("\t".join(texts) + "\n").encode()


def _record(tree: TreeResult, source: NameSource) -> dict[str, object]:
    columns = {
        name: value
        for name, value in tree.columns.items()
        if value and name not in (CONFIRMED_AT, SURVEY_ID, EMPTY_PLOTS)
    }
    accuracy = columns.pop(ACCURACY, None)
    columns |= {name: getattr(tree, name) for name in source.added_fields}
    return {
        "occurrenceStatus": "present",
        "recordNumber": tree.tree,
        "eventDate": tree.taken_at,
        "decimalLatitude": tree.latitude,
        "decimalLongitude": tree.longitude,
        "geodeticDatum": None if tree.latitude is None else "EPSG:4326",
        "coordinateUncertaintyInMeters": None if tree.latitude is None else accuracy,
        "dynamicProperties": msgspec.json.encode(columns).decode() if columns else None,
    }


def _taxon(tree: TreeResult, ranks: dict[str, str | None], model: str) -> dict[str, object]:
    species = tree.species or ""
    rank = ranks.get(species) or rank_of(species)
    is_scientific = bool(rank) or species in ranks
    by_person = tree.identified_by == "person"
    remarks = [] if by_person else [f"Model status: {tree.status}"]
    if tree.identified_by == "model":
        remarks.append(f"probability {tree.confidence}")
    return {
        "basisOfRecord": "HumanObservation" if by_person else "MachineObservation",
        "scientificName": species if is_scientific else "Plantae",
        "taxonRank": rank if is_scientific else "kingdom",
        "kingdom": "Plantae",
        "vernacularName": tree.common_name or (None if is_scientific else species),
        "verbatimIdentification": tree.confirmed_species
        or (tree.recorded_species if is_species_name(tree.recorded_species) else None)
        or (None if is_scientific else species),
        "identifiedBy": f"a person, reviewing {model}" if by_person else model,
        "identificationVerificationStatus": "verified" if by_person else "unverified",
        "identificationRemarks": "; ".join(remarks + _publishable(tree.warnings)),
    }


def _publishable(warnings: list[str]) -> list[str]:
    """Those of the form `file: cause` quote the user's own files and notes."""
    return [warning for warning in warnings if ": " not in warning]
