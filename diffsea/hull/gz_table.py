"""A GZ curve as a table, and as a smooth function that a change of GM can shift."""

import hashlib
import warnings
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from diffsea.base._jax.namespace import namespace_of
from diffsea.base.errors import CoefficientWarning, InputError
from diffsea.hull.form import HullForm
from diffsea.hull.hydrostatics import hydrostatics
from diffsea.hull.righting import gz_curve

_PIECES = 180


class GZTable:
    """Righting arms `gz` in m, at heels in rad that rise from upright. Both sides are alike.

    A cubic spline joins them, and its slope at upright is `gmt`, unless that is given. Past the
    last heel the curve runs on straight.
    """

    def __init__(self, heel: Any, gz: Any, gmt: float | None = None) -> None:
        heel, gz = np.asarray(heel, float), np.asarray(gz, float)
        if heel.shape != gz.shape or heel.ndim != 1 or not np.isfinite([heel, gz]).all():
            raise InputError("a GZ curve needs one finite arm for each heel.")
        if (np.diff(heel) < 1e-9).any() or np.sum(heel > 0) < 3 or heel[-1] > np.pi + 1e-9:
            raise InputError("a GZ curve needs three or more rising heels, up to 180 degrees.")
        mirror = -np.interp(-heel[heel <= 0], heel, gz)
        if (np.abs(gz[heel <= 0] - mirror) > 0.01 * np.abs(gz).max()).any():
            raise InputError(
                "the arm must be zero upright, and alike on both sides. For a list, take it out "
                "and add a heeling moment."
            )
        self.heel = np.append(0, heel[heel > 0])
        self.gz = np.append(0, gz[heel > 0])
        self._gmt = gmt

    @staticmethod
    @lru_cache(maxsize=8)
    def of(hull: HullForm, kg: float) -> "GZTable":
        """A hull's own, with free trim, to 90 degrees."""
        heel = np.radians(np.arange(91.0))
        return GZTable(heel, gz_curve(hull, kg, heel), float(hydrostatics(hull, kg).gmt))

    @cached_property
    def _spline(self) -> Any:
        from scipy.interpolate import CubicSpline

        if self._gmt is not None:
            return CubicSpline(self.heel, self.gz, bc_type=((1, self._gmt), "not-a-knot"))  # pyright: ignore[reportArgumentType]
        heel, gz = (np.append(-x[:0:-1], x) for x in (self.heel, self.gz))
        return CubicSpline(heel, gz)

    @property
    def gmt(self) -> float:
        """The curve's slope at upright, in m."""
        return float(self._spline(0, 1))

    @cached_property
    def _cubics(self) -> np.ndarray:
        """On even pieces, which are found with no search; and then the straight run."""
        from scipy.interpolate import CubicHermiteSpline

        heel, step = np.linspace(0, self.heel[-1], _PIECES + 1, retstep=True)
        values, slopes = self._spline(heel), step * self._spline(heel, 1)
        cubics = CubicHermiteSpline(np.arange(_PIECES + 1), values, slopes).c.T
        return np.vstack([cubics, [0, 0, slopes[-1], values[-1]]])

    def __call__(self, heel: Any, gmt: Any = None) -> Any:
        """The arm in m. Another `gmt` adds the difference times the heel's sine."""
        xp = namespace_of(heel)
        side = xp.where(heel < 0, -1, 1)
        place = side * heel * (_PIECES / self.heel[-1])
        piece = xp.clip(xp.floor(place), 0, _PIECES)
        a, b, c, d = xp.moveaxis(xp.asarray(self._cubics)[piece.astype(int)], -1, 0)
        s = place - piece
        arm = side * (((a * s + b) * s + c) * s + d)
        return arm if gmt is None else arm + (gmt - self.gmt) * xp.sin(heel)

    def check_reach(self, heel: float) -> None:
        """Warn if the table ends short of this heel in rad."""
        if heel > self.heel[-1]:
            warnings.warn(
                f"the roll reaches {np.degrees(heel):.0f} degrees, but the GZ curve ends at "
                f"{np.degrees(self.heel[-1]):.0f}. It is taken as straight from there. Extend it.",
                CoefficientWarning,
                stacklevel=5,
            )

    def to_csv(self) -> str:
        """The text of a `gz_file`."""
        rows = zip(np.degrees(self.heel), self.gz, strict=True)
        return "heel [deg],gz [m]\n" + "".join(f"{x:.8g},{arm:.8g}\n" for x, arm in rows)

    @cached_property
    def _digest(self) -> str:
        return hashlib.sha256(self._cubics.tobytes() + self.heel.tobytes()).hexdigest()[:16]

    def __repr__(self) -> str:
        return f"GZTable({len(self.heel)} heels, {self._digest})"

    def __hash__(self) -> int:
        return hash(self._digest)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, GZTable) and self._digest == other._digest
