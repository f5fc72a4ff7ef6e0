"""A hurried person at the review page, at random, against a plain record of what they meant."""

import math
import random
import re
import shutil
import time

import pytest
from playwright.sync_api import expect
from review_support import (
    CLUSTER_FIG,
    LAPTOP,
    MANGO,
    PHONE,
    SACRED_FIG,
    card,
    confirmed,
    make_report,
    reload,
    visit,
    watched_page,
)

STEPS = 45
TREES = [f"t{number}" for number in range(6)]
SPELLINGS = {"mango": MANGO, "ডুমুর": CLUSTER_FIG, "FICUS RELIGIOSA": SACRED_FIG}
NO_NAMES = ["", "fic", "man", "unknown", "?", "Never heard of"]

page = pytest.fixture(watched_page)


@pytest.fixture(scope="module")
def report(sure_photos, model, tmp_path_factory):
    """The model takes every tree for a mango."""
    roll = tmp_path_factory.mktemp("walk") / "roll"
    for tree, photo in zip(TREES, sure_photos["furrowed"], strict=False):
        (roll / tree).mkdir(parents=True)
        shutil.copy(photo, roll / tree)
    return make_report(roll, "folders", model)


class Person:
    def __init__(self, tabs, seed):
        self.tabs, self.tab, self.random = tabs, tabs[-1], random.Random(seed)
        self.history = {tree: [""] for tree in TREES}
        self.order = self.tab.locator(".tree .name").all_inner_texts()
        self.touches = {tab: tab.context.new_cdp_session(tab) for tab in tabs}
        self.last_touch = dict.fromkeys(tabs, (0, 0))

    @property
    def names(self):
        return {tree: names[-1] for tree, names in self.history.items() if names[-1]}

    def means(self, tree, name):
        if name != self.history[tree][-1]:
            self.history[tree].append(name)

    def tap(self, control):
        """Once or twice, by mouse or finger. A second tap lands on whatever is there by then."""
        control.evaluate("it => it.scrollIntoView({block: 'center'})")
        box, taps = control.bounding_box(), self.random.choice([1, 2])
        x, y = box["x"] + box["width"] * self.random.uniform(0.1, 0.9), box["y"] + box["height"] / 2
        # This person is inhumanly quick, so two touches in one spot would pass for a double tap.
        if self.random.random() < 0.3 or math.dist((x, y), self.last_touch[self.tab]) < 50:
            self.tab.mouse.click(x, y, click_count=taps)
            return
        self.last_touch[self.tab] = x, y
        # Each touch states its time, so a busy machine cannot turn a double tap into two.
        start, touches = time.time(), [("touchStart", [{"x": x, "y": y}]), ("touchEnd", [])] * taps
        for number, (kind, points) in enumerate(touches):
            event = {"type": kind, "touchPoints": points, "timestamp": start + 0.04 * number}
            self.touches[self.tab].send("Input.dispatchTouchEvent", event)

    def choose(self, tree):
        choice = card(self.tab, tree).locator(".listed").nth(self.random.randrange(3))
        self.means(tree, choice.locator(".species").inner_text())
        self.tap(choice)

    def type(self, tree):
        text = self.random.choice([*SPELLINGS, *NO_NAMES])
        card(self.tab, tree).get_by_role("textbox").fill(text)
        for _ in range(self.random.choice([1, 2])):
            self.tab.keyboard.press("Enter")
        if text in SPELLINGS:
            self.means(tree, SPELLINGS[text])

    def add(self, tree):
        name = f"Newus {self.random.choice(['primus', 'secundus'])}"
        card(self.tab, tree).get_by_role("textbox").fill(name)
        if name not in self.names.values():
            self.tap(card(self.tab, tree).get_by_text("Add a new name"))
        self.tap(card(self.tab, tree).locator(".matches, details").get_by_role("button", name=name))
        self.means(tree, name)

    def undo(self, tree):
        if len(self.history[tree]) > 1:
            self.history[tree].pop()
            self.tap(card(self.tab, tree).get_by_role("button", name="Undo"))

    def remove(self, tree):
        if tree in self.names:
            self.means(tree, "")
            self.tap(card(self.tab, tree).get_by_role("button", name="Remove name"))

    def use_keys(self, tree):
        card(self.tab, tree).get_by_role("textbox").press("Escape")
        card(self.tab, tree).evaluate("it => it.scrollIntoView()")
        key = self.random.choice(["Enter", "2", "3", "ArrowLeft"])
        if key.isdigit():
            choice = card(self.tab, tree).locator(".listed .species").nth(int(key) - 1)
            self.means(tree, choice.inner_text())
        elif key == "Enter":
            self.means(tree, self.names.get(tree, MANGO))
        self.tab.keyboard.press(key)

    def look(self, tree):
        self.tap(card(self.tab, tree).get_by_role("button", name="Enlarge"))
        expect(self.tab.get_by_role("dialog")).to_be_visible()
        self.tab.keyboard.press("2")
        self.tap(self.tab.get_by_role("button", name="Close"))
        expect(self.tab.get_by_role("dialog")).to_have_count(0)

    def reload(self, _):
        reload(self.tab)

    def leave_and_go_back(self, _):
        self.tab.goto("about:blank")
        self.tab.go_back()

    def change_tab(self, _):
        self.tab = self.tabs[self.tab is self.tabs[0]]
        self.tab.bring_to_front()

    def save(self, _):
        assert confirmed(self.tab) == self.names

    def step(self):
        deciding = [self.choose, self.type, self.add, self.undo, self.remove, self.use_keys]
        other = [self.look, self.reload, self.leave_and_go_back, self.change_tab, self.save]
        action, tree = self.random.choice(deciding * 2 + other), self.random.choice(TREES)
        print(action.__name__, tree)
        action(tree)
        shown = [self.names.get(tree) for tree in self.order]
        headlines = [f"{name}.*, by a person" if name else r"Mango\)" for name in shown]
        expect(self.tab.locator(".headline")).to_have_text(
            [re.compile(f"{it}$") for it in headlines]
        )


@pytest.mark.parametrize(
    ("page", "seed"), [(PHONE, 1), (LAPTOP | {"has_touch": True}, 2)], indirect=["page"]
)
def test_no_decision_is_lost_or_invented(page, report, seed):
    tabs = [page, page.context.new_page()]
    for tab in tabs:
        visit(tab, report)
    person = Person(tabs, seed)
    for _ in range(STEPS):
        person.step()
    for tab in tabs:
        reload(tab)
        assert confirmed(tab) == person.names
