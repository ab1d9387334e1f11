"""`jit(vmap(solve))` over noisy copies of a synthetic decay, against a loop of `fit`."""

import time

import jax
import numpy as np

from identification import Problem, Record, fit, solve
from tests import spoiled

COPIES, LOOPED = 256, 16


def main():
    trial, rng = spoiled.decay(np.random.default_rng(0), noise=0), np.random.default_rng(1)
    ts, roll = trial.table.to_numpy()[::2].T
    rolls = np.radians(roll + rng.normal(0, 0.05, (COPIES, len(ts))))
    records = [Record({"time [s]": ts, "roll [rad]": x}, "calm") for x in rolls[: LOOPED + 1]]
    guess = trial.vessel().replace(gmt=0.5)
    problem = Problem(guess, records[0], free=trial.free)
    mapped = jax.jit(jax.vmap(lambda x: solve(problem.replace(data=[{"roll": x}]))))
    moments = [time.perf_counter()]
    for run in (
        lambda: fit(guess, records[0], free=trial.free),
        lambda: [fit(guess, x, free=trial.free) for x in records[1:]],
        lambda: mapped(rolls),
        lambda: mapped(rolls),
    ):
        found = jax.block_until_ready(run())
        moments.append(time.perf_counter())
    _, looped, compiling, together = np.diff(moments)
    print(
        f"{looped / LOOPED / (together / COPIES):.0f} x the fits a second of a loop (target 10): "
        f"{1e3 * together / COPIES:.1f} ms each, after {compiling:.0f} s to compile. "
        f"{found.converged.sum()} of {COPIES} converged."
    )
    for name in trial.free:
        print(
            f"{name}: std is {found.std[name].mean() / found.values[name].std():.2f} x the scatter"
        )


if __name__ == "__main__":
    main()
