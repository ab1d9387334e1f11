"""How time and memory grow at ten times the duration, components, records and parameters.

Each size runs in a process of its own, after one run that compiles.
"""

import multiprocessing
import resource

import jax
import numpy as np

import diffsea
import identification
from benchmarks.speed import seconds
from tests import trials
from tests.reference import WORKBOAT


def solve(duration=600.0, components=200):
    waves, track, ts = trials.workload_w(duration, components)
    run = jax.jit(lambda *inputs: diffsea.simulate(*inputs[:2], ts, inputs[2]).motion)
    vessel = diffsea.LocalWaveVessel(**WORKBOAT)
    return lambda: jax.block_until_ready(run(vessel, waves, track))


def fit(records=2, parameters=2):
    """Of roll decays. The first `parameters` of them each have a damping ratio of their own."""
    rng, ts = np.random.default_rng(0), trials.DECAY_TIMES
    vessel = diffsea.LocalWaveVessel(**{n: trials.DECAY_TRUTH[n] for n in trials.ROLL_KEYS})
    tables = [
        trials.table(ts, trials.noisy(trials.roll_decay(), "white", rng, ts), ["roll [rad]"])
        for _ in range(records)
    ]
    runs = [
        identification.Record(table, "calm", free=["roll_damping_ratio"] * (i < parameters - 1))
        for i, table in enumerate(tables)
    ]
    return lambda: identification.fit(vessel.replace(gmt=0.6), runs, free=["gmt"])


def measured(kind, sizes):
    time = seconds(kind(**sizes), 20 if kind is solve else 3)
    return time, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6


def main():
    pairs = {
        "duration": (solve, {}, {"duration": 6000.0}),
        "components": (solve, {}, {"components": 2000}),
        "records": (fit, {}, {"records": 20}),
        "parameters": (fit, {"records": 20}, {"records": 20, "parameters": 20}),
    }
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        for title, (kind, *sizes) in pairs.items():
            (time, peak), (longer, larger) = (pool.apply(measured, (kind, x)) for x in sizes)
            print(f"ten times the {title}: {longer / time:.1f} x; {peak:.2f} to {larger:.2f} GB")


if __name__ == "__main__":
    main()
