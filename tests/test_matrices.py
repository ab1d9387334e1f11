import jax
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import diffsea
from diffsea.base._jax.matrices import inverse, log_determinant
from tests import hulls


def stack(seed, n):
    rng = np.random.default_rng(seed)
    return rng.normal(size=(5, n, n)) + 1j * rng.normal(size=(5, n, n))


@given(st.integers(0, 10**6))
def test_the_inverse_is_numpys_even_with_an_empty_diagonal_and_mixed_units(seed):
    units = 10.0 ** np.array([0, 0, 0, 2, 4, 4])
    matrix = stack(seed, 6) * (1 - np.eye(6)) * np.outer(units, units)
    np.testing.assert_allclose(inverse(matrix), np.linalg.inv(matrix), rtol=1e-8)


def test_the_inverse_has_the_slope_of_finite_differences():
    matrix, change = stack(0, 3), stack(1, 3)
    differences = np.linalg.inv(matrix + 1e-6 * change) - np.linalg.inv(matrix - 1e-6 * change)
    slope = jax.jvp(inverse, (matrix,), (change,))[1]
    np.testing.assert_allclose(slope, differences / 2e-6, rtol=1e-6)


@pytest.mark.parametrize("n", [1, 3])
def test_the_log_determinant_is_numpys(n):
    matrix = stack(0, n) @ stack(0, n).conj().mT
    np.testing.assert_allclose(jax.jit(log_determinant)(matrix), np.linalg.slogdet(matrix)[1])


def test_a_six_mode_response_calls_nothing_that_can_deadlock(shared_data):
    vessel, waves = diffsea.CumminsVessel(hulls.tanker()), diffsea.Waves(1.0, [0.5, 0.6], 2.0, 0.0)

    def parts(gmt):
        changed = vessel.replace(gmt=gmt)
        return changed.response(waves, diffsea.Track.at_rest()), changed.dynamics().inverse_mass

    assert "lapack" not in jax.jit(jax.jacfwd(parts)).lower(3.0).as_text()
