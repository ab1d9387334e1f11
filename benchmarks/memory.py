"""The tanker for three hours in an irregular sea, against a NumPy loop with direct convolution.

The loop's step is halved until it is as accurate as diffsea, in two senses: each against its own
converged solution, which judges the time stepping; and both against the converged convolution,
which also counts the error of the memory's model. The loop is timed on 20 minutes, and scaled.
"""

import sys
import time
import warnings

import jax
import numpy as np

import diffsea
from benchmarks.speed import seconds
from diffsea.vessels.cummins.tables import radiation_of
from tests import convolution, hulls

HOURS_3, PART, MEMORY = 10_800, 1200, 60
DAMPING, STIFFNESS = np.array([1e6, 2e6, 0, 0, 0, 1e10]), np.array([3e5, 5e5, 0, 0, 0, 2e9])


def main():
    warnings.simplefilter("ignore", diffsea.CoefficientWarning)
    data, modes = hulls.tanker(), ("surge", "sway", "heave", "roll", "pitch", "yaw")
    moorings = {f"{modes[i]}_damping": DAMPING[i] for i in (0, 1, 5)}
    moorings |= {f"{modes[i]}_stiffness": STIFFNESS[i] for i in (0, 1, 5)}
    vessel = diffsea.CumminsVessel(data, course_keeping=False, **moorings)
    waves = diffsea.Waves.jonswap(3, 11, np.radians(135), 1, spreading=4)

    def ours(end, **options):
        @jax.jit
        def run(vessel, waves):
            ts = np.arange(2 * end + 1) / 2
            result = diffsea.simulate(vessel, waves, ts, initial=diffsea.State(), **options)
            return [result[mode] for mode in modes]

        return lambda: np.transpose(run(vessel, waves))

    def theirs(step, memory=MEMORY):
        kernel = radiation_of(data, True).retardation(np.arange(0, memory, step))
        start = time.perf_counter()
        loads = convolution.wave_loads(vessel, waves, np.arange(round(PART / step) + 1) * step)
        motion = convolution.solve(data, kernel, loads, step, DAMPING, STIFFNESS)
        return motion[:: round(0.5 / step)], (time.perf_counter() - start) * HOURS_3 / PART

    def error(found, truth):
        return ((found - truth).std(axis=0) / truth.std(axis=0)).max()

    fast, found = seconds(ours(HOURS_3), 5), ours(PART)()
    growth = seconds(ours(10 * HOURS_3), 1) / fast
    print(f"diffsea: {fast:.3f} s, and {growth:.1f} times that for ten times as long a sea")
    runs = {step: theirs(step) for step in 0.5 / 2 ** np.arange(6)}
    *_, (coarse, _), (fine, _) = runs.values()
    converged = (4 * fine - coarse) / 3
    stepping = error(found, ours(PART, step=0.03)())
    longer = [theirs(step, 5 * MEMORY)[0] for step in (1 / 8, 1 / 16)]
    exact = (4 * longer[1] - longer[0]) / 3
    ratios = []
    for title, own, truth, target in (
        ("time stepping", stepping, converged, max(stepping, 1e-4)),
        ("exact kernel", error(found, exact), exact, error(found, exact)),
    ):
        step = next((h for h, (x, _) in runs.items() if error(x, truth) <= target), min(runs))
        ratios.append(runs[step][1] / fast)
        print(
            f"{title}: diffsea errs by {own:.1e}; the loop by {error(runs[step][0], truth):.1e} "
            f"at a step of {step:.3g} s, and takes {ratios[-1]:.0f} times as long (target 100)"
        )
    return ratios[0] > 100


if __name__ == "__main__":
    sys.exit(not main())
