"""The programs whose tables barkid knows, and what their columns mean."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from barkid.inventory.readers.sheets import Sheet, column_key


@dataclass(frozen=True)
class Source:
    """A blank field leaves the choice to the usual headers. Where several are listed, the first
    that the table has is taken."""

    name: str
    marks: Sequence[Sequence[str]] = ()
    """A table is from this source if it has all the headers of any one of these."""
    row_ids: Sequence[str] = ()
    """What tells a row from all others, for good."""
    species: Sequence[str] = ()
    dates: Sequence[str] = ()
    """For want of a date that a person entered."""
    degrees: Sequence[str] = ()
    """Its latitude and longitude."""
    photos: Sequence[str] = ()
    rejection: tuple[str, str] | None = None
    """The column, and a pattern for its cell, by which a supervisor rejects a row."""
    bookkeeping: str = ""
    """A pattern for the headers that differ between any two submissions."""

    def is_bookkeeping(self, column: str) -> bool:
        """Whether the program, and not the crew, fills this column in."""
        return bool(self.bookkeeping and re.fullmatch(self.bookkeeping, column))


BARKID = Source(
    "barkid",
    marks=[["model_species"], ["status", "confidence", "candidate_1"]],
    # Never `species`, which is the model's answer.
    species=["recorded_species", "label"],
    dates=["taken_at"],
    degrees=["latitude", "longitude"],
)
ODK = Source(
    "ODK",
    marks=[["KEY"]],
    row_ids=["KEY"],
    rejection=("ReviewState", "rejected"),
    bookkeeping=r"KEY|PARENT_KEY|SubmissionDate|Status|ReviewState|Edits|FormVersion|SET-OF-.*"
    r"|Attachments(Present|Expected)|(meta-)?instance(ID|Name)|meta-.*|start|end|today",
)
KOBO = Source(
    "KoBoToolbox",
    marks=[["_uuid"], ["_index", "_parent_index"], ["meta/rootUuid"]],
    # `_uuid` changes whenever a submission is edited.
    row_ids=["meta/rootUuid", "_uuid"],
    rejection=("_validation_status", "(validation_status_)?not[ _]approved"),
    bookkeeping=r"_(?!submitted_by).*|meta/.*|.*_URL|start|end|today",
)
SURVEY123 = Source(
    "ArcGIS",
    marks=[["GlobalID", "ObjectID"]],
    row_ids=["GlobalID"],
    dates=["CreationDate"],
    degrees=["y", "x"],
    bookkeeping="CreationDate|EditDate|Editor",
)
INATURALIST = Source(
    "iNaturalist",
    marks=[["observed_on", "image_url"]],
    row_ids=["id"],
    species=["scientific_name"],
    degrees=["latitude", "longitude"],
    photos=["image_url"],
)
OTHER_TABLE = Source("", row_ids=["instanceID", "uuid", "fid"])


def recognise(sheets: Sequence[Sheet]) -> Source:
    """barkid's own tables come first, since they pass another source's columns through."""
    for source in (BARKID, ODK, KOBO, SURVEY123, INATURALIST):
        # A `key` or a `uuid` may be anyone's, so the forms' marks must be exact.
        spell = str if source in (ODK, KOBO) else column_key
        for sheet in sheets:
            headers = set(map(spell, sheet.columns))
            if any(headers.issuperset(map(spell, marks)) for marks in source.marks):
                return source
    return OTHER_TABLE
