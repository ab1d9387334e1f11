"""The one loop: score every alternative, adopt the best if it explains the residuals, fit again.

What is not adopted enters the covariance, by the chance that it holds.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import special

from diffsea import InputError, SimulationError
from identification.alternatives.base import AbstractAlternative, Proposal
from identification.alternatives.scoring import Score
from identification.estimates.estimates import Doubt, Estimates
from identification.estimates.linearisation import Linearisation
from identification.likelihood.base import STRUCTURED
from identification.likelihood.comparison import Leftovers
from identification.problem.setup import Setup
from identification.summary import Notice

Refit = Callable[[Setup, Linearisation | None], Estimates]
MOST_FITS = 8
# An interval that had to reach further than this share of its estimate would be of little use.
_FAR = 0.1
# A shift of this share of its half-width would cost an interval 3% of its coverage.
_SLIGHT = 0.25
# A 95% interval need not hold what has less chance than this, however far off it would be.
_UNLIKELY = 0.025


class Examined(NamedTuple):
    """The estimates, and a warning for each larger model that matters, with the modes that it
    withholds."""

    estimates: Estimates
    notices: list[tuple[Notice, tuple[str, ...]]]


def leaves_noise(after: Sequence[Leftovers]) -> bool:
    """Whether under a quarter of what is left is more than white noise."""
    structured, whole = np.hstack(after).mean(axis=1)
    return bool(structured <= whole / 4)


def _explains(before: Sequence[Leftovers], after: Sequence[Leftovers], shift: float) -> bool:
    """If it leaves little but noise; or if it halves the rest, and moves an estimate far."""
    is_halved = np.hstack(after)[0].mean() <= np.hstack(before)[0].mean() / 2
    return leaves_noise(after) or bool(shift > _FAR and is_halved)


def _is_worth_a_fit(estimates: Estimates, chosen: Sequence[Proposal]) -> bool:
    """On a real record some alternative always stands out, and most explain too little."""
    scores = [x.score for x in chosen if x.score]
    shift = np.sum([score.shift for score in scores], axis=0)
    ignored = {name for x in chosen for name in x.redefines}
    judged = [
        x for (name, _), x in estimates.every().items() if name not in ignored and x.spread.std
    ]
    moves = np.abs([x.gradient @ shift for x in judged])
    if not any(moves > [_SLIGHT * x.spread.half_width for x in judged]):
        return False
    far = max(
        (move / x.size for move, x in zip(moves, judged, strict=True) if x.estimate.std),
        default=np.inf,
    )
    after = {r: x for score in scores for r, x in score.leftovers.items()}
    before = [estimates.fit.comparisons[r].leftovers for r in after]
    return _explains(before, list(after.values()), far)


def _is_a_puzzle(estimates: Estimates, proposal: Proposal) -> bool:
    """Whether it is of a decay that the model misses by so much that no score can be trusted."""
    parts = [estimates.fit.comparisons[r] for r in proposal.records]
    return any(x.trial.is_free_motion and x.noise.structured.max() > STRUCTURED for x in parts)


def _chosen(estimates: Estimates, proposals: Sequence[Proposal]) -> list[Proposal]:
    """The first that withholds or is required; or else each record's likeliest, if they are worth
    a fit; or else the likeliest of those that only a fit can try."""
    proposals = [x for x in proposals if x.enlarged and _turn(x) > 0]
    proposals.sort(key=lambda x: (not x.withholds, not x.is_required, -_turn(x)))
    chosen, taken = [], set()
    for x in proposals:
        # One that has its own test is tried alone.
        is_plain = all(not (_is_a_guess(own) or own.is_confirmed) for own in (x, *chosen))
        if taken.isdisjoint(x.records) and (is_plain or not chosen):
            chosen.append(x)
            taken.update(x.records)
    if chosen and not _is_a_guess(chosen[0]) and _is_worth_a_fit(estimates, chosen):
        return chosen
    return [x for x in proposals if _is_a_guess(x) or _is_a_puzzle(estimates, x)][:1]


def _log_odds(proposal: Proposal) -> float:
    return proposal.score.log_odds if proposal.score else np.inf


def _turn(proposal: Proposal) -> float:
    return proposal.hunch or _log_odds(proposal)


def _is_a_guess(proposal: Proposal) -> bool:
    return bool(proposal.hunch or not proposal.score)


def _is_confirmed(chosen: Sequence[Proposal], smaller: Estimates, larger: Estimates) -> bool:
    if chosen[0].is_required:
        return True
    if not larger.fit.optimum.converged:
        return False
    if chosen[0].is_confirmed:
        return all(x.is_confirmed(smaller, larger) for x in chosen if x.is_confirmed)
    records = [r for x in chosen for r in x.records]
    before, after = ([x.fit.comparisons[r].leftovers for r in records] for x in (smaller, larger))
    theirs = larger.every()
    shifts = [
        abs(theirs[key].estimate.value - x.estimate.value) / x.size
        for key, x in smaller.every().items()
        if key in theirs and x.estimate.std
    ]
    # A mere guess must leave a model that describes the record.
    is_guess = _is_a_guess(chosen[0]) or _is_a_puzzle(smaller, chosen[0])
    is_close = not is_guess or np.hstack(after)[0].max() < STRUCTURED**2
    return is_close and _explains(before, after, max(shifts, default=np.inf))


def _larger(estimates: Estimates, chosen: Sequence[Proposal], refit: Refit) -> Estimates | None:
    """The fit that has these, if there can be one."""
    setup = estimates.fit.setup
    try:
        for proposal in chosen:
            setup = proposal.enlarged(setup) if proposal.enlarged else setup
        return refit(setup, estimates.fit if all(x.is_near for x in chosen) else None)
    except (InputError, SimulationError):
        return None


def _as_fitted(proposal: Proposal, smaller: Estimates, larger: Estimates) -> Proposal:
    """With the score that its own fit gives it, if it has a way to tell."""
    if not (proposal.score and proposal.odds_after and larger.fit.optimum.converged):
        return proposal
    log_odds = proposal.odds_after(smaller, larger)
    shift = smaller.fit.shift_to_values(larger.fit.asked())
    return replace(
        proposal, score=replace(proposal.score, log_odds=log_odds, shift=shift, root=None)
    )


def _rivals(
    estimates: Estimates, proposals: Sequence[Proposal], chosen: Sequence[Proposal]
) -> Iterator[tuple[Proposal, float, dict[str, float]]]:
    """Those that explain what the chosen do, with their chances and the values that they give. Once
    the chosen are adopted, nothing is left for them to explain, yet they may be the true ones."""
    scored, records = [x for x in proposals if x.score], {r for x in chosen for r in x.records}
    for x, chance in zip(scored, _chances(estimates, scored), strict=True):
        if chance and x.score and records & set(x.records) and not any(x is own for own in chosen):
            yield x, chance, estimates.fit.asked(x.score.shift)


def _chances(estimates: Estimates, proposals: Sequence[Proposal]) -> np.ndarray:
    """That each holds. Those that would explain the same record compete."""
    most = [1.0 if _is_a_puzzle(estimates, x) else np.inf for x in proposals]
    odds, chances = np.minimum(list(map(_log_odds, proposals)), most), []
    competitors = {r: [] for x in proposals for r in x.records}
    for i, proposal in enumerate(proposals):
        for r in proposal.records:
            competitors[r].append(i)
    for i, proposal in enumerate(proposals):
        others = list({i}.union(*(competitors[r] for r in proposal.records)))
        chances.append(np.exp(odds[i] - special.logsumexp([0, *odds[others]])))
    return np.maximum(np.array(chances) - _UNLIKELY, 0) / (1 - _UNLIKELY)


def _doubts(proposals: Sequence[Proposal], chances: Sequence[float]) -> list[Doubt]:
    """The mean square of each code's shifts, by their chances. It is halved, since the values lie
    at one end of the shift: the interval then reaches 1.4 times as far as a sure one."""
    means, roots = {}, {}
    for proposal, chance in zip(proposals, chances, strict=True):
        if score := proposal.score:
            # The records of one fit mostly have a fault in common, so their shifts add.
            means[proposal.code] = means.get(proposal.code, 0) + chance * score.shift
            own = [(chance * (1 - chance)) ** 0.5 * score.shift]
            own += [] if score.root is None else list(chance**0.5 * score.root.T)
            roots.setdefault(proposal.code, []).extend(own)
    return [Doubt(code, np.transpose([means[code], *own]) / 2**0.5) for code, own in roots.items()]


def _notice(proposal: Proposal, outcome: str) -> tuple[Notice, tuple[str, ...]]:
    words = {"cause": proposal.cause + outcome, "remedy": proposal.remedy}
    notice = Notice(code=proposal.code, parameters=list(proposal.parameters), **words)
    return notice, proposal.withholds


def _allowed_for(
    estimates: Estimates, proposals: list[Proposal], rivals: Sequence[tuple]
) -> Examined:
    """With a warning for each code that doubles some estimate's variance."""
    chances = [*_chances(estimates, proposals), *(chance for _, chance, _ in rivals)]
    for x, _, values in rivals:
        proposals.append(replace(x, score=Score(0.0, estimates.fit.shift_to_values(values))))
    doubts = _doubts(proposals, chances)
    judged = [x for x in estimates.every().values() if x.estimate.std]
    notices, outcome = [], ". The values do not allow for that, and the intervals do."
    for doubt in doubts:
        if any(np.linalg.norm(x.gradient @ doubt.root) > x.spread.std for x in judged):
            alike = sorted((x for x in proposals if x.code == doubt.code), key=_log_odds)
            likely = [x for x in alike if _log_odds(x) > 0] or alike[-1:]
            notices += [(_notice(x, outcome)[0], ()) for x in likely]
    return Examined(estimates.with_doubts(doubts), notices)


def examined(
    estimates: Estimates,
    alternatives: Sequence[AbstractAlternative],
    refit: Refit,
    is_sound: Callable[[Estimates], bool],
) -> Examined:
    """Try a fit against the alternatives, in at most `MOST_FITS` further fits.

    A larger model refines an answer, and cannot mend a record in the wrong units. So unless the
    fit `is_sound`, only what is required or withholds its mode is tried.
    """

    def proposed(estimates: Estimates) -> list[Proposal]:
        found = [x for alternative in alternatives for x in alternative.propose(estimates)]
        is_spoiled = any(modes for _, modes in adopted.values()) or not is_sound(estimates)
        return [x for x in found if x.is_required or x.withholds or not is_spoiled]

    def identity(proposal: Proposal) -> tuple:
        return (
            proposal.cause,
            proposal.records,
            proposal.score and repr(proposal.score.key),
        )

    adopted, tried, rivals = {}, set(), []
    proposals = proposed(estimates)
    for _ in range(MOST_FITS):
        if not (chosen := _chosen(estimates, [x for x in proposals if identity(x) not in tried])):
            break
        tried.update(map(identity, chosen))
        if not (larger := _larger(estimates, chosen, refit)):
            continue
        if not _is_confirmed(chosen, estimates, larger):
            proposals = [
                _as_fitted(x, estimates, larger) if x is chosen[0] else x for x in proposals
            ]
            continue
        for x in chosen:
            outcome = "." if x.is_required or x.withholds else ". The fit allows for that."
            adopted[x.code, x.records, x.withholds] = _notice(x, x.measured(larger) + outcome)
        if chosen[0].score:
            rivals += _rivals(estimates, proposals, chosen)
        estimates, proposals = larger, proposed(larger)
    rivals = [x for x in rivals if not any(x[0].code == code for code, *_ in adopted)]
    estimates, notices = _allowed_for(estimates, [x for x in proposals if x.score], rivals)
    return Examined(estimates, [*adopted.values(), *notices])
