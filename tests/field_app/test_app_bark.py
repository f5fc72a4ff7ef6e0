"""Finding the bark and judging a tree: the exported app and `barkid serve` answer as Python."""

import numpy as np
import pytest
from phone import LAPTOP, Phone, first_format_tree
from PIL import Image
from playwright.sync_api import expect
from scene_support import box_drawn_on, save_foliage, save_trunk
from support import drawn, hosted, looks_in_browser

import barkid
from barkid.model.file import write_model

JUDGE_TREES = """async (trees) => {
  const { lookAt } = await import("./phone/engine.js");
  const { judgeTogether } = await import("./phone/verdict.js");
  const setup = await (await fetch("setup.json")).json();
  const [looks, verdicts] = [[], []];
  for (const file of document.querySelector("input").files) {
    looks.push(await lookAt(file, setup, setup.model));
  }
  for (const tree of trees) {
    verdicts.push(await judgeTogether(tree.map((at) => looks[at]), setup, setup.model));
  }
  return verdicts;
}"""


@pytest.fixture(params=["exported", "served"])
def app(request, browser, site, served, tmp_path):
    with hosted(site) as (url, _):
        address, device = (url, {}) if request.param == "exported" else (served, LAPTOP)
        with Phone(browser, address, tmp_path, **device) as phone:
            yield phone


@pytest.fixture(scope="module")
def scenes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("scenes")
    drawn("stringy", 0, 0).save(stranger := folder / "stranger.jpg")
    return {
        "trunk": save_trunk(folder / "trunk.jpg"),
        "landscape": save_trunk(folder / "landscape.jpg", size=(1000, 750), turned=True),
        "foliage": save_foliage(folder / "foliage.jpg"),
        "stranger": stranger,
    }


def test_photos_and_trees_are_answered_as_in_python(app, model, scenes, sure_photos, tmp_path):
    figs, mango = sure_photos["plated"][:2], sure_photos["furrowed"][0]
    Image.open(figs[0]).point(lambda it: it // 4).save(dark := tmp_path / "dark.png")
    trunk, landscape, foliage, stranger = scenes.values()
    paths = [trunk, landscape, foliage, stranger, *figs, mango, dark]
    results = model.identify(paths)
    assert all(it.bark[2] - it.bark[0] < 0.7 for it in results[:2]) and results[2].bark is None
    for look, result in zip(looks_in_browser(app.page, paths), results, strict=True):
        assert look["status"] == result.status, result
        assert look["bark"] == (result.bark and pytest.approx(result.bark, abs=0.0501)), result
        assert not result.bark or look["species"] == result.candidates[0].species

    trees = [
        [trunk, figs[0]],
        [trunk, figs[0], trunk, trunk],
        [figs[0], mango],
        [*figs, foliage, dark],
        [figs[0], stranger],
        [*figs, stranger],
        [stranger, foliage],
        [foliage, foliage],
    ]
    verdicts = app.page.evaluate(JUDGE_TREES, [list(map(paths.index, it)) for it in trees])
    predictions = {path: model.predict(path) for path in paths}
    for tree, verdict in zip(trees, verdicts, strict=True):
        expected = model.judge_together([predictions[it] for it in tree])
        facts = [expected.status, expected.disagreement, expected.has_bark]
        assert [verdict[it] for it in ("status", "disagreement", "hasBark")] == facts, tree
        if expected.status != "unfamiliar":
            shares = model.species.merge(expected.probabilities)
            assert np.allclose(verdict["probabilities"], shares, atol=0.03), tree
    assert verdicts[0]["probabilities"] == verdicts[1]["probabilities"]
    assert verdicts[5]["probabilities"] == verdicts[3]["probabilities"]
    assert {it["status"] for it in verdicts} == {"identified", "uncertain", "unfamiliar"}


def test_the_box_and_its_evidence_are_drawn_and_no_useful_answer_is_hidden(
    app, model, scenes, photo
):
    page, box = app.page, pytest.approx(model.identify(scenes["trunk"])[0].bark, abs=0.06)
    app.start_tree(1, scenes["trunk"], photo)
    app.sees("Identified: Ficus racemosa")
    app.tap("Show the evidence")
    expect(page.locator(".bark-box")).to_have_count(1)
    expect(page.locator(".picture.all-bark")).to_have_count(1)
    expect(page.locator("figure").last).not_to_contain_text("Move closer")
    picture = page.locator(".picture").first
    assert box_drawn_on(picture) == box
    assert box_drawn_on(picture, "canvas") == box
    app.shoot("bark-box")
    app.tap(picture)
    expect(page.locator(".viewer .bark-box")).to_have_attribute("viewBox", "0 0 750 1000")
    assert box_drawn_on(page.locator(".viewer-stage")) == box
    app.shoot("bark-box-viewer")
    page.keyboard.press("Escape")

    app.start_tree(2, scenes["foliage"])
    expect(page.locator(".answer")).to_contain_text("No bark foundMove closer")
    expect(page.locator(".shortlist button")).to_have_count(0)
    app.add(scenes["stranger"])
    app.sees("Closest matches only")
    closest = [it.species for it in model.identify(scenes["stranger"])[0].candidates]
    expect(page.locator(".shortlist .species").first).to_have_text(closest[0])
    assert "%" not in page.locator("main").inner_text()
    app.shoot("closest-matches")
    assert [app.stored()[1]["answer"][it] for it in ("status", "species")] == ["unfamiliar", ""]
    app.tap(page.locator(".shortlist button").first)
    app.sees(f"Confirmed: {closest[0]}")


def test_too_little_bark_asks_to_move_closer(collecting):
    with collecting() as phone:
        phone.store(
            [first_format_tree(1, [1])], look={"bark": [0.3, 0.3, 0.6, 0.7], "warnings": []}
        )
        phone.tap("1. ")
        phone.sees("Move closer to the trunk.")


def test_a_model_with_no_finder_reads_photos_whole(identifying, model, scenes, photo, tmp_path):
    file, plain = model.file, tmp_path / "plain.barkid"
    write_model(plain, model.card, file.backbone, file.head, file.memory)
    barkid.export(tmp_path / "site", to="web", model=plain, replace=True)
    assert not (tmp_path / "site/finder.onnx").exists()
    with identifying() as phone:
        looks = looks_in_browser(phone.page, [photo, scenes["trunk"]])
    assert [it["bark"] for it in looks] == [[0, 0, 1, 1]] * 2 and looks[0]["status"] == "identified"
