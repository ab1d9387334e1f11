"""GM from records of the six-mode vessel, in ten short-crested seas for each of two ships."""

import warnings

import numpy as np

import diffsea
from tests import ship_trials
from tests.trials import covers

# Where the waves travel towards in degrees from the bow, their peak period, and their spreading.
SEAS = [
    *((135, 10, 4), (90, 10, 2), (60, 10, 4), (120, 13, 2), (150, 12, 2)),
    *((110, 8, 2), (135, 14, 6), (75, 12, 2), (100, 11, 8), (45, 9, 2)),
]


def main():
    warnings.simplefilter("ignore", diffsea.CoefficientWarning)
    for name in ("tanker", "series 60"):
        for sea, target in (("waves", 0.04), ("unknown", 0.05)):
            fits = [ship_trials.fitted_gm(name, sea, *x, seed) for seed, x in enumerate(SEAS)]
            errors = np.array([abs(found.value / truth - 1) for truth, found in fits])
            widths = [np.ptp(found.interval or (0, np.inf)) / 2 / truth for truth, found in fits]
            print(
                f"{name}, {sea}: median error {np.median(errors):.1%}, worst {errors.max():.1%} in "
                f"{SEAS[errors.argmax()]}; {np.sum(errors < target)} of 10 within {target:.0%}; "
                f"{sum(covers(found, truth) for truth, found in fits)} inside their intervals, of "
                f"median half-width {np.median(widths):.1%}",
                flush=True,
            )
        errors = ship_trials.fitted_by_itself(name, *SEAS[0], 0)
        print("{}, by itself: GM {:+.2%}, roll damping {:+.2%}".format(name, *errors), flush=True)


if __name__ == "__main__":
    main()
