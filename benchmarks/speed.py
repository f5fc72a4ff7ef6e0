"""Whole processes on 12 MP photos, beside a timm loop: python benchmarks/speed.py [DATA]

The photos are mosaics of BarkVN-50 photos, each enlarged twice, saved at JPEG quality 92.
"""

import random
import statistics
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from common import BARKID, DATA, timed
from PIL import Image

PHOTOS, REPEATS = 200, 3
SIZE, TILE = (3024, 4032), (606, 808)
PEERS = [sys.executable, Path(__file__).with_name("peers.py")]
CONTENDERS = {
    "barkid": [*BARKID, "identify", "--format=jsonl"],
    "timm loop": [*PEERS, "timm"],
    "decoding alone": [*PEERS, "decode"],
}


def save_mosaic(tiles, path):
    choose, mosaic = random.Random(path.name).choice, Image.new("RGB", SIZE)
    for left in range(0, SIZE[0], TILE[0]):
        for top in range(0, SIZE[1], TILE[1]):
            mosaic.paste(Image.open(choose(tiles)).resize(TILE), (left, top))
    mosaic.save(path, quality=92)


def main(data):
    tiles = sorted((data / "barkvn50").glob("*/*.JPG"))
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, f"{number}.jpg") for number in range(PHOTOS)]
        with ThreadPoolExecutor() as pool:
            list(pool.map(lambda path: save_mosaic(tiles, path), paths))
        for title, target in (("One photo", paths[0]), (f"{PHOTOS} photos", folder)):
            rounds = [
                {name: timed(*command, target).seconds for name, command in CONTENDERS.items()}
                for _ in range(REPEATS)
            ]
            medians = {name: statistics.median(it[name] for it in rounds) for name in CONTENDERS}
            print(f"{title} of 12 MP, median of {REPEATS}")
            for name, seconds in medians.items():
                print(f"  {name:15} {seconds:6.2f} s  {seconds / medians['barkid']:5.2f}x barkid")


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else DATA)
