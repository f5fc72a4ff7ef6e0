"""Running and timing whole processes, for the benchmarks."""

import json
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

BARKID = [sys.executable, "-m", "barkid"]
DATA = Path(__file__).parents[2] / "shared" / "data"


@dataclass
class Run:
    output: str
    seconds: float
    megabytes: float

    @property
    def rows(self):
        return [json.loads(line) for line in self.output.splitlines()]


def timed(*command, cache=None):
    """Wall time and peak memory of one process. Needs Linux."""
    environment = os.environ | ({"BARKID_CACHE": str(cache)} if cache else {})
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
        started = time.perf_counter()
        process = subprocess.Popen(command, stdout=output, stderr=errors, env=environment)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        errors.seek(0)
        if process.returncode:
            sys.exit(errors.read().decode())
        return Run(output.read().decode(), seconds, usage.ru_maxrss / 1024)
