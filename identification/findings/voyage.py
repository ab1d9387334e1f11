"""What can be said before a fit, of the vessel in each record's sea."""

import warnings

from diffsea import CoefficientWarning, ParametricRollWarning, ShortWaveWarning, Waves
from diffsea.base import ContradictionWarning, located
from identification.problem.setup import Setup
from identification.summary import Notice

CONTRADICTORY = "contradictory_database"
_CODES = {ShortWaveWarning: "short_waves", CoefficientWarning: "coefficients"}
_CODES |= {ContradictionWarning: CONTRADICTORY, ParametricRollWarning: "parametric_roll"}


def voyage_notices(setup: Setup) -> list[Notice]:
    """The vessel's own warnings."""
    with warnings.catch_warnings(record=True, action="always") as caught:
        for trial, indices in zip(setup.trials, setup.indices, strict=True):
            own = (setup.unknowns[i] for i in indices)
            starts = {x.name: x.start for x in own if x.name in trial.free and not x.shape}
            record, vessel = trial.measurement, trial.subject.replace(**starts).vessel
            # Of an unknown sea, one wave of no height checks that the vessel can meet any.
            is_unknown = record.options.kind.has_waves and not record.waves.count
            waves = Waves(0.0, 1e3, 0.0, 0.0) if is_unknown else record.waves
            with located(record.name):
                vessel.check_sea(waves)
                vessel.check_voyage(waves, record.track, record.options.kind.needs_samples)
    found = [(_CODES[w.category], str(w.message)) for w in caught if w.category in _CODES]
    return [Notice(code=code, cause=words[0].upper() + words[1:]) for code, words in found]
