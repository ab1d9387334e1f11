"""A channel that has the other sign, or another unit, than its record says.

A unit or a sign is never guessed. The fit shows whether that is the cause, and nothing is then
concluded of that mode.
"""

from collections.abc import Iterator
from functools import partial
from typing import Any, ClassVar

import numpy as np
from scipy import special

from diffsea.base import ROTATIONS
from identification.alternatives.base import AbstractAlternative, Proposal
from identification.estimates.estimates import Estimates
from identification.problem.setup import Setup
from identification.records.channels import sign_of
from identification.summary import Finding
from identification.wording import listed

_OF_ANGLES = {np.pi / 180: "in radians, under a unit of degrees"}
_OF_LENGTHS = {1e2: "in cm", 1e3: "in mm", 1e-2: "in m, under cm", 1e-3: "in m, under mm"}
# First guesses and the model's load may well miss a motion's size by this factor.
_MISSED_BY = 4.0
# The fall in the loss that rejects a sign at one in ten thousand.
_DECISIVE = special.chdtri(1, 1e-4) / 2


def _divided(factors: dict[tuple[int, int], float], setup: Setup) -> Setup:
    """Each factor is by its record and channel."""
    records = list(setup.records)
    for (r, c), factor in factors.items():
        records[r] = records[r].scaled(c, 1 / factor)
    return setup.changed(records=records)


def _is_no_worse(places: Any, smaller: Estimates, larger: Estimates) -> bool:
    before, after = ([x.fit.comparisons[r].nrmse[c] for r, c in places] for x in (smaller, larger))
    return bool(np.mean(after) < 1.1 * np.mean(before))


def _is_likelier(smaller: Estimates, larger: Estimates) -> bool:
    inflation = max(x.max() for x in larger.fit.optimum.inflations.values())
    return larger.fit.optimum.white_loss < smaller.fit.optimum.white_loss - _DECISIVE * inflation


def _unit_slips(estimates: Estimates) -> Iterator[Proposal]:
    factors, causes, modes = {}, [], {}
    for r in estimates.fit.fitted:
        record, ratios = estimates.fit.setup.records[r], estimates.fit.comparisons[r].size_ratios()
        for c, ratio in enumerate(() if ratios is None else ratios):
            for factor, words in (
                _OF_ANGLES if record.channels[c] in ROTATIONS else _OF_LENGTHS
            ).items():
                if 1 / _MISSED_BY < ratio / factor < _MISSED_BY and (r, c) not in factors:
                    factors[r, c], modes[record.channels[c]] = factor, None
                    causes.append(
                        f"In {record.name}, {record.labels[c]} is {ratio:.2g} times what these "
                        f"waves should give. Is it {words}?"
                    )
    if factors:
        yield Proposal(
            "implausible",
            f"{' '.join(causes)} It is drawn as if it were, and the estimates of {listed(modes)} "
            "are withheld",
            enlarged=partial(_divided, factors),
            is_confirmed=partial(_is_no_worse, list(factors)),
            remedy="Check its unit, and the waves' height and direction.",
            is_near=False,
            withholds=tuple(modes),
        )


def _reversals(estimates: Estimates) -> Iterator[Proposal]:
    """A convention holds for a whole campaign, so only a misfit of most of it counts."""
    by_label = {}
    for r in estimates.fit.fitted:
        x = estimates.fit.comparisons[r]
        for c, is_suspect in enumerate(x.may_be_reversed()):
            by_label.setdefault(x.record.labels[c], []).append((r, c, is_suspect, x.variances[c]))
    for label, rows in by_label.items():
        places = [(r, c) for r, c, is_suspect, _ in rows if is_suspect]
        is_most = np.average([x[2] for x in rows], weights=[x[3] for x in rows]) > 0.5
        if places and (is_most or len(rows) <= 3):
            records = [estimates.fit.setup.records[r] for r, _ in places]
            sign = -sign_of(records[0].readings[places[0][1]], records[0].options)
            mode = records[0].channels[places[0][1]]
            yield Proposal(
                "sign_reversed",
                f"In {listed(x.name for x in records)}, {label} fits better with its sign "
                f"reversed. It is drawn so, and the estimates of {mode} are withheld",
                enlarged=partial(_divided, dict.fromkeys(places, -1.0)),
                is_confirmed=_is_likelier,
                remedy=f"Check the sensor's convention, and set signs = {{ {label} = {sign} }}; or "
                "check the waves' direction.",
                is_near=False,
                withholds=(mode,),
            )


class ChannelScale(AbstractAlternative):
    findings: ClassVar = {
        "sign_reversed": Finding(
            "A channel fits better with its other sign, and its mode is withheld",
            "Check the sensor's convention, and set `signs`.",
        )
    }

    def propose(self, estimates: Estimates) -> Iterator[Proposal]:
        yield from _unit_slips(estimates)
        yield from _reversals(estimates)
