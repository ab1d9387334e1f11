"""A finished fit, as the reports take it."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from identification.case import FitCase
from identification.estimates.estimates import Estimates
from identification.summary import Summary


@dataclass(frozen=True, repr=False)
class Answer:
    """`source` is the case file, with its tables, if the fit came from one."""

    summary: Summary
    estimates: Estimates
    source: tuple[Path, FitCase] | None = None
    draws: pd.DataFrame | None = None
