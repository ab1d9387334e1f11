"""From a setup to its objective, on the host."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from diffsea.base import located
from identification.likelihood.function import Evaluation, Numbers
from identification.likelihood.objective import Objective
from identification.likelihood.term import Term
from identification.likelihood.unknowns import Space
from identification.problem.setup import Setup
from identification.problem.starts import Starts

# A force may have a plateau, as a fin has while it does not stall. Other starts move the `u` of
# the forces' parameters by each of these.
_DETOURS = np.array([1.5, 3.0, -1.5])


def _with_likelihood(objective: Objective, r: int, likelihood: Any) -> Objective:
    terms = list(objective.terms)
    terms[r] = replace(terms[r], likelihood=likelihood)
    return replace(objective, terms=tuple(terms))


def _evaluation(objective: Objective, r: int, likelihood: Any, changes: Numbers) -> Evaluation:
    values = objective.terms[r].with_values(objective.space.values(objective.guess), changes)
    own = _with_likelihood(objective, r, likelihood)
    return own.evaluations(values, own.unweighed([r]))[r]


def objective_of(setup: Setup) -> Objective:
    """With NumPy's arrays, so that the host can drive its search."""
    unknowns, terms = setup.unknowns, []
    for trial, indices in zip(setup.trials, setup.indices, strict=True):
        with located(trial.measurement.name):
            own = {index: unknowns[index] for index in indices}
            terms.append(Term.of(trial.likelihood(), trial.inputs(), own))
    space, values = Space.of(unknowns), np.array([x.start for x in unknowns])
    added = setup.vessel.described.keys() - setup.vessel.descriptions.keys()
    of_forces = np.array([x.name in added and not x.prior for x in unknowns])
    objective = Objective(
        space=space,
        terms=tuple(terms),
        guess=space.coordinates(values),
        leads=np.zeros((0, len(values))),
        detours=np.outer(_DETOURS, of_forces)[: len(_DETOURS) * of_forces.any()],
        held_out=tuple(r for r, x in enumerate(setup.records) if x.options.is_held_out),
        max_iterations=setup.options.max_iterations,
    )
    for r, (trial, term) in enumerate(zip(setup.trials, terms, strict=True)):
        with located(trial.measurement.name):
            evaluate = partial(_evaluation, objective, r)
            likelihood, changes = trial.surveyed(term.likelihood, term.numbers(values), evaluate)
        objective = _with_likelihood(objective, r, likelihood)
        values = term.with_values(values, changes)

    leads: dict[int, np.ndarray] = {}
    for r in objective.fitted:
        term = objective.terms[r]
        for rank, lead in enumerate(setup.trials[r].leads(term.likelihood, term.numbers(values))):
            leads[rank] = term.with_values(leads.get(rank, values), lead)
    starts = space.coordinates(np.array([values, *leads.values()]))
    return replace(objective, guess=starts[0], leads=starts[1:])


def first_start(objective: Objective) -> Any:
    """The likeliest, as `u`."""
    return Starts(objective, objective.fitted, np.ones(len(objective.guess), bool))[0]


def refined(setup: Setup, objective: Objective, u: np.ndarray, coarse: Any = ()) -> Objective:
    """With likelihoods that should be accurate at `u`. Those of the records `coarse` were not."""
    values = objective.space.values(u)
    for r, (trial, term) in enumerate(zip(setup.trials, objective.terms, strict=True)):
        with located(trial.measurement.name):
            refine = trial.finer if r in coarse else trial.refined
            objective = _with_likelihood(
                objective, r, refine(term.likelihood, term.numbers(values))
            )
    return objective
