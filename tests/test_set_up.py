"""scripts/run.py, which installs barkid for people who have no terminal."""

import importlib.util
import subprocess
import sys
import venv
from pathlib import Path

import pytest


@pytest.fixture
def script(tmp_path, monkeypatch):
    path = Path(__file__).parents[1] / "scripts/run.py"
    specification = importlib.util.spec_from_file_location("run", path)
    script = importlib.util.module_from_spec(specification)
    specification.loader.exec_module(script)
    script.PYTHON = tmp_path / script.PYTHON.relative_to(script.ENVIRONMENT)
    script.ENVIRONMENT = tmp_path
    script.VERSION = f"{sys.version_info.major}.{sys.version_info.minor}"
    call = subprocess.call

    def call_all_but_pip(command, **options):
        return 0 if "install" in command else call(command, **options)

    monkeypatch.setattr(subprocess, "call", call_all_but_pip)
    return script


@pytest.mark.slow
def test_set_up_recovers_from_an_interrupted_environment(script):
    venv.create(script.ENVIRONMENT, with_pip=False)  # As Ctrl-C leaves it.
    script.install("")
    assert subprocess.run([script.PYTHON, "-m", "pip", "--version"]).returncode == 0


def test_without_the_right_python_it_says_which_to_install_and_removes_nothing(script):
    venv.create(script.ENVIRONMENT, with_pip=False)
    script.VERSION = "3.99"
    with pytest.raises(SystemExit, match=r"needs Python 3\.99, and this is Python 3\."):
        script.install("")
    assert script.PYTHON.exists()
