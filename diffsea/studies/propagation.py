"""Carrying a fit's covariance through to statistics."""

import warnings
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Literal

import numpy as np
import pydantic
import xarray

from diffsea.base import limits
from diffsea.base.errors import InputError, located
from diffsea.base.reading import read_text
from diffsea.studies.case import Case

NORMAL_95 = 1.959964


class _Estimate(pydantic.BaseModel):
    value: float


class _Covariance(pydantic.BaseModel):
    names: list[str]
    matrix: list[list[float | None]]


class _Result(pydantic.BaseModel):
    format: Literal[1]
    converged: bool
    parameters: dict[str, _Estimate]
    covariance: _Covariance


@dataclass(frozen=True)
class Fitted:
    """A fit's shared parameters in SI, and their covariance: NaN for an unidentifiable one."""

    values: dict[str, float]
    covariance: np.ndarray

    @staticmethod
    def read(path: str | PathLike[str], case: Case) -> "Fitted":
        """From a `result.json` whose parameters the case has."""
        with located(path):
            text = read_text(Path(path), limits.TABLE_BYTES)
            try:
                result = _Result.model_validate_json(text)
                values = {name: result.parameters[name].value for name in result.covariance.names}
                matrix = np.array(result.covariance.matrix, float).reshape(len(values), len(values))
            except (ValueError, KeyError):
                raise InputError("this is not the result.json of a fit, in format 1.") from None
            if not result.converged:
                raise InputError("that fit did not converge, so its numbers cannot be used.")
            if not values:
                raise InputError("that fit has no parameter that its records share.")
            case.replace(**values)
        return Fitted(values, matrix)

    @property
    def left_open(self) -> str:
        """In words."""
        names = np.array(list(self.values))[np.isnan(np.diag(self.covariance))]
        return f"the fit could not identify {', '.join(names)}"

    def std_of(self, derivatives: np.ndarray, size: np.ndarray | float) -> np.ndarray:
        """Of quantities of about this size, whose last axis runs over the parameters. NaN for one
        that depends on a parameter that is left open."""
        effects = np.abs(derivatives * np.array([x or 1.0 for x in self.values.values()]))
        is_open = ((effects > 1e-9 * size) & np.isnan(np.diag(self.covariance))).any(axis=-1)
        variance = np.sum(derivatives @ np.nan_to_num(self.covariance) * derivatives, axis=-1)
        return np.where(is_open, np.nan, np.sqrt(np.maximum(variance, 0)))


def propagate(dataset: xarray.Dataset, fitted: Fitted) -> xarray.Dataset:
    """The dataset with each statistic's `std`, and its 95% interval from `low` to `high`."""
    derivatives = dataset["derivative"].sel(parameter=list(fitted.values)).to_numpy()
    value = dataset["value"].to_numpy()
    std = fitted.std_of(derivatives, np.abs(value)[:, None])
    if len(names := dataset["statistic"].to_numpy()[np.isnan(std) & ~np.isnan(value)]):
        message = (
            f"{fitted.left_open}, so these have no value that can be trusted: {', '.join(names)}."
        )
        warnings.warn(message, stacklevel=3)
    columns = {"std": std, "low": value - NORMAL_95 * std, "high": value + NORMAL_95 * std}
    return dataset.assign({name: ("statistic", column) for name, column in columns.items()})
