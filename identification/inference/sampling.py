"""NUTS on the fit's own objective, for a posterior that is far from Gaussian.

It moves in SI, whitened by the Gaussian approximation, under flat priors wherever none was given.
In SI the valley along which GM trades against inertia is straight.
"""

import jax
import jax.numpy as jnp
import numpy as np
import pandas as pd
from jaxtyping import Array, PRNGKeyArray

from diffsea import InputError, SimulationError
from diffsea.base import limits
from diffsea.base.errors import import_extra
from identification.inference.uncertainty import Linearisation, Posterior
from identification.inference.verdict import every_estimate
from identification.summary import Notice, Sampled, Sampling, Summary
from identification.wording import listed

_MOST_DRAWS = 1_000_000
_WARM_UP = 300
_MIXED, _ENOUGH_DRAWS = 1.05, 100


def _run(fit: Linearisation, draws: int, chains: int, seed: int) -> tuple[np.ndarray, int]:
    """Every unknown's draws, shaped (chain, draw, unknown), and the number of divergences."""
    blackjax = import_extra("blackjax", "bayes")

    fitted, unknowns, n = fit.objective.fitted, fit.unknowns, len(fit.values)
    losses = [
        fit.likelihoods[r].loss_function(fit.values, fit.optimum.inflations[r]) for r in fitted
    ]
    moving = np.array([x.record is None or x.record in fitted for x in unknowns])
    root = Posterior(fit).root[:n] * fit.sizes[:n, None]
    root = np.linalg.qr(root[moving].T, mode="r").T  # pyright: ignore[reportAttributeAccessIssue]
    root = np.eye(n)[:, moving] @ root
    (mean, weight), (lower, upper) = unknowns.priors, unknowns.limits

    def log_density(z: Array) -> Array:
        values = fit.values + root @ z
        inside = jnp.clip(values, lower, upper)
        # Past a bound the density falls steeply but smoothly, and such draws are moved onto it.
        beyond = (values - inside) / (0.02 * np.linalg.norm(root, axis=1) + 1e-300)
        penalty = jnp.sum(((inside - mean) * weight) ** 2) + jnp.sum(beyond**2)
        return -penalty / 2 - sum(loss(inside) for loss in losses)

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
    return np.clip(values, lower, upper), int(sum(diverged.sum() for _, diverged in runs))


def sample(
    fit: Linearisation, summary: Summary, draws: int, chains: int, seed: int
) -> tuple[pd.DataFrame, Sampling, list[Notice]]:
    """The parameters' draws, their summary, and a warning if they cannot be relied on."""
    from blackjax.diagnostics import effective_sample_size, potential_scale_reduction

    if draws < 20 or chains < 1:
        raise InputError("sampling needs at least 20 draws and one chain.")
    limits.refuse_past(_MOST_DRAWS, draws * chains, "draws", "Take fewer.")
    if not summary.converged:
        raise SimulationError("the fit did not converge, so there is no posterior to sample.")
    if loose := [label for _, label, x in every_estimate(summary) if x.status == "unidentifiable"]:
        raise InputError(
            f"the posterior of {listed(loose)} has no bounds. Give a prior, then sample."
        )
    values, divergences = _run(fit, draws, chains, seed)
    table, found = {"chain": np.repeat(np.arange(chains), draws)}, {}
    for index in np.flatnonzero(fit.unknowns.is_parameter):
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
        message = (
            f"The chains have not mixed (divergences: {divergences}, largest R-hat: "
            f"{max(x.r_hat for x in found.values()):.2f}), so these intervals must not be "
            "used. Take more draws, or give priors."
        )
        notices.append(Notice(code="not_mixed", message=message, parameters=stuck))
    sampling = Sampling(chains=chains, draws=draws, divergences=divergences, parameters=found)
    return pd.DataFrame(table), sampling, notices
