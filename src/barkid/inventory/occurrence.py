"""A lasting identifier for a tree: Darwin Core's occurrenceID."""

import uuid
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from barkid.errors import PhotoError
from barkid.inventory.trees import Tree
from barkid.photos.reader import content_hash
from barkid.text import encodable, natural_order

OCCURRENCE_ID = "occurrence_id"
"""Its column in a table."""
# Never change this: every published identifier derives from it.
_NAMESPACE = uuid.UUID("6f0d2c1e-5b7a-4e0b-9c55-0b1a7c2d9e41")


def occurrence_id(tree: Tree) -> str:
    """The recorded identifier, or else one made from the tree's tag and its first photo.

    No species, model, other tree or order of rows has a part in it.
    """
    if tree.occurrence_id:
        return tree.occurrence_id
    with suppress(ValueError):
        return uuid.UUID(tree.name).urn
    # Many surveys and plots have a tree 1; the photo tells them apart.
    paths = [Path(photo.path) for photo in tree.photos]
    for path in sorted(paths, key=lambda it: (natural_order(it.name), natural_order(str(it)))):
        with suppress(PhotoError):
            return derived_id(tree.tag, content_hash(path))
    return derived_id(tree.name, "")


def distinguish_later_surveys(trees: Sequence[Tree]) -> None:
    """A second census may cite the first one's photos or identifier, and is a new occurrence."""
    first_survey: dict[object, str] = {}
    for tree in trees:
        paths = [photo.path for photo in tree.photos]
        mark = tree.occurrence_id or (paths and (tree.tag, min(paths)))
        if tree.survey and mark and first_survey.setdefault(mark, tree.survey) != tree.survey:
            tree.occurrence_id = derived_id(tree.survey, occurrence_id(tree))


def derived_id(name: str, photo_hash: str) -> str:
    """The identifier of a tree with this name and this first photo."""
    return uuid.uuid5(_NAMESPACE, encodable(f"{name}\n{photo_hash}")).urn
