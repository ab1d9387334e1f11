"""The case file's tables, and their validation. Needs no JAX, so that mistakes show at once."""

import math
import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeVar

import pydantic
from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from diffsea import limits
from diffsea.errors import InputError, located, suggestion
from diffsea.files.text import read_text
from diffsea.local_wave import parameters


def lower_case(value: Any) -> Any:
    """A word, or the keys of a table, in lower case."""
    if not isinstance(value, dict):
        return value.strip().lower() if isinstance(value, str) else value
    lowered = {lower_case(key): item for key, item in value.items()}
    if len(lowered) < len(value):
        raise InputError("a key is given twice, in different letter case. Keep one.")
    return lowered


def check_keys(keys: Any, known: Any) -> None:
    """Raise `InputError` for the first of `keys` that is not `known`."""
    for key in keys:
        if key not in known:
            raise InputError(f"unknown key '{key}'. {suggestion(key, known)}")


def _vessel_values(table: dict[str, Any]) -> dict[str, Any]:
    check_keys(table, [*parameters.PARAMETERS, "sample_level", "excitation"])
    for name in table.keys() & parameters.PARAMETERS.keys():
        if type(table[name]) not in (int, float):
            raise InputError(f"{name} is {table[name]!r}. Give a number in SI, without quotes.")
        parameters.check_value(name, table[name])
    parameters.check_alternatives(table)
    return {name: lower_case(value) for name, value in table.items()}


LowerCase = BeforeValidator(lower_case)
Number = Annotated[float, Field(strict=True, allow_inf_nan=False)]
Positive = Annotated[Number, Field(gt=0)]
NonNegative = Annotated[Number, Field(ge=0)]
FileName = Annotated[str, AfterValidator(lambda name: name.replace("\\", "/"))]
VesselValues = Annotated[dict[str, Any], LowerCase, AfterValidator(_vessel_values)]


class Section(pydantic.BaseModel):
    """A table of a case file. Keys may be in any letter case; unknown ones are refused."""

    model_config = pydantic.ConfigDict(frozen=True, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, table: Any) -> Any:
        if isinstance(table := lower_case(table), dict):
            check_keys(table, [field.alias or name for name, field in cls.model_fields.items()])
        return table

    def one_of(self, *keys: str) -> None:
        """Raise `InputError` unless exactly one of `keys` is given."""
        if sum(getattr(self, key) is not None for key in keys) != 1:
            raise InputError(f"give exactly one of {' and '.join(keys)}.")


class Water(Section):
    depth: Annotated[float, Field(strict=True, gt=0)] = math.inf


class Directed(Section):
    """A wave train with one main direction."""

    towards_deg: Number | None = None
    from_deg: Number | None = None

    @model_validator(mode="after")
    def _one_direction(self) -> Self:
        self.one_of("towards_deg", "from_deg")
        return self

    @property
    def direction(self) -> float:
        """Where the waves travel towards, in rad."""
        return math.radians(
            self.from_deg + 180 if self.from_deg is not None else self.towards_deg or 0
        )


class RegularTrain(Directed):
    kind: Literal["regular"]
    amplitude: NonNegative | None = None
    height: NonNegative | None = None
    period: Positive | None = None
    omega: Positive | None = None
    phase_deg: Number = 0.0

    @model_validator(mode="after")
    def _one_of_each(self) -> Self:
        self.one_of("amplitude", "height")
        self.one_of("period", "omega")
        return self


class RandomTrain(Directed):
    """A wave train drawn from a spectrum."""

    seed: Annotated[int, Field(ge=0, lt=2**63)] | None = None
    spreading: NonNegative | None = None
    components: Annotated[int, Field(ge=1, le=limits.COMPONENTS)] = 200


class ParametricTrain(RandomTrain):
    kind: Literal["jonswap", "pierson_moskowitz"]
    hs: NonNegative
    tp: Positive | None = None
    mean_period: Positive | None = None
    gamma: Annotated[Number, Field(ge=1)] | None = None

    @model_validator(mode="after")
    def _one_period(self) -> Self:
        self.one_of("tp", "mean_period")
        if self.gamma is not None and self.kind != "jonswap":
            raise InputError('gamma needs kind = "jonswap".')
        return self


class TabulatedTrain(RandomTrain):
    kind: Literal["spectrum"]
    file: FileName


class ComponentTrain(Section):
    kind: Literal["components"]
    file: FileName


def _kind_in_lower_case(table: Any) -> Any:
    if not isinstance(table := lower_case(table), dict) or not isinstance(table.get("kind"), str):
        return table
    return table | {"kind": lower_case(table["kind"]).replace("-", "_").replace(" ", "_")}


Train = Annotated[
    RegularTrain | ParametricTrain | TabulatedTrain | ComponentTrain,
    Field(discriminator="kind"),
    BeforeValidator(_kind_in_lower_case),
]


class TrackSection(Section):
    north: Number = 0.0
    east: Number = 0.0
    heading_deg: Number = 0.0
    speed: Number = 0.0
    file: FileName | None = None

    @model_validator(mode="after")
    def _file_alone(self) -> Self:
        if self.file is not None and len(self.model_fields_set) > 1:
            raise InputError("give either a file, or a position, heading and speed.")
        return self


class Time(Section):
    start: Number = 0.0
    end: Number
    step: Positive

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.end <= self.start:
            raise InputError("end must come after start.")
        count = (self.end - self.start) / self.step
        limits.refuse_past(limits.ROWS, count, "output times", "Use a longer step.")
        return self


class Initial(Section):
    """The state at the start of a simulation."""

    heave: Number = 0.0
    roll_deg: Number = 0.0
    pitch_deg: Number = 0.0
    heave_rate: Number = 0.0
    roll_rate_deg: Number = 0.0
    pitch_rate_deg: Number = 0.0
    excitation: tuple[Number, Number, Number] = (0.0, 0.0, 0.0)


class CaseFile(Section):
    """A whole case. A simulation passes over the tables that are for a fit."""

    format: Literal[1] = 1
    vessel: VesselValues
    water: Water = Field(default_factory=Water)
    waves: list[Train] = []
    track: TrackSection | None = None
    time: Time | None = None
    initial: Initial | None = None
    fit: Any = None
    records: Any = None
    monitor: Any = None


Schema = TypeVar("Schema", bound=pydantic.BaseModel)
_KINDS = {"regular", "jonswap", "pierson_moskowitz", "spectrum", "components"}


def _describe(error: Any) -> str:
    """One of pydantic's errors, in the case file's own terms."""
    path = error["loc"]
    parts = [
        f" {part + 1}" if isinstance(part, int) else f".{part}"
        for i, part in enumerate(path)
        if not (part in _KINDS and i and isinstance(path[i - 1], int)) and part != "[key]"
    ]
    place = "".join(parts).lstrip(".")
    if error["type"] == "missing":
        return f"{place} is missing. Add it."
    if error["type"] == "value_error":
        message = str(error["ctx"]["error"])
    elif error["type"] == "union_tag_not_found":
        message = f"kind is missing. Choose from: {', '.join(sorted(_KINDS))}."
    elif error["type"] == "union_tag_invalid":
        message = f"unknown kind '{error['ctx']['tag']}'. {suggestion(error['ctx']['tag'], _KINDS)}"
    elif error["type"] == "list_type" and isinstance(error["input"], dict):
        message = f"write [[{path[-1]}]], with two pairs of brackets."
    else:
        message = (
            f"{error['msg'].replace('Input should', 'should')}, but is {error['input']!r:.60}."
        )
    return f"{place}: {message}" if place else message


def validated(schema: type[Schema], tables: Any) -> Schema:
    """`tables` checked against `schema`."""
    try:
        return schema.model_validate(tables)
    except pydantic.ValidationError as error:
        raise InputError("\n  ".join(_describe(e) for e in error.errors()[:5])) from None


def read_case(path: Path, schema: type[Schema]) -> Schema:
    """A TOML file checked against `schema`."""
    with located(path):
        text = read_text(path, limits.CASE_BYTES)
        try:
            tables = tomllib.loads(text)
        except (tomllib.TOMLDecodeError, RecursionError) as error:
            raise InputError(
                f"this is not valid TOML: {error}. Numbers take a decimal point, words take "
                "straight quotes, and paths take forward slashes."
            ) from None
        return validated(schema, tables)
