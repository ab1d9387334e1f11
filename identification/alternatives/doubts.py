"""What was not adopted enters the covariance, by the chance that it holds."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import special

from identification.alternatives.base import Proposal
from identification.alternatives.choice import is_a_puzzle, leaves_noise, log_odds_of
from identification.alternatives.scoring import Score
from identification.estimates.estimates import Doubt, Estimates
from identification.summary import Notice

# A 95% interval need not hold what has less chance than this, however far off it would be.
_UNLIKELY = 0.05


class Rival(NamedTuple):
    """One that explained what an adopted one did, with its chance and the `values` that it gave.
    Nothing is left for it to explain, yet it may be the true one."""

    proposal: Proposal
    chance: float
    values: dict[str, float]


def _chances(estimates: Estimates, proposals: Sequence[Proposal], is_last: bool) -> np.ndarray:
    """That each holds. Those that would explain the same record compete."""
    most = [1.0 if is_a_puzzle(estimates, x) else np.inf for x in proposals]
    odds, chances = np.minimum(list(map(log_odds_of, proposals)), most), []
    competitors = {r: [] for x in proposals for r in x.records}
    for i, proposal in enumerate(proposals):
        for r in proposal.records:
            competitors[r].append(i)
    for i, proposal in enumerate(proposals):
        records = proposal.records if proposal.competes or not is_last else ()
        others = list({i}.union(*(competitors[r] for r in records)))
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


def rivals_of(
    estimates: Estimates, proposals: Sequence[Proposal], records: set[int]
) -> list[Rival]:
    """Those that would leave only noise of any of these records."""
    scored = [x for x in proposals if x.score]
    return [
        Rival(x, chance, estimates.fit.asked(x.score.shift))
        for x, chance in zip(scored, _chances(estimates, scored, False), strict=True)
        if x.score and chance and records & set(x.records)
        if leaves_noise(list(x.score.leftovers.values()))
    ]


def not_ruled_out(before: Sequence[tuple[Proposal, Estimates]], last: Estimates) -> list[Rival]:
    """The fits from before each adoption, if the last still leaves a misfit. What was adopted may
    then only mimic the true cause, and does so by the share that it has left."""
    rivals = []
    for proposal, smaller in before:
        was, left = (
            [x.fit.comparisons[r].leftovers for r in proposal.records] for x in (smaller, last)
        )
        if left and not leaves_noise(left):
            share = np.hstack(left)[0].mean() / (np.hstack(was)[0].mean() + 1e-300)
            rivals.append(Rival(proposal, min(share, 1) ** 0.5, smaller.fit.asked()))
    return rivals


def allowed_for(
    estimates: Estimates, proposals: Sequence[Proposal], rivals: Sequence[Rival]
) -> tuple[Estimates, list[Notice]]:
    """With a warning for each code that doubles some estimate's variance."""
    proposals = [x for x in proposals if x.score]
    chances = [*_chances(estimates, proposals, True), *(x.chance for x in rivals)]
    for x in rivals:
        score = Score(0.0, estimates.fit.shift_to_values(x.values))
        proposals.append(replace(x.proposal, score=score))
    doubts = _doubts(proposals, chances)
    judged = [x for x in estimates.every().values() if x.estimate.std]
    notices, outcome = [], ". The values do not allow for that, and the intervals do."
    for doubt in doubts:
        if any(np.linalg.norm(x.gradient @ doubt.root) > x.spread.std for x in judged):
            alike = sorted((x for x in proposals if x.code == doubt.code), key=log_odds_of)
            likely = [x for x in alike if log_odds_of(x) > 0] or alike[-1:]
            notices += [x.notice(outcome) for x in likely]
    return estimates.with_doubts(doubts), notices
