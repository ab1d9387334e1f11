"""KG of a ship section in a flume, from its measured motions in regular waves and no wave probe.

The runs are by Sundsdal, Greco, Hanssen and Lugni (NTNU, 2025). Their heel test gave a KG of
0.106 m, which the fit is not told.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd

import diffsea
from identification import Record, fit

DATA = Path(__file__).parents[2] / "shared" / "data" / "flume-section"
LENGTH, BREADTH, DRAUGHT, KM, MASS, RHO = 0.586, 0.4, 0.2, 0.1689, 46.8, 1000.0
# The rails add a mass in kg and a spring in N/m, at the CG.
RAILS, SPRING = 0.303, 60.0
FREE = ["kg", "roll_gyradius", "roll_damping_ratio", "roll_quadratic_damping", "sway_damping"]
COLUMNS = {"sway": "Sway [m]", "heave": "Heave [m]", "roll": "Roll [rad]"}


def database(kg):
    """`section.csv` about a CG at this height. The rails hold surge, pitch and yaw, so those have
    no load, and their own numbers do not matter."""
    table, gravity = pd.read_csv(DATA / "section.csv"), 9.81
    # Heave has an irregular frequency near 9.1 rad/s, which its neighbours bridge.
    table = table[~table["omega"].between(8.6, 9.6)]
    to_waterline, matrices = np.eye(6), np.zeros((2, len(table), 6, 6))
    to_waterline[1, 3] = DRAUGHT - kg
    for matrix, letter in zip(matrices, "ab", strict=True):
        for i, j in ((2, 2), (3, 3), (4, 4), (2, 4)):
            matrix[:, i - 1, j - 1] = matrix[:, j - 1, i - 1] = table[f"{letter}{i}{j}"]
    matrices[0][:, [0, 4, 5], [0, 4, 5]] = 1.0
    loads = np.zeros((len(table), 1, 6), complex)
    for i, mode in enumerate(COLUMNS, 1):
        loads[:, 0, i] = table[f"{mode}_real"] + 1j * table[f"{mode}_imag"]
    inertias = MASS * np.array([0.35 * BREADTH, LENGTH / 4, LENGTH / 4]) ** 2
    weight, heave = MASS * gravity, RHO * gravity * LENGTH * BREADTH
    added_mass, damping = to_waterline.T @ matrices @ to_waterline
    return diffsea.Database(
        encounter_omega=table["omega"].to_numpy(),
        added_mass=added_mass,
        radiation_damping=damping,
        omega=table["omega"].to_numpy(),
        direction=np.array([np.pi / 2]),
        excitation=loads @ to_waterline,
        mass=np.diag([MASS, MASS + RAILS, MASS, *inertias]),
        restoring=np.diag([0, 0, heave, weight * (KM - kg), weight * LENGTH, 0]),
        rho=RHO,
        reference=(0.0, 0.0, DRAUGHT - kg),
        size=(LENGTH, BREADTH, DRAUGHT),
        method="section",
    )


def fitted(runs=(), modes=None):
    """The first guess has a GM of a tenth of the breadth."""
    held = {"surge_stiffness": SPRING, "yaw_stiffness": SPRING, "course_keeping": False}
    guesses = {"roll_gyradius": 0.35 * BREADTH, "roll_damping_ratio": 0.03, "sway_damping": 5.0}
    vessel = diffsea.CumminsVessel(
        database(KM - 0.1 * BREADTH), sway_stiffness=SPRING, **held, **guesses
    )
    columns = {mode: COLUMNS[mode] for mode in modes or COLUMNS}
    options = {"towards_deg": 90, "columns": columns, "signs": {"heave": -1, "roll": -1}}
    records = [Record(run, "regular", **options) for run in runs or sorted(DATA.glob("3*.csv"))]
    return fit(vessel, records, free=FREE)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", nargs="*", type=Path, metavar="RUN.csv")
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="DIR")
    arguments = parser.parse_args()
    try:
        result = fitted(arguments.runs)
        print(f"{result}\nWrote {result.save(arguments.output)}")
    except diffsea.InputError as error:
        parser.exit(2, f"{error}\n")


if __name__ == "__main__":
    main()
