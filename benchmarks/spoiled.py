"""How often a spoiled record gives a confident wrong number, and what a clean one pays for that.

A number is wrong if it has an interval, and is over two half-widths and over 3% from the truth. A
warning excuses nothing. Each clean record is fitted again with no alternative, for its intervals.
"""

import argparse
import importlib
import multiprocessing
from collections import defaultdict
from unittest import mock

import numpy as np

from diffsea import InputError
from diffsea.base import runtime

# The modules of `tests` that make the records, and how many each gives.
COUNTS = {"spoiled": 324, "spoiled_loads": 288, "spoiled_blind": 72}
COLUMNS = {
    "no GM": "is_withheld",
    "wrong": "wrong",
    "wrong GM": "is_gm_wrong",
    "too high": "is_high",
}


def widths(result):
    return {name: np.ptp(x.interval) for name, x in result.parameters.items() if x.interval}


def is_wrong(estimate, truth):
    return estimate.interval and abs(estimate.value - truth) > max(
        np.ptp(estimate.interval), 0.03 * abs(truth)
    )


def outcome(task):
    kind, trial = importlib.import_module(f"tests.{task[0]}").at_random(task[1])
    row = defaultdict(bool, task=task, kind=kind, is_withheld=True)
    try:
        result = trial.fit()
    except InputError:
        return row
    gmt, truth = result.parameters["gmt"], trial.truth
    row["codes"], row["gm"] = [x.code for x in result.warnings], (truth["gmt"], gmt.value)
    row["is_withheld"] = gmt.interval is None
    row["width"] = gmt.interval and np.ptp(gmt.interval) / 2 / abs(truth["gmt"])
    row["wrong"] = [
        n for n in trial.known or trial.free if is_wrong(result.parameters[n], truth[n])
    ]
    row["is_gm_wrong"] = "gmt" in row["wrong"]
    row["is_high"] = row["is_gm_wrong"] and gmt.value > truth["gmt"]
    if kind.startswith("clean") and gmt.interval:
        with mock.patch("identification.findings.judgement.examined", lambda x, *_: (x, [])):
            row["growth"] = widths(result)["gmt"] / widths(trial.fit()).get("gmt", np.inf) - 1
    return row


def report(by_kind):
    print(f"\n{'':28}{'records':>9}" + "".join(f"{x:>9}" for x in COLUMNS), " half-width")
    rows = [row for own in by_kind.values() for row in own]
    for kind, own in [*sorted(by_kind.items()), ("all", rows)]:
        counts = [len(own), *(sum(bool(row[key]) for row in own) for key in COLUMNS.values())]
        width = np.median([row["width"] for row in own if row["width"]] or np.nan)
        print(f"{kind:28}" + "".join(f"{count:9}" for count in counts), f"{width:10.2%}")
    if clean := [row for row in rows if row["kind"].startswith("clean")]:
        growths = np.array([row["growth"] for row in clean if not row["is_withheld"]])
        print(
            f"\nOf {len(clean)} clean records, {len(growths)} give GM. Its interval grows by a "
            f"median of {np.median(growths):.1%}, and by over 25% in {np.sum(growths > 0.25)}."
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", default=list(COUNTS), help=", ".join(COUNTS))
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    options, by_kind = parser.parse_args(), defaultdict(list)
    runtime.cache_compiled_code()
    tasks = [(name, options.first + i) for name in options.sets for i in range(COUNTS[name])]
    with multiprocessing.get_context("spawn").Pool(2, maxtasksperchild=150) as pool:
        for row in pool.imap_unordered(outcome, tasks):
            by_kind[row["kind"]].append(row)
            if row["wrong"] or row["growth"] > 0.25:
                found = row["wrong"] or f"grew by {row['growth']:.0%}"
                print(*row["task"], row["kind"], found, row["gm"], *row["codes"], flush=True)
    report(by_kind)


if __name__ == "__main__":
    main()
