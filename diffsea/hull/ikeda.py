"""Roll damping by the simplified form of Ikeda's method.

At rest it is the regression of Kawahara, Maekawa and Ikeda (2009), "A simple prediction formula of
roll damping of conventional cargo ships on the basis of Ikeda's method and its limitation". The
terms in the speed are those of Ikeda, Himeno and Tanaka (1978).
"""

from typing import Any, NamedTuple

import numpy as np

from diffsea.base._jax.namespace import namespace_of
from diffsea.base.conventions import GRAVITY
from diffsea.hull.ikeda_waves import wave_damping

# Of the hulls behind the regression. Outside it, a ratio is held at the nearer end.
RANGES = {
    "block coefficient": (0.5, 0.85),
    "breadth over draught": (2.5, 4.5),
    "midship coefficient": (0.9, 0.99),
    "CG's depth under the waterline over the draught": (-1.5, 0.2),
    "bilge keel's breadth over the breadth": (0.01, 0.06),
    "bilge keel's length over the length": (0.05, 0.4),
    "frequency times sqrt(B / 2g)": (0.0, 1.0),
}


class Particulars(NamedTuple):
    """In SI. The bilge keel's sizes are those of one of the pair."""

    length: Any
    breadth: Any
    draught: Any
    volume: Any
    midship_coefficient: Any
    kg: Any
    bilge_keel_length: Any = 0.0
    bilge_keel_breadth: Any = 0.0
    rho: Any = 1025.0
    viscosity: Any = 1.14e-6

    def ratios(self, omega: Any) -> list[Any]:
        """In the order of `RANGES`."""
        return [
            self.volume / (self.length * self.breadth * self.draught),
            self.breadth / self.draught,
            self.midship_coefficient,
            1 - self.kg / self.draught,
            self.bilge_keel_breadth / self.breadth,
            self.bilge_keel_length / self.length,
            omega * (self.breadth / (2 * GRAVITY)) ** 0.5,
        ]

    def beyond_range(self, omega: float) -> str:
        """The warning, or nothing. Takes no traced values."""
        found = [
            f"the {name} is {float(ratio):.3g}, not {low:g} to {high:g}"
            for (name, (low, high)), ratio in zip(RANGES.items(), self.ratios(omega), strict=True)
            if not low - 1e-9 <= ratio <= high + 1e-9 and (ratio or "keel" not in name)
        ]
        if not found:
            return ""
        return (
            f"the hull is outside the range of Ikeda's simplified method: {'; '.join(found)}. Its "
            "damping may be far off. Fit the factor to a decay test."
        )


class Components(NamedTuple):
    """Equivalent linear damping, in N m s."""

    friction: Any
    wave: Any
    eddy: Any
    bilge_keel: Any
    lift: Any


def _friction(ship: Particulars, omega: Any) -> Any:
    """Kato's, for laminar flow, in which the amplitude cancels."""
    block, slimness, _, og, *_ = ship.ratios(omega)
    radius = ship.draught * ((0.887 + 0.145 * block) * (1.7 + block * slimness) - 2 * og) / np.pi
    area = ship.length * (1.75 * ship.draught + block * ship.breadth)
    drag = 1.328 * (2 * np.pi * ship.viscosity / (3.22 * omega)) ** 0.5
    return 4 / (3 * np.pi) * ship.rho * area * radius**2 * omega * drag


def _eddy(xp: Any, block: Any, slimness: Any, midship: Any, og: Any) -> Any:
    """Without dimensions, per unit of frequency and of amplitude."""
    size = (0.0155 - 0.0182 * block) * (slimness - 1.8) ** 3
    size += xp.polyval(xp.array([-79.414, 215.695, -215.883, 93.894, -14.848]), block)
    bend = (0.9717 * block**2 - 1.55 * block + 0.723) * og + 0.04567 * block + 0.9408
    by_cg = (3.98 * block - 5.1525) * (1.6 - 0.2 * slimness) * og * bend
    by_bilge = (0.25 * og + 0.95) * og + xp.polyval(xp.array([-219.2, 443.7, -283.3, 59.6]), block)
    power = (46.5 - 15 * slimness) * block + 11.2 * slimness - 28.6
    # The regression goes negative over a block coefficient of about 0.84.
    drag = xp.maximum(size, 0) * xp.exp(by_cg + by_bilge * midship**power)
    return 4 * drag / (3 * np.pi * block * slimness**3)


def _bilge_keel(xp: Any, ratios: list[Any], degrees: Any) -> Any:
    """Without dimensions, per unit of frequency."""
    block, slimness, midship, og, wide, long, _ = ratios
    by_hull = (0.3907 - 0.3651 * block) * (slimness - 2.83) ** 2 - 2.21 * block + 2.632
    by_amplitude = 0.00255 * degrees**2 + 0.122 * degrees + 0.4794
    by_keel = (5.2857 * wide**2 - 0.01185 * wide + 0.00189) * long
    by_keel -= (0.8913 * wide**2 + 0.0733 * wide) * long**2
    by_cg = 5 * wide + 0.3 * slimness - 0.2 * long + 0.00125 * degrees**2 - 0.0425 * degrees - 1.86
    by_bilge = 1.2 * block - 15 * wide - 0.1 * slimness - 0.0657 * og**2 + 0.0586 * og + 1.6164
    growth = xp.exp(by_cg * og + by_bilge * midship ** (2.5 * og + 15.75))
    return by_hull * by_amplitude * by_keel * growth


def _lift(xp: Any, ship: Particulars, speed: Any) -> Any:
    midship, draught, og = ship.midship_coefficient, ship.draught, ship.draught - ship.kg
    fullness = xp.where(midship > 0.97, 0.3, xp.where(midship > 0.92, 0.1, 0.0))
    slope = 2 * np.pi * draught / ship.length + fullness * (
        4.1 * ship.breadth / ship.length - 0.045
    )
    levers = 0.15 * draught**2 - 0.42 * draught * og + 0.7 * og**2
    return ship.rho / 2 * speed * ship.length * draught * slope * levers


def _waves_at_speed(xp: Any, draught: Any, omega: Any, speed: Any) -> Any:
    """Over the same at rest."""
    depth, tau = omega**2 * draught / GRAVITY, omega * speed / GRAVITY
    peak = 1 + depth**-1.2 * xp.exp(-2 * depth)
    plateau = 0.5 + xp.exp(-2 * depth) / depth
    hump = (2 * peak - plateau - 1) * xp.exp(-150 * (tau - 0.25) ** 2)
    return xp.where(
        speed > 0, (plateau + 1 + (plateau - 1) * xp.tanh(20 * (tau - 0.3)) + hump) / 2, 1
    )


def ikeda_damping(ship: Particulars, omega: Any, amplitude: Any, speed: Any = 0.0) -> Components:
    """For a roll of `amplitude` in rad at `omega` in rad/s, at a `speed` in m/s."""
    xp = namespace_of(*ship, omega, amplitude, speed)
    *shape, frequency = ship.ratios(omega)
    held = [xp.clip(x, *ends) for x, ends in zip([*shape, frequency], RANGES.values(), strict=True)]
    block, slimness, midship, og = held[:4]
    unit = ship.rho * ship.volume * ship.breadth**2 * (2 * GRAVITY / ship.breadth) ** 0.5
    # A keel that is smaller than any in the range counts by its area.
    keel_share = xp.minimum(shape[4] / held[4], 1) * xp.minimum(shape[5] / held[5], 1)
    slowness = (0.04 * omega * ship.length) ** 2
    return Components(
        friction=_friction(ship, omega) * (1 + 4.1 * speed / (omega * ship.length)),
        wave=unit
        * wave_damping(block, slimness, midship, og, frequency)
        * _waves_at_speed(xp, ship.draught, omega, speed),
        eddy=unit
        * frequency
        * amplitude
        * _eddy(xp, block, slimness, midship, og)
        * slowness
        / (slowness + speed**2),
        bilge_keel=unit * frequency * keel_share * _bilge_keel(xp, held, xp.degrees(amplitude)),
        lift=_lift(xp, ship, speed),
    )
