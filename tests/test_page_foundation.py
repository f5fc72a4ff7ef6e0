"""The modules in web/shared, on a bare page."""

import csv
import io

import pytest
from playwright.sync_api import expect
from review_support import PHONE
from support import hosted

from barkid.inventory.trees import is_species_name
from barkid.templates import WEB
from barkid.text import guard_cell

LABELS = [
    ("Carica papaya", "papaya_01", {"en": "Papaya", "vi": "Đu đủ", "bn": "পেঁপে"}),
    ("Cocos nucifera", "coco", {"en": "Coconut", "vi": "Dừa"}),
    ("Mangifera indica", "Mangifera indica", {"en": "Mango", "bn": "আম"}),
    ("Azadirachta indica", "neem", {"en": "Neem", "bn": "নিম"}),
    ("Acacia", "Acacia", {"en": "Wattle"}),
    ("Acacia mangium", "Acacia mangium", {"en": "Wattle", "fr": "Acacia"}),
]
MODULES = ("dom", "store", "names", "csv", "species-picker")


@pytest.fixture
def page(browser):
    """Every export is a global, and `names` knows LABELS."""
    labels = [dict(zip(("species", "label", "common_names"), it, strict=True)) for it in LABELS]
    with hosted(WEB / "shared") as (address, _), browser.new_context(**PHONE) as context:
        page = context.new_page()
        page.goto(address)
        page.evaluate(
            """async ([modules, labels]) => {
          document.body.replaceChildren();
          for (const name of modules) Object.assign(window, await import(`./${name}.js`));
          window.names = new Names(labels, ["xx", "en"], ["mango", "Sal", "sal", "?"]);
        }""",
            [MODULES, labels],
        )
        yield page


@pytest.fixture
def picker(page):
    page.evaluate("""() => {
      window.choices = [];
      const store = new Store({ typed: "", chosen: "" });
      mount(document.body, () => speciesPicker({
        key: "tree", names, ...store.state,
        shortlist: [{ species: "Mangifera indica", probability: 0.999 }],
        onType: (typed) => store.update({ typed }),
        onChoose: (chosen) => { choices.push(chosen); store.update({ chosen }); },
      }), store);
    }""")
    return page


def test_a_whole_name_in_any_spelling_means_one_species(page):
    meant = {
        "du du": ["Carica papaya"],
        "ĐU ĐỦ": ["Carica papaya"],
        "Đu đu\u0309": ["Carica papaya"],
        "Papaya 01": ["Carica papaya"],
        " mangifera_INDICA ": ["Mangifera indica"],
        "dua": ["Cocos nucifera"],
        "dứa": [],  # Pineapple.
        "নিম": ["Azadirachta indica"],
        "নাম": [],  # Another vowel sign.
        "acacia": ["Acacia"],
        "wattle": ["Acacia", "Acacia mangium"],
        "SAL": ["Sal"],
        "mang": [],
    }
    assert {text: page.evaluate("it => names.meanings(it)", text) for text in meant} == meant
    assert page.evaluate("names.all.slice(0, 3)") == ["Mangifera indica", "Sal", "Carica papaya"]
    assert page.evaluate("names.search('man')") == ["Mangifera indica", "Acacia mangium"]
    assert page.evaluate("names.search('ind aza')") == ["Azadirachta indica"]


def test_ways_of_not_knowing_are_no_names(page):
    texts = ["?", "Teak?", "-", "Unknown", "not  sure", "N/A", "Dead-tree", "Sal", "আম", "12"]
    assert page.evaluate("all => all.filter((it) => !isNoName(it))", texts) == ["Sal", "আম", "12"]


def test_not_knowing_in_bengali_or_vietnamese_is_no_name_here_or_in_python(page):
    listed = [it for it in page.evaluate("NO_NAMES") if not it.isascii()]
    refused = [*listed, "Không biết", "khong biet", "khong xac dinh", "জানিনা।"]
    # The first differs from "dead" only in its vowel signs.
    names = ["মুরি", "অর্জুন", "Xà cừ", "Cây khế"]
    texts = refused + names
    assert page.evaluate("all => all.filter((it) => !isNoName(it))", texts) == names
    assert list(filter(is_species_name, texts)) == names


def test_a_synonym_gives_way_only_to_a_scientific_name(page):
    labels = [
        {"species": "Vachellia nilotica", "synonyms": ["Acacia nilotica", "Acacia mangium"]},
        {"species": "Acacia mangium", "common_names": {"en": "Acacia nilotica"}},
    ]
    labels = [{"label": it["species"], "common_names": {}} | it for it in labels]
    page.evaluate("labels => void (window.names = new Names(labels))", labels)
    assert page.evaluate("names.meanings('acacia nilotica')") == ["Vachellia nilotica"]
    assert page.evaluate("names.meanings('acacia mangium')") == ["Acacia mangium"]
    assert page.evaluate("names.search('mang')") == ["Vachellia nilotica", "Acacia mangium"]


def test_cells_are_guarded_as_barkid_guards_them(page):
    starts = ["", "'", "''", " ", "\t", "\r", "\x1c", "\x85", "\ufeff", "\u00a0"]
    bodies = ["=1", "+1", "-1,5", "-১২", "-1e5", "-1x", "-1\n", "@a", 'a"b', "a,b", ""]
    cells = [start + body for start in starts for body in bodies]
    text = page.evaluate("cells => csvText([cells, [null, 1.5]])", cells)
    assert text[0] == "\ufeff"
    rows = list(csv.reader(io.StringIO(text[1:], newline="")))
    assert rows == [list(map(guard_cell, cells)), ["", "1.5"]]


def test_a_render_keeps_focus_typed_text_and_scroll(page):
    page.evaluate("""() => {
      window.store = new Store({ order: ["a", "b", "c"], warning: "", value: "" });
      mount(document.body, () => [
        store.state.warning && h("p", {}, store.state.warning),
        h("section", { style: { height: "50px", overflow: "auto" } },
          h("div", { style: { height: "900px" } })),
        store.state.order.map((id) => h("input", { key: id, id, value: store.state.value })),
      ], store);
      document.querySelector("section").scrollTop = 300;
    }""")
    page.locator("#a").fill("left behind")
    page.locator("#c").press_sequentially("hal")
    page.evaluate("store.update({ order: ['c', 'd', 'a'], warning: '<b>x</b>' })")
    page.keyboard.type("f")
    fields = "[...document.querySelectorAll('input')].map((it) => `${it.id}=${it.value}`)"
    assert page.evaluate(fields) == ["c=half", "d=", "a=left behind"]
    page.evaluate("store.update({ value: 'late' })")
    assert page.evaluate(fields) == ["c=half", "d=late", "a=late"]
    assert page.evaluate("document.querySelector('section').scrollTop") == 300
    expect(page.locator("p")).to_have_text("<b>x</b>")


def test_the_second_tap_of_a_double_tap_presses_nothing(page):
    page.evaluate("""() => {
      window.store = new Store({ presses: 0 });
      const press = () => store.update({ presses: store.state.presses + 1 });
      const view = () => h("button", { key: store.state.presses, onclick: press }, "x");
      mount(document.body, view, store);
    }""")
    page.get_by_role("button").dblclick()
    assert page.evaluate("store.state.presses") == 1
    # As in Safari, which calls each tap a first click.
    page.evaluate("""() => {
      for (const timeStamp of [1000, 1200, 3000, 3200]) {
        if (timeStamp === 3200) document.body.dispatchEvent(new Event("input"));
        const touch = new PointerEvent("pointerdown", { pointerType: "touch", bubbles: true });
        Object.defineProperty(touch, "timeStamp", { value: timeStamp });
        const button = document.querySelector("button");
        button.dispatchEvent(touch);
        button.dispatchEvent(new MouseEvent("click", { detail: 1, bubbles: true }));
      }
    }""")
    assert page.evaluate("store.state.presses") == 4


def test_enter_takes_no_fragment_and_no_ambiguous_name(picker):
    for text in ("man", "wattle", "Tectona grandis", "unknown"):
        picker.get_by_role("textbox").fill(text)
        picker.keyboard.press("Enter")
        picker.keyboard.press("Enter")
    expect(picker.get_by_text("Add a new name")).to_have_count(0)
    assert picker.evaluate("choices") == []

    picker.get_by_role("textbox").fill("man")
    expect(picker.locator(".matches .species")).to_have_text(["Mangifera indica", "Acacia mangium"])
    for key in ("ArrowDown", "ArrowDown", "Enter"):
        picker.keyboard.press(key)
    picker.get_by_role("button", name="Acacia mangium").tap()
    assert picker.evaluate("choices") == ["Acacia mangium"]
    expect(picker.get_by_role("textbox")).to_have_value("")


def test_a_new_name_takes_two_steps_and_typing_goes_back_to_the_first(picker):
    confirm = picker.get_by_role("button", name="as a new species")
    picker.get_by_role("textbox").fill("Tectona  gran")
    picker.get_by_text("Add a new name").tap()
    expect(confirm).to_be_visible()
    picker.get_by_role("textbox").fill("Tectona  grandis")
    expect(confirm).to_be_hidden()
    for key in ("ArrowDown", "Enter", "ArrowDown", "Enter"):
        picker.keyboard.press(key)
    assert picker.evaluate("choices") == ["Tectona grandis"]
