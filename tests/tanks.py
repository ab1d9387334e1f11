"""Synthetic tank campaigns, solved by SciPy."""

import numpy as np
import pandas as pd
from scipy.integrate import solve_ivp

MASS, BREADTH, GMT, INERTIA = 150.0, 0.6, 0.08, 7.2
# By condition: the damping ratio, the quadratic damping, and the added inertia.
CONDITIONS = {
    f"{keels}, {knots} kn": (ratio + 0.002 * knots, drag, added)
    for keels, ratio, drag, added in (("bare", 0.01, 0.3, 1.2), ("bilge keels", 0.02, 2.0, 1.6))
    for knots in (0, 6, 12)
}
VESSEL = f"""
[vessel]
breadth = {BREADTH}
mass = {MASS}
roll_inertia = 6
gmt = {GMT}
a44 = 1
roll_damping_ratio = 0.05
roll_quadratic_damping = 1
"""
FREE = ["a44", "roll_damping_ratio", "roll_quadratic_damping"]


def period_of(added):
    return 2 * np.pi * np.sqrt((6 + added) / (MASS * 9.80665 * GMT))


def decay(ratio, drag, added=1.2, degrees=14, noise=0.01, heel=0.3, seed=0, cycles=16, cubic=0.0):
    omega, ts = 2 * np.pi / period_of(added), np.arange(0, cycles * period_of(added), 0.02)

    def rates(_, y):
        damping = 2 * ratio * omega + (drag * abs(y[1]) + cubic * y[1] ** 2) / (6 + added)
        return y[1], -damping * y[1] - omega**2 * y[0]

    roll = solve_ivp(rates, ts[[0, -1]], [np.radians(degrees), 0], t_eval=ts, rtol=1e-9, atol=1e-12)
    noisy = np.degrees(roll.y[0]) + heel + np.random.default_rng(seed).normal(0, noise, len(ts))
    return pd.DataFrame({"time [s]": ts, "roll [deg]": noisy})


def campaign(folder, runs, head=""):
    """The path of a case. `runs` are each a condition as the case spells it, and its numbers."""
    text = f"{head}{VESSEL}[fit]\nfree = {FREE}\nscale = 16\n"
    for n, (condition, numbers) in enumerate(runs):
        decay(*numbers, degrees=14 - n, seed=n).to_csv(folder / f"run{n}.csv", index=False)
        text += f'[[records]]\nfile = "run{n}.csv"\nsea = "calm"\nname = "run {n + 11}"\n'
        text += f"condition = '{condition}'\n"
    (folder / "case.toml").write_text(text)
    return folder / "case.toml"
