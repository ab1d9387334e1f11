"""`diffsea fit` on the KVLCC2 decay, from start to exit, against a SciPy script.

Run from the repository's root: python -m benchmarks.command [CASE]
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path


def run(title, command, cache):
    """Print and return the seconds and peak gigabytes of one process."""
    start = time.perf_counter()
    environment = os.environ | {"JAX_COMPILATION_CACHE_DIR": cache}
    with subprocess.Popen(
        command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    ) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    elapsed, peak = time.perf_counter() - start, usage.ru_maxrss / 1e6
    if status:
        sys.exit(output)
    nrmse = next((line for line in output.splitlines() if line.startswith("nrmse")), "")
    print(f"{title:28} {elapsed:6.1f} s {peak:5.2f} GB   {nrmse}", flush=True)
    return elapsed, peak


def main(case):
    with tempfile.TemporaryDirectory() as scratch:
        cache = f"{scratch}/cache"
        script = [sys.executable, Path(__file__).with_name("scipy_decay_fit.py"), case]
        ours = [Path(sys.executable).with_name("diffsea"), "fit", case, "-o", f"{scratch}/out"]
        base, _ = run("SciPy least_squares", script, cache)
        first, peak = run("diffsea fit, first run", ours, cache)
        second, _ = run("diffsea fit, compiled code", ours, cache)
    print(f"{base / first:.1f} and {base / second:.1f} x baseline (target 1)")
    return first < base and peak < 1.5


if __name__ == "__main__":
    default = "../shared/data/kvlcc2-decay/21338.toml"
    sys.exit(not main(sys.argv[1] if len(sys.argv) > 1 else default))
