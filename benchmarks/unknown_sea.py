"""GM from thirty-minute logs in seeded seas that the fit knows nothing of, with a44 known.

Run from the repository's root: python -m benchmarks.unknown_sea [COUNT [FIRST_SEED [roll]]]
"""

import sys

import numpy as np

import diffsea
import identification
from tests import sea_logs

FREE = ["gmt", "roll_damping_ratio", "heave_damping_ratio", "pitch_damping_ratio"]


def trial(seed, roll_alone):
    """The relative errors of the fit and of the peak method, the interval's relative half-width,
    and whether it covers the truth. A fit that gives no interval counts as a miss."""
    table, speed, truth = sea_logs.random_trial(seed)
    columns = {"columns": {"roll": "roll"}} if roll_alone else {}
    track = diffsea.Track.straight(speed=speed)
    record = identification.Record(table, "unknown", track=track, **columns)
    guess = truth * 2 ** np.random.default_rng(seed).uniform(-1, 1)
    vessel = diffsea.LocalWaveVessel(**sea_logs.BOAT | {"gmt": guess, "roll_damping_ratio": 0.15})
    result = identification.fit(vessel, record, free=FREE[: 2 if roll_alone else 4])
    gmt = result.parameters["gmt"]
    low, high = gmt.interval if result.converged and gmt.interval else (np.nan, np.nan)
    error = gmt.value / truth - 1 if low == low else np.inf
    peak = sea_logs.gm_from_the_peak(table) / truth - 1
    codes = {warning.code for warning in result.warnings} - {"assumed_exact"}
    width = (high - low) / 2 / truth
    print(
        f"{seed:4} {error:+7.1%} +-{width:6.1%}  peak {peak:+7.1%}  {' '.join(codes)}", flush=True
    )
    return abs(error), abs(peak), width, low <= truth <= high


def main(count=120, first=1000, roll_alone=False):
    rows = np.array(
        [trial(seed, roll_alone) for seed in range(int(first), int(first) + int(count))]
    )
    odd = np.arange(int(first), int(first) + int(count)) % 2 == 1
    for title, part in (("all", rows), ("plain hull", rows[~odd]), ("odd hull", rows[odd])):
        error, peak, width, covers = part.T
        given = np.isfinite(error)
        print(
            f"{title:10}  median error {np.median(error):.1%},"
            f" within 5% {np.mean(error <= 0.05):.0%}, no interval {np.mean(~given):.0%},"
            f" intervals cover {covers.mean():.0%} with median half-width"
            f" {np.nanmedian(width):.1%}; peak method: median {np.median(peak):.1%},"
            f" within 5% {np.mean(peak <= 0.05):.0%}, worst {peak.max():.0%}"
        )
    error, _, _, covers = rows.T
    return np.median(error) <= 0.02 and np.mean(error <= 0.05) >= 0.9 and covers.mean() >= 0.88


if __name__ == "__main__":
    sys.exit(not main(*sys.argv[1:]))
