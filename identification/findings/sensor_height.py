"""What a tape measure would gain, where the sensor's height is in doubt."""

from collections.abc import Iterator

import numpy as np

from identification.estimates.estimates import Estimates, spread_of
from identification.search.covariance import Posterior
from identification.summary import Notice

# The standard deviation in m of a height that is taped, and the least gain that is worth the tape.
_TAPED, _WORTH_IT = 0.005, 0.03
_REMEDY = "Give its height over the keel as above_keel under `sensor`, with height_error = 0.005."


def height_notices(estimates: Estimates) -> Iterator[Notice]:
    """For the first GM that was fitted."""
    fit, heights = estimates.fit, estimates.fit.setup.heights
    gm = next((x["gmt"] for x in (estimates.derived, *estimates.by_record) if "gmt" in x), None)
    if not (heights and gm and gm.spread.std) or gm.estimate.withheld:
        return
    weights = fit.prior_weights.copy()
    weights[heights] = np.maximum(weights, fit.sizes / _TAPED)[heights]
    taped = Posterior(fit.evidence, fit.rows, weights, np.arange(len(fit.values)))
    before, after = (spread_of(fit, x, gm.gradient).half_width for x in (fit.posterior, taped))
    now = gm.spread.half_width
    then = float(np.sqrt(max(now**2 - before**2, 0) + after**2))
    name, prior = fit.unknowns[heights[0]].name, 1 / fit.objective.space.weight[heights[0]]
    is_given = not any(name in x.unsure for x in fit.setup.records)
    doubt = f"is taken as good to ±{1.96 * prior:.2g} m" if is_given else "is not given"
    gain, remedy = f"would narrow GM's interval from ±{now:.2g} to ±{then:.2g} m", _REMEDY
    if then > (1 - _WORTH_IT) * now:
        gain, remedy = f"would hardly narrow GM's interval of ±{now:.2g} m", ""
    cause = f"The sensor's height {doubt}, and the intervals allow for that. A tape measure {gain}."
    yield Notice(code="sensor_height", cause=cause, remedy=remedy, parameters=["gmt"])
