"""What lets the review page tell one survey, and one tree, from another.

A browser keeps the decisions of every report together. web/review/matching.js sorts them by these.
"""

import hashlib
import os
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

from barkid.errors import PhotoError
from barkid.files import PathLike
from barkid.inventory.occurrence import derived_id
from barkid.inventory.readers.field_app import may_be_export
from barkid.photos.reader import content_hash

_SURVEY_ID = re.compile(r"barkid-[0-9a-f]{16}")
# Short, as each decision keeps its photos' ids in the browser's few megabytes.
_PHOTO_ID_LENGTH = 12


def survey_id(roots: Sequence[Path], sources: Sequence[PathLike]) -> str:
    """From where the survey's table or folder is, which no edit, new photo or model changes."""
    tables = (it for it in map(Path, sources) if it.is_file() and not may_be_export(str(it)))
    source = next(tables, roots[0] if roots[0].is_dir() else roots[0].parent)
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
    former = derived_id(tree, content)
    return {"id": content[:_PHOTO_ID_LENGTH], "formerTreeId": former}
