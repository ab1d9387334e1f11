"""Motions that lag the known waves: by their clock, by a sensor's filter, or by their loads."""

from collections.abc import Iterator
from functools import partial
from typing import Any, ClassVar

import equinox as eqx
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array

from diffsea import Waves
from diffsea.sensors import passed_through
from identification.alternatives.base import AbstractAlternative, Proposal
from identification.alternatives.scoring import best_of
from identification.estimates.estimates import Estimates
from identification.likelihood.base import ONE_PIECE
from identification.likelihood.extension import MOST_DRIFT, AbstractExtension
from identification.likelihood.function import Numbers
from identification.likelihood.unknowns import Unknown
from identification.problem.setup import Setup
from identification.summary import Finding


class Clock(AbstractExtension):
    """The motions come `clock_lag` s late at first, and `clock_drift` s later with each second.
    `period` is the waves' in s."""

    needs_even_times: ClassVar = True

    period: float

    def unknowns(self, record: int) -> list[Unknown]:
        return [
            Unknown.normal("clock_lag", record, 0, self.period / 2, unit="s"),
            Unknown.normal("clock_drift", record, 0, MOST_DRIFT / 2, lower=-MOST_DRIFT, unit=""),
        ]

    def distorted(self, ts: Array, channels: Array, numbers: Numbers) -> Array:
        def gain(omega: Array) -> Array:
            return jnp.exp(1j * omega * numbers["clock_lag"])

        return jnp.stack([passed_through(gain, ts, channel) for channel in channels])

    def true_times(self, ts: Array, numbers: Numbers) -> Array:
        return ts - numbers["clock_drift"] * (ts - ts[0])


def _gain(lag: Array, droop: Array, bend: Array, omega: Array) -> Array:
    return jnp.exp(1j * omega * (lag + bend * omega**2)) / (1 + droop * omega**2)


class Filters(AbstractExtension):
    """Well below its cutoff, any low-pass filter is a lag of `lag + bend omega^2` s, and a loss of
    `droop omega^2` of the size. Each channel has the filter that `labels` names for it. `period`
    is the waves' in s."""

    needs_even_times: ClassVar = True

    labels: tuple[str, ...] = eqx.field(static=True)
    period: float

    def unknowns(self, record: int) -> list[Unknown]:
        scale = self.period / 10
        parts = [("lag", "s", 5 * scale, -np.inf), ("droop", "s²", scale**2, 0.0)]
        return [
            Unknown.normal(f"{label}_{part}", record, 0, std, lower=lower, unit=unit)
            for label in dict.fromkeys(self.labels)
            for part, unit, std, lower in [*parts, ("bend", "s³", scale**3, -np.inf)]
        ]

    def distorted(self, ts: Array, channels: Array, numbers: Numbers) -> Array:
        def filtered(label: str, channel: Array) -> Array:
            own = (numbers[f"{label}_{part}"] for part in ("lag", "droop", "bend"))
            return passed_through(partial(_gain, *own), ts, channel)

        return jnp.stack(list(map(filtered, self.labels, channels)))


def _is_irregular(waves: Waves) -> bool:
    """In one frequency, a lag and a loss can stand for any error of the model."""
    omega, energy = np.asarray(waves.omega), np.asarray(waves.amplitude) ** 2
    if not waves.count:
        return False
    low, high = np.quantile(omega, [0.1, 0.9], weights=energy, method="inverted_cdf")
    return high - low > ONE_PIECE * low


def _measured(r: int, extension: Clock | Filters, estimates: Estimates) -> str:
    numbers = estimates.fit.comparisons[r].numbers
    if isinstance(extension, Filters):
        return ": " + ", ".join(
            f"{x} by {numbers[f'{x}_lag']:.3f} s" for x in dict.fromkeys(extension.labels)
        )
    first, last = numbers["clock_lag"] + numbers["clock_drift"] * np.array(
        [0, estimates.fit.comparisons[r].duration]
    )
    return f": by {first:.3f} s at the start and {last:.3f} s at the end"


_REMEDY = "Check the clocks, and give the sensor's `delay` or `cutoff_hz`."
_CAUSES = {
    "clock": "a late or drifting clock, or a filter, makes the motions lag the waves",
    "sensor_lag": "a filter or a delay in the sensor makes every channel lag the waves alike",
    "load_phase": "each motion has its own lag, which may be the hull's, a clock's or a filter's",
}


class Timing(AbstractAlternative):
    findings: ClassVar = {
        "clock": Finding("The motions' clock is late or drifts against the waves'", _REMEDY),
        "sensor_lag": Finding("One filter or delay acts on every channel", _REMEDY),
        "load_phase": Finding(
            "Each motion has its own lag behind the model's",
            "That is usual with the three-mode vessel. Give any filter or delay that you know of.",
        ),
    }

    def propose(self, estimates: Estimates) -> Iterator[Proposal]:
        """A lag adds a channel's rate to it; and a long one, or a filter, its acceleration too."""
        for r, comparison in estimates.fit.sample_by_sample():
            record, swing, c = comparison.record, comparison.prediction(), comparison.clearest
            if not _is_irregular(record.waves):
                continue
            ts, rates = record.ts, np.gradient(swing, record.ts, axis=1)
            radian = float(swing[c].std() / rates[c].std())
            lags, apart = radian * rates, np.eye(len(rates))[:, :, None]
            losses = radian * np.gradient(lags, ts, axis=1)
            period = 2 * np.pi * radian
            kinds: dict[str, tuple[Any, list]] = {
                "clock": (Clock(period), [lags, lags * (ts - ts[0]) / np.ptp(ts), losses]),
                "load_phase": (Filters(record.labels, period), [*apart * lags, *apart * losses]),
            }
            # One motion alone cannot tell the sensor's lag from the load's.
            if len(set(record.channels)) > 1:
                kinds["sensor_lag"] = Filters(("sensor",) * len(rates), period), [lags, losses]
            for code, (extension, changes) in kinds.items():
                if extension.unknowns(r)[0].name not in comparison.numbers:
                    columns = comparison.by_prediction(np.array(changes))
                    yield Proposal(
                        code,
                        f"In {record.name}, {_CAUSES[code]}",
                        (r,),
                        best_of(estimates.fit, [(code, columns)]),
                        partial(Setup.extended, records=[r], extension=extension),
                        measured=partial(_measured, r, extension),
                    )
