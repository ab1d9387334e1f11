"""Two hours of R/V Gunnerus on seven headings: each window's roll period against the whole log's.

Argument: the path of `time_series_motion_prediction_data1.csv`, from NTNU's shiplab/datahub on
GitHub. It has no licence, and so is not kept here.
"""

import sys

from identification import Record, fit, monitor

SHIP = {"length": 34, "breadth": 9.6, "draught": 2.7}
UNITS = {"heave": "cm", "roll": "deg", "pitch": "deg", "heading": "deg"}


def main(path):
    record = Record(path, "unknown", units=UNITS)
    whole = fit(SHIP, record)
    period = whole.derived["roll_period"]
    low, high = period.interval
    print(f"{len(whole.summary.records)} legs: {period.value:.3f} s ({low:.3f} to {high:.3f})")
    for window in (1800, 1200, 800):
        table = monitor(SHIP, record, window=window, step=window / 2).table
        low, high = table["roll_period_low [s]"], table["roll_period_high [s]"]
        held = ((low <= period.value) & (period.value <= high)).sum()
        print(
            f"{window} s: {low.count()} of {len(table)} windows give a period, and {held} hold the "
            f"whole log's; median half-width {((high - low) / 2 / period.value).median():.1%}; "
            f"{(table['alarm'] != '').sum()} alarms"
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
