import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

import diffsea
from diffsea import Statistic
from diffsea.studies.sickness import weighting
from tests import reference
from tests.reference import WORKBOAT

POINTS = {"bridge": (4.0, 2.0, -3.0)}


def moving(ts, omega, amplitudes):
    """A result whose three motions are sine waves."""
    phasor = np.exp(-1j * omega * ts)[:, None] * amplitudes
    motion, rate, acceleration = (np.real((-1j * omega) ** n * phasor) for n in range(3))
    ports = dict.fromkeys(("excitation", "position", "rotation", "final", "trusted"))
    modes = ("heave", "roll", "pitch")
    return diffsea.Result(ts, motion, rate, motion_acceleration=acceleration, modes=modes, **ports)


def test_the_sickness_weighting_is_the_standards_table():
    hertz = np.array([0.02, 0.05, 0.1, 0.125, 0.16, 0.2, 0.315, 0.5, 1.0])
    table = [0.0242, 0.157, 0.695, 0.895, 1.006, 0.992, 0.619, 0.224, 0.0235]
    np.testing.assert_allclose(np.abs(weighting(2 * np.pi * hertz)), table, rtol=5e-3)


@given(st.floats(0.7, 2.5), st.floats(0.01, 2), st.integers(0, 99))
def test_each_measure_of_a_sine_wave_has_its_closed_form_at_uneven_times(omega, size, seed):
    ts = np.sort(np.r_[0, np.random.default_rng(seed).uniform(0, 900, 29_997), 900, 900])
    run = moving(ts, omega, np.array([size, 0, 0]))
    rms, cycles = size / 2**0.5, 3600 * omega / (2 * np.pi)
    expected = {
        "heave_rms": rms,
        "heave_rate_significant": 2 * omega * rms,
        "heave_max": size,
        "heave_mpm": rms * np.sqrt(2 * np.log(cycles)),
        "cg_msdv": abs(weighting(np.array([omega]))[0]) * omega**2 * rms * 60,
    }
    found = {name: Statistic(name, settle=100, exposure=3600)(run) for name in expected}
    assert found == pytest.approx(expected, rel=5e-3)


def test_a_points_accelerations_are_those_of_the_rigid_body():
    ts, omega = np.linspace(0, 20, 4001), 1.3
    run = moving(ts, omega, 1e-3 * np.array([5, 1j, 1 + 1j]))
    heave, roll, pitch = run.motion.T

    turn = Rotation.from_euler("xy", np.column_stack([roll, pitch]))
    place = turn.apply(POINTS["bridge"]) + heave[:, None] * [0, 0, 1]
    acceleration = np.gradient(np.gradient(place, ts, axis=0), ts, axis=0)
    felt = turn.inv().apply(acceleration - [0, 0, 9.81])
    for name, signal in (("vertical", acceleration[:, 2]), ("lateral", felt[:, 1])):
        found = Statistic(f"bridge_{name}_rms", POINTS)(run)
        assert found == pytest.approx(np.sqrt(np.mean(signal[2:-2] ** 2)), rel=3e-3)


def test_the_results_acceleration_is_the_slope_of_the_plain_versions_rate():
    ts, waves = np.linspace(0, 20, 4001), diffsea.Waves.regular(1, 5, 2)
    result = diffsea.simulate(diffsea.LocalWaveVessel(**WORKBOAT), waves, ts, steps=512)
    slope = np.gradient(reference.solve(WORKBOAT, waves, ts)[:, 3:6], ts, axis=0, edge_order=2)
    assert reference.relative_error(result.motion_acceleration, slope).max() < 3e-4


def test_a_misspelt_or_impossible_statistic_is_refused():
    with pytest.raises(diffsea.InputError, match="Did you mean 'roll_rms'"):
        Statistic("rol_rms")
    with pytest.raises(diffsea.InputError, match="needs pitch"):
        Statistic("bridge_msdv", POINTS).check(("heave", "roll"), 600)
    with pytest.raises(diffsea.InputError, match="leaves nothing"):
        Statistic("roll_rms", settle=600).check(("roll",), 600)
