"""Driving the field app in Chromium. BARKID_SCREENSHOTS names a folder for pictures."""

import csv
import io
import math
import os
import re
import time
import uuid
import zipfile
from pathlib import Path

from playwright.sync_api import expect

import barkid
from barkid import SurveyOptions

HERE = {"latitude": 25.7439, "longitude": 89.2752, "accuracy": 4}
PHONE = {"viewport": {"width": 390, "height": 800}, "is_mobile": True, "has_touch": True}
LAPTOP = {"viewport": {"width": 1366, "height": 680}, "has_touch": False, "is_mobile": False}
# Taps that are nearer than this in both time and place are one double tap.
APART_SECONDS, APART_PIXELS = 0.5, 30

_WITH_DATABASE = """async (given) => {
  const done = (request) => new Promise((resolve) => (request.onsuccess = resolve));
  const opening = indexedDB.open("barkid", 1);
  await done(opening);
  const transaction = opening.result.transaction(["trees", "photos", "looks"], "readwrite");
  const finished = new Promise((resolve) => (transaction.oncomplete = resolve));
  const table = (name) => transaction.objectStore(name);
  for (const tree of given.trees) {
    table("trees").put(tree, tree.id);
    for (const { id } of tree.photos) {
      table("photos").put(new Blob([Uint8Array.from(given.photo)]), id);
      if (given.look) table("looks").put(given.look, id);
    }
  }
  const all = table("trees").getAll();
  await finished;
  opening.result.close();
  return all.result.sort((a, b) => a.number - b.number);
}"""

expect.set_options(timeout=30_000)


class Phone:
    """Fails the test on a script error, or on any request to another origin."""

    def __init__(self, browser, url, folder, script="", **device):
        self.url, self.folder = url, folder
        self.trouble, self.questions = [], []
        self.agrees, self.expects_failed_requests = True, False
        self._device = PHONE | {"geolocation": HERE, "permissions": ["geolocation"]} | device
        self._last_tap = (0, (0, 0))
        self.context = browser.new_context(**self._device)
        self.context.add_init_script(script)
        own = (url, "data:", "blob:")
        self.context.on("request", lambda it: it.url.startswith(own) or self.trouble.append(it.url))

    def __enter__(self):
        self.open_tab()
        return self

    def __exit__(self, *failure):
        self.context.close()
        assert any(failure) or self.trouble == []

    def open_tab(self, address=""):
        self.page = self.context.new_page()
        self.page.on("pageerror", lambda error: self.trouble.append(error))
        self.page.on("console", self._note_error)
        self.page.on("dialog", self._answer)
        self.page.goto(self.url + address)
        expect(self.page.locator("h1")).to_be_visible()
        return self.page

    def _note_error(self, message):
        if message.type == "error" and not self.expects_failed_requests:
            self.trouble.append(message.text)

    def _answer(self, dialog):
        self.questions.append(dialog.message)
        dialog.accept() if self.agrees else dialog.dismiss()

    def control(self, name):
        """The first link or button that holds these words; or `name` itself, if it is a locator."""
        if not isinstance(name, str):
            return name
        words = re.compile(re.escape(name))
        return self.page.locator("a, button, summary").filter(has_text=words, visible=True).first

    def _aim(self, control):
        """A spot on the control where a tap is not the second half of a double tap."""
        control.evaluate("it => it.scrollIntoView({ block: 'nearest' })")
        box, (then, last) = control.bounding_box(), self._last_tap
        spots = [(box["x"] + x, box["y"] + box["height"] / 2) for x in (8, box["width"] - 8)]
        spot = max(spots, key=lambda it: math.dist(it, last))
        if math.dist(spot, last) < APART_PIXELS:
            time.sleep(max(0, then + APART_SECONDS - time.time()))
        return spot, {"x": spot[0] - box["x"], "y": spot[1] - box["y"]}

    def tap(self, name):
        control = self.control(name)
        spot, within = self._aim(control)
        (control.tap if self._device["has_touch"] else control.click)(position=within)
        self._last_tap = (time.time(), spot)

    def double_tap(self, name):
        """The second tap lands on whatever the first has put there, however slow the machine."""
        (x, y), _ = self._aim(self.control(name))
        session, now = self.context.new_cdp_session(self.page), time.time()
        for at in (now - 0.15, now):
            for kind, points in (("touchStart", [{"x": x, "y": y}]), ("touchEnd", [])):
                touch = {"type": kind, "touchPoints": points, "timestamp": at}
                session.send("Input.dispatchTouchEvent", touch)
            self.settle()
        session.detach()
        self._last_tap = (time.time(), (x, y))

    def drop(self, *paths):
        session = self.context.new_cdp_session(self.page)
        data = {"items": [], "files": list(map(str, paths)), "dragOperationsMask": 1}
        for kind in ("dragEnter", "dragOver", "drop"):
            session.send("Input.dispatchDragEvent", {"type": kind, "x": 99, "y": 300, "data": data})

    def text(self, words):
        return self.page.get_by_text(re.compile(re.escape(words))).filter(visible=True)

    def sees(self, words):
        expect(self.text(words).first).to_be_visible()

    def sees_without_scrolling(self, words):
        found = self.text(words).first
        expect(found).to_be_in_viewport(ratio=1)
        box = found.bounding_box()
        assert box["y"] + box["height"] <= self.page.locator("nav").bounding_box()["y"]

    def sees_no(self, words):
        expect(self.text(words)).to_have_count(0)

    def settle(self):
        """Until the last tap has been drawn, and every change is on the disk."""
        self.page.evaluate(
            "new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))"
        )
        expect(self.page.locator("main[aria-busy=true]")).to_have_count(0)

    def reload(self):
        self.settle()
        self.page.reload()
        expect(self.page.locator("h1")).to_be_visible()

    def start_tree(self, number, *photos, by="gallery"):
        self.tap(self.page.get_by_role("link", name=re.compile("^(New|Next) tree$")))
        expect(self.page.locator("h1")).to_have_text(f"Tree {number}")
        if photos:
            self.add(*photos, by=by)

    def add(self, *photos, by="gallery"):
        before = self.page.locator("figure").count()
        if by == "camera":
            for photo in photos:
                os.utime(photo)
        self.page.set_input_files(f"#{by}", list(photos))
        expect(self.page.locator("figure")).to_have_count(before + len(photos))
        expect(self.page.get_by_text(re.compile("Saving…|Looking…"))).to_have_count(0)

    def type(self, label, text):
        self.page.get_by_label(label).fill(text)

    def search_species(self, text):
        self.page.get_by_label(re.compile("^(Another s|S)pecies")).fill(text)

    def teach(self, name):
        """Confirm a new name for the open tree, and wait until the app has learned it."""
        self.search_species(name)
        self.tap("Add a new name")
        self.tap("as a new species")
        self.sees(f"Confirmed: {name}")
        self.sees("The app has learned it")

    def save_part(self, number=1):
        with self.page.expect_download() as download:
            self.tap(f"Save part {number}")
        download.value.save_as(path := self.folder / download.value.suggested_filename)
        self.shoot("export")
        self.tap("I have the file")
        self.sees(download.value.suggested_filename)
        self.sees_no("I have the file")
        self.settle()
        return path

    def export(self):
        self.page.goto(self.url + "#export")
        return self.save_part()

    def stored(self):
        self.settle()
        return self.page.evaluate(_WITH_DATABASE, {"trees": []})

    def store(self, trees, photo=b"", look=None, restarts=True):
        """Put records straight into the browser's storage, and start the app again."""
        self.page.evaluate(_WITH_DATABASE, {"trees": trees, "photo": list(photo), "look": look})
        if restarts:
            self.reload()

    def shoot(self, name):
        width = self._device["viewport"]["width"]
        assert self.page.evaluate("document.documentElement.scrollWidth") <= width
        if folder := os.environ.get("BARKID_SCREENSHOTS"):
            self.page.screenshot(path=Path(folder, f"{name}-{width}.png"))


def first_format_tree(number, photo_sizes=(), **fields):
    """A record with just the fields that version 0.1's app stores."""
    photos = [{"id": str(uuid.uuid4()), "ending": ".jpg", "size": it} for it in photo_sizes]
    texts = dict.fromkeys(("confirmed", "typed", "tag", "plot", "diameter", "notes", "date"), "")
    return {
        "id": str(uuid.uuid4()),
        "number": number,
        "createdAt": "2026-03-14T09:15:00.000Z",
        "revision": 1,
        "exportedRevision": 0,
        "wasPacked": False,
        "deleted": False,
        "photos": photos,
        "position": None,
        "answer": None,
        **texts,
        **fields,
    }


def rows_of(export):
    with zipfile.ZipFile(export) as archive:
        text = archive.read(archive.namelist()[0]).decode("utf-8-sig")
    return list(csv.DictReader(io.StringIO(text, newline="")))


def trees_of(*exports, model=None):
    return barkid.identify_trees(exports, SurveyOptions(trees="folders"), model=model)
