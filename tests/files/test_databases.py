import shutil

import capytaine
import numpy as np
import pytest
import xarray

import diffsea
from diffsea import CumminsVessel, Database, InputError
from diffsea.hydro import shapes
from tests import hulls

pytestmark = pytest.mark.filterwarnings("ignore::diffsea.CoefficientWarning")


@pytest.fixture
def wamit(shared_data, tmp_path):
    return shutil.copytree(
        shared_data / "wamit-tanker", tmp_path / "w", copy_function=shutil.copyfile
    )


@pytest.mark.slow
def test_the_tanker_moves_as_wamit_says_in_size_and_phase_from_either_side(shared_data):
    omega, direction, expected = hulls.wamits_own_motions()
    both = diffsea.rao(CumminsVessel(hulls.tanker()), omega, np.append(direction, -direction))
    mirrored = np.hstack([expected, expected * [1, -1, 1, -1, 1, -1]])
    assert hulls.error_over_peak(both.to_numpy(), mirrored).max() < 0.01


def test_the_first_form_of_the_force_file_gives_the_same_body(wamit):
    mass = hulls.tanker().turned_over().mass
    radii = np.sign(mass[3:, 3:]) * np.sqrt(np.abs(mass[3:, 3:]) / mass[0, 0])
    lines = [
        "A title",
        "1 0 1 1 0 0 0 0 1",
        "2.5 VCG",
        *(" ".join(map(str, r)) for r in radii),
        "0",
    ]
    (wamit / "tanker.frc").write_text("\r\n".join(lines))
    # The second form, as published, leaves out the CG's coupling of sway and yaw.
    expected = hulls.tanker().mass.copy()
    expected[1, 5] = expected[5, 1] = -expected[2, 4]
    np.testing.assert_allclose(Database.read(wamit / "tanker.1").mass, expected, 2e-3)


def test_the_length_scale_is_undone_mode_by_mode(wamit):
    lines = (wamit / "tanker.gdf").read_text().splitlines()
    (wamit / "tanker.gdf").write_text("\n".join([lines[0], "2 9.80665", *lines[2:]]))
    scaled, plain = Database.read(wamit / "tanker.1"), hulls.tanker()
    for name, at, factor in [
        ("added_mass", (5, 2, 2), 8),
        ("radiation_damping", (5, 2, 4), 16),
        ("added_mass", (5, 3, 3), 32),
        ("restoring", (3, 3), 16),
        ("excitation", (5, 3, 4), 8),
    ]:
        assert getattr(scaled, name)[at] == pytest.approx(factor * getattr(plain, name)[at])


@pytest.mark.parametrize("suffix", [".1", ".3", ".hst", ".frc"])
def test_a_wamit_file_that_is_cut_short_is_refused(wamit, suffix):
    file = wamit / f"tanker{suffix}"
    file.write_bytes(file.read_bytes()[: file.stat().st_size // 4 - 20])
    with pytest.raises(InputError, match=r"tanker\.1"):
        Database.read(wamit / "tanker.1")


def test_a_saved_database_comes_back_whole_and_a_later_format_is_refused(tmp_path):
    data, path = hulls.wigley_at_speed(), tmp_path / "hull.nc"
    data.save(path)
    for name, value in vars(Database.read(path)).items():
        if value is None or isinstance(value, str):
            assert value == getattr(data, name)
        else:
            np.testing.assert_allclose(value, getattr(data, name), atol=1e-9)
    xarray.load_dataset(path).assign_attrs(format=2).to_netcdf(path)
    with pytest.raises(InputError, match="Upgrade"):
        Database.read(path)


@pytest.mark.slow
@pytest.mark.parametrize(("method", "speed"), [("3dp", 0.0), ("3dp", 1.0), ("3dtp", 1e-3)])
def test_capytaines_own_solve_of_the_mesh_reads_as_ours(tmp_path, method, speed):
    hull, omega, direction = shapes.wigley(2, 300), np.array([2.5, 3.5, 4.2]), [2.2, np.pi]
    whole, centre = hull.half + hull.half.mirrored(), (0, 0, -0.05)
    body = capytaine.FloatingBody(
        capytaine.Mesh(whole.vertices, whole.faces.tolist(), auto_check=False),
        capytaine.rigid_body_dofs(rotation_center=centre),
        center_of_mass=centre,
    )
    grid = {"omega": omega, "wave_direction": direction, "radiating_dof": list(body.dofs)}
    grid = xarray.Dataset(coords=grid | {"forward_speed": speed * (method == "3dp")})
    solved = capytaine.BEMSolver().fill_dataset(grid, body, progress_bar=False)
    capytaine.export_dataset(tmp_path / "theirs.nc", solved, format="netcdf")
    theirs = Database.read(tmp_path / "theirs.nc")
    options = {"omega": omega, "direction": theirs.direction, "kg": 0.1375, "rho": 1000}
    ours = diffsea.solve_hull(
        hull, speed, method, encounter_omega=theirs.encounter_omega, reciprocal=False, **options
    )
    # At speed, sway, roll and yaw are integrated otherwise than Capytaine does.
    modes = np.arange(0, 6, 1 + (speed == 1))
    for name in ("added_mass", "radiation_damping"):
        found, expected = (getattr(x, name)[:, modes[:, None], modes] for x in (ours, theirs))
        peaks = np.abs(np.einsum("wii->wi", expected)).max(axis=0)
        assert (np.abs(found - expected) < 0.02 * np.sqrt(np.outer(peaks, peaks))).all()
    # There, only head seas are met at the frequencies that were solved.
    found, expected = (x.excitation[:, : 2 - (speed == 1), modes] for x in (ours, theirs))
    assert hulls.error_over_peak(found, expected).max() < 0.02


@pytest.mark.parametrize("report", ["of that run", "of another", None])
def test_a_restoring_without_the_weight_gets_the_weight_of_the_mass_matrix(wamit, report):
    rows, weight = np.loadtxt(wamit / "tanker.hst"), 94620210 / 1025 * 2.5
    rows[(rows[:, 0] == rows[:, 1]) & np.isin(rows[:, 0], [4, 5]), 2] += weight
    np.savetxt(wamit / "tanker.hst", rows)
    out = wamit / "tanker.out"
    if report == "of that run":
        text = out.read_text().replace("0.92149E+06", f"{921490 + weight:.5E}")
        out.write_text(text.replace("0.000000     2.500000", "0.000000     0.000000"))
    elif report is None:
        out.unlink()
    with pytest.warns(UserWarning) as caught:
        found = Database.read(wamit / "tanker.1")
    assert "GM is changed by -2.5 m" in str(caught[-1].message)
    for mode in (3, 4):
        expected = hulls.tanker().metacentric_height(mode)
        assert found.metacentric_height(mode) == pytest.approx(expected, abs=0.005)


def test_a_force_file_with_no_mass_says_so(wamit):
    (wamit / "tanker.frc").write_text("title\n1 0 1 0\n1025\n0 0 0\n0 IMASS\n0\n0\n0\n0\n")
    with pytest.raises(InputError, match="IMASS is 0"):
        Database.read(wamit / "tanker.1")


@pytest.mark.parametrize("power", [1, 2])
def test_frequencies_or_wavenumbers_in_place_of_periods_are_refused(wamit, power):
    (wamit / "tanker.out").unlink()
    for file in (wamit / "tanker.1", wamit / "tanker.3"):
        rows = [
            line.split() for line in file.read_text().splitlines() if float(line.split()[0]) > 0
        ]
        first = [(2 * np.pi / float(row[0])) ** power / 9.81 ** (power - 1) for row in rows]
        file.write_text(
            "\n".join(" ".join([f"{x:.6e}", *r[1:]]) for x, r in zip(first, rows, strict=True))
        )
    with pytest.raises(InputError, match="frequency or a wavenumber"):
        Database.read(wamit / "tanker.1")


def test_the_depth_is_not_read_from_a_title(wamit):
    text = (wamit / "tanker.out").read_text().replace("Tanker Lpp", "water depth = 30m, Lpp")
    (wamit / "tanker.out").write_text(
        text.replace("Water depth:        infinite", "Water depth: 30.0")
    )
    assert Database.read(wamit / "tanker.1").depth == 30


def capytaines(hull, centre, shift=0.0, **grid):
    whole = hull.half + hull.half.mirrored()
    body = capytaine.FloatingBody(
        capytaine.Mesh(
            whole.vertices + np.array([shift, 0, 0]), whole.faces.tolist(), auto_check=False
        ),
        capytaine.rigid_body_dofs(rotation_center=centre),
        center_of_mass=centre,
    )
    grid = xarray.Dataset(coords=grid | {"radiating_dof": list(body.dofs)})
    return capytaine.BEMSolver().fill_dataset(grid, body, progress_bar=False)


def read_back(dataset, path):
    capytaine.export_dataset(path, dataset, format="netcdf")
    return Database.read(path)


@pytest.mark.slow
def test_an_older_capytaines_file_gives_what_a_new_one_does(tmp_path):
    grid = {"omega": [0.2, 0.4, 1.0, 2.0], "wave_direction": [np.pi / 2, np.pi], "water_depth": 40}
    solved = capytaines(shapes.box(20, 6, 1.5, 120), (11.0, 0, 0), 10.0, **grid)
    whole, older = read_back(solved, tmp_path / "new.nc"), solved.copy(deep=True)
    older["added_mass"].loc[{"omega": 0.2}] = np.nan
    with pytest.warns(diffsea.CoefficientWarning, match="no rotation_center"):
        found = read_back(older.drop_vars(["rotation_center", "wavenumber"]), tmp_path / "old.nc")
    np.testing.assert_allclose(found.reference, [11, 0, 0], atol=0.05)
    assert hulls.error_over_peak(found.excitation, whole.excitation[1:]).max() < 0.02


@pytest.mark.slow
def test_the_loads_of_a_wave_that_the_hull_overtakes_are_near_ours(tmp_path):
    hull, omega, speed = shapes.wigley(2, 300), np.array([4.0, 5.0, 6.0]), 4.0
    grid = {"omega": omega, "wave_direction": [-0.5, np.pi], "forward_speed": speed}
    theirs = read_back(capytaines(hull, (0, 0, -0.05), **grid), tmp_path / "theirs.nc")
    options = {"omega": omega, "direction": [0.5], "kg": 0.1375, "rho": 1000}
    met = omega**2 / 9.81 * speed * np.cos(0.5) - omega
    ours = diffsea.solve_hull(hull, speed, "3dp", encounter_omega=met, reciprocal=False, **options)
    found, expected = (x.excitation[:, :1, ::2] for x in (theirs, ours))
    assert hulls.error_over_peak(found, expected).max() < 0.3
    assert hulls.error_over_peak(found.conj(), expected).max() > 1


def test_a_nemoh_mesh_is_read_with_its_other_side(tmp_path):
    half = shapes.box(20, 6, 1.5, 60).half
    nodes = [f"{i} {x} {y} {z}" for i, (x, y, z) in enumerate(half.vertices, 1)]
    faces = [" ".join(map(str, face + 1)) for face in half.faces]
    (tmp_path / "box.dat").write_text("\n".join(["2 1", *nodes, "0 0. 0. 0.", *faces, "0 0 0 0"]))
    assert shapes.from_mesh(tmp_path / "box.dat").volume == pytest.approx(20 * 6 * 1.5)
