import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from diffsea import Retardation
from diffsea.vessels.cummins.state_space import fit_state_space

TIMES = np.linspace(0, 30, 301)


def pair(decay=0.5, spin=1.2):
    """A kernel, and its Laplace transform at `i omega`, whose real part is the damping."""
    return (
        lambda t: np.exp(-decay * t) * (np.cos(spin * t) - decay / spin * np.sin(spin * t)),
        lambda omega: 1j * omega / ((1j * omega + decay) ** 2 + spin**2),
    )


@given(st.floats(0.3, 1), st.floats(0.8, 2))
def test_a_kernel_with_a_closed_form_is_recovered_with_its_added_mass(decay, spin):
    (kernel, transfer), omega = pair(decay, spin), np.geomspace(0.02, 60, 300)
    found = Retardation.from_damping(omega, transfer(omega).real + 7, at_infinity=7)
    assert np.abs(found(TIMES) - kernel(TIMES)).max() < 1e-4
    w = np.linspace(0.2, 4, 9)
    np.testing.assert_allclose(found.added_mass(w), transfer(w).imag / w, atol=3e-4)


@pytest.mark.parametrize("points", [200, 1000])
def test_the_trapezoid_rule_rings_at_late_times_and_the_exact_pieces_do_not(points):
    omega = np.linspace(0, 30, points)
    damping, late = pair()[1](omega).real, 2 * np.pi / omega[1] + np.linspace(-2, 2, 41)
    trapezoid = 2 / np.pi * np.trapezoid(damping * np.cos(np.outer(late, omega)), omega)
    assert np.abs(trapezoid).max() > 0.9
    assert np.abs(Retardation.from_damping(omega, damping)(late)).max() < 2e-3


def test_the_tail_makes_up_for_data_that_stop_early():
    omega = np.linspace(0, 5, 100)
    cut, mended = (
        abs(Retardation.from_damping(omega, pair()[1](omega).real, has_tail=tail)(0).item() - 1)
        for tail in (False, True)
    )
    assert mended < cut / 5


def test_the_state_space_is_stable_and_of_the_lowest_order_that_meets_its_tolerance():
    (first, one), (second, other) = pair(), pair(0.1, 3.0)
    omega = np.linspace(0.05, 10, 200)
    transfer = (one(omega) + other(omega))[:, None, None]
    found = fit_state_space(omega, transfer, np.ones(transfer.shape), 1e-6)
    assert len(found.poles) == 2 and (found.poles.real < 0).all()
    np.testing.assert_allclose(found.kernel(TIMES).ravel(), first(TIMES) + second(TIMES), atol=1e-5)
