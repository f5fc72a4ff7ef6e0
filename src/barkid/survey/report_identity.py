"""What lets the review page tell one survey, and one tree, from another.

A browser keeps the decisions of every report together. web/review/matching.js sorts them by these.
"""

import hashlib
import os
import re
import uuid
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from barkid.errors import PhotoError
from barkid.photos.reader import content_hash

SURVEY_ID = "survey_id"
CONFIRMED_AT = "confirmed_at"

_SURVEY_ID = re.compile(r"barkid-[0-9a-f]{16}")
# Short, as each decision keeps its photos' ids in the browser's few megabytes.
_PHOTO_ID_LENGTH = 12
_FORMER_NAMESPACE = uuid.UUID("6f0d2c1e-5b7a-4e0b-9c55-0b1a7c2d9e41")


def survey_id(source: Path) -> str:
    """From where the survey's table or folder is, which no edit, new photo or model changes."""
    return "barkid-" + hashlib.sha256(os.fsencode(source.resolve())).hexdigest()[:16]


def saved_survey_id(cells: Iterable[str]) -> str | None:
    """The id that a saved review carries. A user's own column of that name holds none."""
    ids = Counter(found for cell in cells for found in _SURVEY_ID.findall(cell))
    return ids.most_common(1)[0][0] if ids else None


def photo_ids(file: Path, tree: str) -> dict[str, str]:
    """`id` names the photo by its content.

    `formerTreeId` is the key under which a report of barkid 0.1 kept the tree's decision, if this
    was its first photo.
    """
    try:
        content = content_hash(file)
    except PhotoError:
        return {}
    former = uuid.uuid5(_FORMER_NAMESPACE, f"{tree}\n{content}").urn
    return {"id": content[:_PHOTO_ID_LENGTH], "formerTreeId": former}
