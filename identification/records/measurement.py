"""A record as the fit takes it."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from itertools import compress

import numpy as np

from diffsea import Track, Waves
from diffsea.conventions import MOTION_UNITS
from identification.case import QUANTITIES, RecordOptions
from identification.summary import LeftOut, Notice

LEAST_SAMPLES = 20


@dataclass(frozen=True)
class Measurement:
    """A record's channels within its window: SI, the project's signs, NaN where left out.

    `channels` are modes, and `orders` says how often each is differentiated. `log` counts what an
    NMEA log held, and `reflection` is the reflected over the incident height at a probe array.
    """

    name: str
    options: RecordOptions
    channels: tuple[str, ...]
    orders: tuple[int, ...]
    ts: np.ndarray
    values: np.ndarray
    window: tuple[float, float]
    waves: Waves
    track: Track
    notices: tuple[Notice, ...] = ()
    left_out: tuple[LeftOut, ...] = ()
    log: dict[str, int] = field(default_factory=dict)
    reflection: float | None = None

    @property
    def is_decay(self) -> bool:
        return self.options.sea == "calm"

    @property
    def modes(self) -> tuple[str, ...]:
        """The modes that the channels see: a sensor off the CG heaves with roll and pitch."""
        return tuple(compress(QUANTITIES, np.ravel(self.observation(QUANTITIES).any(axis=0))))

    def observation(self, modes: Collection[str]) -> np.ndarray:
        """The matrix from the motions of `modes` to the channels, before any differentiation."""
        x, y, z = self.options.sensor
        levers = {("heave", "roll"): y, ("heave", "pitch"): -x, ("surge", "pitch"): z}
        levers |= {("surge", "yaw"): -y, ("sway", "roll"): -z, ("sway", "yaw"): x}
        return np.array([[levers.get((c, m), float(c == m)) for m in modes] for c in self.channels])

    def quantity(self, index: int) -> tuple[str, str]:
        """What a channel measures, such as `roll_rate`, and its SI unit."""
        mode, order = self.channels[index], self.orders[index]
        return QUANTITIES[mode][order], MOTION_UNITS[mode] + ("", "/s", "/s²")[order]

    def channel(self, index: int) -> tuple[np.ndarray, np.ndarray]:
        """One channel's times and values, without the missing ones."""
        present = ~np.isnan(self.values[:, index])
        return self.ts[present], self.values[present, index]

    def between(self, start: float, end: float) -> "Measurement":
        """The part within two times in s."""
        rows = slice(np.searchsorted(self.ts, start), np.searchsorted(self.ts, end, "right"))
        left_out = tuple(x for x in self.left_out if x.end >= start and x.start <= end)
        return replace(
            self, ts=self.ts[rows], values=self.values[rows], window=(start, end), left_out=left_out
        )

    def only(self, kept: np.ndarray) -> "Measurement":
        """With the channels that this mask marks."""
        channels, orders = (tuple(compress(x, kept)) for x in (self.channels, self.orders))
        return replace(self, channels=channels, orders=orders, values=self.values[:, kept])  # pyright: ignore

    def reversed(self, index: int) -> "Measurement":
        """With one channel's sign reversed."""
        signs = np.where(np.arange(len(self.channels)) == index, -1, 1)
        return replace(self, values=self.values * signs)
