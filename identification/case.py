"""The `[fit]` and `[[records]]` tables of a case file. Needs no JAX."""

import math
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from diffsea.errors import InputError, suggestion
from diffsea.files.case import CaseFile, TrackSection, Train, VesselValues
from diffsea.files.sections import (
    FileName,
    LowerCase,
    Number,
    Positive,
    Range,
    Section,
    check_keys,
    lower_case,
)
from diffsea.models import PARAMETERS
from diffsea.parameter import check_alternatives

MOST_RECORDS = 200
TRACK_COLUMNS = ("north", "east", "heading", "speed")
# What may be measured of each mode, by the number of times that it is differentiated.
QUANTITIES = {
    "heave": ("heave", "heave_rate", "heave_acceleration"),
    "roll": ("roll", "roll_rate"),
    "pitch": ("pitch", "pitch_rate"),
    "surge": ("surge", "surge_rate"),
    "sway": ("sway", "sway_rate"),
    "yaw": ("yaw", "yaw_rate"),
}
_MOTIONS = [name for names in QUANTITIES.values() for name in names]


def _parameter(name: str) -> str:
    if name not in PARAMETERS:
        raise InputError(f"'{name}' is not a parameter to fit. {suggestion(name, PARAMETERS)}")
    return name


def _keys_among(*known: str) -> AfterValidator:
    def check(table: dict[str, Any]) -> dict[str, Any]:
        check_keys(table, known)
        return table

    return AfterValidator(check)


Name = Annotated[str, LowerCase, AfterValidator(_parameter)]
ByColumn = Annotated[dict[str, str], LowerCase, _keys_among("time", *_MOTIONS, *TRACK_COLUMNS)]


class Prior(Section):
    """What is known of a parameter beforehand: a normal distribution, in SI."""

    mean: Number
    std: Positive


class Freed(Section):
    """A table that frees parameters."""

    free: list[Name] = Field(default_factory=list)
    priors: dict[Name, Prior] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _no_pair(self) -> Self:
        check_alternatives(self.names)
        return self

    @property
    def names(self) -> tuple[str, ...]:
        """The free parameters, of which one with a prior is one."""
        return tuple(dict.fromkeys([*self.free, *self.priors]))


class FitOptions(Freed):
    """The `[fit]` table."""

    bounds: dict[Name, Range] = Field(default_factory=dict)
    scale: Positive | None = None
    full_scale_rho: Positive | None = None
    max_iterations: Annotated[int, Field(ge=1, le=10_000)] = 200


class Probe(Section):
    """A wave probe or buoy: fixed at `north` and `east`, or on board, at `forward` and `starboard`
    of the CG. With a `file`, its column is there, and `time` may name that file's clock."""

    column: str
    north: Number | None = None
    east: Number | None = None
    forward: Number | None = None
    starboard: Number | None = None
    file: FileName | None = None
    time: str | None = None
    unit: str | None = None
    sign: Literal[1, -1] = 1

    @property
    def is_on_board(self) -> bool:
        return self.forward is not None or self.starboard is not None

    @model_validator(mode="after")
    def _one_place(self) -> Self:
        if self.is_on_board == (self.north is not None or self.east is not None):
            raise InputError("give north and east, or else forward and starboard.")
        return self


class RecordOptions(Freed):
    """How one record is read and fitted."""

    sea: Annotated[Literal["calm", "waves", "probes", "spectrum", "unknown"], LowerCase]
    columns: ByColumn = Field(default_factory=dict)
    units: ByColumn = Field(default_factory=dict)
    signs: Annotated[dict[str, Literal[1, -1]], LowerCase, _keys_among(*_MOTIONS)] = Field(
        default_factory=dict
    )
    window: Range | None = None
    vessel: VesselValues = Field(default_factory=dict)
    probes: Annotated[list[Probe], Field(max_length=100)] = Field(default_factory=list)
    towards_deg: Number | None = None
    from_deg: Number | None = None
    delay: Number | None = None
    fit_delay: bool = False
    sensor: tuple[Number, Number, Number] = (0.0, 0.0, 0.0)
    band: Range | None = None
    is_held_out: bool = Field(default=False, alias="validate")

    @property
    def is_spectral(self) -> bool:
        return self.sea in ("spectrum", "unknown")

    @property
    def takes_waves(self) -> bool:
        return self.sea in ("waves", "spectrum")

    @property
    def direction(self) -> float:
        """Where the probed waves travel towards, in rad."""
        degrees = self.towards_deg if self.from_deg is None else self.from_deg + 180
        return math.radians(degrees or 0)

    @model_validator(mode="after")
    def _suits_the_sea(self) -> Self:
        seas = dict.fromkeys(("probes", "towards_deg", "from_deg", "delay"), ("probes",))
        seas |= {"fit_delay": ("waves", "probes"), "band": ("spectrum", "unknown")}
        for key, suited in seas.items():
            if getattr(self, key) and self.sea not in suited:
                raise InputError(f'{key} has no effect with sea = "{self.sea}". Remove it.')
        if self.sea == "probes":
            if not self.probes:
                raise InputError('sea = "probes" needs probes = [{ column, north, east }].')
            self.one_of("towards_deg", "from_deg")
        if len({probe.is_on_board for probe in self.probes}) > 1:
            raise InputError("some probes are fixed and some on board. Keep one kind.")
        if self.band and not 0 < self.band[0] < self.band[1] < math.inf:
            raise InputError("band needs two positive frequencies, in rad/s.")
        if self.is_held_out and self.names:
            raise InputError("a record with validate = true is not fitted. Remove its free values.")
        return self


class RecordSection(RecordOptions):
    """A `[[records]]` table."""

    file: FileName
    waves: list[Train] | None = None
    track: TrackSection | None = None


class Loading(Section):
    """The vessel's values at one time of a log, in s."""

    time: Number
    vessel: VesselValues

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, table: Any) -> Any:
        if not isinstance(table := lower_case(table), dict):
            return table
        values = {key: value for key, value in table.items() if key not in ("time", "vessel")}
        return table | {"vessel": table.get("vessel", {}) | values}


class MonitorOptions(Section):
    """The `[monitor]` table."""

    window: Positive = 1800.0
    step: Positive | None = None
    least_gm: Positive | None = None
    loading: list[Loading] = Field(default_factory=list)

    @model_validator(mode="after")
    def _loading_in_order(self) -> Self:
        if any(a.time > b.time for a, b in zip(self.loading, self.loading[1:], strict=False)):
            raise InputError("the loading's times run backwards. Sort them.")
        for name in {name for entry in self.loading for name in entry.vessel}:
            if name not in PARAMETERS or name in ("gmt", "roll_period"):
                raise InputError(f"a loading cannot set {name}. Remove it.")
            if not all(name in entry.vessel for entry in self.loading):
                raise InputError(f"only some loadings give {name}. Give it in each.")
        return self


class FitCase(CaseFile):
    """A case with records to fit."""

    fit: FitOptions = Field(default_factory=FitOptions)
    monitor: MonitorOptions = Field(default_factory=MonitorOptions)
    records: Annotated[list[RecordSection], Field(min_length=1, max_length=MOST_RECORDS)]  # pyright: ignore[reportGeneralTypeIssues]

    @model_validator(mode="after")
    def _alone(self) -> Self:
        self.require_one_vessel()
        return self
