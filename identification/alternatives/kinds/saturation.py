"""A sensor that cuts off the largest motions, with too much noise for that to show as repeats."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import ClassVar

import numpy as np

from identification.alternatives.base import AbstractAlternative, Proposal
from identification.alternatives.scoring import best_of
from identification.estimates.estimates import Estimates
from identification.problem.setup import Setup
from identification.records import faults
from identification.summary import Finding

# The limits that are tried, over the largest reading.
_LEVELS = np.array([0.7, 0.85])


def _without_crests(r: int, c: int, is_cut: np.ndarray, setup: Setup) -> Setup:
    record = setup.records[r]
    values = np.where(is_cut[:, None] & (np.arange(len(record.labels)) == c), np.nan, record.values)
    left_out = *record.left_out, *faults.left_out(record.labels[c], record.ts, "clipped", is_cut)
    return setup.with_record(r, replace(record, values=values, left_out=left_out))


class Saturation(AbstractAlternative):
    findings: ClassVar = {
        "clipped": Finding("A channel reaches the end of its sensor's range", "Set a wider range.")
    }

    def propose(self, estimates: Estimates) -> Iterator[Proposal]:
        """A limit shows as crests that fall short by as much as the prediction passes it."""
        for r, comparison in estimates.fit.sample_by_sample():
            record, c, swings = comparison.record, comparison.clearest, comparison.prediction()
            if any(
                x.reason == "clipped" and x.channel == record.labels[c] for x in record.left_out
            ):
                continue
            swing, (ts, residuals) = swings[c], comparison.misfit(c)
            residuals, own = np.interp(record.ts, ts, residuals), np.eye(len(swings))[:, [c]]
            variants = []
            for level in np.abs(swing + residuals).max() * _LEVELS:
                if np.count_nonzero(beyond := np.maximum(np.abs(swing) - level, 0)) > 3:
                    shapes = np.sign(swing) * [beyond, beyond**2 / level]
                    variants.append((level, comparison.by_prediction(shapes[:, None] * own)))
            if not (score := best_of(estimates.fit, variants)):
                continue
            heights = np.abs(swing[is_cut := np.abs(swing) > score.key])
            # A limit leaves the crests flatter than the prediction's, and never sharper.
            if (np.sign(swing) * residuals)[is_cut] @ (heights - heights.mean()) < 0:
                cause = f"In {record.name}, the crests of {record.labels[c]} are cut off"
                yield Proposal(
                    "clipped", cause, (r,), score, partial(_without_crests, r, c, is_cut)
                )
