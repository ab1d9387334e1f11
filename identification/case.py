"""The `[fit]` and `[[records]]` tables of a case file. Needs no JAX."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from diffsea.conventions import MODES
from diffsea.errors import InputError, suggestion
from diffsea.files.case import (
    CaseFile,
    FileName,
    LowerCase,
    Number,
    Positive,
    Section,
    TrackSection,
    Train,
    VesselValues,
    check_keys,
)
from diffsea.local_wave.parameters import PARAMETERS, check_alternatives

MOST_RECORDS = 200
TRACK_COLUMNS = ("north", "east", "heading")


def _parameter(name: str) -> str:
    if name not in PARAMETERS:
        raise InputError(f"'{name}' is not a parameter to fit. {suggestion(name, PARAMETERS)}")
    return name


def _rising(pair: tuple[float, float]) -> tuple[float, float]:
    if not pair[0] < pair[1]:
        raise InputError(f"{list(pair)} is empty. Give the smaller number first.")
    return pair


def _keys_among(*known: str) -> AfterValidator:
    def check(table: dict[str, Any]) -> dict[str, Any]:
        check_keys(table, known)
        return table

    return AfterValidator(check)


Name = Annotated[str, LowerCase, AfterValidator(_parameter)]
Range = Annotated[tuple[float, float], AfterValidator(_rising)]
ByColumn = Annotated[dict[str, str], LowerCase, _keys_among("time", *MODES, *TRACK_COLUMNS)]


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


class RecordOptions(Freed):
    """How one record is read and fitted."""

    sea: Annotated[Literal["calm", "waves"], LowerCase]
    columns: ByColumn = Field(default_factory=dict)
    units: ByColumn = Field(default_factory=dict)
    signs: Annotated[dict[str, Literal[1, -1]], LowerCase, _keys_among(*MODES)] = Field(
        default_factory=dict
    )
    window: Range | None = None
    vessel: VesselValues = Field(default_factory=dict)


class RecordSection(RecordOptions):
    """A `[[records]]` table."""

    file: FileName
    waves: list[Train] | None = None
    track: TrackSection | None = None


class FitCase(CaseFile):
    """A case with records to fit."""

    fit: FitOptions = Field(default_factory=FitOptions)
    records: Annotated[list[RecordSection], Field(min_length=1, max_length=MOST_RECORDS)]  # pyright: ignore[reportGeneralTypeIssues]

    def inputs(self, path: Path) -> list[Path]:
        """The case's own `path`, and every file that it names."""
        sections: list[Any] = [*self.waves, self.track]
        for record in self.records:
            sections += [record, record.track, *(record.waves or [])]
        return [path, *(path.parent / s.file for s in sections if getattr(s, "file", None))]
