"""One form's timings, in a process of its own: python -m barkid.deployment.timing ..."""

import json
import re
import statistics
import sys
import time
from pathlib import Path

from barkid.deployment.runtimes import start

WARM_UPS = 20
REPEATS = 3


def measure(runtime: str, file: Path, threads: int, side: int, runs: int) -> dict[str, object]:
    started = time.perf_counter()
    import numpy as np

    pixels = np.random.default_rng(0).integers(256, size=(side, side, 3), dtype=np.uint8)
    run = start(runtime, file.read_bytes(), threads)
    run(pixels)
    start_up = time.perf_counter() - started

    def mean_ms(times: int) -> float:
        began = time.perf_counter()
        for _ in range(times):
            run(pixels)
        return 1000 * (time.perf_counter() - began) / times

    mean_ms(WARM_UPS)
    means = [mean_ms(runs) for _ in range(REPEATS)]
    return {
        "latency_ms": round(statistics.mean(means), 2),
        "deviation_ms": round(statistics.stdev(means), 2),
        "start_up_ms": round(1000 * start_up),
        "peak_memory_mb": _peak_megabytes(),
    }


def _peak_megabytes() -> int | None:
    if sys.platform == "linux":  # Its getrusage would give the parent's peak.
        kibibytes = re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]
        return round(int(kibibytes) * 1024 / 1e6)
    if sys.platform == "darwin":
        import resource

        return round(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6)
    return None


if __name__ == "__main__":
    print(json.dumps(measure(sys.argv[1], Path(sys.argv[2]), *map(int, sys.argv[3:]))))
