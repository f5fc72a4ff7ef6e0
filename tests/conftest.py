import os
import re
import shutil
from functools import cache
from pathlib import Path

import pytest
from hypothesis import settings
from support import SHARED, TAUGHT, draw_folder, find_chromium

import barkid

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("quick")


SLOW_FIXTURES = {"browser", "other_browser", "shared", "released"}
# The fast tier must not even import these files, since it installs none of these libraries.
HEAVY_IMPORT = re.compile(
    r"^(import|from) (torch|ai_edge_litert|playwright|selenium|barkid\.training)\b", re.M
)
# The first two are hidden popups, which take two thirds of the CPU time of opening a context.
# The flag replaces Playwright's own, so the rest are those of its list that matter here.
CHROMIUM_FEATURES_OFF = (
    "WebUIOmniboxPopup,WebUIOmniboxAimPopup,AimEnabled,AvoidUnnecessaryBeforeUnloadCheckSync,"
    "DestroyProfileOnBrowserClose,HttpsFirstBalancedModeAutoEnable,HttpsUpgrades,LensOverlay,"
    "MediaRouter,NetworkTimeServiceQuerying,OptimizationHints,PaintHolding,PreconnectToSearch"
)
# Most tests show the network a photo or two, so optimising the rest of the runtime never pays.
OPTIMISE_ONLY_HOT_WASM = "--js-flags=--wasm-tiering-budget=400000000"


def pytest_addoption(parser):
    parser.addoption("--fast", action="store_true", help="leave out the slow tests")


def pytest_ignore_collect(collection_path, config):
    return True if config.getoption("--fast") and is_heavy(collection_path) else None


@cache
def is_heavy(path):
    if not path.match("test_*.py"):
        return path.name == "field_app"
    return bool(HEAVY_IMPORT.search(path.read_text(encoding="utf-8")))


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    for item in items:
        if SLOW_FIXTURES.intersection(item.fixturenames) or is_heavy(item.path):
            item.add_marker(pytest.mark.slow)
    # The quick files come last, so that no core waits while another ends a long one.
    slow_files = {it.path for it in items if it.get_closest_marker("slow")}
    items.sort(key=lambda it: it.path not in slow_files)
    if config.getoption("--fast"):
        config.hook.pytest_deselected(items=[it for it in items if it.get_closest_marker("slow")])
        items[:] = [it for it in items if not it.get_closest_marker("slow")]


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    os.environ["BARKID_CACHE"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="session", autouse=True)
def no_live_gbif():
    """`gather` refuses this value, so a test that forgets its own server calls nothing."""
    os.environ["BARKID_GBIF_URL"] = "no server"


@pytest.fixture(scope="session")
def shared():
    if not SHARED.is_dir():
        pytest.skip("the real photos in ../shared are not here")
    return SHARED


@pytest.fixture(scope="module")
def browser():
    if not (path := find_chromium()):
        assert not os.environ.get("CI"), "CI must have Chromium"
        pytest.skip("no Chromium on PATH, and BARKID_CHROMIUM is not set")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        flags = [f"--disable-features={CHROMIUM_FEATURES_OFF}", OPTIMISE_ONLY_HOT_WASM]
        yield playwright.chromium.launch(executable_path=path, args=flags)


@pytest.fixture(scope="session")
def labelled(tmp_path_factory):
    """Four species, each with five trees of six photos."""
    folder = tmp_path_factory.mktemp("labelled")
    draw_folder(folder, TAUGHT, trees=range(5), photos=6)
    return folder


@pytest.fixture(scope="session")
def names_table(tmp_path_factory):
    table = tmp_path_factory.mktemp("names") / "names.csv"
    table.write_text(
        "label,scientific_name,rank,English,name_bn\n"
        "furrowed,Mangifera indica,species,Mango,আম\n"
        "plated,Ficus racemosa,species,Cluster fig,ডুমুর\n"
        "papery,Ficus religiosa,species,Sacred fig,অশ্বত্থ\n"
        "ringed,Cocos,genus,Coconut,নারিকেল\n",
        encoding="utf-8",
    )
    return table


@pytest.fixture(scope="session")
def fitted(labelled, names_table, tmp_path_factory):
    output = tmp_path_factory.mktemp("fitted") / "drawn.barkid"
    return barkid.fit(labelled, output, backbone="builtin", names=names_table).path


@pytest.fixture(scope="session")
def model(fitted):
    return barkid.load(fitted)


@pytest.fixture(scope="session")
def sure_photos(model, tmp_path_factory):
    """For each pattern, new pictures that the fitted model identifies."""
    folder = tmp_path_factory.mktemp("new")
    draw_folder(folder, TAUGHT, trees=range(20, 26), photos=3)
    return {
        pattern: [Path(it.path) for it in model.identify(folder / pattern) if it.species]
        for pattern in TAUGHT
    }


@pytest.fixture
def roll(sure_photos, tmp_path):
    """A survey: a folder for each of three trees, with two photos each."""
    for number, pattern in enumerate(TAUGHT[:3], 1):
        (folder := tmp_path / "roll" / f"t{number}").mkdir(parents=True)
        for letter, photo in zip("ab", sure_photos[pattern], strict=False):
            shutil.copy(photo, folder / f"{number}{letter}.jpg")
    return tmp_path / "roll"
