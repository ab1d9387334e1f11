"""The monitor's alarms, with its default settings, on synthetic logs at 1 Hz.

Arguments: the hours of sound logs (100), the number of falls (100), and the first seed (0).
"""

import multiprocessing
import sys
from collections import Counter

import numpy as np

from diffsea.base import runtime

HOURS_A_LOG, LEAST_GM = 5, 0.35


def monitored(table, vessel):
    import identification

    return identification.monitor(
        vessel, identification.Record(table, "unknown"), least_gm=LEAST_GM
    )


def sound(seed):
    """Of a ship that is known only by her main dimensions: its windows, and its false alarms."""
    from tests import voyages

    windows = monitored(voyages.at_random(seed, HOURS_A_LOG), voyages.SHIP).windows
    starts = [
        b
        for a, b in zip([None, *windows], windows, strict=False)
        if b.alarm and not (a and a.alarm)
    ]
    for window in starts:
        print(f"log {seed}: a false alarm at {window.end:.0f} s, {window.alarm}", flush=True)
    return [(x.status, x.roll_period, x.period_interval) for x in windows], len(starts)


def fall(seed):
    """The seconds from a fall of GM, from 0.8 m to under the limit, to the first alarm."""
    import diffsea
    from tests import sea_logs

    rng = np.random.default_rng([seed, 5])
    when, gmt = rng.uniform(1810, 2110), rng.uniform(0.05, 0.32)
    towards, speed = rng.choice([-1, 1]) * rng.uniform(50, 145), rng.choice([0, 0, 3.0])
    sea = sea_logs.Train(rng.uniform(0.6, 2), rng.uniform(4.5, 8), towards, rng.choice([10, 25]))
    options = {"odd": seed % 2, "gmt": lambda t: np.where(t < when, 0.8, gmt)}
    table = sea_logs.log([sea], seed, speed, 3000, 1, **options, roll_damping_ratio=0.05)
    table = table.assign(**{"heading [deg]": 0.0, "speed [m/s]": speed})
    windows = monitored(table, diffsea.LocalWaveVessel(**sea_logs.BOAT)).windows
    delay = next((x.end - when for x in windows if x.alarm and x.end > when), np.inf)
    if delay > 600:
        print(
            f"fall {seed} to {gmt:.2f} m: {delay:.0f} s;", *(x.status for x in windows), flush=True
        )
    return delay


def main(hours=100, falls=100, first=0):
    runtime.cache_compiled_code()
    with multiprocessing.get_context("spawn").Pool(2, maxtasksperchild=10) as pool:
        delays = np.array(pool.map(fall, range(first, first + falls), 1))
        logs = pool.map(sound, range(first, first + hours // HOURS_A_LOG), 1)
    if falls:
        print(
            f"Of {falls} falls, {np.sum(delays <= 600)} raise an alarm within 10 minutes, and "
            f"{np.sum(delays <= 900)} within 15. The median is {np.median(delays):.0f} s."
        )
    if hours:
        windows = [window for own, _ in logs for window in own]
        truth = 2 * np.pi * (7.2e5 / (150e3 * 9.81 * 0.8) * 1.7) ** 0.5
        read = np.array([(period, *interval) for _, period, interval in windows if interval])
        errors, widths = np.abs(read[:, 0] - truth), read[:, 2] - read[:, 1]
        print(f"{hours} sound hours: {sum(count for _, count in logs)} false alarms.")
        print(dict(Counter(status for status, *_ in windows)))
        print(
            f"Of the periods read, {np.mean(errors < widths / 2):.1%} hold the truth, and "
            f"{np.sum(errors > np.maximum(widths, 0.015 * truth))} are wrong."
        )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
