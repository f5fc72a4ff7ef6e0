#!/usr/bin/env python3
"""Set up `.venv` if need be, and run barkid or its tests in it. Works on any system.

python scripts/run.py                opens the studio, as a double click on this file does
python scripts/run.py demo           or any other barkid command
python scripts/run.py test [ARGS]    installs PyTorch and the test tools too
python scripts/run.py test --fast    the quick tests alone, with no PyTorch and no browser
python scripts/run.py setup          only installs what all the tests need
"""

import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
ENVIRONMENT = ROOT / ".venv"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
IN_PARALLEL = ["--numprocesses=auto", "--maxprocesses=4", "--dist=loadfile"]


def has_pip():
    """False for an environment whose making was interrupted, as well as for none."""
    probe = [PYTHON, "-m", "pip", "--version"]
    return PYTHON.exists() and subprocess.run(probe, capture_output=True).returncode == 0


def install(extras):
    """Once for each version of pyproject.toml, so that later runs need no network."""
    version = hashlib.sha256((ROOT / "pyproject.toml").read_bytes()).hexdigest()[:12]
    done = ENVIRONMENT / f"installed-{version}{extras}"
    if done.exists():
        return
    print(f"Installing barkid{extras} into {ENVIRONMENT}", file=sys.stderr)
    if not has_pip():
        venv.create(ENVIRONMENT, clear=True, with_pip=True, symlinks=os.name != "nt")
    pip = [PYTHON, "-m", "pip", "install", "--quiet", "--editable", f".{extras}"]
    if subprocess.call(pip, cwd=ROOT, stdout=sys.stderr):
        sys.exit("The installation failed: see pip's message above.")
    done.touch()


def main(arguments):
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("barkid needs Python 3.11 or newer.")
    command = arguments[0] if arguments else None
    if command == "test" and "--fast" in arguments:
        install("[test]")
    else:
        install("[dev]" if command in ("test", "setup") else "")
    if command == "setup":
        return 0
    if command == "test":
        # One thread for each process, since idle PyTorch and BLAS threads spin on shared cores.
        environment = {"OMP_NUM_THREADS": "1"} | os.environ
        pytest = [PYTHON, "-m", "pytest", *IN_PARALLEL, *arguments[1:]]
        return subprocess.call(pytest, cwd=ROOT, env=environment)
    return subprocess.call([PYTHON, "-m", "barkid", *(arguments or ["studio"])])


def wait_to_be_read(failure):
    """The window of a double click would close, and take the message with it."""
    print(failure if isinstance(failure, str) else "", file=sys.stderr)
    input("Press Enter to close this window.")
    return 2


if __name__ == "__main__":
    try:
        outcome = main(sys.argv[1:])
    except KeyboardInterrupt:
        outcome = 130
    except SystemExit as stop:
        outcome = stop.code
    is_double_click = not sys.argv[1:] and sys.stdin.isatty()
    sys.exit(wait_to_be_read(outcome) if is_double_click and outcome not in (0, 130) else outcome)
