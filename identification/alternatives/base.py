"""The seam between a larger model and the loop that tries it."""

import abc
import functools
import importlib
import pkgutil
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import ClassVar

from identification.alternatives.scoring import Score
from identification.estimates.estimates import Estimates
from identification.problem.setup import Setup
from identification.summary import Finding, Notice

_KINDS = f"{__package__}.kinds"


@dataclass(frozen=True)
class Proposal:
    """One larger model of some records.

    Args:
        code: That of its warning.
        cause: What it says of the records, as a sentence with no full stop.
        records: Those whose residuals it would explain.
        score: What the fit's Jacobian says of it. With none, only a fit can tell.
        enlarged: Gives the setup that has it. With none, it can only enter the covariance.
        is_confirmed: Takes the estimates without it and with it. By default, it must explain the
            residuals. One that `is_required` needs no confirming.
        odds_after: Takes the same. Gives the log odds on it, where a fit has not confirmed it.
        measured: Words for what the larger fit found, to follow the cause.
        remedy: In place of its code's.
        parameters: Those that its warning is about.
        is_near: Whether the present optimum is a good start for it.
        withholds: Modes of which nothing is concluded once it is adopted.
        redefines: Parameters that get another meaning, so that their change is no evidence.
        undoes: The codes of adopted ones that its setup no longer has.
        competes: If not, it stays in doubt beside a likelier one that is not adopted.
        hunch: If given, it is fitted whatever its score, and takes its turn by these log odds.
    """

    code: str
    cause: str
    records: tuple[int, ...] = ()
    score: Score | None = None
    enlarged: Callable[[Setup], Setup] | None = None
    is_confirmed: Callable[[Estimates, Estimates], bool] | None = None
    is_required: bool = False
    odds_after: Callable[[Estimates, Estimates], float] | None = None
    measured: Callable[[Estimates], str] = lambda _: ""
    remedy: str = ""
    parameters: tuple[str, ...] = ()
    is_near: bool = True
    withholds: tuple[str, ...] = ()
    redefines: tuple[str, ...] = ()
    undoes: tuple[str, ...] = ()
    competes: bool = True
    hunch: float | None = None

    def notice(self, outcome: str) -> Notice:
        """Its warning, with these words after its cause."""
        cause, names = self.cause + outcome, list(self.parameters)
        return Notice(code=self.code, cause=cause, remedy=self.remedy, parameters=names)


class AbstractAlternative(abc.ABC):
    """A kind of larger model. `findings` explains each code that it uses."""

    findings: ClassVar[dict[str, Finding]]

    @abc.abstractmethod
    def propose(self, estimates: Estimates) -> Iterable[Proposal]:
        """Those that suit this fit."""


@functools.cache
def shipped() -> tuple[AbstractAlternative, ...]:
    """One of each class in the folder `kinds`."""
    files = pkgutil.iter_modules(importlib.import_module(_KINDS).__path__)
    modules = [importlib.import_module(f"{_KINDS}.{file.name}") for file in files]
    return tuple(
        kind()
        for module in modules
        for kind in vars(module).values()
        if isinstance(kind, type) and kind in AbstractAlternative.__subclasses__()
    )
