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
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
ENVIRONMENT = ROOT / ".venv"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
VERSION = (ROOT / ".python-version").read_text(encoding="utf-8").strip()
IN_PARALLEL = [
    "--numprocesses=auto",
    "--maxprocesses=4",
    "--dist=loadfile",
    "--no-loadscope-reorder",
]


def suits(python, module):
    """Whether the command `python` is the version that barkid needs, and has `module`."""
    code = f"import sys, {module}; sys.exit(not sys.version.startswith('{VERSION}.'))"
    if not shutil.which(str(python[0])):
        return False
    return subprocess.run([*python, "-c", code], cwd=ROOT, capture_output=True).returncode == 0


def make_environment():
    """A double click starts the newest Python, for which ONNX Runtime may have no build yet."""
    for python in ([sys.executable], [f"python{VERSION}"], ["py", f"-{VERSION}"]):
        if suits(python, "venv"):
            if subprocess.call([*python, "-m", "venv", "--clear", ENVIRONMENT], cwd=ROOT):
                sys.exit(f"{ENVIRONMENT} could not be made: see Python's message above.")
            return
    sys.exit(
        f"barkid needs Python {VERSION}, and this is Python {sys.version.split()[0]}. Install "
        f"{VERSION} from https://www.python.org/downloads/ and try again. You can keep both."
    )


def install(extras):
    """Once for each version of pyproject.toml, so that later runs need no network."""
    digest = hashlib.sha256((ROOT / "pyproject.toml").read_bytes()).hexdigest()[:12]
    done = ENVIRONMENT / f"installed-{VERSION}-{digest}{extras}"
    if done.exists():
        return
    if not suits([PYTHON], "pip"):  # There is none, or it is older, or its making was cut short.
        make_environment()
    print(f"Installing barkid{extras} into {ENVIRONMENT}", file=sys.stderr)
    pip = [PYTHON, "-m", "pip", "install", "--quiet", "--editable", f".{extras}"]
    if subprocess.call(pip, cwd=ROOT, stdout=sys.stderr):
        sys.exit("The installation failed: see pip's message above.")
    done.touch()


def main(arguments):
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
