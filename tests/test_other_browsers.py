"""Each page in Firefox and in WebKitGTK, the nearest thing to Safari: record, reload and export."""

import os
import shutil
import subprocess
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest
from review_support import MANGO, SACRED_FIG, confirmed_in, make_report
from selenium import webdriver
from selenium.common.exceptions import WebDriverException
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.wait import WebDriverWait
from studio_support import copy_of_project, running
from support import TAUGHT, hosted

import barkid
from barkid import SurveyOptions

# Selenium warns of its own way of reaching WebKitGTK.
pytestmark = pytest.mark.filterwarnings("ignore:setting remote_server_addr:DeprecationWarning")

PATIENCE_SECONDS = 60
SYSTEM_PYTHON = "/usr/bin/python3"


def require(found, what):
    if not found:
        assert not os.environ.get("CI"), f"CI must have {what}"
        pytest.skip(f"{what} is not installed")
    return found


def program(*names):
    return require(next(filter(None, map(shutil.which, names)), None), names[0])


@contextmanager
def firefox(downloads):
    options = webdriver.FirefoxOptions()
    options.binary_location = program("firefox-esr", "firefox")
    options.add_argument("--headless")
    options.set_preference("browser.download.folderList", 2)
    options.set_preference("browser.download.dir", str(downloads))
    options.set_preference("browser.download.alwaysOpenPanel", False)
    options.set_preference("permissions.default.geo", 2)
    with webdriver.Firefox(options, webdriver.FirefoxService(program("geckodriver"))) as driver:
        yield driver


@contextmanager
def webkit(downloads):
    path, xvfb = program("WebKitWebDriver"), [program("Xvfb"), "-displayfd", "1"]
    options = webdriver.WebKitGTKOptions()
    options.binary_location = program(SYSTEM_PYTHON)
    probe = [SYSTEM_PYTHON, "-c", "import gi; gi.require_version('WebKit2', '4.1')"]
    has_bindings = subprocess.run(probe, capture_output=True).returncode == 0
    require(has_bindings, "python3-gi with gir1.2-webkit2-4.1")
    options.add_argument(str(Path(__file__).with_name("webkit_window.py")))
    options.add_argument(str(downloads))
    with ExitStack() as stack:
        screen = stack.enter_context(subprocess.Popen(xvfb, stdout=subprocess.PIPE, text=True))
        stack.callback(screen.terminate)
        environment = os.environ | {"DISPLAY": f":{screen.stdout.readline().strip()}"}
        service = webdriver.WebKitGTKService(path, env=environment)
        yield stack.enter_context(webdriver.WebKitGTK(options, service))


class Browser:
    def __init__(self, driver, downloads):
        self.driver, self.downloads = driver, downloads
        self.until = WebDriverWait(driver, PATIENCE_SECONDS, 0.05, [WebDriverException]).until

    def find(self, xpath):
        return self.until(lambda it: it.find_element(By.XPATH, xpath), xpath)

    def sees(self, text):
        self.until(lambda it: text in it.find_element(By.TAG_NAME, "body").text, text)

    def press(self, text, within=""):
        xpath = f"{within}//*[self::button or self::a or self::summary][contains(., '{text}')]"
        control = self.find(xpath)
        self.driver.execute_script("arguments[0].scrollIntoView({block: 'center'})", control)
        control.click()

    def download(self, text, pattern):
        self.press(text)

        def whole_file(_):
            files = [it for it in self.downloads.glob(pattern) if it.stat().st_size]
            unfinished = [*self.downloads.glob("*.part"), *self.downloads.glob("*.wkdownload")]
            return files and not unfinished and files[0]

        return self.until(whole_file, pattern)


@pytest.fixture(scope="module", params=[firefox, webkit])
def other_browser(request, tmp_path_factory):
    downloads = tmp_path_factory.mktemp("downloads")
    with pytest.MonkeyPatch.context() as patch:
        # Selenium must neither fetch a driver nor report on its use.
        patch.setenv("SE_OFFLINE", "true")
        patch.setenv("SE_AVOID_STATS", "true")
        with request.param(downloads) as driver:
            yield Browser(driver, downloads)


def test_a_group_is_confirmed_in_the_studio(other_browser, tmp_path):
    with running(copy_of_project(tmp_path / "forest", TAUGHT[0], TAUGHT[0])) as (address, _):
        browser = other_browser
        browser.driver.get(address)
        browser.find("//div[@class='picker']//input").send_keys("Teak")
        browser.find("//*[@class='new-name']/summary").click()
        browser.find("//*[@class='new-name']/button").click()
        browser.sees("1 named by you")
        browser.press("Groups")
        browser.sees("Confirm 1 tree as Teak")
        browser.driver.refresh()
        browser.sees("Confirm 1 tree as Teak")
        # A press counts only once the group has been there for a moment.
        time.sleep(0.5)
        browser.press("Confirm 1 tree")
        browser.sees("2 named by you")
        browser.press("Results")
        browser.press("Workbook")
        browser.download("Download a copy", "inventory*.xlsx")


def test_a_review_is_kept_and_saved(other_browser, roll, model):
    browser, t1, t2 = other_browser, *(f"//article[@aria-label='{it}']" for it in ("t1", "t2"))
    browser.driver.get(make_report(roll, "folders", model).as_uri())
    browser.press(MANGO, t1)
    browser.find(f"{t2}//input").send_keys("sacred fig", Keys.ENTER)
    browser.sees("2 confirmed")
    browser.driver.refresh()
    browser.sees("2 changes not yet in a saved table")

    browser.driver.switch_to.active_element.send_keys(Keys.SPACE)
    browser.find("//dialog//img[@src='./roll/t2/2a.jpg']")
    browser.press("Close")
    table = browser.download("Save table", "review.csv")
    assert confirmed_in(table) == {"t1": MANGO, "t2": SACRED_FIG}


def test_a_tree_is_recorded_and_exported(other_browser, roll, model, tmp_path):
    browser, photo = other_browser, roll / "t1/1a.jpg"
    barkid.export(tmp_path / "site", to="web", collect_only=True)
    with hosted(tmp_path / "site") as (address, _):
        browser.driver.get(address)
        browser.press("New tree")
        browser.find("//input[@id='gallery']").send_keys(str(photo))
        browser.find("//figure//img")
        browser.find("//label[contains(., 'Notes')]/*").send_keys("by the gate")
        browser.find("//div[@class='picker']//input").send_keys("Shorea robusta")
        browser.press("Add a new name")
        browser.press("as a new species")
        browser.press("All trees")
        browser.sees("Shorea robusta")
        browser.find("//main[@aria-busy='false']")
        browser.driver.refresh()
        browser.sees("1 tree not yet exported")
        browser.press("Export")
        export = browser.download("Save part 1", "barkid-*.zip")

    [tree] = barkid.identify_trees(export, SurveyOptions(), model=model)
    assert (tree.confirmed_species, tree.columns["notes"]) == ("Shorea robusta", "by the gate")
    assert (len(tree.photos), tree.model_species) == (1, MANGO)
