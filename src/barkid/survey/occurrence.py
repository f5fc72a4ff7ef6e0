"""A lasting identifier for a tree."""

import uuid
from contextlib import suppress
from pathlib import Path

from barkid.errors import PhotoError
from barkid.photos.reader import content_hash
from barkid.survey.plan import Tree
from barkid.text import encodable, natural_order

# Never change this: every published identifier derives from it.
_NAMESPACE = uuid.UUID("6f0d2c1e-5b7a-4e0b-9c55-0b1a7c2d9e41")


def occurrence_id(tree: Tree) -> str:
    """From the tree's name and first photo, so that no species or model can change it."""
    if tree.occurrence_id:
        return tree.occurrence_id
    with suppress(ValueError):
        return uuid.UUID(tree.name).urn
    # Many surveys have a tree 1; the photo tells them apart.
    paths = sorted((Path(it.path) for it in tree.photos), key=lambda it: natural_order(it.name))
    evidence = ""
    for path in paths:
        with suppress(PhotoError):
            evidence = content_hash(path)
            break
    return uuid.uuid5(_NAMESPACE, encodable(f"{tree.name}\n{evidence}")).urn
