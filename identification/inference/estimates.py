"""From the fit near its optimum to estimates: values, intervals, statuses and what they rest on."""

from dataclasses import dataclass

import numpy as np

from diffsea.base.conventions import SIX_MODES
from diffsea.vessels.derived import DESCRIPTIONS, Quantity, derive
from identification.inference.uncertainty import Linearisation, Posterior, Spread
from identification.problem import trust
from identification.problem.setup import Trial
from identification.summary import Covariance, EquivalentDamping, Estimate, Status

# The elasticity from which an estimate is said to rest on a fixed input.
_RESTS_ON = 0.1
# Equal energy loss per cycle makes quadratic damping a damping ratio of this, times d / I and
# the amplitude.
_QUADRATIC_AS_LINEAR = 4 / (3 * np.pi)


@dataclass(frozen=True)
class Judged:
    """An estimate, with its gradient over the fit's columns, the `size` by which a change of it
    counts, and the `widest` half-width at which it is still identified."""

    estimate: Estimate
    gradient: np.ndarray
    size: float
    widest: float


class Estimates:
    """Every parameter and derived quantity of a fit, judged."""

    def __init__(self, fit: Linearisation) -> None:
        self.fit, problem = fit, fit.problem
        self.descriptions = DESCRIPTIONS | problem.described
        self.fixed_damping = [
            column
            for column, given in fit.fixed_columns().items()
            if given.name in self.descriptions and self.descriptions[given.name].is_damping
        ]
        self._has_a_decay = any(trial.measurement.is_decay for trial in problem.trials)
        self.posterior = Posterior(fit)
        # A fixed guess of the damping can pose as information about inertia and GM.
        self.cautious = Posterior(fit, self.fixed_damping)
        # Without its prior, the record may not fix a quantity at all, however tight that prior is.
        has_priors = (fit.prior_weights * fit.is_parameter).any()
        self.unaided = Posterior(fit, self.fixed_damping, with_priors=False) if has_priors else None
        # For each of the optimum's rivals, the parameters whose intervals it widens.
        self.widened: list[list[int]] = [[] for _ in fit.optimum.rivals]

        self.parameters = {
            index: self._parameter(index) for index, x in enumerate(fit.unknowns) if x.is_parameter
        }
        self.quantities = [derive(m.vessel, m.own_values(fit.values)) for m in fit.likelihoods]
        self.by_record = [
            self._derived(quantities, columns, likelihood.measurement.channels)
            for quantities, columns, likelihood in zip(
                self.quantities, fit.columns, fit.likelihoods, strict=True
            )
        ]
        self.derived = self._shared_derived()
        # Other fits of the same records, which these intervals have been widened to hold.
        self.rivals: list[Estimates] = []
        # And changes of the columns that rivals are forecast to make.
        self.shifts: list[np.ndarray] = []

    def every(self) -> dict[tuple[str, int | None], Judged]:
        """By name and record, which is None for a shared one."""
        found = {(n, r): x for r, own in enumerate(self.by_record) for n, x in own.items()}
        unknowns = self.fit.unknowns
        found = found | {(name, None): x for name, x in self.derived.items()}
        return found | {
            (unknowns[i].name, unknowns[i].record): x for i, x in self.parameters.items()
        }

    def modes_of(self, name: str) -> set[str]:
        """Those to which a parameter or a derived quantity belongs."""
        return set(self.descriptions[name].modes) or {name.partition("_")[0]} & set(SIX_MODES)

    def derived_of(self, record: int) -> dict[str, Estimate]:
        """The estimates that follow from one record's own vessel."""
        return {name: judged.estimate for name, judged in self.by_record[record].items()}

    def _is_solid(self, name: str) -> bool:
        """Whether it is one of the hull's own numbers, and no damping."""
        is_hulls = name in DESCRIPTIONS or name in self.fit.problem.vessel.descriptions
        return is_hulls and not self.descriptions[name].is_damping

    def owned_by(self, record: int | None) -> dict[str, Estimate]:
        """The estimates of one record's own parameters, or with None of the shared ones."""
        indices = self.fit.unknowns.of_record(record)
        return {n: self.parameters[i].estimate for n, i in indices.items() if i in self.parameters}

    def _parameter(self, index: int) -> Judged:
        unknown = self.fit.unknowns[index]
        return self._judge(
            unknown.name,
            float(self.fit.values[index]),
            self.fit.gradient({index: 1.0}),
            self.fit.sizes[index],
            (unknown.lower, unknown.upper),
            index,
        )

    def _gradient(self, quantity: Quantity, columns: dict[str, int]) -> np.ndarray:
        return self.fit.gradient(
            {columns[n]: d for n, d in quantity.gradient.items() if n in columns}
        )

    def _derived(
        self, quantities: dict[str, Quantity], columns: dict[str, int], modes: tuple[str, ...]
    ) -> dict[str, Judged]:
        """The period of each of `modes`, and whatever else of them the fit has a say in."""
        judged = {}
        for name, quantity in quantities.items():
            description, gradient = self.descriptions[name], self._gradient(quantity, columns)
            mode = (*description.modes, name.partition("_")[0])[0]
            is_new = name not in columns and gradient[: len(self.fit.values)].any()
            # Tanks give this of a decay.
            is_new &= name != "roll_linear_damping" or self._has_a_decay
            if mode in modes and (name.endswith("_period") or is_new):
                is_positive = description.sign == "positive"
                size = quantity.value if is_positive else np.hypot(quantity.value, 0.1)
                least = -np.inf if description.sign == "any" else 0
                judged[name] = self._judge(name, quantity.value, gradient, size, (least, np.inf))
        order = sorted(judged, key=lambda name: not name.endswith("_period"))
        return {name: judged[name] for name in order}

    def _shared_derived(self) -> dict[str, Judged]:
        """Those of the shared vessel, or where a record's own parameters decide them, its."""
        fit, problem = self.fit, self.fit.problem
        shared = fit.unknowns.of_record(None)
        columns = {x.name: i for i, x in fit.fixed_columns().items() if x.record is None} | shared
        quantities = derive(problem.vessel, {name: fit.values[i] for name, i in shared.items()})
        measured = {
            mode for r in fit.objective.fitted for mode in fit.likelihoods[r].measurement.channels
        }
        judged = self._derived(quantities, columns, tuple(measured))
        for name, quantity in quantities.items():
            # A shared value that no record uses is only a first guess.
            is_guess = any(
                derivative and key not in columns for key, derivative in quantity.gradient.items()
            )
            users = self._users(quantity)
            # Nor is the shared database's GM of use, if all who share the KG float otherwise.
            is_afloat_otherwise = users and all(
                "database" in x.measurement.options.vessel for x in users
            )
            if (is_guess or is_afloat_otherwise) and (name in judged or name.endswith("_period")):
                owners = [self.by_record[x.number] for x in users] + self.by_record
                owner = next((own for own in owners if name in own), None)
                judged.update({name: owner[name]} if owner else {})
        return judged

    def _users(self, quantity: Quantity) -> list[Trial]:
        """The records that have a say in it, through a parameter that they share."""
        shared = self.fit.unknowns.of_record(None)
        indices = {i for name, i in shared.items() if quantity.gradient.get(name)} & {
            *self.parameters
        }
        return [trial for trial in self.fit.problem.trials if indices & {*trial.indices.values()}]

    def _judge(
        self,
        name: str,
        value: float,
        gradient: np.ndarray,
        size: float,
        limits: tuple[float, float],
        index: int | None = None,
    ) -> Judged:
        description, spread = self.descriptions[name], self.posterior.spread(gradient)
        at_bound = index is not None and bool(self.fit.at_bound[index])
        widest = size / 2 if description.sign == "positive" else size
        is_cautious = self.fixed_damping and self._is_solid(name)
        status = _status(
            self.cautious.spread(gradient) if is_cautious else spread, widest, at_bound
        )
        # A damping ratio does not scale with the inertia, so a prior decides it only by moving it.
        has_prior = index is not None and self.fit.unknowns[index].prior is not None
        is_ratio = description.is_damping and description.froude == 0 and not has_prior
        if status == "identified" and self.unaided and not is_ratio:
            is_open = self.unaided.spread(gradient).half_width > 10 * widest
            status = "prior" if is_open else status
        low, high = value - spread.half_width, value + spread.half_width
        for rival, widened in zip(self.fit.optimum.rivals, self.widened, strict=True):
            shift = float(gradient[: len(rival.u)] @ (rival.u - self.fit.optimum.u))
            if description.sign == "positive":
                shift = value * np.expm1(np.clip(shift / value, -5, 5))
            if abs(shift) > spread.half_width and status != "unidentifiable":
                low = min(low, value + shift - spread.half_width)
                high = max(high, value + shift + spread.half_width)
                widened += [] if index is None else [index]
                status = "unidentifiable" if high - low > 2 * widest else status
        estimate = Estimate(
            value=value, std=None, interval=None, unit=description.unit, status=status
        )
        if status == "unidentifiable":
            return Judged(estimate, gradient, size, widest)
        estimate.std = spread.std and spread.std * (high - low) / (2 * spread.half_width)
        estimate.interval = (max(low, limits[0]), min(high, limits[1]))
        if not at_bound and value:
            derivatives = self.posterior.derivatives_by_fixed(gradient)
            for column, given in self.fit.fixed_columns().items():
                elasticity = float(derivatives[column] * given.value / value)
                estimate.elasticities[given.label] = round(elasticity, 4) + 0.0
            by_size = sorted(estimate.elasticities.items(), key=lambda item: -abs(item[1]))
            covered = trust.COVERED if self.fit.problem.hull_error else ()
            resting = [label for label, e in by_size if abs(e) >= _RESTS_ON]
            estimate.assumed_exact = [label for label in resting if label not in covered]
        return Judged(estimate, gradient, size, widest)

    def covariance(self) -> Covariance:
        """Of the shared parameters."""
        shared = self.fit.unknowns.of_record(None)
        indices = {name: index for name, index in shared.items() if index in self.parameters}
        judged = [self.parameters[index] for index in indices.values()]
        if not judged:
            return Covariance(names=[], matrix=[])
        matrix = self.posterior.covariance(np.array([j.gradient for j in judged]))
        known = np.array([j.estimate.std is not None for j in judged])
        # An interval that a rival has widened takes its row and column with it.
        growth = np.array([j.estimate.std or 0 for j in judged]) / (np.diag(matrix) + 1e-300) ** 0.5
        matrix = matrix * np.outer(growth, growth)
        entries = np.where(np.outer(known, known), matrix.astype(object), np.array(None))
        return Covariance(names=list(indices), matrix=entries.tolist())

    def equivalent_damping(
        self, record: int, mode: str, amplitudes: np.ndarray
    ) -> EquivalentDamping:
        """One record's damping ratio against amplitude, with its 95% band."""
        fit, likelihood = self.fit, self.fit.likelihoods[record]
        name = f"{mode}_damping_ratio"
        linear = (likelihood.own_values(fit.values) | likelihood.fixed)[name]
        quadratic = self.quantities[record].get(f"{mode}_drag_coefficient", Quantity(0.0, {}))
        ratios = linear + _QUADRATIC_AS_LINEAR * quadratic.value * amplitudes
        at_rest = fit.gradient({fit.columns[record][name]: 1.0})
        growth = _QUADRATIC_AS_LINEAR * self._gradient(quadratic, fit.columns[record])
        widths = [self.posterior.spread(at_rest + a * growth).half_width for a in amplitudes]
        lows, highs = np.maximum(ratios - widths, 0), ratios + widths
        for shifts in self.shifts:
            moved = ratios + (at_rest + amplitudes[:, None] * growth) @ shifts
            lows, highs = np.clip(moved - widths, 0, lows), np.maximum(moved + widths, highs)
        for rival in (x for x in self.rivals if record < len(x.fit.likelihoods)):
            other = rival.equivalent_damping(record, mode, amplitudes)
            lows = np.minimum(lows, np.array(other.low, float))
            highs = np.maximum(highs, np.array(other.high, float))
        bands = [
            (low, high) if high - ratio < 1 else (None, None)
            for low, high, ratio in zip(lows.tolist(), highs.tolist(), ratios, strict=True)
        ]
        return EquivalentDamping(
            amplitude=amplitudes.tolist(),
            ratio=ratios.tolist(),
            low=[low for low, _ in bands],
            high=[high for _, high in bands],
        )

    def posing_as_information(self) -> list[str]:
        """Fixed damping coefficients that decide an inertia or a GM which is reported as known.

        A coefficient with a unit, unlike a ratio, sets the scale of a mode's inertia.
        """
        fixed = self.fit.fixed_columns()
        suspects = [
            column
            for column in self.fixed_damping
            if self.descriptions[fixed[column].name].froude != 0 and fixed[column].value
        ]
        if not suspects:
            return []
        pinned, loose = Posterior(self.fit, (), False), Posterior(self.fit, suspects, False)
        for index, judged in self.parameters.items():
            if judged.estimate.std is None or not self._is_solid(self.fit.unknowns[index].name):
                continue
            if loose.spread(judged.gradient).std > 2 * pinned.spread(judged.gradient).std:
                return list(dict.fromkeys(fixed[column].name for column in suspects))
        return []


def _status(spread: Spread, widest: float, at_bound: bool) -> Status:
    if spread.prior_share <= 0.5 and not spread.half_width <= widest:
        return "unidentifiable"
    if at_bound:
        return "at_bound"
    return "prior" if spread.prior_share > 0.5 else "identified"
