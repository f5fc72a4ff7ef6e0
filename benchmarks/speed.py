"""barkid beside its peers: python benchmarks/speed.py [PART]...

The parts are `large`, `finder`, `heic`, `small`, `gil`, `fit` and `train`.
Times are of whole processes, each with an empty cache unless it says otherwise.
`gil` needs py-spy, and runs only if named. Ultralytics (AGPL) takes part if you install it.
"""

import compileall
import csv
import json
import shutil
import statistics
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec
from pathlib import Path

from common import BARKID, DATA, mosaic, timed
from PIL import Image
from pillow_heif import register_heif_opener

from barkid.model.file import ModelFile, write_model
from barkid.parallel import core_count

PEERS = [sys.executable, Path(__file__).with_name("peers.py")]
IDENTIFY = [*BARKID, "identify", "--format=jsonl"]
BLOCK, TEN = DATA / "barkvn50-block.csv", DATA / "barkvn50-ten.csv"
LARGE_PHOTOS, FILLED_PHOTOS, HEIC_PHOTOS, TRAINING_PHOTOS = 200, 80, 20, 480
AS_A_PHONE = {"quality": 45, "tile_size": 512, "enc_params": {"preset": "ultrafast"}}
MOST_REPEATS, PATIENCE_SECONDS = 5, 8
SAMPLE_RATE = 100


def median_seconds(*command, cache=None):
    times = []
    while len(times) < MOST_REPEATS and sum(times) < PATIENCE_SECONDS:
        with tempfile.TemporaryDirectory() as empty:
            times.append(timed(*command, cache=cache or empty).seconds)
    return statistics.median(times)


def race(title, target, ours, theirs):
    commands = ours | {name: [*PEERS, name] for name in theirs}
    seconds = {name: median_seconds(*command, target) for name, command in commands.items()}
    print(title)
    for name, time in seconds.items():
        ratios = (f"{time / seconds[it]:5.2f}x {it}" for it in ours if name in theirs)
        print(f"  {name:14} {time:6.2f} s  {'  '.join(ratios)}")
    return seconds


def with_backbone(backbone, work):
    """All 50 labels from ten photos each: the number of photos doesn't change a model's speed."""
    if not (model := work / f"{backbone}.barkid").exists():
        timed(*BARKID, "fit", TEN, "--backbone", backbone, "--output", model)
    return {backbone: [*IDENTIFY, "--model", model]}


def large_photos(work):
    if not (folder := work / "large").exists():
        folder.mkdir()
        paths = [folder / f"{number}.jpg" for number in range(LARGE_PHOTOS)]
        with ThreadPoolExecutor() as pool:
            list(pool.map(lambda path: mosaic(path.name).save(path, quality=92), paths))
    return folder


def again(work, folder, backbone, command, first_seconds):
    """Run `command`, and then time another model on its backbone, with the cache that it left."""
    refitted, cache = work / f"refitted {backbone}.barkid", work / f"cache {backbone}"
    timed(*BARKID, "fit", TEN, "--backbone", backbone, "--bank=none", "--output", refitted)
    timed(*command, folder, cache=cache)
    seconds = median_seconds(*IDENTIFY, "--model", refitted, folder, cache=cache)
    print(f"  {backbone:14} {seconds:6.2f} s  {first_seconds / seconds:5.2f}x the first run")


def large(work):
    folder = large_photos(work)
    ours = {"built-in": IDENTIFY} | with_backbone("best", work)
    theirs = ["timm_loop", *["ultralytics"] * bool(find_spec("ultralytics")), "decode_alone"]
    race("One photo of 12 MP", folder / "0.jpg", ours, theirs)
    first = race(f"{LARGE_PHOTOS} photos of 12 MP", folder, ours, theirs)
    print("The same photos again, with a refitted model")
    again(work, folder, "builtin", ours["built-in"], first["built-in"])
    again(work, folder, "best", ours["best"], first["best"])


def finder(work):
    """What looking for the bark costs where bark fills the frame: a model, less its finder."""
    (folder := work / "filled").mkdir()

    def enlarge(photo):
        enlarged = Image.open(photo).resize((3024, 4032), Image.Resampling.BICUBIC)
        enlarged.save(folder / f"{photo.parent.name} {photo.stem}.jpg", quality=92)

    with ThreadPoolExecutor() as pool:
        list(pool.map(enlarge, sorted(DATA.glob("barkvn50/*/*"))[::30]))
    looking = with_backbone("best", work)["best"]
    filled = [it["path"] for it in timed(*looking, folder).rows if it["bark"] == [0, 0, 1, 1]]
    filled, model, blind = filled[:FILLED_PHOTOS], ModelFile(looking[-1]), work / "blind.barkid"
    write_model(blind, model.card, model.backbone, model.head, model.memory)
    with_finder = median_seconds(*looking, *filled)
    without = median_seconds(*IDENTIFY, "--model", blind, *filled)
    print(f"{len(filled)} photos of 12 MP that bark fills, with `best`")
    print(f"  {with_finder:.2f} s, {with_finder / without - 1:+.1%} against no finder")


def heic(work):
    """One mosaic in both formats, copied, since making a HEIC takes many seconds."""
    register_heif_opener()
    seconds, photo = {}, mosaic("heic")
    for suffix, options in (("jpg", {"quality": 92}), ("heic", AS_A_PHONE)):
        (folder := work / suffix).mkdir()
        photo.save(first := folder / f"0.{suffix}", **options)
        for number in range(1, HEIC_PHOTOS):
            shutil.copy(first, folder / f"{number}.{suffix}")
        seconds[suffix] = median_seconds(*IDENTIFY, folder)
    decoding = median_seconds(*PEERS, "decode_heic", work / "heic")
    print(f"{HEIC_PHOTOS} HEICs of 12 MP, with the built-in model: {seconds['heic']:.2f} s")
    print(f"  {seconds['heic'] / seconds['jpg']:.1f}x the time of as many JPEGs")
    print(f"  {seconds['heic'] / decoding:.2f}x the time of decoding alone")


def small(work):
    ours = {"built-in": IDENTIFY} | with_backbone("fast", work)
    race("BarkVN-50's 5,578 photos", DATA / "barkvn50", ours, ["pytorch_loop", "timm_loop"])


def gil(work):
    """Only one thread at a time runs Python, so its share sets how many cores can be kept busy."""
    profile, small_photos = work / "gil.txt", sorted(DATA.glob("barkvn50/*"))[::4]
    spy = ["py-spy", "record", "--gil", "--nonblocking", "--format=raw", f"--rate={SAMPLE_RATE}"]
    print(f"The share of a run on {core_count()} cores that holds the GIL, start-up aside")
    for title, photos, backbone in (
        ("12 MP", [large_photos(work)], "best"),
        ("small", small_photos, "fast"),
    ):
        for name, command in ({"built-in": IDENTIFY} | with_backbone(backbone, work)).items():
            cache = work / f"cache {title} {name}"
            seconds = timed(*spy, "--output", profile, "--", *command, *photos, cache=cache).seconds
            stacks = [line.rsplit(" ", 1) for line in profile.read_text().splitlines()]
            held = sum(int(samples) for _, samples in stacks) / SAMPLE_RATE
            importing = sum(int(n) for stack, n in stacks if "importlib" in stack) / SAMPLE_RATE
            share = (held - importing) / (seconds - importing)
            print(f"  {title}, {name:9} {share:4.0%}: enough for {core_count() / share:.0f} cores")


def fit(work):
    model = work / "block.barkid"
    seconds = timed(*BARKID, "fit", BLOCK, "--backbone=fast", "--output", model, cache=work).seconds
    ours = json.loads(timed(*BARKID, "evaluate", BLOCK, "--model", model, "--json").output)
    theirs = float(timed(*PEERS, "fine_tune", BLOCK, str(10 * seconds)).output)
    print("Time to a model, on the block split")
    print(f"  fit --backbone fast  {ours['label_accuracy']:.1%} in {seconds:.0f} s")
    print(f"  fine-tuning in timm  {theirs:.1%} in {10 * seconds:.0f} s")


def train(work):
    import torch

    for number, photo in enumerate(sorted(DATA.glob("barkvn50/*/*"))[::9][: TRAINING_PHOTOS + 4]):
        folder = work / "few" / ("train" if number >= 4 else "val") / f"label {number % 2}"
        folder.mkdir(parents=True, exist_ok=True)
        shutil.copy(photo, folder / f"{number}.jpg")
    device = "cuda" if torch.cuda.is_available() else "cpu"
    fastest = "cuda-graphs" if device == "cuda" else device
    options = ["--set=epochs=3", "--device", fastest, "--output", work / "run"]
    timed(*BARKID, "train", work / "few", *options)
    with (work / "run/history.csv").open() as file:
        seconds = statistics.mean(float(row["seconds"]) for row in list(csv.DictReader(file))[1:])
    ours = TRAINING_PHOTOS / seconds
    theirs = float(timed(*PEERS, "plain_training", work / "few/train", device).output)
    print(f"Training BarkNet-Lite by the paper's recipe, on {device}")
    print(f"  {ours:.0f} photos a second, {ours / theirs:.2f}x a plain loop's {theirs:.0f}")


if __name__ == "__main__":
    sys.stdout.reconfigure(line_buffering=True)
    # pip does this on installing, so the peers have it already.
    compileall.compile_dir(Path(find_spec("barkid").origin).parent, quiet=1)
    with tempfile.TemporaryDirectory() as scratch:
        for part in sys.argv[1:] or ["large", "finder", "heic", "small", "fit", "train"]:
            {it.__name__: it for it in (large, finder, heic, small, gil, fit, train)}[part](
                Path(scratch)
            )
