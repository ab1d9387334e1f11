"""Gathering a fit's estimates into its summary."""

import numpy as np

from diffsea.local_wave.parameters import PARAMETERS
from identification.estimates import Estimates, Judged
from identification.prediction import state_name
from identification.records.release import extremes
from identification.search import Optimum
from identification.summary import Channel, Estimate, FullScale, Notice, RecordSummary, Summary


def _plain(judged: dict[str, Judged]) -> dict[str, Estimate]:
    return {name: item.estimate for name, item in judged.items()}


def _record(estimates: Estimates, r: int) -> RecordSummary:
    fit = estimates.fit
    record, own = fit.problem.models[r].measurement, fit.problem.models[r].own_values(fit.values)
    channels, damping = {}, {}
    for c, (mode, misfit) in enumerate(zip(record.channels, fit.misfits[r], strict=True)):
        offset = own[state_name("offset", mode)]
        channels[mode] = Channel(
            nrmse=misfit.nrmse,
            samples=len(misfit.ts),
            offset=offset,
            initial_value=own[state_name("value", mode)],
            initial_rate=own[state_name("rate", mode)],
        )
        if record.is_decay and (r, mode) not in fit.silent:
            swing = fit.predictions[r].motion[c] - offset
            heights = np.abs(swing[extremes(swing)])
            most = np.abs(swing).max()
            least = heights.min() if len(heights) > 2 else 0.1 * most
            damping[mode] = estimates.equivalent_damping(r, mode, np.linspace(least, most, 12))
    return RecordSummary(
        file=record.name,
        sea=record.options.sea,
        window=record.window,
        channels=channels,
        parameters=estimates.owned_by(r),
        derived=_plain(estimates.by_record[r]),
        equivalent_damping=damping,
    )


def _pooled_nrmse(estimates: Estimates) -> dict[str, float]:
    sums: dict[str, np.ndarray] = {}
    for model, misfits in zip(estimates.fit.problem.models, estimates.fit.misfits, strict=True):
        for mode, misfit in zip(model.measurement.channels, misfits, strict=True):
            squares = np.array([misfit.nrmse**2, 1]) * len(misfit.ts) * misfit.variance
            sums[mode] = sums.get(mode, 0) + squares
    return {mode: float(np.sqrt(left / whole)) for mode, (left, whole) in sums.items()}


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


def summarise(estimates: Estimates, optimum: Optimum, warnings: list[Notice]) -> Summary:
    """What `result.json` holds."""
    fit = estimates.fit
    summary = Summary(
        converged=optimum.converged,
        iterations=optimum.iterations,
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
