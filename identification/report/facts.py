"""What a report is of: the vessel, the trial's date, the records and their seas."""

import math
from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from diffsea.view import day, number
from identification.records.measurement import Measurement
from identification.summary import RecordSummary

_MOST_LISTED = 8


def few(words: Iterable[str]) -> str:
    """Each once, and only the first few."""
    words = list(dict.fromkeys(words))
    rest = len(words) - _MOST_LISTED
    return "; ".join(words[:_MOST_LISTED]) + f"; and {rest} more" * (rest > 0)


def logged_day(epoch: float | None, time: float) -> str | None:
    """The date at a time of a log in s, if its clock has one."""
    moment = pd.Timestamp((epoch or 0) + time, unit="s")
    return day(moment.date()) if epoch is not None and moment.year > 1971 else None


def date_of(record: Measurement) -> str | None:
    """As the user gave it, or else as the record's own clock has it."""
    given = record.options.date
    return day(given) if given else logged_day(record.epoch, record.window[0])


def _span(values: Sequence[float]) -> str:
    return " to ".join(dict.fromkeys(number(x, 2) for x in (min(values), max(values))))


def seas_of(records: Sequence[Measurement], summaries: Sequence[RecordSummary]) -> str:
    """In a few words, with their heights and periods. Estimated seas are given as one range."""
    pairs = zip(records, summaries, strict=True)
    words = [_given_sea(record) for record, own in pairs if not own.estimated_sea]
    if felt := [own.estimated_sea for own in summaries if own.estimated_sea]:
        hs, tp = _span([sea.hs for sea in felt]), _span([sea.tp for sea in felt])
        words.append(f"not measured; as the hull felt it, Hs {hs} m and Tp {tp} s")
    return few(words)


def _given_sea(record: Measurement) -> str:
    words, waves = record.options.kind.title, record.waves
    energy, omega = np.asarray(waves.amplitude) ** 2 / 2, np.asarray(waves.omega)
    if not energy.any():
        return words
    period = number(2 * math.pi * math.sqrt(energy.sum() / (energy @ omega**2)), 3)
    if waves.count == 1:
        return f"a regular wave, {number(math.sqrt(8 * energy.sum()), 3)} m high, of {period} s"
    return f"{words}, Hs {number(4 * math.sqrt(energy.sum()), 2)} m and Tz {period} s"
