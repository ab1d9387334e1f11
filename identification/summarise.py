"""Gathering a fit's estimates into its summary."""

import numpy as np

from diffsea.conventions import MODES
from diffsea.models import PARAMETERS
from identification.estimates import Estimates, Judged
from identification.records.release import extremes
from identification.spectral.comparison import SpectralComparison
from identification.spectral.model import SpectralModel
from identification.spectral.sea import estimated_sea
from identification.summary import Channel, Estimate, FullScale, Notice, RecordSummary, Summary
from identification.temporal.model import TimeComparison
from identification.temporal.prediction import DELAY, state_name


def _plain(judged: dict[str, Judged]) -> dict[str, Estimate]:
    return {name: item.estimate for name, item in judged.items()}


def _nuisances(estimates: Estimates, r: int) -> dict[str, Estimate]:
    fit, found = estimates.fit, {}
    for unknown in fit.problem.models[r].nuisances:
        if unknown.name == DELAY or unknown.name in PARAMETERS:
            place = fit.columns[r][unknown.name]
            value, spread = (
                fit.values[place],
                estimates.posterior.spread(fit.gradient({place: 1.0})),
            )
            found[unknown.name] = Estimate(
                value=value,
                std=spread.std,
                interval=(value - spread.half_width, value + spread.half_width),
                unit="s" if unknown.name == DELAY else "",
                status="prior"
                if unknown.prior and spread.std > unknown.prior.std / 2**0.5
                else "identified",
            )
    return found


def _record(estimates: Estimates, r: int) -> RecordSummary:
    fit = estimates.fit
    model, comparison = fit.problem.models[r], fit.comparisons[r]
    record, own = model.measurement, model.own_values(fit.values)
    summary = RecordSummary(
        file=record.name,
        sea=record.options.sea,
        window=record.window,
        channels={},
        parameters=estimates.owned_by(r),
        derived=_plain(estimates.by_record[r]),
        equivalent_damping={},
        validation=record.options.is_held_out,
        nuisances=_nuisances(estimates, r),
        left_out=list(record.left_out),
        log=record.log,
        reflection=record.reflection,
    )
    for c, (mode, agreement) in enumerate(zip(record.channels, comparison.channels, strict=True)):
        summary.channels[mode] = Channel(
            quantity=record.quantity(c)[0],
            nrmse=agreement.nrmse,
            samples=agreement.samples,
            offset=own.get(state_name("offset", mode), float(np.nanmean(record.values[:, c]))),
            initial_value=own.get(state_name("value", mode)),
            initial_rate=own.get(state_name("rate", mode)),
        )
        if isinstance(comparison, SpectralComparison):
            summary.channels[mode].within_scatter = float(comparison.within_scatter[c])
        elif (
            isinstance(comparison, TimeComparison)
            and record.is_decay
            and not agreement.is_silent
            and mode in MODES
        ):
            omega = 2 * np.pi / summary.derived[f"{mode}_period"].value
            swing = comparison.swing[c] / omega ** record.orders[c]
            heights, most = np.abs(swing[extremes(swing)]), np.abs(swing).max()
            amplitudes = np.linspace(heights.min() if len(heights) > 2 else 0.1 * most, most, 12)
            summary.equivalent_damping[mode] = estimates.equivalent_damping(r, mode, amplitudes)
    if isinstance(model, SpectralModel):
        summary.band, summary.speed = model.measured.band, model.passage.speed
        if record.options.sea == "unknown":
            summary.estimated_sea = estimated_sea(model, estimates.posterior)
    return summary


def _pooled_nrmse(estimates: Estimates) -> dict[str, float]:
    """Over the fitted records that measure a mode most directly: in time if any does."""
    sums: dict[str, dict[tuple[bool, int], np.ndarray]] = {}
    for r in estimates.fit.problem.fitted:
        comparison = estimates.fit.comparisons[r]
        record = comparison.record
        for mode, order, x in zip(record.channels, record.orders, comparison.channels, strict=True):
            kinds, kind = sums.setdefault(mode, {}), (record.options.is_spectral, order)
            kinds[kind] = kinds.get(kind, 0) + np.array([x.nrmse**2, 1]) * x.samples * x.variance
    return {mode: float(np.divide(*kinds[min(kinds)]) ** 0.5) for mode, kinds in sums.items()}


def _full_scale(estimates: Estimates, summary: Summary, scale: float) -> FullScale:
    problem = estimates.fit.problem
    model_rho = float(problem.vessel.value("rho"))
    rho = problem.options.full_scale_rho or model_rho

    def scaled(table: dict[str, Estimate]) -> dict[str, Estimate]:
        larger = {}
        for name, x in table.items():
            description = estimates.descriptions[name]
            factor = scale**description.froude * (rho / model_rho if description.by_density else 1)
            larger[name] = x.model_copy(
                update={
                    "value": x.value * factor,
                    "std": x.std and x.std * factor,
                    "interval": x.interval and (x.interval[0] * factor, x.interval[1] * factor),
                }
            )
        return larger

    return FullScale(
        scale=scale,
        rho=rho,
        parameters=scaled(summary.parameters),
        derived=scaled(summary.derived),
        records=[scaled(record.parameters | record.derived) for record in summary.records],
    )


def summarise(estimates: Estimates, warnings: list[Notice]) -> Summary:
    """What `result.json` holds."""
    fit = estimates.fit
    summary = Summary(
        converged=fit.optimum.converged,
        iterations=fit.optimum.iterations,
        parameters=estimates.owned_by(None),
        covariance=estimates.covariance(),
        derived=_plain(estimates.derived),
        fixed={
            given.label: given.value
            for column, given in fit.fixed_columns().items()
            if given.name in PARAMETERS and fit.slopes[:, column].any()
        },
        records=[_record(estimates, r) for r in range(len(fit.problem.models))],
        nrmse=_pooled_nrmse(estimates),
        warnings=warnings,
    )
    if (scale := fit.problem.options.scale) is not None:
        summary.full_scale = _full_scale(estimates, summary, scale)
    return summary
