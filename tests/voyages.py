"""Long synthetic logs of a 34 m ship, as her own sensor gives them: once a second, and rounded.

She is the workboat, Froude-scaled. Her sea changes, dies down and is met on other headings.
"""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from tests import reference, sea_logs
from tests.sea_logs import BOAT, Train

SCALE = 1.7
SHIP = {"length": 34, "breadth": 10.2, "draught": 2.6}
_STEP = 0.1


@dataclass(frozen=True)
class Spell:
    """So many seconds at full scale on one heading, in `trains` whose directions are from north.
    The next takes over within `turn` s."""

    seconds: float
    trains: list
    heading: float = 0.0
    speed: float = 0.0
    turn: float = 90.0


def log(spells, seed, gmt=lambda t: 0.8 * SCALE + 0 * t, odd=False, **changes):
    """`gmt` is in m at full scale, against the time in s."""
    rng, p, root = np.random.default_rng(seed), reference.DEFAULTS | BOAT | changes, SCALE**0.5
    ends = np.cumsum([x.seconds for x in spells])
    ts = np.arange(-2 * sea_logs.LEAD, 2 * round(ends[-1] / root / _STEP) + 1) * _STEP / 2 * root
    loads, states, blends = np.zeros((3, len(ts))), np.zeros((2, len(ts))), [1 + 0 * ts]
    blends += [
        np.clip((ts - end) / x.turn, 0, 1) for end, x in zip(ends[:-1], spells, strict=False)
    ]
    hull = sea_logs.odd_factor(rng) if odd else None
    for spell, rising, falling in zip(spells, blends, [*blends[1:], 0 * ts], strict=True):
        rows = np.flatnonzero(share := rising - falling)
        trains = [
            replace(x, hs=x.hs / SCALE, tp=x.tp / root, towards=x.towards - spell.heading)
            for x in spell.trains
        ]
        series = sea_logs.excited(
            p, trains, rng, spell.speed / root, len(rows) * _STEP / 2, odd=hull
        )
        loads[:, rows] += np.abs(share[rows]) ** 0.5 * series[1][:, : len(rows)]
        states += np.outer([spell.heading, spell.speed], share)
    roll = sea_logs.rolling(p, loads[1], _STEP, gmt(ts) / SCALE, p["mass"])
    seconds, every = np.arange(ends[-1] + 1), ts[::2]
    heave, roll, pitch, heading, speed = (
        np.interp(seconds, every, x) for x in (loads[0, ::2], roll, loads[2, ::2], *states[:, ::2])
    )
    noise = rng.normal(size=(3, len(seconds)))
    columns = {
        "time [s]": seconds,
        "heave [m]": SCALE * heave + 0.005 * noise[0],
        "roll [deg]": np.degrees(roll) + 0.01 * noise[1],
        "pitch [deg]": np.degrees(pitch) + 0.01 * noise[2],
        "heading [deg]": heading % 360,
        "speed [m/s]": speed,
    }
    return pd.DataFrame(columns).round(2)


def at_random(seed, hours):
    """Spells of a quarter of an hour to an hour. Each ends in a turn or a change of the sea. A
    fifth of the turns are into head seas, and a third of the seas are slight."""
    rng, spells, heading, speed, trains = np.random.default_rng([seed, 3]), [], 0.0, 0.0, []
    while sum(x.seconds for x in spells) < 3600 * hours:
        if not spells or spells[-1].turn > 200:
            hs = rng.uniform(0.05, 0.4) if rng.random() < 1 / 3 else rng.uniform(0.6, 2.5)
            tp = rng.uniform(3.5, 5) * (1 + hs) ** 0.5 + rng.uniform(0, 3)
            trains = [Train(hs, tp, rng.uniform(0, 360), rng.choice([5, 15, 30]))]
            swell = Train(rng.uniform(0.1, 1) * hs, rng.uniform(9, 14), rng.uniform(0, 360), 10, 5)
            trains += [swell] * (rng.random() < 0.4)
        else:
            is_head_on = rng.random() < 0.2
            wanted = trains[0].towards + 180 if is_head_on else rng.uniform(0, 360)
            heading, speed = heading + (wanted - heading + 180) % 360 - 180, rng.choice([0, 2.5, 5])
        turn = rng.uniform(60, 150) if rng.random() < 0.6 else rng.uniform(300, 850)
        spells.append(Spell(round(rng.uniform(900, 3600)), trains, heading, speed, turn))
    ratio = rng.uniform(0.03, 0.09)
    return log(spells, seed, odd=seed % 2, roll_damping_ratio=ratio)[: round(3600 * hours) + 1]
