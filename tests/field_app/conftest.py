import shutil
from pathlib import Path
from unittest import mock

import pytest
from phone import Phone
from support import hosted, serving, write_text

import barkid


@pytest.fixture(scope="session")
def site(fitted, tmp_path_factory):
    return barkid.export(tmp_path_factory.mktemp("site"), to="web", model=fitted).path


@pytest.fixture(scope="session")
def empty_site(tmp_path_factory):
    """Its network is in several files, as a large one would be."""
    with mock.patch("barkid.deployment.site.MAX_FILE_BYTES", 2_000_000):
        folder = tmp_path_factory.mktemp("empty")
        return barkid.export(folder, to="web", empty=True, backbone="builtin").path


@pytest.fixture(scope="session")
def served(fitted):
    with serving("--model", fitted) as (url, _):
        yield url


@pytest.fixture
def opening(browser, tmp_path):
    """Opens whichever app is in tmp_path/site, under a sub-path as on GitHub Pages."""
    with hosted(tmp_path) as (url, _):
        yield lambda script="", **device: Phone(
            browser, f"{url}site/", tmp_path / "exports", script, **device
        )


@pytest.fixture
def collecting(opening, tmp_path):
    species = write_text(tmp_path / "list.csv", "species\nShorea robusta\nTectona grandis\n")
    barkid.export(tmp_path / "site", to="web", collect_only=True, species=species)
    return opening


@pytest.fixture
def identifying(opening, site, tmp_path):
    shutil.copytree(site, tmp_path / "site")
    return opening


@pytest.fixture
def photo(sure_photos, tmp_path):
    """Of Ficus racemosa, which the fitted model identifies."""
    return Path(shutil.copy(sure_photos["plated"][0], tmp_path / "bark.jpg"))
