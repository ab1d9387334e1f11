"""Half-hour logs of three hulls in loadings that the fit is not told, in plain NumPy.

The truth comes from a mesh three times as fine as the model's, or from WAMIT. Each of its loads is
then made wrong by a smooth random 5%, in size and phase, and so is each entry of its added mass and
damping. It shares no code with the vessel but the panel method.
"""

import dataclasses
import functools
from dataclasses import dataclass

import numpy as np
from scipy.interpolate import CubicSpline

import diffsea
import identification
from diffsea.hydro import shapes
from tests import hulls, phones, sea_logs, trials
from tests.reference import G

FREE = ["kg", "roll_gyradius", "roll_damping_ratio"]
# Each hull's usual GM and roll gyradius in m.
USUAL = {"barge": (0.8, 2.0), "series 60": (1.6, 7.0), "tanker": (6.0, 16.5)}
USUAL["series 60 under way"] = USUAL["series 60"]


@functools.cache
def databases(name):
    """The model's and the truth's."""
    if name == "barge":
        return [hulls.solved(shapes.box(20, 6, 1.5, n), 0, kg=1.95, rho=1025) for n in (640, 1900)]
    if name == "series 60":
        return [hulls.solved(hulls.series_60(n), 0, kg=6.6, rho=1025) for n in (640, 1900)]
    if name == "series 60 under way":
        return [
            hulls.solved(hulls.series_60(n), 0.2, "3dtp", kg=6.6, rho=1025) for n in (640, 1300)
        ]
    path = hulls.DATA / "wamit-tanker/tanker.gdf"
    panels = shapes.from_form(diffsea.HullForm.from_mesh(path), 1000)
    model = diffsea.solve_hull(panels, kg=12.5, gyradii=(16.5, 63.9, 63.9))
    return model, dataclasses.replace(hulls.tanker(), size=model.size)


def _shift(forward, down):
    """The motion of a point that lies so far from another, per unit of that one's."""
    matrix = np.eye(6)
    matrix[0, 4], matrix[1, 3], matrix[1, 5], matrix[2, 4] = down, -down, forward, -forward
    return matrix


def _smooth(rng, size, omega):
    """A random function of this RMS, whose correlation length is 0.7 in log frequency."""
    rates, phases = rng.normal(0, 1 / 0.7, 30), rng.uniform(0, 2 * np.pi, 30)
    return size * np.sqrt(2 / 30) * np.cos(np.log(omega)[:, None] * rates + phases).sum(axis=1)


@dataclass(frozen=True)
class RealHull:
    """A database with errors. Its arrays are about the point of the waterline over its CG."""

    data: diffsea.Database
    added_mass: np.ndarray
    damping: np.ndarray
    loads: np.ndarray

    @staticmethod
    def of(data, seed, error=0.05):
        rng, centre = np.random.default_rng([seed, 13]), data.centre_of_gravity
        to_reference = _shift(-centre[0], data.reference[2])
        matrices = to_reference.T @ np.array([data.added_mass, data.radiation_damping])
        matrices = matrices @ to_reference
        for matrix in matrices:
            for i, j in zip(*np.triu_indices(6), strict=True):
                matrix[:, [i, j], [j, i]] *= 1 + _smooth(rng, error, data.encounter_omega)[:, None]
        factors = [
            np.exp(_smooth(rng, error, data.omega) + 1j * _smooth(rng, error, data.omega))
            for _ in range(6)
        ]
        loads = data.excitation @ to_reference * np.transpose(factors)[:, None]
        return RealHull(data, *matrices, loads)

    @property
    def km(self):
        return self.data.kg + self.data.metacentric_height(3)

    def met(self, omega, direction):
        return omega - omega**2 / G * self.data.speed * np.cos(direction)

    def response(self, omega, direction, gmt, gyradius, ratio):
        """The six motions of the CG per metre of wave, and the roll's natural frequency."""
        data, centre = self.data, self.data.centre_of_gravity
        mass, to_waterline = data.mass[0, 0], _shift(0, self.km - gmt - data.size[2])
        to_reference = _shift(-centre[0], -centre[2])
        inertia = np.diag(np.diag(to_reference.T @ data.mass @ to_reference))
        inertia[3, 3] = mass * gyradius**2
        stiffness = np.zeros((6, 6))
        stiffness[2::2, 2::2] = (to_reference.T @ data.restoring @ to_reference)[2::2, 2::2]
        stiffness[3, 3] = mass * G * gmt
        added_mass, damping = (
            CubicSpline(data.encounter_omega, to_waterline.T @ x @ to_waterline)
            for x in (self.added_mass, self.damping)
        )
        natural = np.sqrt(G * gmt) / gyradius
        for _ in range(8):
            total = inertia + added_mass(natural)
            natural = np.sqrt(stiffness[3, 3] / (total[3, 3] - total[1, 3] ** 2 / total[1, 1]))
        viscous = np.diag([0, 0, 0, 2 * ratio * stiffness[3, 3] / natural, 0, 0])

        side = np.angle(np.exp(1j * direction))
        known = np.angle(np.exp(1j * data.direction))
        order = np.argsort(np.abs(known))
        mirror = np.array([1, -1, 1, -1, 1, -1])
        table = (self.loads * np.where(known[:, None] < -1e-9, mirror, 1))[:, order]
        by_direction = CubicSpline(np.abs(known)[order], np.eye(len(order)))(np.abs(side))
        loads = np.einsum("nd,ndm->nm", by_direction, CubicSpline(data.omega, table)(omega))
        loads = loads * np.where(side[:, None] < 0, mirror, 1) @ to_waterline
        # Under way, the hull's lift damps sway and yaw.
        lift = 0.3 * data.speed / data.size[0] * np.diag(np.diag(inertia) * [0, 1, 0, 0, 0, 3])
        met = self.met(omega, direction)
        s, met = -1j * met[:, None, None], np.abs(met)
        impedance = s**2 * (inertia + added_mass(met)) + s * (damping(met) + viscous + lift)
        return np.linalg.solve(impedance + stiffness, loads[..., None])[..., 0], natural

    def lines(self, trains, rng, gmt, gyradius, ratio=0.05, duration=1800, rate=5):
        """The six motions' Fourier coefficients, whose transform is the motion."""
        parts = [sea_logs.components(train, rng, 6000) for train in trains]
        amplitude, omega, direction = (np.concatenate(x) for x in zip(*parts, strict=True))
        met, table = self.met(omega, direction), self.data.encounter_omega
        slots = np.rint(met * duration / (2 * np.pi)).astype(int)
        kept = (omega < self.data.omega[-1]) & (table[0] < abs(met)) & (abs(met) < table[-1])
        omega = omega[kept] if self.data.speed else slots[kept] * 2 * np.pi / duration
        motions = self.response(omega, direction[kept], gmt, gyradius, ratio)[0]
        # A wave that is overtaken turns the other way.
        motions = amplitude[kept, None] * motions
        motions = np.where(slots[kept, None] < 0, motions.conj(), motions)
        lines = np.zeros((rate * duration, 6), complex)
        np.add.at(lines, abs(slots[kept]), motions)
        return lines

    def log(self, trains, rng, gmt, gyradius, **options):
        """Heave, roll and pitch at 5 Hz, with a motion sensor's noise."""
        motions = np.fft.fft(self.lines(trains, rng, gmt, gyradius, **options), axis=0).real[:, 2:5]
        motions += rng.normal(size=motions.shape) * [0.01, np.radians(0.02), np.radians(0.02)]
        return trials.table(np.arange(len(motions)) / 5, motions)

    def six_motions(self, trains, rng, gmt, gyradius, duration=1800, rate=25):
        """Times and motions. She also drifts, and the helm swings her, sways her and heels her."""
        lines, length = self.lines(trains, rng, gmt, gyradius, duration=duration), self.data.size[0]
        ratio = np.arange(1, 200) * 2 * np.pi / duration / (0.15 * np.sqrt(G / length))
        helm = np.exp(-(ratio**2)) * (rng.normal(size=(3, 199)) + 1j * rng.normal(size=(3, 199)))
        helm *= 2**0.5 / np.linalg.norm(helm, axis=1, keepdims=True)
        yaw = np.radians(2) * helm[0]
        lines[1:200, 5] += yaw
        lines[1:200, 3] += 0.05j * ratio * yaw
        lines[1:200, :2] += length * (0.02 * helm[1:].T + np.outer(0.3 * yaw, [0, 1]))
        return phones.six_motions(lines, duration, rate)

    def phone(self, trains, rng, gmt, gyradius, **options):
        """The record of a phone that lies askew, anywhere on deck, by a running engine. Of its
        place, the fit is told only the height, as read from a drawing."""
        (length, breadth, draught), seed = self.data.size, rng.integers(10**6)
        ts, motions = self.six_motions(trains, rng, gmt, gyradius, rate=10)
        height = draught + breadth * rng.uniform(0.15, 0.5)
        place = [*rng.uniform(-0.3, 0.3, 2) * [length, breadth], self.km - gmt - height]
        mounting, errors = phones.askew(*rng.uniform(-25, 25, 3)), {"engine": 0.5, "scale": 0.01}
        recording = phones.record(ts, motions, place, mounting, seed, rates=(100, 50), **errors)
        read = {"above_keel": height + rng.normal(0, min(0.05, 0.005 * breadth))}
        options = {"imu": phones.IMU, "forward_axis": "+y", "sensor": read} | options
        return identification.Record(phones.one_table(recording), "unknown", **options)

    def sea_for(self, rng, gmt, gyradius):
        """Short-crested, from the bow to the quarter, and peaked within a third of the roll period.
        One in three has a second train from anywhere."""
        period = 2 * np.pi / self.response(np.ones(1), np.ones(1), gmt, gyradius, 0)[1]
        tp, towards = period * rng.uniform(0.75, 1.3), rng.choice([-1, 1]) * rng.uniform(45, 140)
        hs = min(tp**2 * rng.uniform(0.012, 0.03), 5)
        trains = [sea_logs.Train(hs, tp, towards, rng.uniform(15, 35), rng.uniform(1, 3.3))]
        second = sea_logs.Train(hs / 2, tp * rng.uniform(0.6, 1.5), rng.uniform(0, 360), 15)
        return [*trains, second] if rng.random() < 1 / 3 else trains


def voyage(name, seed, error=0.05, **options):
    """A phone's record in a loading that the fit is not told, and its GM."""
    hull = RealHull.of(databases(name)[1], seed, error)
    rng, (gmt, gyradius) = np.random.default_rng([seed, len(name)]), USUAL[name]
    loading = gmt * rng.uniform(0.7, 1.3), gyradius * rng.uniform(0.8, 1.2)
    return hull.phone(hull.sea_for(rng, *loading), rng, *loading, **options), loading[0]


def first_guess(name):
    """At the usual loading."""
    model, (gmt, gyradius) = databases(name)[0], USUAL[name]
    kg = model.kg + model.metacentric_height(3) - gmt
    return diffsea.CumminsVessel(model, kg=kg, roll_gyradius=gyradius, roll_damping_ratio=0.08)


def with_the_inertia_free(guess, log, inclined=None):
    """`inclined` is the log and the GM of a loading that calibrates the hull."""
    records = [identification.Record(log, "unknown")]
    if inclined:
        known = {"vessel": {"gmt": inclined[1]}, "free": FREE[1:]}
        records.append(identification.Record(inclined[0], "unknown", **known))
    return identification.fit(guess, records, free=FREE)


def with_the_inertia_fixed(guess, log):
    record = identification.Record(log, "unknown")
    return identification.fit(guess, record, free=["gmt", "roll_damping_ratio"])
