"""Measured roll decays of a tanker model, against the fits published with the data."""

import tomllib

import pytest

import diffsea
from identification import Record, fit

CUBIC = ["roll_cubic_stiffness"]
DAMPING = ["roll_damping_ratio", "roll_quadratic_damping"]
REFERENCE = [
    (21338, [], 2.5470, 0.078),
    (21338, CUBIC, 2.5512, 0.025),
    (21340, [], 2.5447, 0.023),
    (21340, CUBIC, 2.5497, 0.008),
]


def fit_run(shared_data, run, free, windowed=True, **changes):
    folder = shared_data / "kvlcc2-decay"
    case = tomllib.loads((folder / f"{run}.toml").read_text())
    (options,) = case["records"]
    if not windowed:
        del options["window"]
    record = Record(folder / options.pop("file"), **options)
    return fit(diffsea.LocalWaveVessel(**case["vessel"] | changes), record, free=free)


@pytest.mark.parametrize(("run", "restoring", "period", "nrmse"), REFERENCE)
@pytest.mark.parametrize("inertia", [None, 0.5, 2])
def test_period_and_residual_match_the_reference(
    shared_data, run, restoring, period, nrmse, inertia
):
    changes = {"roll_inertia": inertia * 135 - 40} if inertia else {}
    free = ["roll_inertia" if inertia else "a44", *DAMPING, *restoring]
    result = fit_run(shared_data, run, free, **changes)
    assert result.converged
    assert result.derived["roll_period"].value == pytest.approx(period, rel=1e-3)
    assert result.nrmse["roll"] <= 1.05 * nrmse
    for warning in result.warnings:
        assert warning.code != "disputed_input" or warning.parameters == CUBIC


def test_the_release_is_found_without_a_window(shared_data):
    result = fit_run(shared_data, 21338, ["a44", *DAMPING], windowed=False)
    assert result.derived["roll_period"].value == pytest.approx(2.5470, rel=3e-3)


@pytest.mark.parametrize(
    ("damping", "quadratic"), [(DAMPING, 9.8), *((DAMPING[:1], x) for x in (2, 9.8, 10, 40))]
)
def test_gm_and_added_inertia_cannot_be_told_apart(shared_data, damping, quadratic):
    result = fit_run(shared_data, 21338, ["gmt", "a44", *damping], roll_quadratic_damping=quadratic)
    assert result.converged
    assert {result.parameters[name].status for name in ("gmt", "a44")} == {"unidentifiable"}
    assert result.derived["roll_period"].value == pytest.approx(2.5470, rel=1e-3)


def test_the_linear_fits_interval_holds_the_cubic_fits_added_inertia(shared_data):
    result = fit(shared_data / "kvlcc2-decay" / "21338.toml")
    low, high = result.parameters["a44"].interval
    assert low < 19.33 < 19.77 < high
    assert "nonlinear_restoring" in [x.code for x in result.warnings]


@pytest.mark.slow
def test_cubic_damping_takes_the_blame_off_the_waves_and_hides_no_stop(shared_data):
    def fitted(run, *free):
        case = tomllib.loads((shared_data / f"kvlcc2-decay/{run}.toml").read_text())
        options = {n: x for n, x in case["records"][0].items() if n not in ("file", "window")}
        record = Record(shared_data / f"kvlcc2-decay/model_test_{run}.csv", **options)
        return fit(case["vessel"], record, free=[*case["fit"]["free"], *CUBIC, *free])

    assert fitted(21338).warnings[0].code == "convex_decrement"
    codes = {x.code for x in fitted(21338, "roll_cubic_damping").warnings}
    assert codes.isdisjoint({"forcing_wave", "slack_tank", "convex_decrement"})
    # The carriage stops near 78 s.
    assert fitted(21340, "roll_cubic_damping").summary.records[0].window[1] < 79
