import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate

from diffsea.hydro import green, shapes, wave_integrals
from diffsea.hydro.green import wave_term

CONDITIONS = st.sampled_from([(1.5, 1.0), (2.4, 1.0), (2.5, 1.0), (4.0, 1.6), (8.0, 1.1)])
PLACES = st.tuples(st.floats(-2, 2), st.floats(-1, 1), st.floats(-0.8, -0.2))


def second_derivatives(omega, speed, offset, step=1e-5):
    ahead, behind = (
        wave_term(omega, speed, offset + s * step * np.eye(3), 300)[1] for s in (1, -1)
    )
    return np.diag(ahead - behind) / (2 * step)


@pytest.mark.parametrize(
    ("omega", "speed", "offset", "expected"),
    [
        (1.5, 1.0, (-1, 0.3, -0.4), 2.755699 + 1.672511j),
        (1.5, 1.0, (1, 0.3, -0.4), 1.896512 + 2.325899j),
        (1.5, 1.0, (-2.5, 0.1, -0.08), -1.873603 - 3.551716j),
        (4, 1.6, (-1, 0.3, -0.4), -0.291734 + 3.495785j),
        (4, 1.6, (1, 0.3, -0.4), -0.130408 + 0.067248j),
        (4, 1.6, (-2.5, 0.1, -0.08), 1.561837 + 2.736879j),
        (8, 1.1, (-1, 0.3, -0.4), -1.527504 - 1.337832j),
        (8, 1.1, (-2.5, 0.1, -0.08), 2.202363 + 0.717458j),
    ],
)
def test_the_check_values_on_both_sides_of_the_critical_frequency(omega, speed, offset, expected):
    assert abs(wave_term(omega, speed, offset)[0] - expected) < 1e-5


@given(CONDITIONS, PLACES)
def test_it_meets_laplaces_equation_and_the_free_surface_condition(condition, offset):
    (omega, speed), offset = condition, np.array(offset)
    value, slope = wave_term(omega, speed, offset, 300)
    curvature = second_derivatives(omega, speed, offset)
    assert abs(curvature.sum()) < 1e-5 * np.abs(curvature).max()
    # On the surface, 1/r - 1/r' is zero, and has only this vertical slope.
    rankine = 2 * offset[2] / np.linalg.norm(offset) ** 3
    terms = [-(omega**2) * value, 2j * omega * speed * slope[0], speed**2 * curvature[0]]
    terms.append(9.81 * (slope[2] + rankine))
    assert abs(sum(terms)) < 1e-4 * np.abs(terms).max()


def test_no_wave_runs_ahead_above_the_critical_frequency_and_one_does_below():
    ahead, astern = np.abs(wave_term(4, 1.6, [[40, 0, -0.3], [-40, 0, -0.3]])[0])
    assert ahead < 1e-3 * astern
    assert abs(wave_term(1.5, 1.0, [40, 0, -0.3])[0]) > 0.3


def test_the_kernels_integrals_are_those_of_quadrature_over_a_panel_and_a_line():
    half = shapes.wigley(1, 100).half
    fields, nodes = half + half.mirrored(), green.angles(5.0, 1.1, 200)
    (owner, *_), (line, *_) = half.waterline
    x, weights = np.polynomial.legendre.leggauss(8)
    a, b = (grid.ravel() for grid in np.meshgrid((x + 1) / 2, (x + 1) / 2))
    points = (np.column_stack([1 - a, a * (1 - b), a * b]) @ half.triangles[owner]).reshape(-1, 3)
    areas = np.linalg.norm(half.triangle_areas[owner], axis=-1)
    shares = np.outer(areas, np.outer(weights, weights).ravel() * a / 2).ravel()
    on_panel = wave_integrals.over_panels(half, fields, nodes)[..., owner]
    on_line = wave_integrals.along_lines(line[None], fields, nodes)[..., 0]
    for f in (0, 21, len(half) + 30):
        outputs = np.array([fields.normals[f], [1, 0, 0]]).T
        offsets = fields.centres[f] - points * [1, 1, -1]
        (value, slope), r = wave_term(5.0, 1.1, offsets, 200), np.linalg.norm(offsets, axis=1)
        parts = np.column_stack([value - 2 / r, (slope + 2 * offsets / r[:, None] ** 3) @ outputs])
        np.testing.assert_allclose(on_panel[:, f], shares @ parts, rtol=1e-3)
        value, slope = wave_term(5.0, 1.1, fields.centres[f] - np.linspace(*line, 41), 200)
        step = np.linalg.norm(line[1] - line[0]) / 40
        expected = integrate.simpson(np.column_stack([value, slope @ outputs]), dx=step, axis=0)
        np.testing.assert_allclose(on_line[:, f], expected, rtol=1e-3)
