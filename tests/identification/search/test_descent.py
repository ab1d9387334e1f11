"""The loop, on least-squares problems whose answers are known."""

from collections import namedtuple

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize

from identification.search.descent import descend

OPEN = np.array([[-np.inf] * 4, [np.inf] * 4])
Point = namedtuple("Point", "loss gradient curvature")
TS = np.linspace(0, 10, 200)


def squares(residuals):
    def evaluate(u):
        r, jacobian = residuals(u), optimize.approx_fprime(u, residuals, 1e-8)
        return Point(r @ r / 2, r @ jacobian, jacobian.T @ jacobian)

    return evaluate


def decay(u):
    return u[0] * np.exp(-u[1] * TS) * np.cos(u[2] * TS) + u[3]


DECAY = squares(lambda u: 1e3 * (decay(u) - decay([1, 0.1, 2, 0.3])))
START = np.array([0.5, 0.3, 2.15, 0])


@given(st.integers(0, 999))
def test_a_bounded_linear_problem_ends_where_scipys_does(seed):
    rng = np.random.default_rng(seed)
    matrix, target = rng.normal(size=(9, 4)) * [1, 10, 100, 1], rng.normal(0, 3, 9)
    bounds = np.array([[-0.5] * 4, [0.5] * 4])
    found = descend(squares(lambda u: matrix @ u - target), np.zeros(4), bounds, 50, 1e-9)
    assert found.converged
    expected = optimize.lsq_linear(matrix, target, bounds, "bvls").x
    np.testing.assert_allclose(found.u, expected, atol=1e-4)


def test_rosenbrocks_narrow_bent_valley_is_followed_to_its_end():
    valley = squares(lambda u: np.append(100 * (u[1::2] - u[::2] ** 2), 1 - u[::2]))
    found = descend(valley, np.array([-1.2, 1, 0, 0]), OPEN, 200, 1e-10)
    assert found.converged
    np.testing.assert_allclose(found.u, 1, atol=1e-4)


def test_a_decay_is_found():
    found = descend(DECAY, START, OPEN, 60, 5e-5)
    assert found.converged
    np.testing.assert_allclose(found.u, [1, 0.1, 2, 0.3], atol=1e-5)


def test_a_bent_valley_with_a_flat_floor_converges():
    """Only the ratio of two numbers matters, and the search moves one of them as a logarithm."""
    valley = squares(lambda u: np.append(1e4 * (np.exp(u[0]) / (3 + u[1]) - 2), u[2:]))
    found = descend(valley, np.array([0.0, 1, 1, 1]), OPEN, 40, 1e-5)
    assert found.converged and np.exp(found.u[0]) / (3 + found.u[1]) == pytest.approx(2, abs=1e-6)


def test_a_step_into_a_region_with_no_loss_is_taken_back():
    def evaluate(u):
        point = squares(lambda u: 10 * (np.exp(3 * u) - 4))(u)
        return point if u.max() < 0.6 else point._replace(loss=np.inf)

    found = descend(evaluate, np.zeros(4), OPEN, 50, 1e-9)
    np.testing.assert_allclose(found.u, np.log(4) / 3, atol=1e-5)


def test_running_out_of_iterations_is_not_convergence():
    found = descend(DECAY, START, OPEN, 1, 5e-5)
    assert (found.converged, found.iterations) == (False, 1)
