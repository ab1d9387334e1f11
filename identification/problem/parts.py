"""A record's parts, which are fitted together: each free decay in it, or each steady leg."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from diffsea import AbstractVessel
from diffsea.base import located
from identification.likelihood.trial import trial_class
from identification.records.measurement import Measurement
from identification.summary import Notice

_FAULTS = {"gap": "gaps", "spike": "spikes", "frozen": "frozen stretches"}


def fault_notices(record: Measurement) -> Iterator[Notice]:
    """Of the samples that are left out."""
    counts = Counter((x.reason, x.channel) for x in record.left_out if x.reason in _FAULTS)
    faults = [f"{_FAULTS[reason]} in {mode} ({n})" for (reason, mode), n in counts.items()]
    if faults:
        cause = f"Left out of {record.name}: {', '.join(faults)}. The report shows where."
        yield Notice(code="left_out", cause=cause)


def handling_notices(record: Measurement) -> Iterator[Notice]:
    """Of the stretches in which a sensor was in someone's hand."""
    spans = sorted({(x.start, x.end) for x in record.left_out if x.reason == "handled"})
    if spans:
        times = ", ".join(f"{start:,.0f} to {end:,.0f}" for start, end in spans[:8])
        more = f" and {len(spans) - 8} more times" * (len(spans) > 8)
        cause = f"In {record.name}, the sensor was handled from {times} s{more}. That is left out."
        yield Notice(code="handled", cause=cause)


def in_parts(
    records: Sequence[Measurement], vessel: AbstractVessel
) -> tuple[list[Measurement], list[Notice]]:
    """Each record's first part in that record's place, and then the other parts; and all that is to
    be said of the records."""
    firsts, others, notices = [], [], []
    kinds = [trial_class(record.options) for record in records]
    for number, (record, kind) in enumerate(zip(records, kinds, strict=True)):
        with located(record.name):
            (parts, own), word = kind.parts(record, vessel, kinds.count(kind)), kind.part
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
