"""How often a spoiled record gives a confident wrong number, and what a clean one pays for that.

Each clean record is fitted again with no alternative tried, to compare its intervals.
"""

import argparse
import multiprocessing
from collections import defaultdict
from unittest import mock

import numpy as np

from diffsea import InputError
from diffsea.base import runtime

JUDGEMENTS = {
    *("implausible", "implausible_sea", "aliased", "no_resonance", "nonlinear_restoring"),
    *("forcing_wave", "not_free", "clipped", "clock", "sensor_lag", "changed"),
}


def widths(result):
    return {name: np.ptp(x.interval) for name, x in result.parameters.items() if x.interval}


def outcome(seed):
    from tests import spoiled

    kind, trial = spoiled.at_random(seed)
    row = defaultdict(bool, seed=seed, kind=kind, growth=1.0)
    try:
        result = trial.fit()
    except InputError as error:
        return row | {"is_refused": True, "is_named": "Is the time in" in str(error)}
    row["codes"] = codes = {warning.code for warning in result.warnings}
    row["is_named"], row["is_warned"] = bool(codes & set(trial.causes)), bool(codes & JUDGEMENTS)
    row["is_withheld"] = result.parameters["gmt"].status != "identified"
    row["wrong"] = [
        name
        for name, x in result.parameters.items()
        if name in (trial.known or trial.free)
        if x.status == "identified" and abs(x.value - trial.truth[name]) > np.ptp(x.interval)
    ]
    if kind in spoiled.CLEAN:
        with mock.patch("identification.findings.judgement.examined", lambda x, *_: (x, [])):
            before, after = widths(trial.fit()), widths(result)
        row["growth"] = max((after.get(n, np.inf) / x for n, x in before.items()), default=1.0)
    return row


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=324)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    options, by_kind = parser.parse_args(), defaultdict(list)
    runtime.cache_compiled_code()
    seeds = range(options.first, options.first + options.count)
    with multiprocessing.get_context("spawn").Pool(2) as pool:
        for row in pool.imap_unordered(outcome, seeds):
            row["is_silent"] = bool(row["wrong"]) and not row["is_named"]
            by_kind[row["kind"]].append(row)
            if row["wrong"] or (row["is_warned"] and not row["is_named"]):
                print(row["seed"], row["kind"], row["wrong"], sorted(row["codes"]), flush=True)

    print(f"\n{'':24}records  refused  no GM  named  wrong  wrong, unnamed")
    rows = [row for own in by_kind.values() for row in own]
    for kind, own in [*sorted(by_kind.items()), ("all", rows)]:
        keys = ("is_refused", "is_withheld", "is_named", "wrong", "is_silent")
        counts = [len(own), *(sum(bool(row[key]) for row in own) for key in keys)]
        print(f"{kind:24}" + "".join(f"{count:7}" for count in counts))
    clean = [row for row in rows if row["kind"].startswith("clean")]
    growths = np.array([row["growth"] for row in clean])
    print(
        f"\nOf {len(clean)} clean records, {sum(row['is_warned'] for row in clean)} have a warning "
        f"of these kinds, and {np.sum(growths > 1.2)} an interval that grew by over 20%. The "
        f"median growth is {np.median(growths) - 1:.1%}, and the most {growths.max() - 1:.1%}."
    )


if __name__ == "__main__":
    main()
