"""Photos to features, cached by the photo's content and the backbone."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

import msgspec
import numpy as np
from numpy.typing import NDArray

from barkid.datasets.dataset import Sample
from barkid.datasets.scan import Entry, Unreadable, scan
from barkid.learning.backbones import FrozenBackbone
from barkid.learning.poses import POSES, embed_poses
from barkid.model.bark import BarkReader
from barkid.photos.facts import Facts, facts_of
from barkid.photos.reader import PhotoDecoder, content_hash, read_photo
from barkid.progress import Progress
from barkid.store import Store

Features = NDArray[np.float16]
"""A row for each pose of one photo."""

_CACHED = msgspec.msgpack.Decoder(tuple[Facts, bytes])
_LARGEST = float(np.finfo(np.float16).max)


def extract_features(
    samples: Sequence[Sample], backbone: FrozenBackbone, progress: Progress, poses: int = POSES
) -> tuple[list[Entry[Features]], list[Unreadable]]:
    """The features of each sample's bark, in the first `poses` poses."""
    reader = BarkReader(backbone.graph, backbone.finder)
    width = reader.backbone.outputs["features"][1]
    recalled: list[str] = []

    def describe(path: Path) -> tuple[Facts, Features]:
        key = content_hash(path)
        if cached := cache.get(key.encode()):
            facts, stored = _CACHED.decode(cached)
            if len(kept := np.frombuffer(stored, np.float16).reshape(-1, width)) >= poses:
                recalled.append(key)
                return facts, kept[:poses]
        decoder = PhotoDecoder(path)
        photo = read_photo(decoder, backbone.info.side)
        reading = reader.read(decoder, photo)
        features = embed_poses(reader.backbone, decoder, reading, poses)["features"]
        facts, halved = facts_of(photo, key), features.clip(-_LARGEST, _LARGEST).astype(np.float16)
        cache.put(key.encode(), msgspec.msgpack.encode((facts, halved.tobytes())))
        return facts, halved

    with Store(
        "features", hashlib.sha256(backbone.graph + (backbone.finder or b"")).digest(), progress
    ) as cache:
        entries, unreadable = scan(samples, describe, progress, "Describing photos")
    if recalled:
        progress.status(f"{len(recalled):,} of {len(entries):,} photos were in the cache.")
    return entries, unreadable
