import jax
import jax.numpy as jnp
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from diffsea import InputError, LocalWaveVessel, ShortWaveWarning, Track, Waves
from diffsea.vessels.local_wave.waterplane import sample_points
from tests import reference
from tests.reference import WORKBOAT

SEA = Waves([0.5, 0.2], [0.8, 1.4], [2.0, 4.0], [0.3, 1.0])


def without(*names):
    return {k: v for k, v in WORKBOAT.items() if k not in names}


@jax.jit
def both_jacobians(vessel, state):
    automatic = jax.jacfwd(vessel.rhs, 1)(3.0, state, SEA, jnp.array([5.0, -2.0, 0.0]), 0.7)
    return vessel.jacobian(state), automatic


@given(st.integers(0, 2**32), st.booleans())
def test_the_hand_written_jacobian_equals_jacfwd(seed, at_zero_roll_rate):
    rng = np.random.default_rng(seed)
    values = reference.DEFAULTS | WORKBOAT | {"roll_cubic_stiffness": rng.normal()}
    values["roll_cubic_damping"] = 1e6 * rng.random()
    values |= {"lcf": rng.normal(0, 0.7), "a35": rng.normal(0, 5e4), "b35": rng.normal(0, 5e4)}
    values = {k: v if k == "sample_level" else v * rng.uniform(0.7, 1.4) for k, v in values.items()}
    vessel = LocalWaveVessel(**reference.froude_scaled(values, 10 ** rng.uniform(-1.7, 1.2)))
    state = rng.normal(size=9) * np.repeat([0.3, 0.3, 1e4], 3)
    state[4] *= not at_zero_roll_rate
    by_hand, automatic = both_jacobians(vessel, state)
    assert by_hand.shape == (9, 9)
    np.testing.assert_allclose(by_hand, automatic, rtol=1e-10, atol=0)


@pytest.mark.parametrize(("level", "count"), [(1, 5), (2, 9), (3, 25), (4, 49)])
def test_sample_points_have_the_moments_of_the_rectangle(level, count):
    points = sample_points(level)
    assert len(points) == count
    np.testing.assert_allclose(points.mean(axis=0), 0, atol=1e-16)
    np.testing.assert_allclose(points.T @ points / count, np.eye(2) / 12, atol=1e-16)


@pytest.mark.parametrize("level", [1, 2, 3, 4, "exact"])
def test_long_waves_tilt_the_hull_to_the_static_slope(level):
    volume = WORKBOAT["mass"] / 1025
    heights = {"gml": 96 * 20**2 / 12 / volume, "gmt": 96 * 6**2 / 12 / volume}
    vessel = LocalWaveVessel(**WORKBOAT | heights | {"sample_level": level})
    swell = Waves.regular(1.0, 3000.0, np.radians(30))
    slope = 1j * float(swell.wavenumber[0])
    expected = [-1, -slope * np.sin(np.radians(30)), slope * np.cos(np.radians(30))]
    np.testing.assert_allclose(vessel.response(swell, Track.at_rest())[0], expected, rtol=2e-3)


@pytest.mark.parametrize("level", [1, 2, 3, 4, "exact"])
def test_component_loads_equal_the_sum_over_the_waterplane(level):
    values = reference.DEFAULTS | WORKBOAT | {"sample_level": level, "lcf": -1.3}
    waves = Waves(1.0, [0.02, 0.31, 0.32, 1.0, 3.0], [1.0, 0.4, 0.4, 2.0, 5.0], 0.0)
    x, y, share = reference.points(values)
    k, angle = np.asarray(waves.omega)[:, None] ** 2 / 9.81, np.asarray(waves.direction) - 0.4
    eta = np.exp(1j * k * (np.outer(np.cos(angle), x) + np.outer(np.sin(angle), y))) * share
    expected = 1025 * 9.81 * 96 * np.stack([-eta.sum(axis=1), -eta @ y, eta @ x], axis=1)
    load = LocalWaveVessel(**values).wave_load(waves, 0.4)
    np.testing.assert_allclose(load, expected, rtol=1e-9, atol=1e-8)


def test_relative_motion_load_follows_its_formula_in_beam_seas():
    options = {"excitation": "relative_motion", "sample_level": "exact", "roll_slope_linear": -0.2}
    vessel = LocalWaveVessel(**WORKBOAT | options)
    omega, draught = 1.1, 150e3 / 1025 / 96
    k = omega**2 / 9.81
    v, c33 = 3 * k, 1025 * 9.81 * 96
    impedance = c33 - 0.6j * omega * np.sqrt(c33 * 3e5) - omega**2 * 1.5e5
    slope = 2j / 6 * 3 * (np.sin(v) - v * np.cos(v)) / v**2
    roll = -0.73 * (1 - 0.2 * 6 * k) * 150e3 * 9.81 * 0.8 * slope
    expected = np.exp(-k * draught) * np.array([-impedance * np.sin(v) / v, roll, 0])
    load = vessel.wave_load(Waves(1, omega, np.pi / 2, 0), 0.0)[0]
    np.testing.assert_allclose(load, expected, atol=1e-6)


def test_defaults_are_those_of_the_specification():
    vessel = LocalWaveVessel(**without("waterplane_area", "roll_damping_ratio", "sample_level"))
    for name, default in (reference.DEFAULTS | {"waterplane_area": 120}).items():
        assert (vessel.sample_level if name == "sample_level" else vessel.value(name)) == default


def test_a_period_or_a_gyradius_stands_for_gm_or_an_inertia():
    period = 2 * np.pi * np.sqrt(7.2e5 / (150e3 * 9.81 * 0.8))
    vessel = LocalWaveVessel(**WORKBOAT)
    other = vessel.replace(roll_period=period, roll_gyradius=2.0)
    assert other.gmt is None
    assert other.value("gmt") == pytest.approx(0.8)
    np.testing.assert_allclose(other.damping_matrix, vessel.damping_matrix)


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        (WORKBOAT | {"roll_period": 5.0}, "both gmt and roll_period"),
        (without("gml"), "pitch needs gml or pitch_period"),
        (without("roll_quadratic_damping"), "0 switches"),
        (WORKBOAT | {"mass": -1.0}, "mass is -1"),
        (WORKBOAT | {"gmt": -0.1}, "unstable"),
        (WORKBOAT | {"lcf": 7.0}, "unstable.*lcf"),
        (WORKBOAT | {"a35": 2e6}, "unstable.*a35"),
        (WORKBOAT | {"b35": 5e6}, "unstable.*b35"),
        (WORKBOAT | {"filter_time_constant": 0.0}, "filter_time_constant"),
        (WORKBOAT | {"sample_level": 5}, "sample_level"),
        (WORKBOAT | {"roll_slope_factor": 0.7}, "no effect"),
    ],
)
def test_an_impossible_vessel_is_refused(values, cause):
    with pytest.raises(InputError, match=cause):
        LocalWaveVessel(**values)


@pytest.mark.parametrize(("wavelength", "level"), [(10.0, "3"), (7.0, "4"), (4.0, '"exact"')])
def test_short_waves_bring_a_warning_that_names_a_level(wavelength, level):
    waves = Waves(0.1, np.sqrt(2 * np.pi * 9.81 / wavelength), 0, 0)
    with pytest.warns(ShortWaveWarning, match=f"Use sample_level = {level}"):
        LocalWaveVessel(**without("sample_level")).check_sea(waves)


def test_a_resolved_sea_brings_no_warning(recwarn):
    LocalWaveVessel(**WORKBOAT).check_sea(Waves.jonswap(1.5, 7.0))
    assert not recwarn
