"""Which larger models are worth a fit, and whether that fit bears them out."""

from collections.abc import Sequence

import numpy as np

from identification.alternatives.base import Proposal
from identification.estimates.estimates import Estimates
from identification.likelihood.base import STRUCTURED
from identification.likelihood.comparison import Leftovers

# An interval that had to reach further than this share of its estimate would be of little use.
_FAR = 0.1
# A shift of this share of its half-width would cost an interval 3% of its coverage.
_SLIGHT = 0.25
# Any real record has a smaller structured misfit than this, and many a larger model halves that.
_PLAIN = STRUCTURED / 4
# The least log odds at which one is tried, where no score can be trusted.
_LONG_SHOT = -5.0


def leaves_noise(after: Sequence[Leftovers]) -> bool:
    """Whether under a quarter of what is left is more than white noise."""
    structured, whole = np.hstack(after).mean(axis=1)
    return bool(structured <= whole / 4)


def _explains(before: Sequence[Leftovers], after: Sequence[Leftovers], shift: float) -> bool:
    """If it leaves little but noise; or if it halves a plain misfit, and moves an estimate far."""
    misfit, left = (np.hstack(x)[0].mean() for x in (before, after))
    return leaves_noise(after) or bool(shift > _FAR and misfit > max(2 * left, _PLAIN**2))


def _is_worth_a_fit(estimates: Estimates, chosen: Sequence[Proposal]) -> bool:
    """On a real record some alternative always stands out, and most explain too little."""
    scores = [x.score for x in chosen if x.score]
    shift = np.sum([score.shift for score in scores], axis=0)
    ignored = {name for x in chosen for name in x.redefines}
    judged = [
        x for (name, _), x in estimates.every().items() if name not in ignored and x.spread.std
    ]
    moves = np.abs([x.gradient @ shift for x in judged])
    far = max(
        (move / x.size for move, x in zip(moves, judged, strict=True) if x.estimate.std),
        default=np.inf,
    )
    # Only a fit can show how far parameters would come off their bounds.
    if estimates.fit.is_cornered:
        far = np.inf
    elif not any(moves > [_SLIGHT * x.spread.half_width for x in judged]):
        return False
    after = {r: x for score in scores for r, x in score.leftovers.items()}
    before = [estimates.fit.comparisons[r].leftovers for r in after]
    return _explains(before, list(after.values()), far)


def is_a_puzzle(estimates: Estimates, proposal: Proposal) -> bool:
    """Whether it is of a decay that the model misses by so much that no score can be trusted."""
    parts = [estimates.fit.comparisons[r] for r in proposal.records]
    return any(x.trial.is_free_motion and x.noise.structured.max() > STRUCTURED for x in parts)


def chosen_of(estimates: Estimates, proposals: Sequence[Proposal]) -> list[Proposal]:
    """The first that withholds or is required; or else each record's likeliest, if they are worth
    a fit; or else the likeliest of those that only a fit can try."""
    least = [_LONG_SHOT if is_a_puzzle(estimates, x) else 0 for x in proposals]
    proposals = [
        x for x, odds in zip(proposals, least, strict=True) if x.enlarged and _turn(x) > odds
    ]
    proposals.sort(key=lambda x: (not x.withholds, not x.is_required, -_turn(x)))
    chosen, taken = [], set()
    for x in proposals:
        # One that has its own test is tried alone.
        is_plain = all(not (is_a_guess(own) or own.is_confirmed) for own in (x, *chosen))
        if taken.isdisjoint(x.records) and (is_plain or not chosen):
            chosen.append(x)
            taken.update(x.records)
    if chosen and not is_a_guess(chosen[0]) and _is_worth_a_fit(estimates, chosen):
        return chosen
    return [x for x in proposals if is_a_guess(x) or is_a_puzzle(estimates, x)][:1]


def log_odds_of(proposal: Proposal) -> float:
    return proposal.score.log_odds if proposal.score else np.inf


def _turn(proposal: Proposal) -> float:
    return proposal.hunch or log_odds_of(proposal)


def is_a_guess(proposal: Proposal) -> bool:
    return bool(proposal.hunch or not proposal.score)


def is_confirmed(chosen: Sequence[Proposal], smaller: Estimates, larger: Estimates) -> bool:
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
    is_guess = is_a_guess(chosen[0]) or is_a_puzzle(smaller, chosen[0])
    is_close = not is_guess or np.hstack(after)[0].max() < STRUCTURED**2
    shift = np.inf if smaller.fit.is_cornered else max(shifts, default=np.inf)
    return is_close and _explains(before, after, shift)


def runners_up(best: Proposal, proposals: Sequence[Proposal]) -> list[Proposal]:
    """Those of the same records that promise to leave little more than it does, the likeliest
    first. A score is only linear, and may rank them wrongly."""

    def left(x: Proposal) -> float:
        return np.hstack(list(x.score.leftovers.values()))[0].mean() if x.score else np.inf

    alike = [x for x in proposals if x.enlarged and x.records == best.records]
    plain = [x for x in alike if not (is_a_guess(x) or x.is_confirmed) and log_odds_of(x) > 0]
    return sorted((x for x in plain if left(x) < 2.5 * left(best)), key=lambda x: -log_odds_of(x))[
        :3
    ]
