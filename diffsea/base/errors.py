"""What diffsea raises and warns of."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from importlib import import_module
from types import ModuleType


class InputError(ValueError):
    """Input that cannot be used. The message names the cause and the fix."""


class StillRecordError(InputError):
    """A record that has too little motion, as the first lines of a live log may."""


class SimulationError(RuntimeError):
    """A solve that diverged, or whose step was too long to trust."""


class ShortWaveWarning(UserWarning):
    """The sea holds energy in waves that the vessel's sample level does not resolve."""


class CoefficientWarning(UserWarning):
    """A hull's hydrodynamic coefficients are in doubt, or do not cover the case."""


class ContradictionWarning(CoefficientWarning):
    """A hull's hydrodynamic coefficients cannot all be true, so no result from them is."""


class CapsizeWarning(UserWarning):
    """The vessel went over, which ended its run."""


class ParametricRollWarning(UserWarning):
    """These waves may pump up a roll that the vessel's restoring leaves out."""


@contextmanager
def located(place: object) -> Iterator[None]:
    """Put a file, table or key in front of any `InputError` raised inside."""
    try:
        yield
    except InputError as error:
        raise type(error)(f"{place}: {error}") from None


def import_extra(module: str, extra: str) -> ModuleType:
    """A module that an optional extra brings, or an `InputError` that says how to install it."""
    try:
        return import_module(module)
    except ImportError:
        raise InputError(f"this needs {module}. Run: pip install 'diffsea[{extra}]'") from None


def suggestion(word: str, choices: Iterable[str]) -> str:
    """A sentence that offers the nearest of `choices`, or else all of them."""
    by_lower_case = {choice.lower(): choice for choice in choices}
    if near := get_close_matches(word.lower(), by_lower_case, n=1):
        return f"Did you mean '{by_lower_case[near[0]]}'?"
    return f"Choose from: {', '.join(list(by_lower_case.values())[:40])}."
