"""A larger model that diffsea lacks is one file: this one."""

from typing import ClassVar

import jax.numpy as jnp
import numpy as np
import pytest

from identification import AbstractAlternative, Finding, RollMoment, fit
from tests import spoiled

FREE = ["gmt", "roll_damping_ratio", "roll_quadratic_damping"]


class Ripple(RollMoment):
    """The moment of a corrugated side, which repeats every four degrees."""

    names: ClassVar = ("ripple",)

    def shapes(self, now):
        return [-jnp.sin(now["roll"] * 90)]


class CorrugatedSide(AbstractAlternative):
    findings: ClassVar = {"corrugated": Finding("The side is corrugated", "Fair it.")}

    def propose(self, estimates):
        for parts in estimates.fit.rolling():
            variants, cause = [Ripple(*RollMoment.scales(parts))], "her side has ripples"
            yield from RollMoment.proposals(estimates, parts, variants, "corrugated", cause)


def fitted(size):
    def arm(roll):
        return 0.8 * roll + size * np.sin(90 * roll)

    trial = spoiled.decay(np.random.default_rng(0), righting_arm=arm, noise=0.02)
    return fit(trial.vessel(), trial.record(), free=FREE, alternatives=[CorrugatedSide()])


def test_it_is_scored_adopted_and_worded_as_diffseas_own_are():
    result = fitted(0.0003)
    assert result.parameters["gmt"].value == pytest.approx(0.8, abs=3e-4)
    assert result.parameters["gmt"].std < 2e-4
    (warning,) = (x for x in result.warnings if x.code == "corrugated")
    assert (warning.cause, warning.remedy) == (
        "In run.csv, her side has ripples. The fit allows for that.",
        "Fair it.",
    )


def test_it_costs_a_clean_record_nothing():
    assert [x.code for x in fitted(0).warnings] == ["assumed_exact"]
