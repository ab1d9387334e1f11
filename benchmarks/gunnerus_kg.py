"""KG of R/V Gunnerus from each of the seven legs of one log, with her roll inertia free too.

Arguments: the paths of `time_series_motion_prediction_data1.csv` from NTNU's shiplab/datahub, and
of `examples/ship_specs/gunnerus.json` from shiplab/vesseljs, both on GitHub. Neither is kept here.
"""

import json
import sys
import tempfile
from pathlib import Path

import jax
import numpy as np
import pandas as pd
import tomli_w

from diffsea.base import MODES, SIX_MODES
from identification import Problem, fit
from identification.wording import with_interval

# Her offsets stop at the main deck aft, at this height in m.
DECK = 4.0


def offsets(ship):
    """In metres, from the fractions of her main dimensions. Off the hull, those are null."""
    sizes, table = ship["attributes"], ship["halfBreadths"]
    heights = np.round(sizes["Depth"] * np.array(table["waterlines"]), 3)
    widths = np.nan_to_num(np.array(table["table"], float)) * sizes["BOA"] / 2
    stations = pd.Index(sizes["LOA"] * np.array(table["stations"]), name="x")
    return pd.DataFrame(widths.T, stations, heights).loc[:, : DECK - 0.1]


def motions(log):
    """With the velocities turned into her own axes, by her mean heading of each minute or so."""
    heading = np.unwrap(np.radians(log["heading"].interpolate()))
    course = pd.Series(heading).rolling(61, center=True, min_periods=1).mean()
    velocity = (log["northVelocity"] + 1j * log["eastVelocity"]) / 100 * np.exp(-1j * course)
    columns = {"time [s]": log["seconds"] - log["seconds"][0], "heave [cm]": log["heave"]}
    columns |= {f"{x} [deg]": log[x] for x in ("roll", "pitch", "heading")}
    columns |= {"surge_rate [m/s]": np.real(velocity), "sway_rate [m/s]": np.imag(velocity)}
    return pd.DataFrame(columns | {"yaw_rate [deg/s]": log["yawRate"]})


def by_leg(log, lines, **options):
    """Each leg's fit. Neither her draught that day nor the sensor's place is known, so the first is
    her design's, and the second is fitted."""
    ship = json.loads(Path(lines).read_text("utf-8"))
    draught = ship["designState"]["calculationParameters"]["Draft_design"]
    case = {"hull": {"kind": "offsets", "file": "lines.csv", "unit": "m", "draught": draught}}
    with tempfile.TemporaryDirectory() as folder:
        offsets(ship["structure"]["hull"]).to_csv(Path(folder, "lines.csv"))
        motions(pd.read_csv(log)).to_csv(Path(folder, "log.csv"), index=False)

        def written(**window):
            record = {"file": "log.csv", "sea": "unknown"} | options | window
            (path := Path(folder, "case.toml")).write_text(
                tomli_w.dumps(case | {"records": [record]})
            )
            return path

        for leg in Problem(written()).request.setup.records:
            yield fit(written(window=list(leg.window)))


def agreement(estimates):
    """Their weighted mean, and how many of their intervals hold it."""
    known = [x for x in estimates if x.interval]
    mean = np.average([x.value for x in known], weights=[x.std**-2 for x in known])
    return mean, sum(x.interval[0] <= mean <= x.interval[1] for x in known)


def kgs(log, lines, modes):
    """Each leg's KG."""
    # Linux lets a process map only so much compiled code, and each leg's length has its own.
    jax.clear_caches()
    found = []
    for result in by_leg(log, lines, modes=modes):
        found.append(kg := result.parameters["kg"])
        channels, codes = result.summary.records[0].channels, [x.code for x in result.warnings]
        print(
            f"KG {with_interval(kg)} from {len(channels)} channels; {', '.join(codes)}", flush=True
        )
    return found


def main(log, lines):
    for modes in (MODES, SIX_MODES):
        found = kgs(log, lines, modes)
        print("mean {:.2f} m, which {} intervals hold".format(*agreement(found)))


if __name__ == "__main__":
    main(*sys.argv[1:])
