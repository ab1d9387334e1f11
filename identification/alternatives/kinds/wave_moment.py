"""A roll moment in known waves whose size, shape or phase is not the model's.

Left fixed, a wrong phase bends GM by about twice the damping ratio for each radian.
"""

from collections.abc import Iterator
from typing import ClassVar

from identification.alternatives.base import AbstractAlternative, Proposal
from identification.case import Prior
from identification.estimates.estimates import Estimates
from identification.summary import Finding
from identification.wording import listed

# The standard deviations of the priors. The centre's is over the length.
_STDS = {
    "roll_slope_factor": 0.5,
    "roll_slope_linear": 0.3,
    "roll_slope_quadratic": 0.05,
    "roll_moment_centre": 0.15,
    "roll_moment_span": 0.25,
    "roll_moment_lag": 0.1,
}
# The share of roll that the model may miss, in a sea of at least so many components.
_MISSED, _IRREGULAR = 0.05, 10


class WaveMoment(AbstractAlternative):
    findings: ClassVar = {
        "load_freed": Finding("The roll moment missed the hull's, and its shape was fitted")
    }

    def propose(self, estimates: Estimates) -> Iterator[Proposal]:
        fit = estimates.fit
        vessel = estimates.fit.setup.vessel
        options = estimates.fit.setup.options
        is_missed = any(
            mode == "roll" and error > _MISSED and x.record.waves.count >= _IRREGULAR
            for x in (fit.comparisons[r] for r in fit.fitted)
            for mode, error in zip(x.record.channels, x.noise.model_error, strict=True)
        )
        if not is_missed or "roll_slope_factor" not in vessel.given():
            return
        taken = {x.name for x in fit.unknowns if x.role == "parameter"}
        scales = {"roll_moment_centre": float(vessel.value("length"))}
        priors = {
            name: Prior(mean=float(vessel.value(name)), std=std * scales.get(name, 1))
            for name, std in _STDS.items()
            if name not in taken
        }
        if priors:
            yield Proposal(
                "load_freed",
                "The model's roll moment missed the hull's, which would have bent GM. So "
                f"{listed(priors)} were fitted too, under weak priors about their given values",
                enlarged=lambda setup: setup.with_options(priors=options.priors | priors),
                is_required=True,
                parameters=tuple(priors),
            )
