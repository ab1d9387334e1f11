"""Gathering a fit's estimates into its summary."""

import numpy as np

from diffsea.base.conventions import MODES
from identification.inference.campaign import conditions
from identification.inference.estimates import Estimates, Judged
from identification.inference.plausibility import impossible_sea
from identification.likelihood.temporal.function import DELAY
from identification.records.peaks import find_peaks
from identification.summary import Channel, Estimate, FullScale, Notice, RecordSummary, Summary


def _results(estimates: Estimates, judged: dict[str, Judged]) -> dict[str, Estimate]:
    """Without those of a mode whose numbers were only guessed."""
    guessed = {
        mode for name in estimates.fit.problem.options.guessed for mode in estimates.modes_of(name)
    }
    return {
        name: x.estimate for name, x in judged.items() if not estimates.modes_of(name) & guessed
    }


def _nuisance(estimates: Estimates, index: int, unit: str) -> Estimate:
    fit, prior = estimates.fit, estimates.fit.unknowns[index].prior
    value, spread = fit.values[index], estimates.posterior.spread(fit.gradient({index: 1}))
    return Estimate(
        value=value,
        std=spread.std,
        interval=(value - spread.half_width, value + spread.half_width),
        unit=unit,
        status="prior" if prior and spread.std > prior.std / 2**0.5 else "identified",
    )


def _shared_nuisances(estimates: Estimates) -> dict[str, Estimate]:
    return {
        name: _nuisance(estimates, index, estimates.descriptions[name].unit)
        for name, index in estimates.fit.unknowns.of_record(None).items()
        if index not in estimates.parameters
    }


def _nuisances(estimates: Estimates, r: int) -> dict[str, Estimate]:
    fit = estimates.fit
    disturbances = fit.likelihoods[r].measurement.disturbances
    units = {DELAY: "s"} | {x.name: x.unit for each in disturbances for x in each.nuisances()}
    units |= {name: description.unit for name, description in estimates.descriptions.items()}
    names = [unknown.name for unknown in fit.likelihoods[r].nuisances if unknown.name in units]
    return {name: _nuisance(estimates, fit.columns[r][name], units[name]) for name in names}


def _record(estimates: Estimates, r: int) -> RecordSummary:
    fit = estimates.fit
    likelihood, comparison = fit.likelihoods[r], fit.comparisons[r]
    record = likelihood.measurement
    summary = RecordSummary(
        file=record.name.removesuffix(f", {record.part}"),
        part=record.part,
        condition=record.options.condition,
        sea=record.options.sea,
        window=record.window,
        channels={},
        parameters=estimates.owned_by(r),
        derived=_results(estimates, estimates.by_record[r]),
        equivalent_damping={},
        validation=record.options.is_held_out,
        nuisances=_nuisances(estimates, r),
        left_out=list(record.left_out),
        log=record.log,
        reflection=record.reflection,
    )
    for c, (mode, agreement) in enumerate(zip(record.channels, comparison.channels, strict=True)):
        summary.channels[record.labels[c]] = Channel(
            quantity=record.quantity(c)[0],
            nrmse=agreement.nrmse,
            samples=agreement.samples,
            offset=float(np.nanmean(record.values[:, c])),
        )
        if mode in MODES and mode not in summary.equivalent_damping:
            period = estimates.derived_of(r)[f"{mode}_period"]
            amplitudes = comparison.free_amplitudes(c, period.value)
            if amplitudes is not None and not period.withheld:
                summary.equivalent_damping[mode] = estimates.equivalent_damping(r, mode, amplitudes)
    if record.is_decay and "roll" in record.channels:
        c = record.channels.index("roll")
        summary.peaks = find_peaks(*record.channel(c), record.orders[c])
    likelihood.describe(summary, comparison, fit.values, estimates.posterior.covariance_by)
    return summary


def _pooled_nrmse(estimates: Estimates) -> dict[str, float]:
    """Over the fitted records that measure a mode most directly: in time if any does."""
    sums: dict[str, dict[tuple[bool, int], np.ndarray]] = {}
    for r in estimates.fit.objective.fitted:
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
            # A field with no unit cannot be scaled.
            if not np.isnan(description.froude):
                density_ratio = rho / model_rho if description.by_density else 1
                larger[name] = x.times(scale**description.froude * density_ratio)
        return larger

    for condition in summary.conditions:
        with_units = {n: x for n, x in condition.estimates.items() if n in estimates.descriptions}
        condition.full_scale = scaled({name: x for name, x in with_units.items() if x.unit})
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
        derived=_results(estimates, estimates.derived),
        fixed={
            given.label: given.value
            for column, given in fit.fixed_columns().items()
            if given.name in estimates.descriptions and fit.jacobian[:, column].any()
        },
        records=[_record(estimates, r) for r in range(len(fit.likelihoods))],
        nrmse=_pooled_nrmse(estimates),
        warnings=warnings,
        nuisances=_shared_nuisances(estimates),
        hull_error=fit.problem.hull_error,
    )
    for r, record in enumerate(summary.records):
        if notice := impossible_sea(estimates, r, record):
            record.estimated_sea = None
            summary.warnings.append(notice)
    summary.conditions = conditions(estimates, summary.records)
    if (scale := fit.problem.options.scale) is not None:
        summary.full_scale = _full_scale(estimates, summary, scale)
    return summary
