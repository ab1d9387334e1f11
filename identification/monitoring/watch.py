"""GM from one window of a log."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from diffsea import AbstractVessel, InputError, SimulationError
from diffsea.base import StillRecordError, overlay
from identification.case import FitOptions, MonitorOptions
from identification.estimates.linearisation import Linearisation
from identification.findings.judgement import judged
from identification.likelihood.trial import trial_class
from identification.monitoring.history import Window
from identification.problem import trust
from identification.problem.plan import Plan
from identification.problem.preparation import prepare, with_guesses
from identification.problem.request import Request
from identification.problem.setup import own_values
from identification.records.measurement import Measurement
from identification.records.record import Record
from identification.result import FitResult
from identification.summary import Notice

_LEAST_FILLED = 0.7
# Warnings that leave a window without a GM.
_DISQUALIFYING = ("not_converged", "poor_fit", "unsteady_track", "weak_roll")
_CAUSES = ("no_resonance", "implausible")
Source = AbstractVessel | Mapping[str, Any]


def check_records(records: Sequence[Record], freed: FitOptions) -> None:
    """Raise `InputError` unless these could be monitored."""
    if len(records) != 1 or not trial_class(records[0].options).can_be_monitored:
        raise InputError('monitoring needs exactly one record, with sea = "unknown".')
    if records[0].options.names or records[0].options.is_held_out:
        raise InputError("a monitored record takes no free, priors or validate. Use [fit].")
    inertias = () if "kg" in freed.names else ("roll_inertia", "roll_gyradius")
    for name in ("mass", *inertias, "a44", "roll_period"):
        if name in freed.free and name not in freed.priors:
            raise InputError(f"GM cannot be told apart from {name}. Fix it, or give it a prior.")


def _loading(options: MonitorOptions, start: float, end: float) -> dict[str, float]:
    """The mean over a window, of values that are linear between entries and held beyond them."""
    entries, ts = options.loading, np.linspace(start, end, 201)
    times, names = [x.time for x in entries], entries[0].vessel if entries else ()
    return {n: float(np.interp(ts, times, [x.vessel[n] for x in entries]).mean()) for n in names}


def _motion(part: Measurement) -> tuple[float, float, float]:
    """A window's mean heel, and its RMS roll and heave. A rate has no mean heel to show."""
    roll = part.channels.index("roll")
    heel = np.nanmean(part.values[:, roll]) if part.orders[roll] == 0 else 0.0
    others = [part.channels.index(mode) for mode in ("heave", "pitch") if mode in part.channels]
    sizes = np.nanstd(part.values, axis=0)
    return float(heel), float(sizes[roll]), float(sizes[others[0]]) if others else np.nan


def _judged(window: Window, result: FitResult) -> Window:
    notes, gmt = result.warnings, (result.derived | result.parameters)["gmt"]
    weak = [n for n in notes if n.code == "weak_excitation" and "roll_period" in n.parameters]
    # One leg that rolls is enough.
    is_weak = len(weak) >= len(result.summary.records)
    codes = [note.code for note in notes] + (["weak_roll"] if is_weak else [])
    faults = [code for code in _DISQUALIFYING if code in codes]
    if gmt.status in ("unidentifiable", "at_bound"):
        faults.append(gmt.withheld if gmt.withheld in _CAUSES else gmt.status)
    if faults:
        return replace(window, status=faults[0], notes=notes)
    period, damping = result.derived["roll_period"], result.parameters["roll_damping_ratio"]
    return replace(
        window,
        status="ok",
        gmt=gmt,
        notes=notes,
        roll_period=period.value,
        period_error=(period.std or 0) / period.value,
        period_interval=period.interval,
        damping=damping if damping.interval else None,
    )


@dataclass(frozen=True)
class Watch:
    """What is fitted to each window, and how the log is cut into them."""

    vessel: AbstractVessel
    plan: Plan
    options: MonitorOptions

    @staticmethod
    def of(
        source: Source, record: Record, freed: FitOptions, options: MonitorOptions
    ) -> tuple["Watch", Measurement]:
        """With the record's measurement."""
        height = [] if "kg" in freed.names else ["gmt"]
        freed = freed.model_copy(update={"free": [*height, "roll_damping_ratio", *freed.free]})
        first = options.loading[0].vessel if options.loading else {}
        if isinstance(source, Mapping):
            source = overlay(overlay(source, record.options.vessel), first)
        vessel, (log,), plan = prepare(source, [record], freed)
        own = trust.gm_as_kg(vessel, own_values(vessel, log), plan.names)
        vessel = with_guesses(vessel.replace(**own).replace(**first), plan)
        if "roll" not in log.channels:
            raise StillRecordError(f"{log.name} has no roll, and GM needs it.")
        # A period that is only guessed from the breadth is no ground for a refusal.
        periods = 10 if "gmt" in plan.filled else 20
        if options.window < (least := periods * float(vessel.natural_period("roll"))):
            raise InputError(
                f"the window must hold 20 roll periods, or {least:.0f} s. Lengthen it."
            )
        return Watch(vessel, plan, options), log

    def empty(self, end: float) -> Window:
        """The window that ends then, as it is with no data."""
        start = end - self.options.window
        return Window(start, end, "too_little_data", loading=_loading(self.options, start, end))

    def window(
        self, log: Measurement, end: float, last: Linearisation | None
    ) -> tuple[Window, Linearisation | None]:
        """The window that ends then, and the fit that the next may start from, as this does from
        `last`."""
        window = replace(self.empty(end), epoch=log.epoch)
        step = float(np.median(np.diff(log.ts[:10_000])))
        part = log.between(window.start, end)
        filled = (~np.isnan(part.values)).sum(axis=0) * step / self.options.window
        if "roll" not in log.channels or filled[log.channels.index("roll")] < _LEAST_FILLED:
            return window, last
        part, changes = part.only(filled >= _LEAST_FILLED), {"vessel": {}}
        window = replace(window, motion=_motion(part))
        near = last if last and last.comparisons[0].record.readings == part.readings else None
        if near:
            changes["band"] = near.comparisons[0].measured.band  # pyright: ignore[reportAttributeAccessIssue]
        part = replace(part, notices=(), options=part.options.model_copy(update=changes))
        vessel, plan = self.vessel, self.plan.model_copy(update={"notices": []})
        try:
            loaded = vessel.replace(**window.loading)
            request = Request.of(loaded, [part], plan)
            # Another leg has another sea.
            near = (
                near if near and len(request.setup.records) == len(near.comparisons) == 1 else None
            )
            result = FitResult(*judged(request, lambda *_: None, near=near))
        except (InputError, SimulationError) as error:
            note = Notice(code="failed", cause=str(error))
            return replace(window, status="failed", notes=[note]), None
        window = _judged(window, result)
        return window, result.estimates.fit if window.gmt else None
