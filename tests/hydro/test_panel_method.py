import numpy as np
import pytest
import xarray

import diffsea
from diffsea import CoefficientWarning, InputError
from diffsea.hydro import checks, energy, shapes
from tests import hulls

UNIT = np.sqrt(9.81 / 3)
HEAD_SEAS = {"direction": [np.pi]}
CASE = """
[hull]
kind = "Wigley-3"
panels = 240
kg = 0.15
[hydro]
method = "3dtp"
froude = 0.3
[vessel]
model = "cummins"
database = "hull.nc"
[rao]
omega = [0.5, 4]
towards_deg = [180]
"""


@pytest.mark.slow
def test_the_forward_speed_green_function_is_nearer_to_the_tank(shared_data):
    moving, still = (hulls.tank_errors(hulls.against_the_tank(m, 400)) for m in ("3dtp", "3dp"))
    targets = {
        "A33": 10,
        "B33": 8,
        "A55": 12,
        "B55": 15,
        "F3": 10,
        "F5": 10,
        "heave": 5,
        "pitch": 8,
    }
    assert all(moving[name] < percent / 100 for name, percent in targets.items()), moving
    assert all(moving[name] < still[name] for name in ("A55", "B55", "heave", "pitch"))


def test_a_stream_that_goes_round_the_hull_meets_the_timman_newman_relations():
    options = {"encounter_omega": UNIT * np.array([2.2, 4.0]), **HEAD_SEAS}
    data = hulls.solved(shapes.wigley(1, 200), 0.2, None, **options)
    through = hulls.solved(shapes.wigley(1, 200), 0.2, "3dtp", reciprocal=False, **options)
    assert data.method == "3dtp" and data.added_mass[0, 2, 4] * data.added_mass[0, 4, 2] < 0
    assert hulls.asymmetry(data, 2, 4).max() < 0.05 < 0.25 < hulls.asymmetry(through, 2, 4).min()
    assert hulls.asymmetry(data, 1, 5).max() < 0.12


def test_at_rest_the_loads_give_the_damping():
    data = hulls.barge(0.8).database
    for i in (15, 22):
        implied = energy.damping_from_loads(data, data.encounter_omega[i])
        np.testing.assert_allclose(
            np.diag(implied)[:3], np.diag(data.radiation_damping[i])[:3], 0.12
        )


@pytest.mark.slow
def test_at_speed_only_the_forward_speed_green_function_keeps_the_energy_balance():
    moving, still = (hulls.energy_balance(shapes.wigley(1, 400), x) for x in ("3dtp", "3dp"))
    assert np.abs(np.log(moving)).max() < np.log(1.35) < np.log(1.75) < np.abs(np.log(still)).max()


@pytest.mark.slow
def test_twice_the_panels_hardly_move_heave_and_pitch():
    coarse, fine = (
        hulls.solved(shapes.wigley(1, n), 0.2, "3dtp", encounter_omega=[3 * UNIT], **HEAD_SEAS)
        for n in (400, 800)
    )
    for name in ("added_mass", "radiation_damping"):
        np.testing.assert_allclose(
            *(np.diag(getattr(x, name)[0])[2::2] for x in (coarse, fine)), 0.03
        )


@pytest.mark.slow
@pytest.mark.parametrize("method", ["3dp", "3dtp"])
def test_the_lid_takes_out_a_barges_irregular_frequency(method):
    hull, k = shapes.box(10, 6, 2, 150), np.pi * np.hypot(1 / 10, 1 / 6)
    omega = np.sqrt(9.81 * k / np.tanh(2 * k)) * np.linspace(0.9, 1.1, 15)
    bare = type(hull)(hull.half, type(hull.half).through(np.zeros((0, 4, 3))))
    lidded, ringing = (
        np.abs(np.diff(x.radiation_damping[:, 2, 2], 2)).max()
        for x in (hulls.solved(h, 1e-3, method, encounter_omega=omega) for h in (hull, bare))
    )
    assert lidded < ringing / 20


def test_what_the_method_cannot_do_is_refused_or_warned_of():
    hull = shapes.wigley(3, 60)
    with pytest.raises(InputError, match="deep water"):
        hulls.solved(hull, 0.2, "3dtp", depth=2.0)
    with pytest.raises(InputError, match="tau is 1/4"):
        hulls.solved(hull, 0.2, "3dtp", encounter_omega=[UNIT / 0.8])
    with pytest.warns(CoefficientWarning, match="too coarse"):
        hulls.solved(hull, 0.2, "3dtp", encounter_omega=[20.0])


def test_an_interrupted_solve_keeps_its_finished_frequencies(tmp_path):
    hull, seen = shapes.wigley(3, 60), []
    options = {"encounter_omega": [3.0, 4.0, 5.0], **HEAD_SEAS}

    def stop_once(done, total):
        seen.append(done)
        if seen == [0, 1, 2]:
            raise KeyboardInterrupt

    resuming = options | {"checkpoint": tmp_path / "part", "progress": stop_once}
    with pytest.raises(KeyboardInterrupt):
        hulls.solved(hull, 0.2, "3dtp", **resuming)
    resumed, whole = (hulls.solved(hull, 0.2, "3dtp", **x) for x in (resuming, options))
    assert seen == [0, 1, 2, 2, 3]
    np.testing.assert_allclose(resumed.added_mass, whole.added_mass)


@pytest.mark.slow
def test_the_command_gives_a_database_whose_memory_is_sound_across_the_singularity(
    tmp_path, command
):
    case, output = tmp_path / "case.toml", tmp_path / "hull.nc"
    case.write_text(CASE)
    assert "hull.png" in command("hydro", case, "-o", output)
    assert xarray.load_dataset(output)["added_mass"].dims[0] == "encounter_omega"
    data = diffsea.Database.read(output)
    assert not any("spike" in fault or "negative" in fault for fault in checks.faults(data))
    vessel, omega = diffsea.CumminsVessel(data), np.linspace(2.5, 5.5, 20)
    exact = diffsea.rao(vessel, omega, np.pi).squeeze().to_numpy()
    assert (
        hulls.error_over_peak(hulls.settled_response(vessel, omega)[:, 2::2], exact[:, 2::2]).max()
        < 0.02
    )
    command("rao", case, "-o", tmp_path / "rao.csv")
    heave = (tmp_path / "rao.csv").read_text().splitlines()[3].split(",")
    assert heave[2] == "heave" and float(heave[3]) == pytest.approx(1, abs=0.03)


@pytest.mark.slow
def test_the_database_that_other_tests_share_is_what_the_panel_method_gives():
    stored, fresh = hulls.wigley_at_speed(), hulls.solve_wigley_at_speed()
    for name in ("added_mass", "radiation_damping", "excitation"):
        values = getattr(fresh, name)
        np.testing.assert_allclose(getattr(stored, name), values, atol=1e-6 * np.abs(values).max())
