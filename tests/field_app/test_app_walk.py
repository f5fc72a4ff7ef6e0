"""A hurried person taps at random, in two tabs. After every step, the phone must hold just what
they recorded; at the end, so must the exports. BARKID_WALKS sets the number of seeds."""

import os
import random
import zipfile
from dataclasses import dataclass, field

import pytest
from phone import HERE, rows_of, trees_of
from playwright.sync_api import expect

STEPS = 60
FIELDS = {"tag": "Tag", "diameter": "Diameter", "notes": "Notes"}


@dataclass
class Recorded:
    confirmed: str = ""
    tag: str = ""
    diameter: str = ""
    notes: str = ""
    latitude: float | None = None
    photo_sizes: list[int] = field(default_factory=list)


class Walk:
    def __init__(self, phone, seed, names, photo):
        self.phone, self.random, self.names, self.photo = phone, random.Random(seed), names, photo
        self.tabs = [phone.page, phone.open_tab()]
        self.on_phone, self.removed = {}, {}
        self.ever_seen, self.ever_exported, self.unexported = set(), set(), set()
        self.exports, self.steps = [], 0

    @property
    def address(self):
        return self.phone.page.evaluate("location.hash")

    @property
    def tree(self):
        return self.on_phone.get(self.address.removeprefix("#tree/"))

    def step(self):
        choices = [self.back, self.reload, self.enter, self.switch_tab]
        if self.tree or self.address == "#new":
            choices += [self.name, self.search, self.write, self.add_photo, self.use_gps] * 2
            choices += [self.new_tree, self.new_tree, self.all_trees, self.all_trees]
            choices += [self.delete] if self.tree else []
            choices += [self.remove_photo] if self.tree and self.tree.photo_sizes else []
        elif self.address == "":
            choices += [self.new_tree] * 4 + [self.export] * 4
            choices += [self.open_tree] * 4 if self.on_phone else []
        else:
            choices += [self.all_trees] * 3
        action = self.random.choice(choices)
        self.steps += 1
        print(self.steps, action.__name__, "at", self.address)  # For the report of a failure.
        action()
        self.check_the_phone()

    def press(self, control):
        self.random.choice([self.phone.tap, self.phone.double_tap])(control)

    def record(self, **changes):
        """On the open tree, which is a new one if this is its first record."""
        self.phone.settle()
        identity = self.address.removeprefix("#tree/")
        if not self.tree:
            assert identity not in self.ever_seen
            self.ever_seen.add(identity)
            self.on_phone[identity] = Recorded()
        vars(self.tree).update(changes)
        self.unexported.add(identity)

    def back(self):
        self.phone.page.go_back()
        if not self.phone.page.url.startswith(self.phone.url):
            self.phone.page.go_forward()

    def reload(self):
        self.phone.reload()

    def enter(self):
        is_in_notes = self.phone.page.evaluate("document.activeElement.matches('textarea')")
        notes = is_in_notes and self.phone.page.get_by_label("Notes").input_value()
        self.phone.agrees = False
        self.phone.page.keyboard.press("Enter")
        self.phone.agrees = True
        if is_in_notes:
            self.record(notes=f"{notes}\n")

    def switch_tab(self):
        self.tabs.reverse()
        self.phone.page = self.tabs[1]
        self.phone.page.bring_to_front()

    def new_tree(self):
        self.press(self.phone.page.locator("nav a").last)

    def all_trees(self):
        self.press("Done" if self.address == "#settings" else "All trees")

    def open_tree(self):
        self.press(self.phone.page.locator(f"a[href$='{self.random.choice([*self.on_phone])}']"))

    def name(self):
        name = self.random.choice(self.names)
        self.phone.search_species(name.lower())
        if self.random.random() < 0.5:
            self.enter()
        else:
            self.press(self.phone.page.locator(".matches button", has_text=name))
        self.record(confirmed=name)

    def search(self):
        self.phone.search_species(f"{self.names[0][:3]}{' ' * self.steps}")
        self.enter()
        if self.tree:
            self.record()

    def write(self):
        name, text = self.random.choice([*FIELDS]), str(self.steps)
        self.phone.type(FIELDS[name], "")
        self.phone.page.keyboard.type(text)
        self.record(**{name: text})

    def add_photo(self):
        # Bytes after the picture give each photo a size of its own.
        self.photo.write_bytes(self.photo.read_bytes() + b"\0")
        self.phone.add(self.photo)
        self.record()
        self.tree.photo_sizes.append(self.photo.stat().st_size)

    def remove_photo(self):
        self.press(self.phone.page.get_by_label("Remove this photo").first)
        self.record(photo_sizes=self.tree.photo_sizes[1:])

    def use_gps(self):
        is_placed = self.tree and self.tree.latitude
        self.press("I am at this tree")
        self.phone.sees("nothing better" if is_placed else "25.74390")
        if not is_placed:
            self.record(latitude=HERE["latitude"])

    def delete(self):
        identity = self.address.removeprefix("#tree/")
        self.press("Delete this tree")
        del self.on_phone[identity]
        if identity in self.ever_exported:
            self.unexported.add(identity)
        else:
            self.unexported.discard(identity)

    def export(self):
        self.press("Export")
        due = {
            it
            for it in self.unexported
            if it in self.ever_exported or self.on_phone[it] != Recorded()
        }
        if not due:
            self.phone.sees("Nothing new to export")
            return
        self.exports.append(self.phone.save_part())
        assert {it["tree"] for it in rows_of(self.exports[-1])} == due
        self.ever_exported |= due
        self.unexported -= due
        if self.random.random() < 0.5:
            self.press("Remove exported trees")
            for identity in self.on_phone.keys() - self.unexported:
                self.removed[identity] = self.on_phone.pop(identity)

    def check_the_phone(self):
        page = self.phone.page
        expect(page.locator("h1")).to_be_visible()
        self.phone.sees_no("Looking…")
        trees = [it for it in self.phone.stored() if not it["deleted"]]
        assert {it["id"]: as_recorded(it) for it in trees} == self.on_phone
        assert len({it["number"] for it in trees}) == len(trees)
        if tree := self.tree:
            expect(page.locator("figure")).to_have_count(len(tree.photo_sizes))
            expect(page.locator(".answer.confirmed h2")).to_have_text(
                [f"Confirmed: {tree.confirmed}"] if tree.confirmed else []
            )
        elif self.address.startswith("#tree/"):
            self.phone.sees("This tree is not here")

    def check_the_exports(self):
        self.phone.page.goto(self.phone.url + "#")
        self.export()
        merged = {}
        for export in self.exports:
            merged |= exported_trees(export)
        recorded = self.removed | self.on_phone
        expected = {it: recorded[it] for it in recorded.keys() & self.ever_exported}
        assert {it: tree for it, tree in merged.items() if tree} == expected
        assert all(recorded[it] == Recorded() for it in recorded.keys() - expected.keys())
        if any(it.photo_sizes for it in expected.values()):
            surveyed = {it.tree: it.confirmed_species or "" for it in trees_of(*self.exports)}
            assert surveyed == {it: tree.confirmed for it, tree in expected.items()}


def as_recorded(stored):
    return Recorded(
        *(stored[it] for it in ("confirmed", *FIELDS)),
        stored["position"] and stored["position"]["latitude"],
        [it["size"] for it in stored["photos"]],
    )


def exported_trees(export):
    """By id, with None for a deletion."""
    trees = {}
    for row in rows_of(export):
        texts = (row[it] for it in ("confirmed_species", "tag", "diameter_cm", "notes"))
        tree = Recorded(*texts, float(row["latitude"]) if row["latitude"] else None)
        tree = trees.setdefault(row["tree"], None if row["deleted"] else tree)
        if row["path"]:
            tree.photo_sizes.append(len(zipfile.Path(export, row["path"]).read_bytes()))
    return trees


def take_a_walk(opening, seed, names, photo):
    with opening() as phone:
        walk = Walk(phone, seed, names, photo)
        for _ in range(STEPS):
            walk.step()
        walk.check_the_exports()
    assert walk.ever_seen


SEEDS = range(int(os.environ.get("BARKID_WALKS", "1")))


@pytest.mark.parametrize("seed", SEEDS)
def test_a_walk_while_collecting(collecting, photo, seed):
    take_a_walk(collecting, 2 * seed, ["Shorea robusta", "Tectona grandis"], photo)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_walk_with_a_model(identifying, photo, seed):
    take_a_walk(identifying, 2 * seed + 1, ["Cocos", "Ficus religiosa"], photo)
