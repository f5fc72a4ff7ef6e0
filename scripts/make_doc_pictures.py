"""Write the manual's pictures into docs/images, by following docs/tutorial.md in Chromium.

python scripts/make_doc_pictures.py

They show only drawn bark. It fails if a button that the tutorial names is gone.
"""

import io
import os
import sys
import tempfile
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont
from playwright.sync_api import Browser, Page, sync_playwright

import barkid
from barkid.photos.drawn import PATTERNS, draw_bark
from barkid.studio import demo

ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT / "tests"))

from support import find_chromium, read_csv  # noqa: E402
from test_studio_page import Person, visiting  # noqa: E402

IMAGES = ROOT / "docs" / "images"
MOST_BYTES = 200_000
SETTLING_MS = 1000
NAMES_GIVEN, GROUPS_CONFIRMED = 10, 2
SWATCH, GAP, CAPTION = 150, 8, 30


def save(picture: Image.Image, name: str) -> None:
    """With as many colours as fit in MOST_BYTES, since bark compresses badly."""
    path = IMAGES / f"{name}.png"
    for colours in (256, 128, 96, 64, 48, 32):
        picture.convert("RGB").quantize(colours, Image.Quantize.FASTOCTREE).save(
            path, optimize=True
        )
        if path.stat().st_size < MOST_BYTES:
            return
    sys.exit(f"{path} is too large.")


def photograph(page: Page, name: str) -> None:
    page.wait_for_function(
        "[...document.images].every((it) => it.complete || it.loading == 'lazy')"
    )
    page.wait_for_timeout(SETTLING_MS)
    save(Image.open(io.BytesIO(page.screenshot())), name)


def draw_key() -> None:
    """One swatch of each drawn bark, over its name."""
    key = Image.new("RGB", (len(PATTERNS) * (SWATCH + GAP) - GAP, SWATCH + CAPTION), "white")
    pen, font = ImageDraw.Draw(key), ImageFont.load_default(17)
    for place, pattern in enumerate(PATTERNS):
        left = place * (SWATCH + GAP)
        key.paste(draw_bark(pattern, 0, 0).resize((SWATCH, SWATCH)), (left, 0))
        pen.text((left + SWATCH / 2, SWATCH + CAPTION / 2), f"{pattern} bark", "black", font, "mm")
    save(key, "drawn-barks")


def follow_the_tutorial(person: Person, folder: Path) -> None:
    page = person.page
    person.choose("Change", folder)
    person.press("Open the demo")
    page.get_by_label("Which species is it?").wait_for()
    person.wait_for_reading()
    sheet = read_csv(folder / demo.NAME / "field sheet.csv")
    species = {row["tree"]: row["notes"].removeprefix("Drawn as ") for row in sheet}

    person.go("Trees")
    photograph(page, "studio-trees")
    page.get_by_text("✂").first.click()
    person.look()
    person.press("Undo")
    person.look()
    person.go("Name")
    for _ in range(NAMES_GIVEN):
        person.type_name(species[person.tree])
    photograph(page, "studio")
    person.go("Groups")
    photograph(page, "studio-groups")
    for _ in range(GROUPS_CONFIRMED):
        person.press("Confirm")
        person.look()
    person.go("Check")
    person.press("Check")
    person.look()
    while (asked := page.locator("#checked-tree")).count():
        person.press(species[asked.inner_text()])
        person.look()
    person.go("Results")
    photograph(page, "studio-results")
    person.save("Workbook")


def show_the_report(browser: Browser, folder: Path) -> None:
    page = browser.new_page(viewport={"width": 1180, "height": 1000})
    page.goto(barkid.demo(folder / "demo").report.as_uri())
    photograph(page, "report")


def main() -> None:
    draw_key()
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        os.environ["BARKID_CACHE"] = str(Path(folder) / "cache")
        browser = playwright.chromium.launch(executable_path=find_chromium())
        with visiting(browser) as (person, _, _):
            follow_the_tutorial(person, Path(folder))
        show_the_report(browser, Path(folder))


if __name__ == "__main__":
    main()
