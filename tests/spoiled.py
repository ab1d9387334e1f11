"""Synthetic records, spoiled as real ones are, in plain NumPy and SciPy.

Each kind is made for the workboat and then Froude-scaled. Its keywords default to the small cases
that the tests use; `at_random` draws them, and the hull's size, from a seed.
"""

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
from scipy import signal
from scipy.integrate import solve_ivp
from scipy.interpolate import CubicSpline

import diffsea
import identification
from tests import hulls, reference, sea_logs, trials
from tests.reference import G
from tests.sea_logs import Train

BOAT = sea_logs.BOAT | {"roll_damping_ratio": 0.02, "heave_damping_ratio": 0.3}
INERTIA = BOAT["roll_inertia"] + BOAT["a44"]
ROLL = ["gmt", "roll_damping_ratio", "roll_quadratic_damping"]
AT_SEA = ["gmt", "roll_damping_ratio"]
FREE_AT_SEA = [*AT_SEA, "heave_damping_ratio", "pitch_damping_ratio", "a33", "a55"]
IN_WAVES = ["gmt", "roll_damping_ratio", "a33", "a55", "heave_damping_ratio"]


@dataclass(frozen=True)
class Trial:
    """A record with the true vessel. `causes` are the warnings that would name what spoils it.

    Where the fit's physics is not the record's, only the truth of the parameters `known` is."""

    table: pd.DataFrame
    sea: str
    truth: dict
    free: list
    causes: tuple = ()
    waves: tuple | None = None
    speed: float = 0.0
    guesses: dict = field(default_factory=dict)
    known: list | None = None

    def scaled(self, scale):
        lengths = {c: self.table[c] * scale for c in self.table if "[m]" in c}
        rates = {c: self.table[c] / scale**0.5 for c in self.table if "[rad/s]" in c}
        table = self.table.assign(**lengths, **rates)
        table.iloc[:, 0] *= scale**0.5
        waves = self.waves and (self.waves[0] * scale, self.waves[1] / scale**0.5, *self.waves[2:])
        truth = reference.froude_scaled(self.truth, scale)
        return replace(self, table=table, truth=truth, waves=waves, speed=self.speed * scale**0.5)

    def vessel(self):
        """With the first guesses, which are the truth times `guesses`."""
        values = self.truth | {name: self.truth[name] * x for name, x in self.guesses.items()}
        if self.sea == "calm":
            values = {name: values[name] for name in [*trials.ROLL_KEYS, "length", "breadth"]}
        return diffsea.LocalWaveVessel(**values)

    def record(self, **options):
        waves = self.waves and diffsea.Waves(*self.waves)
        track = diffsea.Track.straight(speed=self.speed)
        return identification.Record(self.table, self.sea, waves, track, name="run.csv", **options)

    def fit(self, **options):
        return identification.fit(self.vessel(), self.record(**options), free=self.free)


def period_of(gmt):
    return 2 * np.pi * np.sqrt(INERTIA / (BOAT["mass"] * G * gmt))


def _rolled(ts, p, first, righting_arm=None, moment=lambda t: 0.0):
    """A decay from rest at `first` rad. `moment` is over the displacement, in m."""
    weight, omega = p["mass"] * G, 2 * np.pi / period_of(p["gmt"])
    arm = righting_arm or (lambda roll: p["gmt"] * roll)

    def rhs(t, y):
        drag = p["roll_quadratic_damping"] * abs(y[1]) * y[1]
        pushed = (weight * (moment(t) - arm(y[0])) - drag) / INERTIA
        return y[1], pushed - 2 * p["roll_damping_ratio"] * omega * y[1]

    run = solve_ivp(rhs, (0, ts[-1]), [first, 0], "DOP853", ts, rtol=1e-8, atol=1e-10, max_step=0.3)
    return run.y[0]


def decay(rng, gmt=0.8, degrees=12, noise=0.05, colour="white", causes=(), **loads):
    """Twenty periods at a hundred samples each, with noise in degrees."""
    truth, ts = BOAT | {"gmt": gmt}, np.arange(2000) * period_of(gmt) / 100
    roll = np.degrees(_rolled(ts, truth, np.radians(degrees), **loads))
    roll += noise * trials.noise(colour, rng, ts, 1)[:, 0]
    return Trial(pd.DataFrame({"time [s]": ts, "roll [deg]": roll}), "calm", truth, ROLL, causes)


def milliseconds(rng, per_second=1000, epoch=0, **usual):
    trial = decay(rng, causes=("implausible",), **usual)
    table = trial.table.set_axis(["Time", "roll [deg]"], axis=1)
    return replace(trial, table=table.assign(Time=(table["Time"] + epoch) * per_second))


def aliased(rng, share=4 / 4.91, gmt=0.8, degrees=12, **_):
    """Sampled once in this share of a period."""
    truth, ts = BOAT | {"gmt": gmt}, np.arange(60) * share * period_of(gmt)
    roll = np.degrees(_rolled(ts, truth, np.radians(degrees))) + 0.02 * rng.normal(size=len(ts))
    table = pd.DataFrame({"time [s]": ts, "roll [deg]": roll})
    return Trial(table, "calm", truth, ROLL, ("aliased",))


def wall_sided(rng, bm=2.0, gmt=0.05, **usual):
    def arm(roll):
        return np.sin(roll) * (gmt + bm / 2 * np.tan(roll) ** 2)

    return decay(rng, gmt, causes=("nonlinear_restoring",), righting_arm=arm, **usual)


def in_a_wave(rng, heel=0.05, tuning=1.0, phase=1.0, gmt=0.8, **usual):
    """A wave that would heel the hull by `heel` degrees, at `tuning` times its frequency."""
    omega = tuning * 2 * np.pi / period_of(gmt)

    def moment(t):
        return gmt * np.radians(heel) * np.cos(omega * t + phase)

    return decay(rng, gmt, causes=("forcing_wave",), moment=moment, **usual)


def in_ripples(rng, heel=0.05, gmt=0.8, **usual):
    """An irregular wave about the roll's period, as strong as a regular one of that `heel`."""
    omega = 2 * np.pi / period_of(gmt) * rng.normal(1, 0.15, 30)
    phase = rng.uniform(0, 2 * np.pi, len(omega))

    def moment(t):
        return gmt * np.radians(heel) * np.cos(omega * t + phase).sum() / len(omega) ** 0.5

    return decay(rng, gmt, causes=("forcing_wave",), moment=moment, **usual)


def slow_hand(rng, periods=3 / 4.91, gmt=0.8, degrees=12, **usual):
    def moment(t):
        return gmt * np.radians(degrees) * np.clip(1 - t / (periods * period_of(gmt)), 0, 1)

    return decay(rng, gmt, degrees, causes=("not_free",), moment=moment, **usual)


def clipped(rng, share=8 / 12, is_noisy=False, degrees=12, noise=0.05, **usual):
    """If `is_noisy`, the noise comes after the limit, so that no two samples are alike."""
    trial = decay(rng, degrees=degrees, noise=noise * (not is_noisy), causes=("clipped",), **usual)
    roll = trial.table["roll [deg]"].clip(-share * degrees, share * degrees)
    roll += is_noisy * noise * rng.normal(size=len(roll))
    return replace(trial, table=trial.table.assign(**{"roll [deg]": roll}))


def picked_up(rng, rolls=3, seconds=4.0, reach=35.0, **usual):
    """A few rolls, and then the sensor is lifted and turned in the hand."""
    trial = decay(rng, causes=("no_resonance", "not_free"), **usual)
    ts, roll = trial.table.to_numpy().T
    start = ts[100 * rolls]
    knots = np.linspace(start, start + seconds, 7)
    turns = np.append(0, reach * rng.uniform(-0.3, 1, 6))
    kept = ts <= start + seconds
    roll = np.where(ts < start, roll, roll[100 * rolls] + CubicSpline(knots, turns)(ts))
    table = pd.DataFrame({"time [s]": ts[kept], "roll [deg]": roll[kept].clip(-85, 85)})
    return replace(trial, table=table)


def in_waves(rng, gmt=0.8, noise=0.03, late=0.0, drift=0.0, cutoff=None, order=2, new_gm=None, **_):
    """Ten minutes in a known sea. The clock is `late` s and `drift` of the time behind, and the
    sensor has a Butterworth filter at `cutoff` Hz."""
    truth, speed, step = BOAT | {"gmt": gmt}, 3.0, 0.05
    p, half_steps = reference.DEFAULTS | truth, np.arange(-4000, 24_200) * step / 2
    amplitude, omega, direction = sea_logs.components(Train(1.2, 6.0, 120, 20), rng, 64)
    met = omega - omega**2 / G * speed * np.cos(direction)
    force = amplitude * sea_logs.loads(p, omega, direction)
    m, b, c = (np.diag(matrix)[::2, None] for matrix in reference.matrices(p))
    force[::2] /= c - 1j * met * b - met**2 * m
    heave, slope, pitch = np.real(force @ np.exp(-1j * np.outer(met, half_steps)))
    heights = np.where(half_steps < 300, gmt, new_gm or gmt)
    motion = [heave[::2], sea_logs.rolling(p, slope, step, heights, p["mass"]), pitch[::2]]
    if cutoff:
        analogue = signal.butter(order, 2 * np.pi * cutoff, analog=True)
        motion = [signal.lsim(analogue, x, np.arange(len(x)) * step)[1] for x in motion]
    ts = np.arange(3000) / 5
    measured = CubicSpline(half_steps[::2], np.transpose(motion))(ts - late - drift * ts)
    table = trials.table(ts, trials.noisy(measured, "white", rng, ts, noise))
    causes = ("changed",) if new_gm else ("clock", "sensor_lag") if late or drift or cutoff else ()
    waves = np.abs(amplitude), omega, direction, np.angle(amplitude)
    return Trial(table, "waves", truth | {"gmt": new_gm or gmt}, IN_WAVES, causes, waves, speed)


def radians_as_degrees(rng, **usual):
    trial = in_waves(rng, **usual)
    table = trial.table.rename(columns=lambda header: header.replace("[rad]", "[deg]"))
    return replace(trial, table=table, causes=("implausible",))


def at_sea(rng, gmt=0.8, hs=1.2, tp=6.0, towards=110, spread=20, speed=0.0, new_gm=None, **options):
    """Half an hour in an unknown sea. `when` is the share of it after which GM is `new_gm`."""
    change, is_odd = 1800 * options.get("when", 0.5), options.get("odd", False)
    table = sea_logs.log(
        [Train(hs, tp, towards, spread)],
        int(rng.integers(2**31)),
        speed,
        rate=options.get("rate", 5),
        odd=is_odd,
        gmt=lambda t: np.where(t < change, gmt, new_gm or gmt),
        roll_damping_ratio=BOAT["roll_damping_ratio"],
    )
    truth, causes = BOAT | {"gmt": new_gm or gmt}, ("changed",) if new_gm else ()
    return Trial(table, "unknown", truth, AT_SEA, causes, speed=speed)


def short_sea(rng, period=8.0, tp=4.0, **usual):
    """A wind sea with no waves as long as the roll's period."""
    gmt = BOAT["gmt"] * (period_of(BOAT["gmt"]) / period) ** 2
    trial = at_sea(rng, **usual | {"gmt": gmt, "tp": tp, "hs": 0.025 * tp**2})
    return replace(trial, causes=("no_resonance",))


def in_harbour(rng, period=9.0, degrees=0.3, width=0.0, gmt=0.8, is_alone=False, **_):
    """Roll that a swell forces at its own period, with a relative `width`; the rest is noise."""
    ts, omega = np.arange(9000) / 5, 2 * np.pi / period * (1 + width * rng.normal(size=60))
    roll = np.cos(np.outer(ts, omega) + rng.uniform(0, 2 * np.pi, 60)).sum(axis=1)
    motion = rng.normal(size=(len(ts), 3)) * [0.01, np.radians(0.03), np.radians(0.03)]
    motion[:, 1] += np.radians(degrees) * roll / (2**0.5 * roll.std())
    table = trials.table(ts, motion)
    table = table[["time [s]", "roll [rad]"]] if is_alone else table
    return Trial(table, "unknown", BOAT | {"gmt": gmt}, AT_SEA, ("no_resonance",))


def barge_log(rng, train, gmt, duration=1800):
    """A panel code's barge, whose physics is not the three-mode vessel's, at 5 Hz."""
    amplitude, omega, direction = sea_logs.components(train, rng, 6000)
    waves, count = diffsea.Waves(1.0, omega, direction, 0.0), 5 * duration
    motions = np.asarray(hulls.barge(gmt).response(waves, diffsea.Track.straight()))[:, 2:5]
    lines = np.zeros((count, 3), complex)
    slots = np.rint(omega * duration / (2 * np.pi)).astype(int)
    np.add.at(lines, slots, amplitude[:, None] * motions)
    noise = rng.normal(size=lines.shape) * [0.01, np.radians(0.03), np.radians(0.03)]
    return trials.table(np.arange(count) / 5, np.fft.fft(lines, axis=0).real + noise)


def barge_at_sea(rng, gmt=0.5, hs=0.8, tp=5.0, towards=110, spread=20, **_):
    """Its roll period is 8.5 s at a GM of 0.5 m. The first guess is its usual GM, 0.8 m."""
    table = barge_log(rng, Train(hs, tp, towards, spread), gmt)
    truth = diffsea.local_wave_from(hulls.barge(gmt)).settings()
    truth = {name: x if isinstance(x, str) else float(x) for name, x in truth.items()}
    causes, usual = ("no_resonance",), {"gmt": 0.8 / gmt}
    return Trial(table, "unknown", truth, FREE_AT_SEA, causes, guesses=usual, known=["gmt"])


def slight_sea(rng, hs=0.15, **usual):
    """Logged once a second, with roll alone."""
    trial = at_sea(rng, **usual | {"hs": hs, "rate": 1})
    table = trial.table[["time [s]", "roll [rad]"]]
    return replace(trial, table=table, causes=("no_resonance", "implausible_sea", "roll_alone"))


def _sign(rng):
    return rng.choice([-1, 1])


def _a_sea(rng):
    towards, spread = _sign(rng) * rng.uniform(50, 140), rng.choice([0, 25])
    speed, is_odd = rng.choice([0, 3.0]), rng.random() < 0.5
    sea = dict(hs=rng.uniform(0.6, 2), tp=rng.uniform(4.5, 8), towards=towards, spread=spread)
    return sea | {"speed": speed, "odd": is_odd}


def between(rng, low, high):
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


# Each kind's maker, and its random sizes given the generator and the GM.
CLEAN = {
    "clean decay": (decay, lambda r, _: dict(colour=r.choice(["white", "red"]))),
    "clean, in waves": (in_waves, lambda r, _: {}),
    "clean, at sea": (at_sea, lambda r, _: _a_sea(r)),
}
SPOILED = {
    "time not in seconds": (
        milliseconds,
        lambda r, _: dict(per_second=r.choice([1e3, 1e3, 1e6, 1e9]), epoch=r.choice([0, 1.7e9])),
    ),
    "radians as degrees": (radians_as_degrees, lambda r, _: {}),
    "aliased": (aliased, lambda r, _: dict(share=r.uniform(0.55, 1.4))),
    "slight sea": (slight_sea, lambda r, _: _a_sea(r) | dict(hs=between(r, 0.02, 0.3))),
    "wall-sided": (wall_sided, lambda r, _: dict(bm=r.uniform(1, 3), gmt=between(r, 0.04, 0.6))),
    "decay in a wave": (
        in_a_wave,
        lambda r, _: dict(
            heel=between(r, 0.01, 0.15), tuning=r.normal(1, 0.08), phase=r.uniform(0, 6.3)
        ),
    ),
    "decay in ripples": (in_ripples, lambda r, _: dict(heel=between(r, 0.02, 0.3))),
    "slow hand": (slow_hand, lambda r, _: dict(periods=r.uniform(0.2, 0.85))),
    "clipped": (clipped, lambda r, _: dict(share=r.uniform(0.5, 0.9), is_noisy=r.random() < 0.5)),
    "late clock": (in_waves, lambda r, _: dict(late=_sign(r) * between(r, 0.02, 0.3))),
    "drifting clock": (in_waves, lambda r, _: dict(drift=_sign(r) * between(r, 3e-5, 5e-4))),
    "filtered": (
        in_waves,
        lambda r, _: dict(cutoff=between(r, 0.8, 4), order=int(r.choice([1, 2, 4]))),
    ),
    "GM changes, in waves": (in_waves, lambda r, gmt: dict(new_gm=gmt * r.uniform(0.7, 0.97))),
    "GM changes, at sea": (
        at_sea,
        lambda r, gmt: (
            _a_sea(r) | dict(new_gm=gmt * r.uniform(0.55, 0.9), when=r.uniform(0.3, 0.7))
        ),
    ),
    "short sea": (
        short_sea,
        lambda r, _: _a_sea(r) | dict(period=r.uniform(7, 14), tp=r.uniform(3.5, 5), speed=0.0),
    ),
    "barge in a short sea": (
        barge_at_sea,
        lambda r, _: _a_sea(r) | dict(gmt=between(r, 0.08, 0.6), tp=r.uniform(4, 6), hs=0.8),
    ),
    "harbour": (
        in_harbour,
        lambda r, _: dict(
            period=r.uniform(7.5, 12),
            degrees=between(r, 0.1, 1),
            width=r.choice([0, 0.02, 0.05]),
            is_alone=r.random() < 0.3,
        ),
    ),
    "picked up": (
        picked_up,
        lambda r, _: dict(
            rolls=int(r.integers(3, 9)), seconds=r.uniform(3, 10), reach=r.uniform(10, 50)
        ),
    ),
}


def at_random(seed):
    """The kind's name and a trial. A third are clean, and the hull is from 2 to 200 m long."""
    rng, kinds = np.random.default_rng([seed, 11]), SPOILED if seed % 3 else CLEAN
    number = seed - seed // 3 - 1 if seed % 3 else seed // 3
    name = list(kinds)[number % len(kinds)]
    make, sizes = kinds[name]
    usual = dict(gmt=rng.uniform(0.55, 1.1))
    if make not in (in_waves, radians_as_degrees, in_harbour):
        usual |= dict(degrees=rng.uniform(6, 14), noise=between(rng, 0.02, 0.15))
    trial = make(rng, **usual | sizes(rng, usual["gmt"]))
    guesses = {parameter: 2 ** rng.uniform(-0.7, 0.7) for parameter in trial.free}
    return name, replace(trial, guesses=guesses | trial.guesses).scaled(between(rng, 0.1, 10))
