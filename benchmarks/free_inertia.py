"""GM at sea from a phone, with KG and the roll inertia both free and no calibration.

Arguments: the logs a hull (20), and the names of the trials.
"""

import sys
import warnings

import jax
import numpy as np

import diffsea
import identification
from diffsea.base import MODES
from tests import loadings
from tests.trials import covers

AT_REST = ("barge", "series 60", "tanker")
# The hulls, how far their loads are off, and the record's options.
TRIALS = {
    "six axes": (AT_REST, 0.05, {}),
    "under way": (("series 60 under way",), 0.05, {}),
    "three channels": (AT_REST, 0.05, {"modes": MODES}),
    "six axes, 15% off": (AT_REST, 0.15, {}),
    "three channels, 15% off": (AT_REST, 0.15, {"modes": MODES}),
}


def outcome(name, seed, error, options):
    """GM's error and half-width over the breadth, and whether its interval holds the truth."""
    guess, (record, gmt) = loadings.first_guess(name), loadings.voyage(name, seed, error, **options)
    result = identification.fit(guess, record, free=loadings.FREE)
    x, breadth = result.derived["gmt"], float(guess.value("breadth"))
    miss, width = (x.value - gmt, np.ptp(x.interval) / 2) if x.interval else (np.inf, np.inf)
    codes = " ".join(warning.code for warning in result.warnings)
    print(f"  {name} {seed}: {miss / breadth:+.2%} ± {width / breadth:.2%} {codes}", flush=True)
    return miss / breadth, width / breadth, covers(x, gmt)


def report(title, runs):
    errors, widths, covered = np.abs(runs).T
    print(
        f"{title}: median error {np.median(errors):.2%} of the breadth, worst "
        f"{errors[np.isfinite(errors)].max():.2%}; {np.isfinite(errors).sum()} of {len(runs)} give "
        f"a GM, and {covered.sum():.0f} of those hold the truth; median half-width "
        f"{np.median(widths):.2%}",
        flush=True,
    )


def main(count=20, *titles):
    warnings.simplefilter("ignore", diffsea.CoefficientWarning)
    for title in titles or TRIALS:
        jax.clear_caches()
        names, *setting = TRIALS[title]
        runs = {name: [outcome(name, n, *setting) for n in range(int(count))] for name in names}
        for name, own in runs.items() if len(runs) > 1 else ():
            report(f"{title}, {name}", own)
        report(title, [run for own in runs.values() for run in own])


if __name__ == "__main__":
    main(*sys.argv[1:])
