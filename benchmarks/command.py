"""The `diffsea` command from start to exit, against a SciPy script and against bare imports."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.hulls import DATA

DIFFSEA = Path(sys.executable).with_name("diffsea")
IMPORTS = "import jax, diffrax, optax, pandas, matplotlib.pyplot"


def run(command, cache, status=0):
    """The seconds and peak gigabytes of one process."""
    start = time.perf_counter()
    environment = os.environ | {"JAX_COMPILATION_CACHE_DIR": str(cache)}
    with subprocess.Popen(
        command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    ) as process:
        output = process.stdout.read()
        _, ending, usage = os.wait4(process.pid, 0)
    if os.waitstatus_to_exitcode(ending) != status:
        sys.exit(output)
    return time.perf_counter() - start, usage.ru_maxrss / 1e6


def least(command, cache, status=0):
    return min(run(command, cache, status)[0] for _ in range(3))


def second_record(name, folder, cache):
    """Fit an example, and then its record without the first 3%: the times, and what compiled."""
    run([DIFFSEA, "example", name, folder], cache)
    fit = [DIFFSEA, "fit", folder / "case.toml", "-o", folder / "out"]
    first, lines = run(fit, cache)[0], (folder / "record.csv").read_text().splitlines()
    (folder / "record.csv").write_text("\n".join(lines[:2] + lines[len(lines) // 33 :]))
    compiled = set(cache.glob("*-cache"))
    return first, run(fit, cache)[0], [p.name[:30] for p in set(cache.glob("*-cache")) - compiled]


def main(scratch):
    cache, case, met = scratch / "cache", DATA / "kvlcc2-decay/21338.toml", True
    jax, imports = (least([sys.executable, "-c", code], cache) for code in ("import jax", IMPORTS))
    print(f"import jax: {jax:.2f} s; with diffrax, optax, pandas and pyplot: {imports:.2f} s")
    (scratch / "bad.toml").write_text("[vessel]\nmas = 3\n")
    for title, arguments, status in (
        ("--help", ["--help"], 0),
        ("an error in a case", ["fit", scratch / "bad.toml", "-o", scratch / "out"], 2),
    ):
        ratio = least([DIFFSEA, *arguments], cache, status) / jax
        print(f"{title}: {ratio:.2f} x import jax (target 1)")
        met &= ratio < 1
    for name in ("decay", "workboat", "log"):
        first, second, fresh = second_record(name, scratch / name, cache)
        print(
            f"fit {name}: {first:.1f} s; another record {second:.1f} s, {second / imports:.1f} x "
            f"the imports (target 3); compiled afresh: {fresh or 'nothing'}",
            flush=True,
        )
        met &= second < 3 * imports and not fresh
    shutil.rmtree(cache)
    base, _ = run([sys.executable, Path(__file__).with_name("scipy_decay_fit.py"), case], cache)
    first, peak = run([DIFFSEA, "fit", case, "-o", scratch / "out"], cache)
    print(f"KVLCC2, first run: {first:.1f} s, {peak:.2f} GB; {base / first:.1f} x SciPy (target 1)")
    return met and first < base and peak < 1.5


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        sys.exit(not main(Path(folder)))
