"""Python and the field page must both give the answers in reference_answers.json."""

import base64
import json
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from support import hosted

import barkid
from barkid.model.card import Label, Thresholds
from barkid.model.decision import SpeciesIndex, Vote, photo_votes, tree_verdict
from barkid.photos.quality import quality_warnings
from barkid.photos.reader import read_photo
from barkid.text import guard_cell

REFERENCE = json.loads(Path(__file__).with_name("reference_answers.json").read_bytes())

IN_JAVASCRIPT = """async (reference) => {
  const names = ["phone/resize", "phone/quality", "phone/decision", "shared/csv"];
  const modules = names.map((it) => import(`./${it}.js`));
  const page = Object.assign({}, ...(await Promise.all(modules)));
  const { limits } = await (await fetch("setup.json")).json();
  const read = async ({ file, side = 224 }) => {
    const blob = new Blob([Uint8Array.from(atob(file), (it) => it.charCodeAt(0))]);
    return page.squash(await createImageBitmap(blob), side, limits);
  };
  const readAll = (cases) => Promise.all(cases.map(read));
  return {
    resizing: (await readAll(reference.resizing)).map((it) => [...it.data]),
    quality: (await readAll(reference.quality)).map((it) => page.qualityWarnings(it, limits)),
    photos: reference.photos.map(({ given: [scores, species, cuts, usable] }) =>
      [cuts, page.forTrees(cuts)].map((it) => page.voteOf(scores, species, it, usable).status)),
    trees: reference.trees.map((it) => page.treeVerdict(...it.given)),
    cells: reference.cells.map(([cell]) => page.guardCell(cell)),
  };
}"""


@cache
def in_python():
    def read(case):
        return read_photo(base64.b64decode(case["file"]), case.get("side", 224)).pixels

    def index(species_of_label):
        return SpeciesIndex([Label(label=str(it)) for it in species_of_label])

    def photo(scores, species_of_label, limits, usable):
        outputs = [np.array([scores[it]]) for it in ("probabilities", "familiarity")]
        return [
            photo_votes(*outputs, index(species_of_label), it, usable=usable)[0].status
            for it in (Thresholds(**limits), Thresholds(**limits).for_trees)
        ]

    def vote(given):
        return Vote(given["status"], np.array(given["probabilities"]))

    def tree(votes, together, species_of_label):
        species = index(species_of_label)
        verdict = tree_verdict(list(map(vote, votes)), vote(together), species)
        merged = species.merge(verdict.probabilities)
        return dict(status=verdict.status, disagreement=verdict.disagreement, probabilities=merged)  # noqa: C408

    return {
        "resizing": [read(it).ravel() for it in REFERENCE["resizing"]],
        "quality": [quality_warnings(read(it)) for it in REFERENCE["quality"]],
        "photos": [photo(*it["given"]) for it in REFERENCE["photos"]],
        "trees": [tree(*it["given"]) for it in REFERENCE["trees"]],
        "cells": [guard_cell(cell) for cell, _ in REFERENCE["cells"]],
    }


class Checks:
    """Each language's class supplies `answers`."""

    def test_resizing(self, answers):
        for case, pixels in zip(REFERENCE["resizing"], answers["resizing"], strict=True):
            gaps = np.array(pixels, int) - np.frombuffer(base64.b64decode(case["pixels"]), np.uint8)
            assert np.abs(gaps).max() <= 2 and np.abs(gaps).mean() < 0.3, case["name"]

    def test_retake_hints(self, answers):
        assert answers["quality"] == [it["warnings"] for it in REFERENCE["quality"]]
        assert len({it for warnings in answers["quality"] for it in warnings}) == 5

    def test_the_status_of_a_photo_and_of_a_mean(self, answers):
        assert answers["photos"] == [it["statuses"] for it in REFERENCE["photos"]]
        assert len({it for pair in answers["photos"] for it in pair}) == 3

    def test_combining_a_trees_photos(self, answers):
        for case, verdict in zip(REFERENCE["trees"], answers["trees"], strict=True):
            assert [verdict[it] for it in ("status", "disagreement")] == [
                case[it] for it in ("status", "disagreement")
            ]
            assert np.allclose(verdict["probabilities"], case["probabilities"], atol=1e-5)
        assert len({it["status"] for it in answers["trees"]}) == 3

    def test_cells_stay_text(self, answers):
        assert answers["cells"] == [guarded for _, guarded in REFERENCE["cells"]]


class TestPython(Checks):
    @pytest.fixture
    def answers(self):
        return in_python()


@pytest.fixture(scope="module")
def in_javascript(browser, tmp_path_factory):
    site = barkid.export(tmp_path_factory.mktemp("site"), to="web", collect_only=True).path
    with hosted(site) as (url, _), browser.new_page() as page:
        page.goto(url)
        return page.evaluate(IN_JAVASCRIPT, REFERENCE)


class TestJavaScript(Checks):
    @pytest.fixture
    def answers(self, in_javascript):
        return in_javascript
