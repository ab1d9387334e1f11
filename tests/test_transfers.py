"""What is meant for a GPU stays on its device: no value and no call goes back to the host."""

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
import pytest

import diffsea
from diffsea.studies.batches import _batches
from identification import Problem, Record, solve
from tests import hulls, sea_logs
from tests.reference import WORKBOAT

pytestmark = pytest.mark.filterwarnings("ignore::diffsea.CoefficientWarning")
TS = np.arange(0, 20, 0.5)


def on_the_device(function, *arguments):
    arrays, rest = eqx.partition(arguments, eqx.is_array)
    arrays = jax.device_put(arrays)
    traced = jax.jit(lambda arrays: function(*eqx.combine(arrays, rest))).trace(arrays)
    assert "callback" not in traced.lower().as_text()
    compiled = traced.lower().compile()
    with jax.transfer_guard("disallow"):
        return jax.block_until_ready(compiled(arrays))


def test_a_sweeps_batch_runs_on_the_device_alone():
    case = diffsea.Case(diffsea.LocalWaveVessel(**WORKBOAT), diffsea.Sea.jonswap(1, 7, 2.0), TS)
    statistics, values = (diffsea.Statistic("heave_rms"),), jnp.array([[0.8, 1.0], [0.8, 2.0]])
    study = case, ("gmt", "hs"), statistics, 800
    found, is_sound, *_ = on_the_device(_batches, *study, values[None], np.array(1))
    assert is_sound.all() and found[1, 0] == pytest.approx(2 * float(found[0, 0]))


@pytest.mark.slow
def test_logs_in_an_unknown_sea_are_solved_side_by_side_on_the_device_alone():
    heights, sea = [0.8, 0.5, 1.1], [sea_logs.Train(1.5, 6.5, 130, 25)]
    logs = [sea_logs.log(sea, 0, 3.0, gmt=lambda t, gmt=gmt: gmt + 0 * t) for gmt in heights]
    record = Record(logs[0], "unknown", track=diffsea.Track.straight(speed=3.0))
    guess = diffsea.LocalWaveVessel(**sea_logs.BOAT | {"gmt": 0.45})
    problem = Problem(guess, record, free=["gmt", "roll_damping_ratio"])
    headers = dict(zip(("heave", "roll", "pitch"), sea_logs.HEADERS[1:], strict=True))
    data = {mode: np.array([log[header] for log in logs]) for mode, header in headers.items()}

    def solved(problem, data):
        return jax.vmap(lambda own: solve(problem.replace(data=[own])))(data)

    found = on_the_device(solved, problem, data)
    assert found.converged.all() and (found.std["gmt"] < 0.015).all()
    assert (np.abs(found.values["gmt"] - np.array(heights)) < 3 * found.std["gmt"]).all()


@pytest.mark.slow
def test_the_pressure_on_the_real_hull_runs_on_the_device_alone():
    ship = diffsea.CumminsVessel(hulls.flared(), roll_damping_ratio=0.03, restoring="hull")

    def heave(ship, waves):
        return diffsea.simulate(ship, waves, TS, steps=200, throw=False)["heave"]

    assert 0.1 < np.abs(on_the_device(heave, ship, diffsea.Waves.regular(1.0, 12, np.pi))).max() < 3
