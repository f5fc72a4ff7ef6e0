"""The app in each of its languages, and the order in which it offers names."""

import inspect
import re

from phone import first_format_tree
from playwright.sync_api import expect

from barkid.photos import quality
from barkid.templates import WEB

LANGUAGES = 'import("./phone/language.js").then((it) => it.LANGUAGES)'


def placeholders(entry):
    """Of each of its forms, which must all agree."""
    forms = [entry] if isinstance(entry, str) else [entry["other"], *entry.values()]
    assert all(form.strip() for form in forms)
    (names,) = {frozenset(re.findall(r"\{(.*?)\}", form)) for form in forms}
    return names


def test_every_language_has_every_key_and_placeholder(collecting):
    with collecting() as phone:
        languages = phone.page.evaluate(LANGUAGES)
    assert set(languages) == {it.stem[len("words-") :] for it in WEB.glob("shared/words-*.js")}
    expected = {key: placeholders(entry) for key, entry in languages["en"].items()}
    for words in languages.values():
        assert {key: placeholders(entry) for key, entry in words.items()} == expected
    modules = [*WEB.glob("phone/*.js"), *WEB.glob("shared/*.js")]
    source = "".join(it.read_text("utf-8") for it in modules if "words-" not in it.name)
    source += inspect.getsource(quality)
    assert [key for key in expected if f'"{key}"' not in source] == []


def test_the_language_is_the_phones_until_one_is_chosen(collecting, photo):
    with collecting(locale="vi-VN") as phone:
        phone.tap("Cài đặt")
        phone.sees("mô hình AI")
        phone.tap("বাংলা")
        phone.reload()
        expect(phone.page.locator("html")).to_have_attribute("lang", "bn")
        phone.tap("হয়েছে")
        phone.tap("নতুন গাছ")
        phone.add(photo)
        phone.page.get_by_label("প্রজাতি").fill("x")
        phone.sees("নতুন নাম যোগ করুন")
        words = set(re.findall("[A-Za-z]{2,}", phone.page.locator("body").inner_text()))
        assert words == {"bark", "jpg", "barkid", "GPS"}
        phone.tap(phone.page.locator(".picture"))
        phone.tap("বন্ধ করুন")


def test_the_crews_usual_species_come_first(collecting):
    names = ["Tectona grandis", "Terminalia arjuna", "Terminalia arjuna"]
    with collecting() as phone:
        phone.store([first_format_tree(at, confirmed=name) for at, name in enumerate(names, 1)])
        phone.start_tree(4)
        offered = phone.page.locator(".matches .species")
        expect(offered).to_have_text(["Terminalia arjuna", "Tectona grandis", "Shorea robusta"])
        phone.search_species("te")
        expect(offered).to_have_text(["Terminalia arjuna", "Tectona grandis"])
