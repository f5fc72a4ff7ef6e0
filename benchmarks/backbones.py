"""The figures in docs/backbones.md: python benchmarks/backbones.py [BACKBONE]..."""

import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from accuracy import BARK101, Bench
from common import DATA

import barkid
from barkid.photos.reader import read_photo

BACKBONES = [
    "dinov2-base",
    "timm:resnet18.a1_in1k",
    "timm:vit_tiny_patch16_224.augreg_in21k_ft_in1k",
]
TIMED_PHOTOS = 10


def cpu_milliseconds(model, paths):
    """The median for one photo to pass through the backbone, on one core."""
    seconds = []
    for path in paths:
        pixels = read_photo(path, model.side).pixels
        started = time.thread_time()
        model.backbone.embed(pixels)
        seconds.append(time.thread_time() - started)
    return 1000 * median(seconds)


def measure(bench, backbone):
    photos = sorted(BARK101.glob("test/*/*"))
    option = bench.fit("Bark-101", BARK101, backbone)
    bench.score(option, [{"path": path, "label": path.parent.name} for path in photos])
    bench.unknown(option, "not bark", DATA / "not-bark")
    file = option[-1]
    milliseconds = cpu_milliseconds(barkid.load(file), photos[:TIMED_PHOTOS])
    print(f"  {file.stat().st_size / 1e6:.0f} MB; {milliseconds:.0f} ms a photo in the backbone")


if __name__ == "__main__":
    sys.stdout.reconfigure(line_buffering=True)
    with tempfile.TemporaryDirectory() as folder:
        for name in sys.argv[1:] or BACKBONES:
            measure(Bench(Path(folder)), name)
