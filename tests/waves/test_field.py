import jax
import jax.numpy as jnp
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.integrate import quad

from diffsea import InputError, Waves
from diffsea.waves.dispersion import pressure_decay
from diffsea.waves.phasor import cos_sin


def jonswap_density(omega, tp, gamma):
    peak = 2 * np.pi / tp
    width = 0.07 if omega < peak else 0.09
    boost = gamma ** np.exp(-((omega - peak) ** 2) / (2 * width**2 * peak**2))
    return omega**-5 * np.exp(-1.25 * (peak / omega) ** 4) * boost


@given(st.floats(0.02, 40), st.floats(0.05, 11000))
def test_wavenumber_obeys_the_dispersion_relation(omega, depth):
    k = float(Waves(1, omega, 0, 0, depth).wavenumber[0])
    assert 9.81 * k * np.tanh(k * depth) == pytest.approx(omega**2, rel=1e-12)


def test_a_crest_travels_towards_the_wave_direction_at_the_phase_speed():
    east_going = Waves.regular(0.5, 8.0, np.pi / 2)
    speed = 9.81 * 8.0 / (2 * np.pi)
    assert east_going.elevation(17.0, speed * 3, 3.0) == pytest.approx(0.5)
    assert Waves.regular(1.0, 8.0, phase=np.pi / 2).elevation(0, 0, 2.0) == pytest.approx(1.0)


@pytest.mark.parametrize("gamma", [1.0, 3.3])
def test_jonswap_puts_its_energy_where_the_formula_does(gamma):
    waves = Waves.jonswap(2.0, 9.0, gamma=gamma, key=jax.random.key(3), components=600)
    energy = np.asarray(waves.amplitude) ** 2 / 2
    assert 4 * np.sqrt(energy.sum()) == pytest.approx(2.0)
    total = quad(jonswap_density, 0.2, 20, (9.0, gamma), points=[0.7])[0]
    for omega in (0.6, 0.7, 0.9, 1.5):
        below = quad(jonswap_density, 0.2, omega, (9.0, gamma))[0] / total
        assert energy[waves.omega < omega].sum() / energy.sum() == pytest.approx(below, abs=0.008)


@pytest.mark.parametrize("make", [Waves.jonswap, Waves.pierson_moskowitz])
def test_mean_period_is_the_ratio_of_the_first_two_moments(make):
    waves = make(1.0, mean_period=6.0)
    mean_omega = np.average(waves.omega, weights=waves.amplitude**2)
    assert 2 * np.pi / mean_omega == pytest.approx(6.0, rel=0.012)


@pytest.mark.parametrize("power", [2, 10])
def test_spreading_has_the_second_moment_of_its_cosine_power(power):
    waves = Waves.jonswap(1.0, 7.0, 2.0, spreading=power, components=400)
    along = np.average(np.cos(waves.direction - 2.0) ** 2, weights=waves.amplitude**2)
    assert along == pytest.approx((power + 1) / (power + 2), abs=0.01)


def test_a_tabulated_spectrum_keeps_its_area_and_its_gap():
    omega, density = [0.4, 0.6, 0.8, 1.2, 1.4, 1.6], [0, 2, 0, 0, 1, 0]
    waves = Waves.from_spectrum(omega, density)
    assert np.sum(waves.amplitude**2 / 2) == pytest.approx(0.6)
    assert not np.any((waves.omega > 0.8) & (waves.omega < 1.2))


def test_a_seed_fixes_the_sea_and_the_sea_does_not_repeat_in_three_hours():
    waves = Waves.jonswap(1.5, 7.0, key=1)
    np.testing.assert_array_equal(waves.phase, Waves.jonswap(1.5, 7.0, key=1).phase)
    assert not np.allclose(waves.phase, Waves.jonswap(1.5, 7.0, key=2).phase)
    energy = np.asarray(waves.amplitude) ** 2
    lags = np.arange(60, 10800, 0.5)
    correlation = np.abs(np.exp(1j * np.outer(lags, waves.omega)) @ energy) / energy.sum()
    assert correlation.max() < 0.4


def test_wave_trains_add_only_in_the_same_water():
    sea, swell = Waves.jonswap(1.0, 6.0), Waves.regular(0.4, 12.0, 1.0)
    expected = sea.elevation(3, 4, 5) + swell.elevation(3, 4, 5)
    assert (sea + swell).elevation(3, 4, 5) == pytest.approx(expected)
    with pytest.raises(InputError, match="same depth"):
        sea + Waves.regular(0.4, 12.0, depth=30.0)


@pytest.mark.parametrize("depth", [np.inf, 12.0])
def test_elevation_is_differentiable_in_height_period_and_direction(depth):
    def elevation(x):
        return Waves.jonswap(x[0], x[1], x[2], 5, spreading=4, depth=depth).elevation(9, -4, 6)

    x = jnp.array([1.5, 7.0, 0.8])
    differences = [(elevation(x + e) - elevation(x - e)) / 2e-6 for e in 1e-6 * np.eye(3)]
    np.testing.assert_allclose(jax.grad(elevation)(x), differences, rtol=1e-6)


def test_pressure_decays_as_the_hyperbolic_cosine():
    k = jnp.array([0.05, 1.0])
    np.testing.assert_allclose(pressure_decay(k, 2.0, 5.0), np.cosh(3 * k) / np.cosh(5 * k))
    np.testing.assert_allclose(pressure_decay(k, 2.0, np.inf), np.exp(-2 * k))


def test_the_polynomial_phasor_matches_the_c_library():
    angle = np.random.default_rng(0).uniform(-50, 50, 2000)
    np.testing.assert_allclose(cos_sin(angle), [np.cos(angle), np.sin(angle)], atol=2e-14)


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: Waves.jonswap(1.0), "exactly one"),
        (lambda: Waves.jonswap(1.0, 7.0, mean_period=6.0), "exactly one"),
        (lambda: Waves.jonswap(-1.0, 7.0), "hs"),
        (lambda: Waves.jonswap(1.0, 7.0, components=10**9), "limit"),
        (lambda: Waves([1, 1], [1, 2, 3], 0, 0), "one entry a component"),
        (lambda: Waves(1, 0, 0, 0), "omega"),
        (lambda: Waves.from_spectrum([1, 0.5], [1, 1]), "omega must rise"),
    ],
)
def test_impossible_seas_are_refused(make, cause):
    with pytest.raises(InputError, match=cause):
        make()
