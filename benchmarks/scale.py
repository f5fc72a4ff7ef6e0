"""Time and memory at ten times the photos: python benchmarks/scale.py [csv] [jsonl] [fast] [best]

The photos are random crops of BarkVN-50's, so that no two files are the same.
"""

import os
import random
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from common import BARKID, DATA, timed
from PIL import Image

SMALL, TIMES = 5_000, 10


def save_crops(number, source, large, small):
    choose, image = random.Random(number), Image.open(source).resize((303, 404))
    for copy in range(TIMES):
        left, top = (choose.randrange(length - 200) for length in image.size)
        name = Path(source.parent.name, f"{source.stem}_{copy}.jpg")
        (large / name).parent.mkdir(parents=True, exist_ok=True)
        image.crop((left, top, left + 200, top + 200)).save(large / name, quality=80 + copy)
    (small / name).parent.mkdir(parents=True, exist_ok=True)
    os.link(large / name, small / name)


def main(work, chosen):
    sources = random.Random(0).sample(sorted((DATA / "barkvn50").glob("*/*.JPG")), SMALL)
    small, large = work / "small", work / "large"
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda it: save_crops(*it, large, small), enumerate(sources)))
    jobs = {it: ["identify", "--output", work / f"out.{it}"] for it in ("csv", "jsonl")}
    jobs |= {
        it: ["fit", "--backbone", it, "--output", work / "m.barkid"] for it in ("fast", "best")
    }
    for title in chosen:
        few, many = (
            timed(*BARKID, *jobs[title], "--force", it, cache=work / f"{it.name} {title}")
            for it in (small, large)
        )
        print(
            f"{title}: {SMALL:,} photos {few.seconds:.1f} s, {few.megabytes:.0f} MB; "
            f"{SMALL * TIMES:,} photos {many.seconds:.1f} s ({many.seconds / few.seconds:.1f}x), "
            f"{many.megabytes:.0f} MB ({many.megabytes / few.megabytes:.2f}x)",
            flush=True,
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder), sys.argv[1:] or ["csv", "jsonl", "fast", "best"])
