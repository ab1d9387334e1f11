"""Running each of a file's vessels."""

import warnings
from collections.abc import Mapping

from diffsea.base.errors import InputError, SimulationError
from diffsea.solve.result import Result
from diffsea.studies.case import Case


def run_fleet(cases: Mapping[str, Case]) -> dict[str, Result]:
    """Each case's result, by name. Warnings and errors say which vessel they are about."""
    results = {}
    for name, case in cases.items():
        lead = f"{name}: " if name else ""
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            try:
                results[name] = case.simulate()
            except (InputError, SimulationError) as error:
                raise type(error)(f"{lead}{error}") from None
        for warning in caught:
            warnings.warn(f"{lead}{warning.message}", warning.category, stacklevel=2)
    return results
