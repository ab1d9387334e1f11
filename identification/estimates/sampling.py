"""NUTS on the fit's own objective, for a posterior that is far from Gaussian.

It moves in SI, whitened by the Gaussian approximation, under flat priors wherever none was given.
In SI the valley along which GM trades against inertia is straight. Each draw also gets a draw of
what the alternatives that were not adopted add to the covariance.
"""

import jax
import jax.numpy as jnp
import numpy as np
import pandas as pd
from jaxtyping import Array, PRNGKeyArray

from diffsea import InputError, SimulationError
from diffsea.base import import_extra, limits, orthonormalised
from identification.estimates.estimates import Estimates
from identification.likelihood.function import Weighing
from identification.summary import Notice, Sampled, Sampling
from identification.wording import listed

_MOST_DRAWS = 1_000_000
_WARM_UP = 300
_MIXED, _ENOUGH_DRAWS = 1.05, 100


def _run(estimates: Estimates, draws: int, chains: int, seed: int) -> tuple[np.ndarray, int]:
    """Every unknown's draws, shaped (chain, draw, unknown), and the number of divergences."""
    blackjax = import_extra("blackjax", "bayes")

    fit, objective, n = estimates.fit, estimates.fit.objective, len(estimates.fit.values)
    weighings = {r: Weighing(fit.optimum.inflations[r]) for r in fit.fitted}
    moving = ~objective.space.nuisances_of(objective.held_out)
    root = fit.posterior.root[:n] * fit.sizes[:n, None]
    root = np.eye(n)[:, moving] @ orthonormalised(root[moving])[1].T
    lower = objective.space.lower
    upper = objective.space.upper
    on_device = jax.device_put(objective)

    def log_density(z: Array) -> Array:
        values = fit.values + root @ z
        inside = jnp.clip(values, lower, upper)
        # Past a bound the density falls steeply but smoothly, and such draws are moved onto it.
        beyond = (values - inside) / (0.02 * np.linalg.norm(root, axis=1) + 1e-300)
        loss, records = on_device.plain(inside, weighings)
        is_trusted = jnp.stack(list(on_device.is_trusted(inside, records).values())).all()
        return jnp.where(is_trusted, -loss - jnp.sum(beyond**2) / 2, -np.inf)

    @jax.jit
    def chain(key: PRNGKeyArray) -> tuple[Array, Array]:
        scatter, warm, run = jax.random.split(key, 3)
        start = 0.3 * jax.random.normal(scatter, root.shape[1:])
        adaptation = blackjax.window_adaptation(blackjax.nuts, log_density, max_num_doublings=7)
        (state, tuned), _ = adaptation.run(warm, start, _WARM_UP)  # pyright: ignore[reportCallIssue]
        kernel = blackjax.nuts(log_density, **tuned).step

        def step(state, key):  # noqa: ANN001, ANN202
            state, info = kernel(key, state)
            return state, (state.position, info.is_divergent)  # pyright: ignore[reportAttributeAccessIssue]

        return jax.lax.scan(step, state, jax.random.split(run, draws))[1]

    runs = [chain(key) for key in jax.random.split(jax.random.key(seed), chains)]
    values = fit.values + np.array([positions for positions, _ in runs]) @ root.T
    random = np.random.default_rng(seed)
    for doubt in estimates.doubts:
        values += (
            random.normal(size=(chains, draws, doubt.root.shape[1]))
            @ doubt.root[:n].T
            * fit.sizes[:n]
        )
    return np.clip(values, lower, upper), int(sum(diverged.sum() for _, diverged in runs))


def sample(
    estimates: Estimates, draws: int, chains: int, seed: int
) -> tuple[pd.DataFrame, Sampling, list[Notice]]:
    """The parameters' draws, their summary, and a warning if they cannot be relied on."""
    from blackjax.diagnostics import effective_sample_size, potential_scale_reduction

    if draws < 20 or chains < 1:
        raise InputError("sampling needs at least 20 draws and one chain.")
    limits.refuse_past(_MOST_DRAWS, draws * chains, "draws", "Take fewer.")
    if not (fit := estimates.fit).optimum.converged:
        raise SimulationError("the fit did not converge, so there is no posterior to sample.")
    if loose := [
        fit.unknowns[i].label for i, x in estimates.parameters.items() if x.estimate.std is None
    ]:
        raise InputError(
            f"the posterior of {listed(loose)} has no bounds. Give a prior, then sample."
        )
    values, divergences = _run(estimates, draws, chains, seed)
    table, found = {"chain": np.repeat(np.arange(chains), draws)}, {}
    for index in estimates.parameters:
        label, x = fit.unknowns[index].label, values[:, :, index]
        halves = x[:, : draws // 2 * 2].reshape(2 * chains, -1)
        low, median, high = np.percentile(x, [2.5, 50, 97.5])
        table[label] = x.ravel()
        found[label] = Sampled(
            median=median,
            std=x.std(),
            interval=(low, high),
            r_hat=float(np.nan_to_num(potential_scale_reduction(halves), nan=99, posinf=99)),
            effective_draws=float(np.nan_to_num(effective_sample_size(halves))),
        )
    stuck = [n for n, x in found.items() if x.r_hat > _MIXED or x.effective_draws < _ENOUGH_DRAWS]
    notices = []
    if stuck or divergences > 0.01 * draws * chains:
        cause = (
            f"The chains have not mixed (divergences: {divergences}, largest R-hat: "
            f"{max(x.r_hat for x in found.values()):.2f}), so these intervals must not be "
            "used."
        )
        notices.append(Notice(code="not_mixed", cause=cause, parameters=stuck))
    sampling = Sampling(chains=chains, draws=draws, divergences=divergences, parameters=found)
    return pd.DataFrame(table), sampling, notices
