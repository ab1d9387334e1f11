"""The measured records, and the study of Sun, Yao, Xiong and Ye. Writes `docs/validation.md`.

Arguments, if you have them: the two files of R/V Gunnerus that `gunnerus_kg` takes.
"""

import sys
import warnings
from pathlib import Path

import jinja2
import numpy as np

import diffsea
import identification
from benchmarks import measured
from diffsea.hull.ikeda import Particulars, ikeda_damping
from diffsea.hydro import shapes
from diffsea.vessels.cummins.tables import radiation_of
from diffsea.view import drawing
from diffsea.view.look import FAINT, MEASURED, PREDICTED
from tests import hulls

DOCS = Path(__file__).parents[1] / "docs"
METHODS = {"3dp": FAINT, "3dtp": PREDICTED}
FORMS = {"3DTP": ("3dtp", True), "3DP": ("3dp", True), "3DTP, not reciprocal": ("3dtp", False)}
CASES = [("Wigley III", 0.2), ("Wigley III", 0.3), ("Series 60", 0.2)]
LENGTHS, UNIT = np.linspace(0.6, 2.5, 24), np.sqrt(9.81 / 3)
AXES = {"body": "o", "equilibrium": "x", "equilibrium_restored": ""}


def save(figure, name):
    figure.axes[0].legend(fontsize=8)
    figure.savefig(DOCS / "figures" / f"{name}.png", dpi=90, metadata={"Software": "diffsea"})


def tank():
    found = {method: hulls.against_the_tank(method) for method in METHODS}
    figure, panels = drawing.panels(2, [1] * 4, 2.0)
    along = {"A": "ω √(L/g)", "B": "ω √(L/g)", "F": "k L"}
    for axes, name in zip(panels.flat, found["3dp"], strict=True):
        axes.plot(*found["3dp"][name][:2], "o", color=MEASURED, ms=4, label="measured")
        for method, colour in METHODS.items():
            axes.plot(*found[method][name][::2], ".-", color=colour, label=method.upper())
        axes.set(title=name, xlabel=along.get(name[0], "wavelength / L"), ylim=(0, None))
    save(figure, "tank")
    found["through"] = hulls.against_the_tank("3dtp", reciprocal=False)
    return {method: hulls.tank_errors(x) for method, x in found.items()}


def consistency():
    def solved(panels=640, froude=0.2, method="3dtp", **options):
        grid = {"encounter_omega": UNIT * np.linspace(2, 5.5, 8), "direction": [2.2, np.pi]}
        return hulls.solved(shapes.wigley(1, panels), froude, method, **grid | options)

    def diagonals(data):
        return np.einsum("twii->wti", [data.added_mass, data.radiation_damping]).reshape(8, 12)

    waves = {"omega": UNIT * np.linspace(2, 5.5, 8)}
    slow, still = solved(froude=1e-4, **waves), solved(froude=0, method="3dp", **waves)
    usual, through = solved(), solved(reciprocal=False)
    return {
        "at_rest": hulls.error_over_peak(diagonals(slow), diagonals(still)).max(),
        "loads": hulls.error_over_peak(slow.excitation, still.excitation).max(),
        "doubled": hulls.error_over_peak(diagonals(usual), diagonals(solved(1280)))[
            [2, 4, 8, 10]
        ].max(),
        "asymmetry": [
            [hulls.asymmetry(x, *pair) for x in (usual, through)] for pair in ((2, 4), (1, 5))
        ],
        "balance": {
            title: hulls.energy_balance(hulls.series_60(640, 3.0), method, reciprocal=is_reciprocal)
            for title, (method, is_reciprocal) in FORMS.items()
        },
    }


def kernels(databases):
    ts, gaps = np.linspace(0, 6, 301), {}
    figure, panels = drawing.panels(2, [1] * 3, 2.1)
    for column, case in zip(panels.T, CASES, strict=True):
        own = {m: radiation_of(databases[case][m], False).retardation(ts) for m in METHODS}
        body = radiation_of(databases[case]["3dtp"], True).retardation(ts)
        for axes, i in zip(column, (2, 4), strict=True):
            for method, colour in METHODS.items():
                axes.plot(ts, own[method][:, i, i], color=colour, label=method.upper())
            axes.plot(ts, body[:, i, i], "--", color=MEASURED, label="3DTP, body axes")
            axes.set(title=f"K{i + 1}{i + 1}, {case[0]}, Fn {case[1]}", xlabel="time [s]")
        diagonal = {m: x[:, [2, 4], [2, 4]] for m, x in own.items()}
        sizes = np.abs(body[:, [2, 4], [2, 4]])
        gaps[case] = hulls.error_over_peak(*diagonal.values()), sizes[ts > 2].max(0) / sizes.max(0)
    save(figure, "kernels")
    return gaps


def motions(databases):
    omega, misses = UNIT * np.sqrt(2 * np.pi / LENGTHS), {}
    scale = np.column_stack([np.ones_like(omega), omega**2 / 9.81])
    figure, panels = drawing.panels(2, [1] * 3, 2.1)

    def response(data, axes="body", **options):
        vessel = diffsea.CumminsVessel(data, axes=axes, roll_damping_ratio=0.05)
        return diffsea.rao(vessel, omega, np.pi, **options).to_numpy()[:, 0, 2::2] / scale

    for column, case in zip(panels.T, CASES, strict=True):
        exact = {method: response(databases[case][method]) for method in METHODS}
        for method, colour in METHODS.items():
            runs = {
                axes: response(databases[case][method], axes, time_domain=True) for axes in AXES
            }
            misses[*case, method] = [hulls.error_over_peak(x, exact[method]) for x in runs.values()]
            for axes, values in zip(column, np.abs(exact[method]).T, strict=True):
                axes.plot(LENGTHS, values, color=colour, label=f"{method.upper()}, frequency")
        for i, (axes, name) in enumerate(zip(column, ("heave / a", "pitch / k a"), strict=True)):
            for form in ("body", "equilibrium"):
                style = {"color": MEASURED, "ms": 3.5, "mfc": "none", "label": f"3DTP, {form} axes"}
                axes.plot(LENGTHS, np.abs(runs[form][:, i]), AXES[form], **style)
            axes.set(title=f"{case[0]}, Fn {case[1]}", xlabel="wavelength / L", ylabel=name)
        misses[*case, "gap"] = hulls.error_over_peak(*map(np.abs, exact.values()))
    save(figure, "motions")
    return misses


def ikeda():
    """By run and amplitude in degrees: the fitted damping ratio and its band, and Ikeda's parts."""
    ship, rows = Particulars(320 / 68, 58 / 68, 20.8 / 68, 0.99434, 0.9954, 18.6 / 68, rho=1000), {}
    for run, knots in ((21338, 0.0), (21340, 15.5)):
        result = identification.fit(hulls.DATA / f"kvlcc2-decay/{run}.toml")
        omega = 2 * np.pi / result.derived["roll_period"].value
        critical = 2 * omega * result.derived["roll_total_inertia"].value
        curve = result.summary.records[0].equivalent_damping["roll"]
        for degrees in (2, 5, 8):
            amplitude, speed = np.radians(degrees), knots * 1852 / 3600 / 68**0.5
            fitted = [
                np.interp(amplitude, curve.amplitude, x)
                for x in (curve.ratio, curve.low, curve.high)
            ]
            rows[run, knots, degrees] = (
                fitted,
                np.array(ikeda_damping(ship, omega, amplitude, speed)) / critical,
            )
    return rows


def main(*gunnerus_files):
    warnings.simplefilter("ignore", diffsea.CoefficientWarning)
    (DOCS / "figures").mkdir(exist_ok=True)
    shape = {"Wigley III": shapes.wigley(3), "Series 60": hulls.series_60(640, 3.0)}
    databases = {(n, f): {m: hulls.solved(shape[n], f, m) for m in METHODS} for n, f in CASES}
    with drawing.style():
        found = {"tank": tank(), "kernels": kernels(databases), "motions": motions(databases)}
    environment = jinja2.Environment(trim_blocks=True, keep_trailing_newline=True)
    environment.filters["percent"] = lambda x: ", ".join(f"{v:.1%}" for v in np.ravel(x))
    environment.filters["span"] = lambda x: f"{np.min(x):.0%} to {np.max(x):.0%}"
    page = environment.from_string(Path(__file__).with_suffix(".md.jinja").read_text("utf-8"))
    found["measured"] = measured.rows(found["tank"]["3dtp"], gunnerus_files)
    text = page.render(found | consistency(), cases=CASES, ikeda=ikeda())
    (DOCS / "validation.md").write_text(text, encoding="utf-8")
    print(text)


if __name__ == "__main__":
    main(*sys.argv[1:])
