"""Sensors, against exact rigid-body kinematics and SciPy's filters."""

from types import SimpleNamespace

import jax
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import signal
from scipy.spatial.transform import Rotation

import diffsea
from diffsea import Accelerometer, InputError, MotionSensor
from diffsea.base.conventions import SIX_MODES

TS = np.arange(1200) / 20


class Run(SimpleNamespace):
    """Six modes that move as sine waves."""

    modes, ts = SIX_MODES, TS

    def __getitem__(self, name):
        mode, _, ending = name.partition("_")
        order = ("", "rate", "acceleration").index(ending)
        return self.at(self.ts, order)[:, SIX_MODES.index(mode)]

    def at(self, ts, order=0):
        turning = np.exp(-1j * self.omega * ts)[:, None]
        return np.real((-1j * self.omega) ** order * self.amplitudes * turning)


def small_run(rng):
    return Run(omega=1.3, amplitudes=1e-5 * (rng.normal(size=6) + 1j * rng.normal(size=6)))


def hull_axes(run, ts):
    return Rotation.from_euler("xyz", run.at(ts)[:, 3:])


@settings(max_examples=8)
@given(st.integers(0, 999))
def test_an_accelerometer_anywhere_and_anyhow_reads_the_exact_specific_force(seed):
    rng = np.random.default_rng(seed)
    run, place, mount = small_run(rng), rng.uniform(-9, 9, 3), rng.uniform(-3, 3, 3)
    names = ("forward", "starboard", "down", "mount_roll", "mount_pitch", "mount_yaw")
    fields = dict(zip(names, [*place, *mount], strict=True))
    path = [run.at(TS + h)[:, :3] + hull_axes(run, TS + h).apply(place) for h in (-0.01, 0, 0.01)]
    force = (path[0] - 2 * path[1] + path[2]) / 1e-4 - [0, 0, 9.81]
    axes = Rotation.from_euler("xyz", mount)
    expected = (hull_axes(run, TS) * axes).inv().apply(force)
    sensor = Accelerometer(**fields)
    found = np.transpose([sensor.in_time(name, run) for name in sensor.quantities])
    np.testing.assert_allclose(found, expected, atol=2e-3 * expected.std(axis=0).max())

    gyroscope = MotionSensor(**fields)
    rates = np.transpose([gyroscope.in_time(f"{mode}_rate", run) for mode in SIX_MODES[3:]])
    np.testing.assert_allclose(rates, axes.inv().apply(run.at(TS, 1)[:, 3:]), atol=1e-12)
    gain = sensor.in_frequency("sway_acceleration", SIX_MODES, np.array([run.omega]))[0]
    swing = np.real(gain @ run.amplitudes * np.exp(-1j * run.omega * TS))
    assert np.ptp(found[:, 1] - swing) < 1e-12


@pytest.mark.parametrize("order", [1, 4])
def test_a_delay_and_a_filter_are_scipys_in_time_and_in_frequency(order):
    def roll(ts):
        return 0.05 + np.exp(-0.05 * ts) * np.cos(1.3 * ts) + 0.3 * np.sin(2.1 * ts)

    class Rolling(dict):
        modes, ts = ("roll",), TS

    run = Rolling(roll=roll(TS), roll_rate=0 * TS, roll_acceleration=0 * TS)
    sensor = MotionSensor(delay=0.13, cutoff_hz=1.5, filter_order=order)
    system, fine = signal.butter(order, 2 * np.pi * 1.5, analog=True), np.arange(14_000) / 200
    expected = signal.lsim(system, roll(fine - 10.13), fine)[1][2000::10]
    errors = np.abs(jax.jit(lambda: sensor.in_time("roll", run))() - expected)
    assert errors[40:-40].max() < 1e-4 and errors.max() < 0.05
    omega = np.array([0.5, 5.0, 20.0])
    gain = np.conj(signal.freqs(*system, omega)[1] * np.exp(-0.13j * omega))
    np.testing.assert_allclose(sensor.in_frequency("roll", ["roll"], omega)[:, 0], gain)


def test_a_channel_feels_only_the_modes_that_its_place_and_mounting_bring_in():
    assert MotionSensor().feels("heave_rate") == {"heave"}
    assert MotionSensor(forward=8.0).feels("heave") == {"heave", "pitch"}
    assert Accelerometer().feels("sway_acceleration") == {"sway", "roll"}
    assert MotionSensor(mount_yaw=1.5).main_mode("roll_rate") == "pitch"


def test_a_sensor_that_cannot_be_obeyed_is_refused():
    class Vague(diffsea.AbstractSensor):
        def read(self, quantity, now):
            return now["roll"]

    with pytest.raises(InputError, match="Vague must list its channels"):
        Vague()
    with pytest.raises(InputError, match="filter_order"):
        MotionSensor(filter_order=0)
    uneven = small_run(np.random.default_rng(0))
    uneven.ts = TS**2
    with pytest.raises(InputError, match="even output times"):
        MotionSensor(delay=0.1).in_time("roll", uneven)
