"""Every measured record that we can reach, beside a value that does not come from diffsea."""

from typing import NamedTuple

import identification
from benchmarks import flume, gunnerus, gunnerus_kg
from diffsea.base import MODES, SIX_MODES
from identification.wording import with_interval
from tests import hulls

# Whether the record had been seen when the method was set.
SEEN = "Yes"
FIRST_KG = "Yes. The first run gave 0.1124 m"


class Row(NamedTuple):
    record: str
    quantity: str
    independent: str
    ours: str
    seen: str = SEEN


def given(estimate):
    return with_interval(estimate) if estimate.interval else "Withheld"


def kvlcc2():
    references = {21338: ("at rest", 2.5470, 0.00312), 21340: ("at 15.5 kn", 2.5447, 0.01135)}
    for run, (speed, period, ratio) in references.items():
        result = identification.fit(hulls.DATA / f"kvlcc2-decay/{run}.toml")
        name, found = f"KVLCC2 decay {run}, {speed}", result.derived | result.parameters
        yield Row(name, "Roll period", f"{period:.4f} s, by SciPy", given(found["roll_period"]))
        yield Row(name, "Damping ratio", f"{ratio}, by SciPy", given(found["roll_damping_ratio"]))


def section():
    name, probed = "Flume section, with probes", identification.fit(flume.DATA / "fit.toml").derived
    for mode, period in (("heave", 1.17), ("roll", 1.26)):
        ours = given(probed[f"{mode}_period"])
        yield Row(name, f"{mode.capitalize()} period", f"{period} s, by a decay", ours)
    name, found = "Flume section, with no probe", flume.fitted().parameters
    yield Row(name, "KG", "0.106 m, by a heel test", given(found["kg"]), FIRST_KG)
    yield Row(name, "Gyradius", "0.144 m, its authors'", given(found["roll_gyradius"]))
    without = flume.fitted(modes=["heave", "roll"]).parameters["kg"]
    yield Row("The same without sway", "KG", "0.106 m", given(without))


def wigley(errors):
    for mode in ("heave", "pitch"):
        ours = f"Off by a mean of {errors[mode]:.1%}"
        yield Row("Wigley I at Fn 0.2", f"{mode.capitalize()} in head waves", "The tank's", ours)


def icebreaker():
    period = identification.fit(hulls.DATA / "nbp1406/fit.toml").derived["roll_period"]
    yield Row("Nathaniel B. Palmer", "Roll period", "None. A resonator fits 12.1 s", given(period))


def research_vessel(log, lines):
    name = "Gunnerus, first log"
    record = identification.Record(log, "unknown", units=gunnerus.UNITS)
    period = identification.fit(gunnerus.SHIP, record).derived["roll_period"]
    yield Row(name, "Roll period, from her main dimensions", "None", given(period))
    for modes, words in ((MODES, "heave, roll and pitch"), (SIX_MODES, "all six modes")):
        kgs = gunnerus_kg.kgs(log, lines, modes)
        legs = [
            f"{x.value:.1f} ± {x.interval[1] - x.value:.1f}" if x.interval else "none" for x in kgs
        ]
        mean, held = gunnerus_kg.agreement(kgs)
        count = sum(bool(x.interval) for x in kgs)
        ours = f"{', '.join(legs)} m. {held} of {count} hold their mean, {mean:.2f} m"
        yield Row(name, f"KG by leg, from {words}", "None", ours)


def rows(tank_errors, gunnerus_files=()):
    """`gunnerus_files` are the paths of her log and her lines."""
    found = [*kvlcc2(), *section(), *wigley(tank_errors), *icebreaker()]
    if gunnerus_files:
        return [*found, *research_vessel(*gunnerus_files)]
    return [*found, Row("Gunnerus", "Roll period and KG", "None", "Not run, for want of her files")]
