"""The field page, the server and every interface: python benchmarks/field.py [PART]...

The parts are browser, trees, load, inputs and species. It needs Chromium and Linux.
"""

import re
import statistics
import sys
import tempfile
import threading
import time
from collections import Counter
from contextlib import contextmanager
from pathlib import Path

import httpx
import pillow_heif
from common import BARKID, DATA, mosaic, split_rows, timed
from PIL import Image
from playwright.sync_api import sync_playwright

import barkid
from barkid.web.server.guards import MAX_UPLOAD_BYTES

sys.path += [str(Path(__file__).parents[1] / it) for it in ("tests", "tests/field_app")]
from phone import Phone, first_format_tree
from support import find_chromium, hosted, looks_in_browser, serving

CLIENTS, LOAD_SECONDS = 32, 60
SIZES = {"thumbnail": (150, 200), "12 MP": (3024, 4032), "50 MP": (6120, 8160)}
FORMATS = {
    "jpg": {"quality": 92},
    "png": {"compress_level": 1},
    "heic": {"enc_params": {"preset": "ultrafast"}},
}
# From an action to the end of the frame that shows it; the median of nine.
LIST_TIMES = """async (id) => {
  const drawn = () => new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
  const go = (hash) => new Promise((done) => ((onhashchange = done), (location.hash = hash)));
  const type = (selector, value) =>
    Object.assign(document.querySelector(selector), { value }).dispatchEvent(new Event("input"));
  const actions = {
    "open a tree": () => go(`#tree/${id}`),
    "a letter of notes": () => type("textarea", String(Math.random())),
    "back to the list": () => go("#"),
    "a letter of search": () => type("[type=search]", "1"),
    "clear the search": () => type("[type=search]", ""),
  };
  const times = {};
  for (let round = 0; round < 9; round++) {
    for (const [name, action] of Object.entries(actions)) {
      const started = performance.now();
      await action();
      await drawn();
      (times[name] ??= []).push(performance.now() - started);
    }
  }
  return Object.entries(times).map(([name, all]) => [name, all.sort((a, b) => a - b)[4]]);
}"""


@contextmanager
def app(work, **options):
    export = barkid.export(work / "site", to="web", force=True, **options)
    with hosted(export.path) as (url, _), sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=find_chromium()).new_page()
        page.goto(url)
        yield page, export.total_bytes


def browser(work):
    paths = [row["path"] for row in split_rows("block") if row["split"] == "test"][::4][:200]
    for backbone in ("built-in", "fast", "best"):
        model = barkid.load()
        if backbone != "built-in":
            fitted = barkid.fit(DATA / "barkvn50-ten.csv", work / backbone, backbone=backbone)
            model = barkid.load(fitted.path)
        with app(work, model=model) as (page, size):
            looks = looks_in_browser(page, paths)
        pairs = list(zip(looks, model.identify(paths), strict=True))
        top = statistics.mean(a["species"] == b.candidates[0].species for a, b in pairs if b.bark)
        time = statistics.median(it["ms"] for it in looks)
        status = statistics.mean(a["status"] == b.status for a, b in pairs)
        print(
            f"{backbone} in Chromium, {len(pairs)} photos: top-1 agrees on {top:.1%}, status on "
            f"{status:.1%}; {time:.0f} ms; {size / 1e6:.1f} MB"
        )


def trees(work):
    """A long list at phone size, on this machine and with Chromium slowed as for a cheap phone."""
    site = barkid.export(work / "site", to="web", collect_only=True).path
    with hosted(site) as (url, _), sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=find_chromium())
        for count, slower in ((200, 1), (750, 1), (200, 4), (750, 4)):
            records = [
                first_format_tree(at + 1, confirmed=f"Species {at % 40}", tag=str(at), plot="7")
                for at in range(count)
            ]
            with Phone(chromium, url, work) as phone:
                phone.store(records)
                session = phone.context.new_cdp_session(phone.page)
                session.send("Emulation.setCPUThrottlingRate", {"rate": slower})
                times = phone.page.evaluate(LIST_TIMES, records[0]["id"])
            told = ", ".join(f"{name} {ms:.0f}" for name, ms in times)
            print(f"{count} trees, slowed {slower} times, ms: {told}")


def load(work):
    mosaic(0).save(work / "large.jpg", quality=92)
    large, small = (work / "large.jpg").read_bytes(), split_rows("block")[0]["path"].read_bytes()
    bodies = [small, large, small, large[:99_999], small, b"", small, b"<html>", small]
    form = {"Content-Type": "multipart/form-data; boundary=x"}
    requests = [{"files": {"photos": body}} for body in bodies] * 4
    requests += [{"content": large[:5000], "headers": form}]
    requests += [{"content": bytes(101_000_000), "headers": form}]
    outcomes, memory, ends = [], [], time.monotonic() + LOAD_SECONDS

    def client(turn):
        with httpx.Client(base_url=url, trust_env=False, timeout=LOAD_SECONDS) as session:
            while time.monotonic() < ends:
                request = requests[(turn := turn + 1) % len(requests)]
                try:
                    outcomes.append(session.post("/api/identify", **request).status_code)
                except httpx.TransportError as error:
                    outcomes.append(type(error).__name__)

    with serving() as (url, process):
        clients = [threading.Thread(target=client, args=[turn]) for turn in range(CLIENTS)]
        for thread in clients:
            thread.start()
        for _ in range(6):
            time.sleep(LOAD_SECONDS / 6)
            status = Path(f"/proc/{process.pid}/status").read_text()
            memory.append(int(re.search(r"VmRSS:\s*(\d+)", status)[1]) // 1024)
        for thread in clients:
            thread.join()
    print(
        f"{CLIENTS} clients for {LOAD_SECONDS} s: {dict(Counter(outcomes))}; MB over time {memory}"
    )


def milliseconds(action):
    started = time.perf_counter()
    action()
    return round(1000 * (time.perf_counter() - started))


def inputs(work):
    pillow_heif.register_heif_opener()
    model, paths = barkid.load(), []
    for name, size in SIZES.items():
        for ending, options in FORMATS.items():
            paths.append(work / f"{name}.{ending}")
            mosaic(0, size).save(paths[-1], **options)
    print("One photo, ms: decoding alone, Python, HTTP, command, browser")
    with (
        serving() as (url, _),
        app(work) as (page, _),
        httpx.Client(trust_env=False, timeout=60) as http,
    ):
        for path in [paths[0], *paths]:  # The first warms up.

            def decode(path=path):
                with Image.open(path) as image:
                    image.draft("RGB", (224, 224))
                    image.load()

            times = [
                milliseconds(decode),
                milliseconds(lambda path=path: model.identify(path)),
                milliseconds(
                    lambda path=path: http.post(
                        url + "api/identify", files={"photos": path.read_bytes()}
                    )
                ),
                round(1000 * timed(*BARKID, "identify", path).seconds),
            ]
            page.reload()  # `looks_in_browser` leaves it empty.
            _, look = looks_in_browser(page, [paths[0], path])  # The first starts the model.
            if path.stat().st_size > MAX_UPLOAD_BYTES:
                times[2] = "refused"
            print(f"  {path.name:15}", *times, look.get("error") or round(look["ms"]))


def species(work):
    """10,000 crops under made-up labels, so only the times mean anything."""
    for number, source in enumerate(sorted(DATA.glob("barkvn50/*/*"))[:2500]):
        image = Image.open(source)
        (folder := work / "500" / str(number // 5)).mkdir(parents=True, exist_ok=True)
        for left, top in ((0, 0), (45, 0), (0, 120), (45, 120)):
            image.crop((left, top, left + 200, top + 200)).save(
                folder / f"{number}-{left}-{top}.jpg"
            )
    (work / "2").mkdir()
    for label in ("0", "499"):
        (work / "2" / label).symlink_to(work / "500" / label)
    for count in ("2", "500"):
        model, one = ["--model", work / f"{count}.barkid"], next((work / "500/0").iterdir())
        jobs = {
            "fit": ["fit", work / count, "--backbone=fast", "--output", model[1]],
            "identify one": ["identify", one, *model],
            "identify 10,000": ["identify", work / "500", *model, "--format=csv"],
            "explain": ["explain", one, *model, "--output", work / "maps", "--force"],
            "export": ["export", *model, "--to=onnx", "--output", work / "m.onnx", "--force"],
        }
        cache = work / f"cache {count}"
        times = (
            f"{name} {timed(*BARKID, *job, cache=cache).seconds:.1f} s"
            for name, job in jobs.items()
        )
        print(f"{count} species with `fast`: {', '.join(times)}")


if __name__ == "__main__":
    sys.stdout.reconfigure(line_buffering=True)
    parts = {it.__name__: it for it in (browser, trees, load, inputs, species)}
    for part in sys.argv[1:] or parts:
        with tempfile.TemporaryDirectory() as scratch:
            parts[part](Path(scratch))
