"""A record's parts, which are fitted together: each free decay in it, or each steady leg."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from diffsea import AbstractVessel, InputError, Track
from diffsea.base.errors import located
from diffsea.waves.track import passage
from identification.records.decays import find_decays
from identification.records.legs import find_legs
from identification.records.measurement import LEAST_SAMPLES, Measurement
from identification.summary import Notice

# Each leg has a sea of its own to fit, and the time grows faster than their number.
_MOST_LEGS = 12
# A leg needs this many roll periods with every channel present.
_LEAST_PERIODS = 20
_FAULTS = {"gap": "gaps", "spike": "spikes", "frozen": "frozen stretches"}


def _decays(record: Measurement) -> tuple[list[Measurement], list[Notice]]:
    decays, notices = find_decays(record.ts, record.values, record.breaks), []
    for decay in decays:
        if not decay.is_largest:
            message = (
                f"In {record.name}, the largest motion is not a free decay, and may be the sensor "
                f"being handled. The decay from {decay.start:.6g} to {decay.end:.6g} s is used."
            )
            notices.append(Notice(code="not_free", message=message))
    parts = [record.between(decay.start, decay.end) for decay in decays]
    if any((~np.isnan(part.values)).sum(axis=0).min() < LEAST_SAMPLES for part in parts):
        raise InputError("no free decay was found after the largest motion. Give a `window`.")
    return parts, notices


def _is_long_enough(leg: Measurement, period: float) -> bool:
    present = np.count_nonzero(~np.isnan(leg.values).any(axis=1))
    if present < LEAST_SAMPLES:
        return False
    return bool(present * np.median(np.diff(leg.ts)) >= _LEAST_PERIODS * period)


def _legs(
    record: Measurement, vessel: AbstractVessel, most: int
) -> tuple[list[Measurement], list[Notice]]:
    modes = ["roll"] if "roll" in record.channels else record.channels
    period = max(float(vessel.natural_period(mode)) for mode in modes)
    start, end = record.window
    edges = [start, *(time for time in record.breaks if start < time < end), end]
    length = float(vessel.value("length"))
    spans = [x for rest in pairwise(edges) for x in find_legs(record.track, rest, period, length)]
    legs = []
    for span in spans if spans != [record.window] else ():
        run = passage(record.track, *span)
        track = Track.straight(heading=run.heading, speed=run.speed)
        leg = replace(record.between(*span), track=track)
        has_coefficients = "database" in leg.options.vessel or vessel.suits_speed(run.speed)
        if has_coefficients and _is_long_enough(leg, period):
            legs.append(leg)
    if not legs:
        return [record], []
    legs = sorted(sorted(legs, key=lambda leg: -len(leg.ts))[:most], key=lambda leg: leg.window)
    share = sum(np.ptp(leg.window) for leg in legs) / (end - start)
    message = (
        f"{record.name} is cut at its turns and changes of speed. "
        f"{f'Its {len(legs)} legs' if len(legs) > 1 else 'One leg'}, {share:.0%} of its time, "
        f"{'are fitted together' if len(legs) > 1 else 'is fitted'}."
    )
    if len(legs) == most < len(spans):
        message += " Those are the longest; `diffsea monitor` goes through them all."
    return legs, [Notice(code="legs", message=message)]


def fault_notices(record: Measurement) -> Iterator[Notice]:
    """Of the samples that are left out."""
    counts = Counter((x.reason, x.channel) for x in record.left_out if x.reason in _FAULTS)
    faults = [f"{_FAULTS[reason]} in {mode} ({n})" for (reason, mode), n in counts.items()]
    if faults:
        message = f"Left out of {record.name}: {', '.join(faults)}. The report shows where."
        yield Notice(code="left_out", message=message)


def handling_notices(record: Measurement) -> Iterator[Notice]:
    """Of the stretches in which a sensor was in someone's hand."""
    spans = sorted({(x.start, x.end) for x in record.left_out if x.reason == "handled"})
    if spans:
        times = ", ".join(f"{start:,.0f} to {end:,.0f}" for start, end in spans[:8])
        more = f" and {len(spans) - 8} more times" * (len(spans) > 8)
        message = (
            f"In {record.name}, the sensor was handled from {times} s{more}. That is left out."
        )
        yield Notice(code="handled", message=message)


def in_parts(
    records: Sequence[Measurement], vessel: AbstractVessel
) -> tuple[list[Measurement], list[Notice]]:
    """Each record's first part in that record's place, and then the other parts; and all that is to
    be said of the records."""
    firsts, others, notices = [], [], []
    most = max(_MOST_LEGS // max(sum(x.options.is_spectral for x in records), 1), 1)
    for number, record in enumerate(records):
        parts, own, word = [record], [], "decay" if record.is_decay else "leg"
        with located(record.name):
            if record.is_decay and record.options.window is None:
                parts, own = _decays(record)
            elif record.options.is_spectral:
                parts, own = _legs(record, vessel, most)
        if len(parts) > 1:
            parts = [
                replace(x, name=f"{x.name}, {word} {i}", part=f"{word} {i}", part_of=number)
                for i, x in enumerate(parts, 1)
            ]
        firsts.append(replace(parts[0], part_of=None))
        others += parts[1:]
        notices += [*record.notices, *handling_notices(record), *own]
        notices += [notice for part in parts for notice in fault_notices(part)]
    return firsts + others, notices
