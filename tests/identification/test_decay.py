import jax
import numpy as np
import pytest

import diffsea
from identification import Record, fit
from tests import trials
from tests.trials import DECAY_FREE, DECAY_TIMES, DECAY_TRUTH, ROLL_KEYS, covers

ROLL = {name: DECAY_TRUTH[name] for name in ROLL_KEYS}
PERIOD = 2 * np.pi * np.sqrt(7.2e5 / (150e3 * 9.81 * 0.8))


def record(motion=None, ts=DECAY_TIMES, seed=0, **options):
    motion = trials.roll_decay() if motion is None else motion
    measured = trials.noisy(motion, "white", np.random.default_rng(seed), ts, 0.02)
    return Record(trials.table(ts, measured, ["roll [rad]"]), "calm", **options)


def vessel(**changes):
    return diffsea.LocalWaveVessel(**ROLL | changes)


def codes(result):
    return {warning.code for warning in result.warnings}


@pytest.mark.parametrize("factor", [0.25, 0.5, 2, 4])
def test_a_far_first_guess_of_gm_finds_the_right_valley(factor):
    result = fit(vessel(gmt=0.8 * factor, roll_damping_ratio=0.3), record(), free=DECAY_FREE)
    assert result.converged
    assert result.parameters["gmt"].value == pytest.approx(0.8, rel=1e-3)
    assert result.derived["roll_period"].value == pytest.approx(PERIOD, rel=1e-3)
    assert codes(result) == {"assumed_exact"}


def test_a_fit_compiles_its_likelihood_once(caplog):
    jax.clear_caches()
    with jax.log_compiles():
        fit(vessel(), record(), free=DECAY_FREE)
    assert caplog.text.count("Finished XLA compilation of jit(linearise)") == 1


def test_gm_is_proportional_to_total_inertia_over_mass():
    gmt = fit(vessel(), record(), free=DECAY_FREE).parameters["gmt"]
    expected = {"mass": -1, "roll_inertia": 6 / 7.2, "a44": 1.2 / 7.2}
    assert {name: gmt.elasticities[name] for name in expected} == pytest.approx(expected, abs=1e-3)
    assert gmt.assumed_exact == list(expected)


@pytest.mark.parametrize("damping", [[], ["roll_quadratic_damping"]])
def test_a_decay_cannot_tell_gm_from_inertia(damping):
    result = fit(vessel(a44=3e5), record(), free=["gmt", "a44", "roll_damping_ratio", *damping])
    for name in ("gmt", "a44"):
        assert result.parameters[name].status == "unidentifiable"
        assert result.parameters[name].interval is None
    assert result.derived["roll_period"].value == pytest.approx(PERIOD, rel=1e-3)
    (warning,) = (w for w in result.warnings if w.code == "unidentifiable")
    assert "cannot be told apart" in warning.message and "roll period" in warning.message


def test_a_prior_on_inertia_carries_into_gm_even_with_a_wrong_fixed_damping():
    priors = {"a44": {"mean": 1.2e5, "std": 3.6e4}}
    guess = vessel(roll_quadratic_damping=3e5)
    gmt = fit(guess, record(), free=["gmt", "roll_damping_ratio"], priors=priors).parameters["gmt"]
    assert gmt.status == "prior"
    assert (gmt.value, gmt.std) == pytest.approx((0.8, 0.8 * 3.6e4 / 7.2e5), rel=0.02)


def test_a_bound_holds_and_is_reported():
    bounds = {"roll_quadratic_damping": (0, 1e5)}
    result = fit(vessel(), record(), free=DECAY_FREE, bounds=bounds)
    drag = result.parameters["roll_quadratic_damping"]
    assert (drag.value, drag.status) == (pytest.approx(1e5), "at_bound")


def test_uneven_steps_missing_values_and_an_offset_do_no_harm():
    rng = np.random.default_rng(3)
    ts = np.append(0, np.sort(rng.uniform(0, 100, 1500)))
    roll = trials.decay(ts, roll_damping_ratio=0.015)[:, 1] + 0.05 + rng.normal(0, 1e-3, len(ts))
    roll[(rng.random(len(ts)) < 0.1) | ((ts > 30) & (ts < 40))] = np.nan
    data = Record(trials.table(ts, roll, ["roll [rad]"]), "calm")
    result = fit(vessel(gmt=0.5), data, free=DECAY_FREE)
    for name in DECAY_FREE:
        assert result.parameters[name].value == pytest.approx(DECAY_TRUTH[name], rel=0.03)
    assert result.summary.records[0].channels["roll"].offset == pytest.approx(0.05, abs=2e-4)


def test_the_push_and_the_hold_before_a_release_are_left_out():
    lead = np.interp(np.arange(300) / 20, [0, 5, 9, 15], [0, 0, 0.25, 0.25])
    roll = np.vstack([lead[:, None], trials.roll_decay()])
    result = fit(vessel(gmt=1.2), record(roll, np.arange(len(roll)) / 20), free=DECAY_FREE)
    assert 15 <= result.summary.records[0].window[0] < 16
    assert result.parameters["gmt"].value == pytest.approx(0.8, rel=1e-3)


def test_records_share_a_vessel_and_keep_their_own_loading_and_damping():
    lighter = trials.decay(DECAY_TIMES, mass=120e3, roll_damping_ratio=0.04)[:, 1:2]
    own = {"vessel": {"mass": 120e3}, "free": ["roll_damping_ratio"]}
    result = fit(vessel(gmt=0.5), [record(), record(lighter, seed=1, **own)], free=DECAY_FREE)
    assert result.parameters["gmt"].value == pytest.approx(0.8, rel=1e-3)
    assert result.parameters["roll_damping_ratio"].value == pytest.approx(0.015, rel=0.03)
    second = result.summary.records[1]
    assert second.parameters["roll_damping_ratio"].value == pytest.approx(0.04, rel=0.03)
    assert second.derived["roll_period"].value == pytest.approx(PERIOD * 1.25**0.5, rel=1e-3)


@pytest.mark.parametrize(("mode", "added_mass"), [("heave", "a33"), ("pitch", "a55")])
def test_a_heavily_damped_mode_is_fitted_from_its_own_channel(mode, added_mass):
    ts, column = np.arange(500) / 50, 0 if mode == "heave" else 2
    motion = trials.decay(ts, (0.3, 0, 0.05))[:, [column]]
    measured = trials.noisy(motion, "white", np.random.default_rng(0), ts, 0.01)
    data = Record(trials.table(ts, measured, [trials.HEADERS[column]]), "calm")
    guess = diffsea.LocalWaveVessel(**trials.WORKBOAT | {added_mass: 3 * trials.TRUTH[added_mass]})
    result = fit(guess, data, free=[added_mass, f"{mode}_damping_ratio"])
    for name, estimate in result.parameters.items():
        assert estimate.value == pytest.approx(trials.TRUTH[name], rel=0.01)


def test_equivalent_damping_grows_with_amplitude_as_the_energy_balance_says():
    curve = fit(vessel(), record(), free=DECAY_FREE).summary.records[0].equivalent_damping["roll"]
    expected = 0.015 + 4 / (3 * np.pi) * 2e5 / 7.2e5 * np.array(curve.amplitude)
    np.testing.assert_allclose(curve.ratio, expected, rtol=0.02)


def test_full_scale_follows_froude():
    options = {"free": ["a44", *DECAY_FREE[1:]], "scale": 4, "full_scale_rho": 2050}
    full = fit(vessel(), record(), **options).summary.full_scale
    assert full.derived["roll_period"].value == pytest.approx(2 * PERIOD, rel=1e-3)
    assert full.parameters["a44"].value == pytest.approx(1.2e5 * 2.05 * 4**5, rel=0.01)


def test_noise_alone_identifies_nothing():
    noise = np.random.default_rng(0).normal(0, 0.01, len(DECAY_TIMES))
    data = Record(trials.table(DECAY_TIMES, noise, ["roll [rad]"]), "calm", window=(0, 100))
    result = fit(vessel(), data, free=DECAY_FREE)
    assert result.parameters["gmt"].interval is None


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["red", "swell"])
def test_intervals_cover_the_truth_under_correlated_noise(kind):
    fits = [trials.fit_decay(seed, kind).parameters for seed in range(30)]
    for name in DECAY_FREE:
        assert sum(covers(found[name], DECAY_TRUTH[name]) for found in fits) >= 25
        widths = [found[name].std for found in fits] / np.std([found[name].value for found in fits])
        # Now and then, such noise looks like a larger model.
        assert np.median(widths) < 1.6 and np.mean(widths > 3) <= 0.1
