"""Fits of forces and subclasses, to records made in plain SciPy and NumPy."""

import dataclasses
import functools
import json
from pathlib import Path

import diffrax
import numpy as np
import optax
import pytest

import diffsea
from diffsea import InputError, LocalWaveVessel, Waves
from diffsea.vessels.cummins.tables import radiation_of
from identification import Record, fit, monitor
from tests import convolution, fittings, reference, sea_logs, trials
from tests.fittings import ROLL, TANK, Fin
from tests.trials import covers

TS = trials.DECAY_TIMES
FREE = ["fin.gain", "roll_damping_ratio"]
BARGE = Path(__file__).parents[1] / "format_1" / "barge.nc"
pytestmark = pytest.mark.filterwarnings("ignore::diffsea.CoefficientWarning")


def table(roll, ts=TS, seed=0):
    noisy = trials.noisy(roll[:, None], "white", np.random.default_rng(seed), ts, 0.01)
    return trials.table(ts, noisy, ["roll [rad]"])


@functools.cache
def decay(gain, limit=1.5e4):
    start, moment = [0, 0.25, 0, 0, 0, 0, 0, 0, 0], fittings.fin_moment(gain, limit)
    values = reference.WORKBOAT | ROLL
    return table(reference.solve(values, Waves.calm(), TS, initial=start, moment=moment)[:, 1])


def finned(gain=1e5, limit=1.5e4):
    return LocalWaveVessel(**ROLL | {"roll_damping_ratio": 0.05}, forces={"fin": Fin(gain, limit)})


def assert_recovered(result, truth, rel=0.02):
    assert result.converged
    for name, value in truth.items():
        estimate = result.parameters[name]
        assert estimate.status == "identified" and estimate.value == pytest.approx(value, rel=rel)
        assert np.ptp(estimate.interval) < 4 * rel * value


@pytest.mark.parametrize("guess", [0.0, 1e5, 1e6])
def test_a_fin_is_fitted_beside_the_hulls_damping(guess):
    result = fit(finned(guess), Record(decay(3e5), "calm"), free=FREE)
    assert_recovered(result, {"fin.gain": 3e5, "roll_damping_ratio": 0.02})
    assert covers(result.parameters["fin.gain"], 3e5)
    assert "fin.limit" in result.parameters["roll_damping_ratio"].assumed_exact
    assert result.vessel.forces["fin"].gain == result.parameters["fin.gain"].value


def test_a_forces_elasticity_is_what_a_second_fit_shows():
    record = Record(decay(3e5), "calm")
    first, second = (fit(finned(limit=x), record, free=FREE) for x in (1.5e4, 1.503e4))
    for name in FREE:
        change = second.parameters[name].value / first.parameters[name].value - 1
        assert first.parameters[name].elasticities["fin.limit"] == pytest.approx(
            change / 2e-3, rel=0.1
        )


def test_a_fixed_fin_does_not_pose_as_knowledge_of_the_inertia():
    result = fit(finned(3e5), Record(decay(3e5), "calm"), free=["gmt", "a44", "roll_damping_ratio"])
    assert result.parameters["gmt"].status == "unidentifiable"


def test_the_saved_case_of_a_users_force_runs_where_its_class_is_defined(tmp_path):
    result = fit(finned(), Record(decay(3e5), "calm"), free=FREE, scale=4)
    assert "fin.gain" in result.save(tmp_path).read_text()
    # A field with no unit cannot be scaled.
    assert list(result.summary.full_scale.parameters) == ["roll_damping_ratio"]
    again = fit(tmp_path / "fitted.toml").parameters["fin.gain"]
    assert again.value == pytest.approx(result.parameters["fin.gain"].value, abs=0.1 * again.std)
    case = tmp_path / "fitted.toml"
    case.write_text(case.read_text().replace("fittings.Fin", "elsewhere.Fin"))
    with pytest.raises(InputError, match=r"elsewhere\.fin is a class of your own"):
        diffsea.load_case(case)


def test_a_fin_that_never_saturates_is_told_from_the_hull_only_by_a_run_without_it():
    on = Record(decay(1e5, 1e9), "calm")
    alone = fit(finned(limit=1e9), on, free=FREE)
    assert {estimate.status for estimate in alone.parameters.values()} == {"unidentifiable"}
    off = Record(decay(0.0), "calm", vessel={"fin.gain": 0})
    both = fit(finned(2e5, 1e9), [on, off], free=FREE)
    assert_recovered(both, {"fin.gain": 1e5, "roll_damping_ratio": 0.02})


def test_a_forces_field_takes_bounds_and_a_prior():
    record = Record(decay(3e5), "calm")
    bounded = fit(finned(), record, free=FREE, bounds={"fin.gain": (0, 2e5)})
    assert bounded.parameters["fin.gain"].status == "at_bound"
    held = fit(finned(), record, free=FREE, priors={"fin.gain": {"mean": 2.9e5, "std": 10}})
    assert held.parameters["fin.gain"].status == "prior"
    with pytest.raises(InputError, match=r"Did you mean 'fin\.gain'"):
        fit(finned(), record, free=["fin.gian"])


@pytest.mark.parametrize(
    "optimiser", [optax.adam(0.1), pytest.param(optax.lbfgs(), marks=pytest.mark.slow)]
)
def test_another_optimiser_finds_the_same_optimum(optimiser):
    record = Record(decay(3e5), "calm")
    usual, other = (fit(finned(), record, free=FREE, optimiser=x) for x in (None, optimiser))
    assert other.converged and other.summary.iterations != usual.summary.iterations
    for name, estimate in usual.parameters.items():
        assert other.parameters[name].value == pytest.approx(estimate.value, abs=estimate.std / 20)


@pytest.mark.slow
def test_another_solver_gives_the_same_fit():
    result = fit(finned(), Record(decay(3e5), "calm"), free=FREE, solver=diffrax.Dopri5())
    assert_recovered(result, {"fin.gain": 3e5, "roll_damping_ratio": 0.02})


@pytest.mark.parametrize("option", [{"solver": diffrax.Euler()}, {"optimiser": "adam"}])
def test_what_is_no_solver_or_optimiser_is_refused(option):
    with pytest.raises(InputError, match=next(iter(option))):
        fit(finned(), Record(decay(3e5), "calm"), free=FREE, **option)


class Damped(LocalWaveVessel):
    gain: float = 0.0

    def dynamics(self):
        own = super().dynamics()
        return dataclasses.replace(own, damping=own.damping + self.gain * own.inverse_mass)


class Plain(LocalWaveVessel):
    gain: float = 0.0

    def rhs(self, t, state, waves, position, heading):
        rate = super().rhs(t, state, waves, position, heading)
        return rate.at[1].add(-self.gain * state[1] / self.total_inertia("roll"))


@pytest.mark.parametrize("kind", [Damped, pytest.param(Plain, marks=pytest.mark.slow)])
def test_a_subclass_with_a_fin_keeps_it_through_a_fit(kind, tmp_path):
    record, guess = Record(decay(1.1e5, 1e9), "calm"), ROLL | {"roll_damping_ratio": 0.05}
    result = fit(kind(**guess, gain=1.1e5), record, free=["roll_damping_ratio"])
    assert_recovered(result, {"roll_damping_ratio": 0.02})
    assert type(result.vessel) is kind and result.vessel.gain == 1.1e5
    assert_recovered(fit(kind(**ROLL, gain=5e4), record, free=["gain"]), {"gain": 1.1e5})
    assert kind.__name__ in result.save(tmp_path).read_text()
    with pytest.raises(InputError, match="class of your own"):
        diffsea.load_case(tmp_path / "fitted.toml")


TANK_CASE = """
[vessel]
mass = 150e3
roll_inertia = 6e5
a44 = 1.2e5
gmt = 0.8
roll_damping_ratio = 0.02
roll_quadratic_damping = 0

[vessel.forces.Tank]
kind = "U_tube_tank"
period = 5.5
damping_ratio = 0.3
stiffness = 176580
lever = 1.2

[fit]
free = ["tank.period", "tank.damping_ratio"]
bounds = { tank.period = [2, 10] }
scale = 4

[[records]]
file = "decay.csv"
sea = "calm"
window = [0, 100]
"""


@pytest.mark.slow
def test_a_tanks_period_and_damping_are_fitted_from_a_case(tmp_path, command):
    roll = fittings.roll_with_tank(TS, (0.2, -0.2))[:, 0]
    table(roll).to_csv(tmp_path / "decay.csv", index=False)
    (case := tmp_path / "case.toml").write_text(TANK_CASE)
    command("fit", case, "-o", tmp_path / "out")
    result = json.loads((tmp_path / "out" / "result.json").read_text())
    for name in ("period", "damping_ratio"):
        estimate = result["parameters"][f"tank.{name}"]
        assert estimate["status"] == "identified"
        assert estimate["value"] == pytest.approx(TANK[name], rel=0.02)
    period = result["full_scale"]["parameters"]["tank.period"]
    assert (period["value"], period["unit"]) == (pytest.approx(2 * 4.6, rel=0.02), "s")
    replay = diffsea.load_case(tmp_path / "out" / "fitted.toml").simulate(steps=2000)
    assert reference.relative_error(replay["roll"], roll) < 0.01
    for old, new, cause in (
        ('"U_tube_tank"', '"tube"', "no kind 'tube'"),
        ("lever =", "levre =", "Did you mean 'lever'"),
        ("period = 5.5", 'period = "5,5"', "without quotes"),
        ("stiffness = 176580", "", "stiffness is missing"),
        ('"tank.period", ', '"tank.period", "fin.gain", ', "'fin.gain' is not a parameter"),
    ):
        case.write_text(TANK_CASE.replace(old, new))
        output = command("fit", case, "-o", tmp_path / "bad", status=2)
        assert cause in output and "case.toml" in output


def barge_in_waves(moment):
    """The barge, moored, with its record by direct convolution and the waves that drove it."""
    damping, stiffness = np.array([1e5, 1e5, 0, 0, 0, 2e6]), np.array([2e4, 2e4, 0, 0, 0, 4e5])
    moorings = {
        f"{mode}_{name}": values[i]
        for name, values in (("damping", damping), ("stiffness", stiffness))
        for i, mode in ((0, "surge"), (1, "sway"), (5, "yaw"))
    }
    vessel = diffsea.CumminsVessel(BARGE, course_keeping=False, roll_damping_ratio=0.05, **moorings)
    omega = 2 * np.pi / vessel.natural_period("roll")
    damping[3] = 2 * 0.05 * omega * vessel.total_inertia("roll")
    waves, ts = Waves.jonswap(1.0, 6.5, np.pi / 2, components=30), np.arange(40_000) / 200
    kernel = radiation_of(vessel.database, True).retardation(ts[:5000])
    loads = convolution.wave_loads(vessel, waves, ts)
    motion = convolution.solve(vessel.database, kernel, loads, ts[1], damping, stiffness, moment)
    return vessel, Record(table(motion[::40, 3], ts[::40]), "waves", waves)


@pytest.mark.slow
def test_a_fin_is_fitted_on_the_six_mode_vessel(tmp_path):
    vessel, record = barge_in_waves(lambda roll, rate: -np.clip(1.2e6 * rate, -2e4, 2e4))
    guess = vessel.replace(forces={"fin": Fin(6e5, 2e4)}, roll_damping_ratio=0.1)
    result = fit(guess, record, free=FREE)
    assert_recovered(result, {"fin.gain": 1.2e6, "roll_damping_ratio": 0.05})
    assert "fin.gain" in result.save(tmp_path).read_text()


@pytest.mark.slow
def test_a_tank_is_fitted_on_the_six_mode_vessel():
    fluid, omega, stiffness = [0.0, 0.0], 2 * np.pi / 5.5, 4e5

    def moment(roll, _):
        """Leapfrog steps of the fluid's angle and rate."""
        angle, rate = fluid
        drag, push = 0.2 * omega / 200, -(omega**2) * (angle + roll) / 200
        fluid[1] = ((1 - drag) * rate + push) / (1 + drag)
        fluid[0] += fluid[1] / 200
        return -stiffness * angle

    vessel, record = barge_in_waves(moment)
    guess = vessel.replace(forces={"tank": diffsea.UTubeTank(6.5, 0.4, stiffness)})
    result = fit(guess, record, free=["tank.period", "tank.damping_ratio"])
    assert_recovered(result, {"tank.period": 5.5, "tank.damping_ratio": 0.2})


@pytest.mark.slow
def test_a_fin_at_sea_is_not_taken_for_the_hulls_damping_and_monitor_keeps_it():
    changes = {"roll_damping_ratio": 0.03, "roll_quadratic_damping": 0.0}
    log = sea_logs.log([sea_logs.Train(1.5, 6.5, 110, 25)], 0, 0, 3600, fin=(4e5, 2e4), **changes)
    hull = LocalWaveVessel(**sea_logs.BOAT | changes)
    vessel, free = hull.replace(forces={"fin": Fin(4e5, 2e4)}), ["gmt", "roll_damping_ratio"]
    found, bare = (fit(x, Record(log, "unknown"), free=free).parameters for x in (vessel, hull))
    assert found["roll_damping_ratio"].value < 0.06 < bare["roll_damping_ratio"].interval[0]
    assert covers(found["gmt"], 0.8)
    followed = monitor(vessel, Record(log, "unknown"), window=3600)
    assert followed.windows[0].gmt.value == pytest.approx(found["gmt"].value, rel=2e-3)
    assert "fin.gain" in followed.windows[0].gmt.elasticities
