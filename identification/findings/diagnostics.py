"""What a fit must warn of in its estimates. Each warning gives its cause and what to do."""

from collections.abc import Iterator

import numpy as np
from scipy.sparse.csgraph import connected_components

from diffsea.base import SIX_MODES
from identification.estimates.estimates import Estimates
from identification.findings.plausibility import Withholding
from identification.likelihood.base import WAVE_AMPLITUDE
from identification.summary import Notice
from identification.wording import listed, with_unit


def diagnose(estimates: Estimates) -> Iterator[Notice]:
    """What limits the estimates that are left."""
    for check in (_unidentifiable, _decided_by_priors, _strained, _assumed_exact):
        yield from check(estimates)


def _label(estimates: Estimates, index: int) -> str:
    return estimates.fit.unknowns[index].label


def _names(estimates: Estimates, indices: list[int]) -> list[str]:
    return [estimates.fit.unknowns[index].name for index in indices]


def not_converged(estimates: Estimates) -> Iterator[Withholding]:
    """Nothing of such a fit may be used."""
    if not (optimum := estimates.fit.optimum).converged:
        cause = (
            f"The fit did not converge (iterations: {optimum.iterations}), so its numbers must not "
            "be used."
        )
        ran_out = bool(optimum.iterations >= estimates.fit.setup.options.max_iterations)
        remedy = "Raise max_iterations under [fit], or give better first guesses." * ran_out
        notice = Notice(code="not_converged", cause=cause, remedy=remedy)
        yield Withholding(notice, SIX_MODES, range(len(estimates.fit.comparisons)))


def _unidentifiable(estimates: Estimates) -> Iterator[Notice]:
    open_ = {i: j.estimate for i, j in estimates.parameters.items() if j.estimate.std is None}
    indices = [index for index, estimate in open_.items() if not estimate.withheld]
    if not indices:
        return
    covariance = estimates.with_free_damping.covariance(
        np.array([estimates.parameters[index].gradient for index in indices])
    )
    stds = np.sqrt(np.diag(covariance))
    count, groups = connected_components(np.abs(covariance) > 0.4 * np.outer(stds, stds))
    for group in range(count):
        members = [index for index, g in zip(indices, groups, strict=True) if g == group]
        labels = listed(_label(estimates, index) for index in members)
        cause, remedy = f"The record does not fix {labels}.", ""
        if len(members) > 1:
            fixed, remedy = _what_is_fixed(estimates, members)
            cause = f"{labels} cannot be told apart. {fixed}".strip()
        names = _names(estimates, members)
        yield Notice(code="unidentifiable", cause=cause, remedy=remedy, parameters=names)


def _what_is_fixed(estimates: Estimates, members: list[int]) -> tuple[str, str]:
    """What the record does say of parameters that it cannot separate, and what would."""
    fixed = {}
    for derived in (estimates.derived, *estimates.by_record):
        for name, judged in derived.items():
            if judged.estimate.status == "identified" and judged.gradient[members].any():
                meaning = estimates.descriptions[name].meaning
                fixed.setdefault(name, f"the {meaning.lower()}, {with_unit(judged.estimate)}")
    names = _names(estimates, members)
    solid = list(dict.fromkeys(n for n in names if not estimates.descriptions[n].is_damping))
    if not solid:
        remedy = "Add a record at other amplitudes, or fix one of them."
        return "The record fixes their combined effect at its own amplitudes.", remedy
    told = f"The record fixes {'; '.join(fixed.values())}. " if fixed else ""
    supply = listed(solid, "or") if len(solid) <= 2 else f"all but one of {listed(solid)}"
    has_loads = "gmt" in solid and estimates.fit.setup.vessel.errors
    instead = (
        " Or free kg in place of gmt, with a log of heave, roll and pitch." if has_loads else ""
    )
    return told, f"Give {supply}, as a known value or as a prior.{instead}"


def _decided_by_priors(estimates: Estimates) -> Iterator[Notice]:
    fit, resting = estimates.fit, {}
    for index, judged in estimates.parameters.items():
        if judged.estimate.status == "prior":
            influences = np.abs(fit.posterior.response(judged.gradient)) * fit.prior_weights
            influences *= fit.is_asked
            resting.setdefault(
                tuple(np.flatnonzero(influences > 0.3 * influences.max())), []
            ).append(index)
    for deciding, indices in resting.items():
        priors = dict.fromkeys(_label(estimates, i) for i in deciding)
        yield Notice(
            code="prior",
            cause=f"The estimate of {listed(_label(estimates, i) for i in indices)} rests on the "
            f"prior for {listed(priors)}, and is no better than "
            "that prior.",
            parameters=list(dict.fromkeys(_names(estimates, [*indices, *deciding]))),
        )


def _strained(estimates: Estimates) -> Iterator[Notice]:
    """Parameters that the record influences against a bound or a prior."""
    fit = estimates.fit
    for index, judged in estimates.parameters.items():
        label, names = _label(estimates, index), _names(estimates, [index])
        if judged.estimate.status == "at_bound":
            yield Notice(
                code="at_bound",
                cause=f"{label} stopped at its bound, {with_unit(judged.estimate)}. The record "
                "would take it further, and the other estimates make up for that.",
                parameters=names,
            )
        prior = fit.unknowns[index].prior
        if prior and abs(judged.estimate.value - prior.mean) > 3 * prior.std:
            yield Notice(
                code="prior_conflict",
                cause=f"{label} lies more than three standard deviations from its prior.",
                parameters=names,
            )


def _assumed_exact(estimates: Estimates) -> Iterator[Notice]:
    resting = {
        _label(estimates, index): judged.estimate
        for index, judged in estimates.parameters.items()
        if judged.estimate.assumed_exact
    }
    if not resting:
        return
    inputs = list(dict.fromkeys(x for estimate in resting.values() for x in estimate.assumed_exact))
    # GM is the safety figure, so it is the example wherever it was fitted.
    label = "gmt" if "gmt" in resting else next(iter(resting))
    strongest = resting[label].assumed_exact[0]
    by_gain = abs(resting[label].elasticities.get(WAVE_AMPLITUDE, 0.0)) > 0.3
    caveat = (
        f" {label} follows from the size of the modelled wave load, which a real hull seldom "
        "matches: with a real record, fix the added masses or give them priors."
    )
    yield Notice(
        code="assumed_exact",
        cause=f"The intervals take {listed(inputs)} as exact. An error of 1% in {strongest} "
        f"moves {label} by {abs(resting[label].elasticities[strongest]):.2g}%."
        f"{caveat if by_gain else ''}",
        parameters=inputs,
    )
