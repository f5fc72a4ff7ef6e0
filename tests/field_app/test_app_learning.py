"""The app learns from the trees that are named in it, and only ever suggests."""

import shutil

import numpy as np
import pytest
from phone import LAPTOP, Phone, first_format_tree, rows_of
from playwright.sync_api import expect
from support import drawn

RANK = """async (cases) => {
  const { rankSpecies } = await import("./phone/likeness.js");
  return cases.map(({ tree, rows, species }) => {
    const named = rows.map((row, at) =>
      ({ at, species: species[at], whitened: new Float32Array(row) }));
    const ranked = rankSpecies(new Float32Array(tree), named);
    return ranked.map(({ species, likeness, nearest }) => [species, likeness, nearest.at]);
  });
}"""

NO_ROOM_TO_LEARN = """const put = IDBObjectStore.prototype.put;
  IDBObjectStore.prototype.put = function (value, key) {
    if (!window.isFull || !key.startsWith("features/")) return put.call(this, value, key);
    window.wasRefused = true;
    throw new DOMException("", "QuotaExceededError");
  }"""
CONFIRM = """async ([id, name]) =>
  (await import("./phone/edits.js")).setField(id, "confirmed", name)"""
# As if the name had been changed just as the features were about to be read.
DROP_FEATURES = """(id) => new Promise((done) => {
  indexedDB.open("barkid").onsuccess = ({ target: { result } }) => {
    const table = result.transaction("settings", "readwrite").objectStore("settings");
    table.delete(`features/${id}`);
    table.transaction.oncomplete = done;
  };
})"""


@pytest.fixture
def bark(tmp_path):
    """A photo of a pattern's nth tree."""

    def save(pattern, tree):
        drawn(pattern, tree, 0).save(path := tmp_path / f"{pattern}-{tree}.jpg")
        return path

    return save


def expect_first(phone, species, number):
    first = phone.page.locator(".shortlist .choice").first
    expect(first.locator(".species")).to_have_text(species)
    expect(first.locator(".example-note")).to_have_text(f"Like your tree {number}")
    expect(first.locator("img")).to_be_visible()


def test_an_empty_app_learns_offline_and_follows_corrections(opening, empty_site, bark, tmp_path):
    shutil.copytree(empty_site, tmp_path / "site")
    with opening() as phone:
        phone.sees("Ready for offline use")
        phone.context.set_offline(True)
        phone.start_tree(1, bark("plated", 0))
        phone.sees("Name this tree")
        phone.teach("Sal")
        picture = phone.page.locator("figure img").get_attribute("src")
        phone.start_tree(2, bark("ringed", 0))
        phone.teach("Palm")
        phone.start_tree(3, bark("plated", 1))
        expect_first(phone, "Sal", 1)
        expect(phone.page.locator(".shortlist img").first).to_have_attribute("src", picture)
        assert "%" not in phone.page.locator("main").inner_text()
        phone.shoot("suggestion")

        third = phone.page
        phone.open_tab()
        phone.tap("1. Sal")
        phone.teach("Teak")
        phone.page.close()
        phone.page = third
        expect_first(phone, "Teak", 1)

        row = rows_of(phone.export())[2]
        assert [row[it] for it in ("confirmed_species", "app_status", "app_species")] == [""] * 3
        phone.tap("All trees")
        phone.tap("2. Palm")
        phone.tap("Delete this tree")
        phone.tap("Export")
        phone.tap("Remove exported trees")
        assert phone.questions[-1].endswith("The app keeps what it has learned.")
        phone.sees("1 deletion not yet exported")
        phone.reload()
        phone.start_tree(4, bark("plated", 2))
        expect_first(phone, "Teak", 1)
        phone.tap(phone.page.locator(".shortlist .choice").first)
        phone.sees("The app has learned it")
        phone.tap("Delete this tree")
        phone.tap("Settings")
        expect(phone.page.locator("#learned .row p")).to_have_text(["Teak1 tree"])
        phone.shoot("learned")
        phone.tap("Forget 1 removed")
        phone.sees("Nothing yet")


def test_a_fitted_model_learns_a_new_species_but_never_identifies_it(
    browser, served, bark, photo, tmp_path
):
    with Phone(browser, served, tmp_path, **LAPTOP) as phone:
        phone.start_tree(1, bark("stringy", 0))
        phone.teach("Eucalyptus")
        phone.start_tree(2, bark("stringy", 1))
        expect_first(phone, "Eucalyptus", 1)
        phone.shoot("suggestion")
        assert [phone.stored()[1]["answer"][it] for it in ("status", "species")] == [
            "unfamiliar",
            "",
        ]
        phone.start_tree(3, photo)
        phone.sees("Identified: Ficus racemosa")
        expect(phone.page.locator(".shortlist .species").first).to_have_text("Ficus racemosa")


@pytest.fixture
def taught(browser, served, bark, tmp_path):
    """Three like trees from the released app: a Eucalyptus, a "?", and one with no name."""
    content = bark("stringy", 0).read_bytes()
    trees = [
        first_format_tree(number, [len(content)], confirmed=name)
        for number, name in enumerate(["Eucalyptus", "?", ""], 1)
    ]
    with Phone(browser, served, tmp_path, NO_ROOM_TO_LEARN, **LAPTOP) as phone:
        phone.store(trees, content)
        phone.tap("Settings")
        phone.sees("Eucalyptus")
        yield phone, [tree["id"] for tree in trees]


def test_only_species_are_learned_and_a_full_phone_learns_once_it_has_room(taught):
    phone, (*_, third) = taught
    learned = phone.page.locator("#learned b")
    expect(learned).to_have_text(["Eucalyptus"])
    phone.page.evaluate("window.isFull = true")
    phone.page.evaluate(CONFIRM, [third, "Gum"])
    phone.page.wait_for_function("() => window.wasRefused")
    phone.settle()
    phone.page.evaluate("window.isFull = false")
    phone.tap("Done")
    phone.tap("Settings")
    expect(learned).to_have_text(["Eucalyptus", "Gum"])


def test_suggestions_stay_in_place_while_another_tree_is_learned(taught):
    phone, (_, second, _) = taught
    phone.tap("Done")
    phone.tap("3. ")
    expect_first(phone, "Eucalyptus", 1)
    held = []
    phone.page.route("**/whiten?*", lambda route: held.append(route))
    with phone.page.expect_request("**/whiten?*"):
        phone.page.evaluate(CONFIRM, [second, "Gum"])
    phone.settle()
    expect_first(phone, "Eucalyptus", 1)
    held[0].continue_()
    phone.sees("Like your tree 2")


def test_a_tree_that_is_renamed_as_its_features_are_read_is_still_suggested(taught):
    phone, (first, *_) = taught
    phone.page.evaluate(DROP_FEATURES, first)
    phone.reload()
    phone.tap("Done")
    phone.tap("3. ")
    phone.sees("Unfamiliar")
    phone.page.evaluate(CONFIRM, [first, "Gum"])
    expect_first(phone, "Gum", 1)


def ranked_by_numpy(tree, rows, species):
    ranked = []
    for name in set(species.tolist()):
        own = np.flatnonzero(species == name)
        mean, cosines = rows[own].mean(0), rows[own] @ tree
        likeness = (mean @ tree / np.linalg.norm(mean) + cosines.max()) / 2
        ranked.append([name, pytest.approx(likeness, abs=1e-5), own[cosines.argmax()]])
    return sorted(ranked, key=lambda it: -it[1].expected)


def test_the_ranking_is_numpys(collecting):
    random, cases, expected = np.random.default_rng(0), [], []
    for trees in (0, 1, 2, 7, 40):
        vectors = random.normal(0.2, 1, (trees + 1, 16))
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
        case = {"tree": vectors[0], "rows": vectors[1:], "species": random.choice([*"abcd"], trees)}
        cases.append({name: it.tolist() for name, it in case.items()})
        expected.append(ranked_by_numpy(**case))
    with collecting() as phone:
        assert phone.page.evaluate(RANK, cases) == expected
