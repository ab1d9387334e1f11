"""Which of a log's channels of surge, sway and yaw are fitted. A fit can do without them."""

from collections.abc import Mapping
from itertools import compress

import numpy as np

from identification.likelihood.sensor_errors import with_unknown_heights
from identification.likelihood.spectral.periodogram import periodogram
from identification.records.measurement import Measurement
from identification.summary import Notice
from identification.wording import listed

# Of the samples that heave, roll and pitch have; and of the bins.
_LEAST_PRESENT, _LEAST_BINS = 0.9, 10
Chosen = tuple[Measurement, list[Notice]]


def _only(record: Measurement, is_kept: np.ndarray, why: str) -> Chosen:
    if is_kept.all():
        return record, []
    names = listed(compress(record.labels, ~is_kept))
    cause = f"From {record.name}, the fit leaves out {names}: {why}."
    remedy = "Check that sensor, if she should move that way in this sea."
    return record.only(is_kept), [Notice(code="horizontal_left_out", cause=cause, remedy=remedy)]


def without_broken(record: Measurement) -> Chosen:
    """A spectrum needs every channel at once, so one with many gaps would cost the others'."""
    is_present = ~np.isnan(record.values)
    whole = is_present[is_present[:, record.is_vertical].all(axis=1)]
    is_kept = whole.sum(axis=0) >= _LEAST_PRESENT * len(whole)
    return _only(record, is_kept, "too many samples are missing")


def as_fitted(leg: Measurement, periods: Mapping[str, float]) -> Chosen:
    """With those that the waves move."""
    if leg.is_vertical.all():
        return leg, []
    bins = periodogram(leg, np.array(list(periods.values()))).has_a_say.sum(axis=0)
    is_kept = leg.is_vertical | (bins >= _LEAST_BINS)
    leg, notices = _only(leg, is_kept, "the waves do not show there")
    return with_unknown_heights(leg), notices
