"""The local-wave vessel written plainly in NumPy and SciPy. It shares no code with diffsea."""

import numpy as np
from scipy.integrate import solve_ivp
from scipy.optimize import brentq

G = 9.81
DEFAULTS = {
    "lcf": 0.0,
    "a35": 0.0,
    "b35": 0.0,
    "heave_damping_ratio": 0.3,
    "roll_damping_ratio": 0.45,
    "pitch_damping_ratio": 0.3,
    "roll_cubic_stiffness": 0.0,
    "sample_level": 2,
    "filter_time_constant": 0.1,
    "rho": 1025.0,
}
WORKBOAT = {
    "length": 20.0,
    "breadth": 6.0,
    "waterplane_area": 96.0,
    "mass": 150e3,
    "roll_inertia": 6e5,
    "pitch_inertia": 4.5e6,
    "a33": 1.5e5,
    "a44": 1.2e5,
    "a55": 4.5e6,
    "gmt": 0.8,
    "gml": 25.0,
    "roll_quadratic_damping": 2e5,
    "roll_damping_ratio": 0.08,
    "sample_level": 3,
}
_FROUDE = {
    0.5: ["filter_time_constant"],
    1: ["length", "breadth", "gmt", "gml", "lcf", "excitation_depth"],
    2: ["waterplane_area"],
    3: ["mass", "a33"],
    3.5: ["b35"],
    4: ["a35"],
    5: ["roll_inertia", "pitch_inertia", "a44", "a55", "roll_quadratic_damping"],
    5.5: ["roll_cubic_damping"],
}


def froude_scaled(vessel, scale):
    powers = {name: power for power, names in _FROUDE.items() for name in names}
    return {k: v * scale ** powers[k] if k in powers else v for k, v in vessel.items()}


def wavenumber(omega, depth):
    if np.isinf(depth):
        return omega**2 / G
    return np.array(
        [brentq(lambda k, w=w: G * k * np.tanh(k * depth) - w**2, 1e-9, 1e4) for w in omega]
    )


def points(p):
    """Body coordinates of the sample points, and their shares of the waterplane."""
    level = p["sample_level"]
    if level == 1:
        d = np.sqrt(5 / 24)
        x, y, w = np.array([0, d, -d, 0, 0]), np.array([0, 0, 0, d, -d]), np.full(5, 0.2)
    else:
        if level == "exact":
            line, share = (part / 2 for part in np.polynomial.legendre.leggauss(24))
        else:
            n = 2 * level - 1
            line, share = (np.arange(n) - n // 2) / np.sqrt(n * n - 1), np.full(n, 1 / n)
        x, y = (grid.ravel() for grid in np.meshgrid(line, line))
        w = np.outer(share, share).ravel()
    return p["lcf"] + p["length"] * x, p["breadth"] * y, w


def matrices(p):
    area = p.get("waterplane_area", p["length"] * p["breadth"])
    m = np.diag([p["mass"] + p["a33"], p["roll_inertia"] + p["a44"], p["pitch_inertia"] + p["a55"]])
    c = np.diag([p["rho"] * G * area, p["mass"] * G * p["gmt"], p["mass"] * G * p["gml"]])
    ratios = [p[f"{mode}_damping_ratio"] for mode in ("heave", "roll", "pitch")]
    b = np.diag(2 * np.array(ratios) * np.sqrt(np.diag(c) * np.diag(m)))
    m[0, 2] = m[2, 0] = p["a35"]
    b[0, 2] = b[2, 0] = p["b35"]
    c[0, 2] = c[2, 0] = -p["rho"] * G * area * p["lcf"]
    return m, b, c


def straight(north=0.0, east=0.0, heading=0.0, speed=0.0):
    return lambda t: (
        north + speed * t * np.cos(heading),
        east + speed * t * np.sin(heading),
        heading,
    )


def solve(
    vessel, waves, ts, track=None, initial=None, rtol=1e-9, atol=None, method="DOP853", moment=None
):
    """The nine states at `ts`. `waves` has the fields of `diffsea.Waves`; `track` maps time to
    north, east and heading. `moment` adds to roll's, given the time, motions and rates."""
    p, track = DEFAULTS | vessel, track or straight()
    amplitude, omega, direction, phase = (
        np.asarray(getattr(waves, name)) for name in ("amplitude", "omega", "direction", "phase")
    )
    k = wavenumber(omega, float(waves.depth))
    k_north, k_east = k * np.cos(direction), k * np.sin(direction)
    x, y, w = points(p)
    m, b, c = matrices(p)
    inverse_mass, stiffness = np.linalg.inv(m), np.diag(c)
    arms = c[0, 0] * np.array([-w, -w * y, w * x])

    def rhs(t, state):
        q, rate, load = state[:3], state[3:6], state[6:] * stiffness
        north, east, heading = track(t)
        n = north + x * np.cos(heading) - y * np.sin(heading)
        e = east + x * np.sin(heading) + y * np.cos(heading)
        eta = np.cos(np.outer(n, k_north) + np.outer(e, k_east) - omega * t + phase) @ amplitude
        force = load - b @ rate - c @ q
        force[1] -= p["roll_quadratic_damping"] * abs(rate[1]) * rate[1]
        force[1] -= p.get("roll_cubic_damping", 0) * rate[1] ** 3
        force[1] -= c[1, 1] * p["roll_cubic_stiffness"] * q[1] ** 3
        force[1] += moment(t, q, rate) if moment else 0
        filtering = (arms @ eta - load) / p["filter_time_constant"] / stiffness
        return np.concatenate([rate, inverse_mass @ force, filtering])

    scale = np.concatenate([np.ones(6), stiffness])
    y0 = np.zeros(9) if initial is None else np.asarray(initial) / scale
    atol = rtol * 1e-3 if atol is None else atol
    solution = solve_ivp(rhs, (ts[0], ts[-1]), y0, method, ts, rtol=rtol, atol=atol)
    assert solution.success
    return solution.y.T * scale


def relative_error(got, truth):
    """Each column's RMS error over its standard deviation."""
    return np.sqrt(np.mean((np.asarray(got) - truth) ** 2, axis=0)) / np.std(truth, axis=0)
