"""How far each number can be trusted, from the fit's Jacobian at its optimum.

The covariance is a sandwich, `H^-1 (J' W S W J + P) H^-1`, where `H = J' W J + P`, W holds the
channels' weights, S is the noise's spectrum and P the priors' precision. It is worked from the
triangular factor of the scaled Jacobian, never from H itself, whose rounding would hide the
directions that the records leave open.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from diffsea.base import inverted, namespace_of, orthonormalised, with_entries
from identification.likelihood.base import Noise

# Every unknown gets a prior a thousand times its size, so what no record fixes comes out vast.
# It can only narrow an interval, and one that is reported by under a millionth.
RIDGE = 1e-3


class Evidence(NamedTuple):
    """What one record says of the fit's `columns`, each of which is scaled by its size.

    `rows` is the transposed Jacobian, turned so that few rows say it all. `scores` and `freedom`
    are those of its `Noise`.
    """

    columns: np.ndarray
    rows: Any
    scores: Any
    freedom: Any

    @staticmethod
    def of(noise: Noise, columns: np.ndarray, sizes: Any) -> "Evidence":
        """A column whose size is zero has no say."""
        xp, jacobian = namespace_of(noise.jacobian), noise.jacobian * sizes[:, None]
        rows = orthonormalised(xp.hstack([jacobian, 1e-6 * RIDGE * np.eye(len(sizes))]))[1]
        return Evidence(columns, rows, noise.scores * sizes[:, None, None], noise.freedom)


def stacked(evidence: Sequence[Evidence], count: int) -> Any:
    """The rows of all the records, over so many columns."""
    xp = namespace_of(*(x.rows for x in evidence))
    blocks = [with_entries(np.zeros((count, len(x.rows))), x.columns, x.rows.T) for x in evidence]
    return xp.hstack(blocks).T


class Posterior:
    """The uncertainty if the columns `free` are fitted, under priors of these `weights`."""

    def __init__(self, evidence: Sequence[Evidence], rows: Any, weights: Any, free: Any) -> None:
        xp, self.evidence = namespace_of(rows), evidence
        self.precision = weights**2 + RIDGE**2
        whole = xp.hstack([rows[:, free].T, xp.diag(self.precision[free] ** 0.5)])
        # A square root of the inverse of H.
        root = inverted(orthonormalised(whole)[1])
        self.root = with_entries(np.zeros((len(weights), len(free))), free, root)

    def response(self, gradient: Any) -> Any:
        """`H^-1 gradient`: how a quantity answers a change in the loss's gradient."""
        return self.root @ (self.root.T @ gradient)

    def parts(self, responses: Any) -> list[Any]:
        """What each independent part of each record's noise adds to the quantities that have these
        responses."""
        return [
            namespace_of(responses).tensordot(responses[..., x.columns], x.scores, 1)
            for x in self.evidence
        ]

    def covariance(self, gradients: Any) -> Any:
        """Of the quantities whose gradients are the rows."""
        responses = self.response(gradients.T).T
        parts = [x.reshape(len(x), -1) for x in self.parts(responses)]
        return (responses * self.precision) @ responses.T + sum(x @ x.T for x in parts)
