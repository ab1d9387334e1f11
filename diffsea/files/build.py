"""From a validated case to vessel, waves and track. Degrees and units end here."""

import math
import operator
from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from os import PathLike
from pathlib import Path

import numpy as np

from diffsea.errors import InputError, located
from diffsea.files import case
from diffsea.files.table import TIME_NAMES, Table
from diffsea.local_wave.vessel import LocalWaveVessel
from diffsea.solve.result import Result, State
from diffsea.solve.simulate import simulate
from diffsea.track import Track
from diffsea.waves.field import Waves


@dataclass(frozen=True)
class Case:
    """A case file's contents, ready for `simulate`. `ts` is None if it has no `[time]`."""

    vessel: LocalWaveVessel
    waves: Waves
    track: Track | None
    ts: np.ndarray | None
    initial: State | None

    def simulate(self) -> Result:
        """Run the case."""
        if self.ts is None:
            raise InputError("a simulation needs a [time] table, with end and step in s.")
        return simulate(self.vessel, self.waves, self.ts, self.track, self.initial)


def load_case(path: str | PathLike[str]) -> Case:
    """Read a TOML case, and the tables that it names."""
    path = Path(path)
    tables = case.read_case(path, case.CaseFile)
    with located(path):
        with located("vessel"):
            vessel = LocalWaveVessel(**tables.vessel)
        return Case(
            vessel,
            build_waves(tables.waves, tables.water.depth, path.parent),
            tables.track and build_track(tables.track, path.parent),
            tables.time and _output_times(tables.time),
            tables.initial and _initial_state(tables.initial),
        )


def _output_times(time: case.Time) -> np.ndarray:
    count = math.floor((time.end - time.start) / time.step + 1e-9) + 1
    return time.start + time.step * np.arange(count)


def _initial_state(start: case.Initial) -> State:
    motion = [start.heave, *np.radians([start.roll_deg, start.pitch_deg])]
    rate = [start.heave_rate, *np.radians([start.roll_rate_deg, start.pitch_rate_deg])]
    return State(motion, rate, start.excitation)


def build_waves(trains: Sequence[case.Train], depth: float, folder: Path) -> Waves:
    """The sum of the wave trains. A train with no seed takes its own number."""
    seas = []
    for number, train in enumerate(trains, 1):
        with located(f"waves {number}"):
            seas.append(_train(train, number, depth, folder))
    return reduce(operator.add, seas) if seas else Waves.calm(depth)


def _train(train: case.Train, number: int, depth: float, folder: Path) -> Waves:
    if isinstance(train, case.RegularTrain):
        amplitude = train.height / 2 if train.height is not None else train.amplitude
        omega = 2 * math.pi / train.period if train.period else train.omega
        return Waves(amplitude, omega, train.direction, math.radians(train.phase_deg), depth)
    if isinstance(train, case.ComponentTrain):
        with located(train.file):
            return _components(Table.read(folder / train.file, ["amplitude"]), depth)
    seed = number if train.seed is None else train.seed
    options = {"spreading": train.spreading, "components": train.components, "depth": depth}
    if isinstance(train, case.TabulatedTrain):
        with located(train.file):
            omega, density = _spectrum(Table.read(folder / train.file, ["omega", "frequency"]))
            return Waves.from_spectrum(omega, density, train.direction, seed, **options)
    gamma = train.gamma or (3.3 if train.kind == "jonswap" else 1.0)
    options |= {"mean_period": train.mean_period, "gamma": gamma}
    return Waves.jonswap(train.hs, train.tp, train.direction, seed, **options)


def _components(table: Table, depth: float) -> Waves:
    coming_from = None if table.find("towards") else table.find("from")
    direction = table.complete(coming_from or table.require("towards", "towards_deg"), "angle")
    return Waves(
        table.complete(table.require("amplitude"), "length"),
        table.complete(table.require("omega"), "angular frequency"),
        direction + (math.pi if coming_from else 0),
        table.complete(table.require("phase"), "angle"),
        depth,
    )


def _spectrum(table: Table) -> tuple[np.ndarray, np.ndarray]:
    density = table.require("density", "s", "spectrum")
    if table.find("omega") is None and (hertz := table.find("frequency [Hz]", "frequency (Hz)")):
        per_hertz = table.complete(density, "density per Hz")
        return 2 * math.pi * table.complete(hertz, "frequency"), per_hertz / (2 * math.pi)
    if (omega := table.find("omega")) is None:
        raise InputError("a spectrum needs a column 'omega' (in rad/s) or 'frequency [Hz]'.")
    return table.complete(omega, "angular frequency"), table.complete(density, "density per rad/s")


def build_track(section: case.TrackSection, folder: Path) -> Track:
    """A straight track, or the one in the section's file."""
    if section.file is None:
        heading = math.radians(section.heading_deg)
        return Track.straight(section.north, section.east, heading, section.speed)
    with located(section.file):
        table = Table.read(folder / section.file)
        return track_through(
            table.times(table.require(*TIME_NAMES)),
            table.values(table.require("north"), "length"),
            table.values(table.require("east"), "length"),
            table.values(table.require("heading"), "angle"),
        )


def track_through(*columns: np.ndarray) -> Track:
    """The track through the whole rows of time, north, east and heading.

    Samples of a straight track give that track, which is much faster to run.
    """
    samples = np.array(columns)
    ts, north, east, heading = samples[:, ~np.isnan(samples).any(axis=0)]
    if len(ts) > 1 and np.ptp(heading) < 1e-9:
        course = np.exp(1j * heading[0])
        place = north + 1j * east
        speed = ((place[-1] - place[0]) / course).real / (ts[-1] - ts[0])
        origin = place - speed * course * ts
        if np.abs(origin - origin[0]).max() <= 1e-9 * (1 + np.abs(place).max()):
            return Track.straight(origin[0].real, origin[0].imag, heading[0], speed)
    return Track.from_samples(ts, north, east, heading)
