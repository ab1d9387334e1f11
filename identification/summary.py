"""The numbers that a fit reports. `result.json` is one `Summary`."""

from typing import Literal

from pydantic import BaseModel, Field

Status = Literal["identified", "prior", "unidentifiable", "at_bound"]


class Estimate(BaseModel):
    """A value in `unit`, with its standard error and 95% interval.

    Where the status is "unidentifiable" those two are None, and the value is only where the fit
    stopped. `elasticities` gives the relative change of the value per relative change of each
    fixed input, and `assumed_exact` the inputs for which that is large.
    """

    value: float
    std: float | None
    interval: tuple[float, float] | None
    unit: str
    status: Status
    elasticities: dict[str, float] = Field(default_factory=dict)
    assumed_exact: list[str] = Field(default_factory=list)


class Notice(BaseModel):
    """A warning: its cause and remedy in words, and the parameters that it is about."""

    code: str
    message: str
    parameters: list[str] = Field(default_factory=list)


class Covariance(BaseModel):
    """Of the shared parameters, in SI. The rows of unidentifiable ones hold None."""

    names: list[str]
    matrix: list[list[float | None]]


class Channel(BaseModel):
    """How well one measured motion is predicted, and its own fitted constants, in SI."""

    nrmse: float
    samples: int
    offset: float
    initial_value: float
    initial_rate: float


class EquivalentDamping(BaseModel):
    """The linear damping ratio that takes out as much energy, at amplitudes in m or rad."""

    amplitude: list[float]
    ratio: list[float]
    low: list[float | None]
    high: list[float | None]


class RecordSummary(BaseModel):
    """One record's fit. `parameters` are its own, and `derived` follow from its own vessel."""

    file: str
    sea: str
    window: tuple[float, float]
    channels: dict[str, Channel]
    parameters: dict[str, Estimate]
    derived: dict[str, Estimate]
    equivalent_damping: dict[str, EquivalentDamping]


class FullScale(BaseModel):
    """The estimates under Froude scaling, for a ship `scale` times as long in water of `rho`."""

    scale: float
    rho: float
    parameters: dict[str, Estimate]
    derived: dict[str, Estimate]
    records: list[dict[str, Estimate]]


class Summary(BaseModel):
    """A fit's verdict and numbers. `fixed` holds the inputs that matter and were not fitted."""

    format: Literal[1] = 1
    converged: bool
    iterations: int
    parameters: dict[str, Estimate]
    covariance: Covariance
    derived: dict[str, Estimate]
    fixed: dict[str, float]
    records: list[RecordSummary]
    nrmse: dict[str, float]
    warnings: list[Notice]
    full_scale: FullScale | None = None
