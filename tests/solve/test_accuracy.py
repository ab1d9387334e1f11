"""The fast path against the plain SciPy version, and against closed forms."""

import diffrax
import jax
import numpy as np
import pytest

from diffsea import InputError, LocalWaveVessel, SimulationError, State, Track, Waves, simulate
from tests import reference
from tests.reference import WORKBOAT

pytestmark = pytest.mark.filterwarnings("ignore::diffsea.ShortWaveWarning")

COUPLED = WORKBOAT | {"lcf": -0.8, "a35": 1e5, "b35": 8e4, "roll_cubic_stiffness": 0.6}
COUPLED["roll_cubic_damping"] = 1e6
ROLL = {"roll_inertia": 1.0, "a44": 0.0, "roll_quadratic_damping": 0.0}
UNEVEN = np.sort(np.random.default_rng(0).uniform(0, 40, 300))


def sea(scale=1.0, depth=np.inf):
    return Waves.jonswap(1.5 * scale, 7 * scale**0.5, 2.4, spreading=2, components=20, depth=depth)


def assert_agrees(result, truth):
    states = np.hstack([result.motion, result.motion_rate, result.excitation])
    assert reference.relative_error(states, truth).max() < 1e-4


@pytest.mark.parametrize("scale", [0.02, 1.0, 15.0])
def test_a_model_and_a_ship_both_agree_with_scipy_under_jit(scale):
    values = reference.froude_scaled(COUPLED, scale)
    waves, ts = sea(scale, 25 * scale), (5 + UNEVEN) * scale**0.5
    course = (3 * scale, -8 * scale, 0.5, 3 * scale**0.5)
    initial = [0.2 * scale, 0.2, -0.02, 0, 0.1 / scale**0.5, 0, 2e5 * scale**3, 0, 0]
    result = jax.jit(simulate)(
        LocalWaveVessel(**values), waves, ts, Track.straight(*course), np.array(initial)
    )
    assert_agrees(result, reference.solve(values, waves, ts, reference.straight(*course), initial))


@pytest.mark.parametrize("tau", [1e-3, 0.02, 3.0])
def test_any_filter_constant_is_accurate_at_the_step_that_the_hull_needs(tau):
    values, ts = COUPLED | {"filter_time_constant": tau}, np.append([0, 0.002, 0.03], UNEVEN[9:])
    result = simulate(LocalWaveVessel(**values), sea(), ts, steps=600)
    assert_agrees(result, reference.solve(values, sea(), ts, method="LSODA"))


@pytest.mark.parametrize("tau", [2e-3, 0.1])
@pytest.mark.slow
def test_a_turn_through_north_at_rising_speed_agrees_with_scipy(tau):
    def path(t):
        heading, radius = 5.6 + 0.02 * t + 4e-4 * t**2, 120.0
        return radius * np.sin(heading), -radius * np.cos(heading), heading

    values, samples = COUPLED | {"filter_time_constant": tau}, np.arange(0, 40.1, 0.2)
    north, east, heading = path(samples)
    track = Track.from_samples(samples, north, east, heading % (2 * np.pi))
    result = simulate(LocalWaveVessel(**values), sea(), UNEVEN, track, steps=700)
    assert_agrees(result, reference.solve(values, sea(), UNEVEN, path, method="LSODA"))
    np.testing.assert_allclose(result.position[:, :2].T, path(UNEVEN)[:2], atol=1e-4)
    np.testing.assert_allclose(result.position[:, 2], result["heave"], rtol=1e-14)
    np.testing.assert_allclose(result.rotation[:, :2], result.motion[:, 1:], rtol=1e-13)
    np.testing.assert_allclose(result.rotation[:, 2], path(UNEVEN)[2], atol=1e-6)


def test_following_seas_at_zero_and_negative_encounter_frequency():
    waves = Waves(0.3, [1.0, 1.2, 1.5], 0.2, [0.0, 1.0, 2.0], 1e4)
    speed = 9.81 / 1.2 / np.cos(0.2)
    result = simulate(LocalWaveVessel(**COUPLED), waves, UNEVEN, Track.straight(speed=speed))
    assert_agrees(result, reference.solve(COUPLED, waves, UNEVEN, reference.straight(speed=speed)))


def test_a_long_light_decay_logged_sparsely_keeps_its_phase_under_jit():
    zeta, omega, ts = 2e-4, 2 * np.pi / 0.7, np.linspace(0, 600, 400)
    vessel = LocalWaveVessel(**ROLL, roll_period=0.7, roll_damping_ratio=zeta)
    result = jax.jit(lambda v: simulate(v, None, ts, initial=[0, 0.1, 0]))(vessel)
    damped = omega * np.sqrt(1 - zeta**2)
    swing = np.cos(damped * ts) + zeta * omega / damped * np.sin(damped * ts)
    assert reference.relative_error(result["roll"], 0.1 * np.exp(-zeta * omega * ts) * swing) < 1e-4
    assert result.modes == ("roll",)
    assert np.isnan(result.motion[:, [0, 2]]).all()


@pytest.mark.parametrize("excitation", ["buoyancy", "relative_motion"])
def test_regular_waves_settle_to_the_linear_response(excitation):
    linear = {"roll_quadratic_damping": 0, "roll_cubic_stiffness": 0, "excitation": excitation}
    linear["roll_cubic_damping"] = 0
    vessel, track = LocalWaveVessel(**COUPLED | linear), Track.straight(speed=3.0)
    waves, ts = Waves.regular(0.5, 6.0, 2.3), np.append(0, np.linspace(150, 170, 99))
    elevation = 0.5 * np.exp(1j * waves.phase_at(3 * ts[1:], 0.0, ts[1:]))
    steady = np.real(elevation * vessel.response(waves, track))
    motion = simulate(vessel, waves, ts, track, steps=3000).motion[1:]
    assert reference.relative_error(motion, steady).max() < 1e-4


@pytest.mark.parametrize(("solver", "tau"), [(diffrax.Kvaerno5(), 1e-3), (diffrax.Tsit5(), 0.1)])
def test_the_plain_right_hand_side_runs_in_other_solvers(solver, tau):
    values, ts = COUPLED | {"filter_time_constant": tau}, UNEVEN[:100]
    # An explicit solver needs over 4,000 steps for the stiff filter.
    result = simulate(LocalWaveVessel(**values), sea(), ts, solver=solver, steps=2000, rtol=1e-7)
    assert_agrees(result, reference.solve(values, sea(), ts, method="LSODA"))


def test_too_long_a_step_never_passes_silently():
    def run(period, **options):
        vessel = LocalWaveVessel(**ROLL, roll_period=period)
        return simulate(vessel, None, UNEVEN, initial=[0, 0.1, 0], steps=400, **options)

    with pytest.raises(SimulationError, match="step is too long"):
        run(1.0)
    with pytest.raises(Exception, match="step is too long"):
        jax.block_until_ready(jax.vmap(run)(np.array([9.0, 1.0])))
    trusted = jax.vmap(lambda period: run(period, throw=False).trusted)(np.array([9.0, 1.0]))
    assert trusted.tolist() == [True, False]


def test_a_capsize_is_an_error():
    vessel = LocalWaveVessel(**ROLL, roll_period=5.0, roll_cubic_stiffness=-4.0)
    with pytest.raises(SimulationError, match="capsized"):
        simulate(vessel, None, UNEVEN, initial=State([0, 0.6, 0]), steps=400)


def test_bad_times_and_a_missing_waterplane_are_refused():
    vessel = LocalWaveVessel(**ROLL, roll_period=5.0)
    with pytest.raises(InputError, match="backwards"):
        simulate(vessel, None, [0, 2, 1])
    with pytest.raises(InputError, match="length and breadth"):
        simulate(vessel, sea(), [0, 1])
    with pytest.raises(InputError, match="within the track"):
        simulate(vessel, None, [0, 9], Track.from_samples([0, 5], [0, 1], [0, 0], [0, 0]), steps=99)
    with pytest.raises(InputError, match="limit"):
        simulate(vessel, None, [0, 1e6], step=1e-6)


def test_the_load_of_waves_too_short_to_move_the_hull_is_accurate_too():
    # The second wave turns by 2.5 rad a step.
    values, waves = WORKBOAT | {"sample_level": 1}, Waves([0.5, 0.002], [1.0, 50.0], 2.4, 0.0)
    result = simulate(LocalWaveVessel(**values), waves, UNEVEN, steps=800)
    assert_agrees(result, reference.solve(values, waves, UNEVEN))
