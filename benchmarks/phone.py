"""GM from a phone's recording: roll tests at the quay, and logs at sea against clean motions.

Argument: how many of each (12).
"""

import sys
import tempfile
import warnings
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

import diffsea
from identification import Record, fit
from identification.wording import with_interval
from tests import hulls, loadings, phones, trials

FREE = ["gmt", "roll_damping_ratio"]


def at_the_quay(seed, folder):
    """The errors of the period and of GM, and the decays found. The phone lies anyhow."""
    rng = np.random.default_rng(seed)
    pulled = bool(seed % 2)
    options = {"pulled": pulled, "ratio": rng.uniform(0.01, 0.05), "push": rng.uniform(0.05, 0.15)}
    recording = phones.at_the_quay(seed, Rotation.random(random_state=seed), **options)
    record = Record(phones.phyphox_zip(folder / "rolls.zip", recording), "calm")
    result = fit(phones.BOAT | {"gmt": 0.4}, record, free=FREE)
    period, gmt = result.derived["roll_period"].value, result.parameters["gmt"].value
    return period / phones.PERIOD - 1, gmt / phones.GMT - 1, len(result.summary.records)


def at_sea(seed):
    """GM over that of the CG's clean motions, less 1. The fit is not told where the phone lies."""
    rng = np.random.default_rng(seed)
    hull = loadings.RealHull.of(hulls.barge(0.8).database, seed)
    ts, motions = phones.six_motions(hull.lines(hull.sea_for(rng, 0.8, 2.6), rng, 0.8, 2.6), 1800)
    place = rng.uniform([-6, 1, -4], [6, 2.5, -1]) * [1, rng.choice([-1, 1]), 1]
    mounting = phones.askew(*rng.uniform(-30, 30, 3))
    table = phones.one_table(phones.record(ts, motions, place, mounting, seed, engine=0.5))
    records = (
        Record(table, "unknown", imu=phones.IMU, forward_axis="+y"),
        Record(trials.table(ts[::5], motions[::5, 2:5]), "unknown"),
    )
    guess = diffsea.local_wave_from(hulls.barge(0.8)).replace(gmt=0.5)
    phone, clean = (fit(guess, record, free=FREE).parameters["gmt"] for record in records)
    print(
        f"{seed}: {with_interval(phone)} from the phone, {with_interval(clean)} from clean motions"
    )
    return phone.value / clean.value - 1 if phone.interval and clean.interval else np.nan


def main(count=12):
    warnings.simplefilter("ignore", diffsea.CoefficientWarning)
    seeds = range(int(count))
    with tempfile.TemporaryDirectory() as scratch:
        periods, gms, decays = np.abs([at_the_quay(seed, Path(scratch)) for seed in seeds]).T
    print(
        f"at the quay: the period within {periods.max():.3%}, GM within {gms.max():.3%}; all three "
        f"decays found in {np.sum(decays == 3)} of {len(seeds)}",
        flush=True,
    )
    errors = np.abs([at_sea(seed) for seed in seeds])
    print(
        f"at sea, against clean motions: median {np.nanmedian(errors):.2%}, worst "
        f"{np.nanmax(errors):.2%}; {np.isnan(errors).sum()} of {len(seeds)} pairs lack a GM"
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
