"""What a fit is to do."""

from typing import Any

from identification.case import FitOptions, Prior
from identification.summary import Notice


class Plan(FitOptions):
    """The user's options, with what the fit has supplied itself.

    `filled` holds the values that `[vessel]` left out, `guessed` the priors of those that are
    fitted as nuisance parameters, and `notices` what to say of that. `supplied` are the priors of
    the nuisance parameters that a larger model has given the vessel.
    """

    filled: dict[str, Any] = {}
    guessed: dict[str, Prior] = {}
    supplied: dict[str, Prior] = {}
    notices: list[Notice] = []

    @staticmethod
    def of(options: FitOptions) -> "Plan":
        """With nothing supplied yet."""
        return Plan.model_construct(**dict(options))
