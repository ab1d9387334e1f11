"""From a problem to the answer that may be given."""

from collections.abc import Callable

from diffsea.base.conventions import SIX_MODES
from identification.inference.amendments import withhold
from identification.inference.diagnostics import diagnose
from identification.inference.estimates import Estimates
from identification.inference.freeing import widened_options
from identification.inference.plausibility import implausible, without_resonance
from identification.inference.record_checks import poor_fits
from identification.inference.rivals.examination import examined
from identification.inference.rivals.parts import disagreements
from identification.inference.uncertainty import Linearisation
from identification.inference.unit_slips import without_slips
from identification.likelihood.objective import Objective
from identification.problem.setup import Problem
from identification.summary import Notice

CONTRADICTORY = "contradictory_database"


def answer_to(
    problem: Problem,
    estimate: Callable[[Objective, Linearisation | None], Estimates],
    near: Linearisation | None,
    notices: list[Notice],
) -> tuple[Estimates, list[Notice]]:
    """The estimates, and all their warnings, gravest first.

    `estimate` fits an objective, from a like problem's fit if it has one. `notices` are those that
    are known beforehand.
    """

    def solve(problem: Problem, near: Linearisation | None) -> Estimates:
        return estimate(Objective.of(problem), near)

    objective = Objective.of(problem)
    rescaled, slips = without_slips(objective)
    estimates = solve(rescaled, None) if slips else estimate(objective, near)
    causes = [x for x in notices if x.code == CONTRADICTORY]
    notices = [x for x in notices if x.code != CONTRADICTORY]
    while widened := next(widened_options(estimates), None):
        estimates = solve(estimates.fit.problem.with_options(widened[0]), estimates.fit)
        notices = [x for x in notices if not x.code == widened[1].code == "hull_error"]
        notices.append(widened[1])

    fitted, rivals = objective.fitted, []
    if causes:
        withhold(estimates, SIX_MODES, fitted, CONTRADICTORY)
    for mode, notice in slips:
        notice.parameters = withhold(estimates, [mode], fitted, notice.code)
        causes.append(notice)
    unfounded = [*without_resonance(estimates), *implausible(estimates)]
    # A rival refines an answer. It cannot mend a record that is in the wrong units.
    is_sound = not causes and all(x.code == "no_resonance" for x in unfounded)
    if is_sound and estimates.fit.optimum.converged:
        answer, rivals = examined(estimates, solve)
        rivals += disagreements(answer, solve)
        if answer is not estimates:
            estimates, unfounded = answer, [*without_resonance(answer), *implausible(answer)]
    causes += [*unfounded, *poor_fits(estimates), *rivals]
    return estimates, diagnose(estimates, causes) + notices
