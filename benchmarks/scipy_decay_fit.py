"""A roll decay fitted the usual way: SciPy's `least_squares` over `solve_ivp`.

It is the baseline of `benchmarks.command`, with the case's own window and first guesses.
"""

import sys
import tomllib
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.integrate import solve_ivp
from scipy.optimize import least_squares

path = Path(sys.argv[1])
case = tomllib.loads(path.read_text(encoding="utf-8"))
vessel, record = case["vessel"], case["records"][0]
table = pd.read_csv(path.parent / record["file"])
table = table[table[record["columns"]["time"]].between(*record["window"])]
ts, roll = (table[record["columns"][name]].to_numpy() for name in ("time", "roll"))
stiffness = vessel["mass"] * 9.81 * vessel["gmt"]


def residuals(x):
    a44, ratio, quadratic, angle, rate, offset = x
    inertia = vessel["roll_inertia"] + a44
    linear = 2 * ratio * np.sqrt(stiffness * inertia)

    def rhs(t, y):
        return y[1], -((linear + quadratic * abs(y[1])) * y[1] + stiffness * y[0]) / inertia

    solution = solve_ivp(rhs, ts[[0, -1]], [angle, rate], t_eval=ts, rtol=1e-9, atol=1e-12)
    return solution.y[0] + offset - roll


guesses = [vessel[name] for name in ("a44", "roll_damping_ratio", "roll_quadratic_damping")]
start = [*guesses, roll[0], (roll[5] - roll[0]) / (ts[5] - ts[0]), 0.0]
lower = [0, 0, 0, -np.inf, -np.inf, -np.inf]
fit = least_squares(residuals, start, bounds=(lower, np.inf), x_scale="jac")
print(f"nrmse: roll {np.sqrt(np.mean(fit.fun**2)) / roll.std():.3f}")
