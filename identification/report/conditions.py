"""A tank campaign's tables: a row for each condition, and every peak."""

import numpy as np
import pandas as pd

from diffsea.base import as_text
from diffsea.view import labelled
from identification.report.verdict import verdict
from identification.summary import Condition, Summary

_FIRST = ("roll_period", "p", "q")


def _row(condition: Condition, summary: Summary) -> dict[str, object]:
    """The values, and then the ends of their 95% intervals. What is not known is empty."""
    estimates = {name: condition.estimates.get(name) for name in _FIRST} | condition.estimates
    estimates |= {f"full_scale_{name}": x for name, x in condition.full_scale.items()}
    values, ends = {}, {}
    for name, x in estimates.items():
        unit = x.unit.replace("²", "2").replace("³", "3") if x else "1/deg" * (name == "q")
        low, high = (x and x.interval) or (np.nan, np.nan)
        values[labelled(name, unit)] = x.value if x and x.interval else np.nan
        ends |= {labelled(f"{name}_low", unit): low, labelled(f"{name}_high", unit): high}
    runs = sum(not summary.records[r].validation for r in condition.records)
    return {"condition": condition.name} | values | {"runs": runs} | ends


def conditions_table(summary: Summary) -> pd.DataFrame:
    """One row a condition. A fit that must not be used says so in each."""
    table = pd.DataFrame([_row(condition, summary) for condition in summary.conditions])
    level, headline = verdict(summary)
    return table.assign(warning=headline) if level == "bad" else table


def campaign_files(summary: Summary) -> dict[str, str]:
    """The texts of `conditions.csv` and `peaks.csv`."""
    peaks = [
        (as_text(condition.name), as_text(summary.records[r].name), time, np.degrees(roll))
        for condition in summary.conditions
        for r in condition.records
        if (own := summary.records[r].peaks)
        for time, roll in zip(own.time, own.roll, strict=True)
    ]
    table = conditions_table(summary)
    tables = {
        "conditions.csv": table.assign(condition=table["condition"].map(as_text)),
        "peaks.csv": pd.DataFrame(peaks, columns=["condition", "record", "time [s]", "roll [deg]"]),
    }
    return {name: x.to_csv(index=False, float_format="%.8g") for name, x in tables.items()}
