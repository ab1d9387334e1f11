"""3DTP: the panel method with the Green function that meets the free surface at speed."""

import math
from dataclasses import dataclass

import numpy as np

from diffsea.base.conventions import GRAVITY
from diffsea.base.errors import InputError
from diffsea.hydro import frequencies, green
from diffsea.hydro.hull import Panels
from diffsea.hydro.panel_method import Influence, Loads, PanelMethod

# Over these multiples of the highest frequency that the mesh resolves, the zero-speed Green
# function takes over.
_HANDOVER = (1.0, 1.25)


@dataclass
class Translating(PanelMethod):
    """Sources on the hull, along its waterline, and on a lid."""

    _rankine: tuple[int, Influence] | None = None

    def __post_init__(self) -> None:
        if self.depth < np.inf:
            raise InputError('3dtp is for deep water. Leave out the depth, or use method = "3dp".')

    @property
    def critical_frequency(self) -> float:
        return frequencies.critical_frequency(self.speed)

    def needs_lid(self, omega: float) -> bool:
        """Speed spreads each irregular frequency into a ripple that starts lower."""
        return super().needs_lid(omega * (1 + 2 * omega * self.speed / GRAVITY))

    def solve(self, omega: float) -> Loads:
        """Where the mesh is too coarse, this Green function's shorter waves give only noise. The
        zero-speed one nearly agrees with it at such frequencies."""
        share = np.interp(omega / frequencies.highest_resolved(self.hull), _HANDOVER, (1, 0))
        parts = (share, self._influence), (1 - share, self.zero_speed_influence)
        return np.sum([x * self._integrals(omega, influence) for x, influence in parts if x], 0)

    def _angles(self, omega: float) -> green.Angles:
        length, breadth, _ = self.hull.size
        span, panel = math.hypot(length, breadth), self.hull.shortest_wave / 4
        count = round(10 + span * max(0.4 / panel, 0.35 * omega**2 / GRAVITY))
        return green.angles(omega, self.speed, count).fading(panel, span / 2)

    def _influence(self, panels: Panels, omega: float) -> Influence:
        from diffsea.hydro.wave_integrals import along_lines, over_panels

        if self._rankine is None or self._rankine[0] != len(panels):
            self._rankine = len(panels), np.real(self.zero_speed_influence(panels, 0.0)).copy()
        half, middle = self.hull.half, [self.hull.half.vertices[:, 0].max(), 0, 0]
        middle[0] -= self.hull.size[0] / 2
        sources, nodes = Panels(panels.vertices - middle, panels.faces), self._angles(omega)
        fields = sources.both_sides
        waves = over_panels(sources, fields, nodes)

        # Across the hull, the potential's slope along x jumps by a panel's source times n_x. The
        # free surface's second derivative then leaves a line of sources on the waterline.
        owners, ends = half.waterline
        nx, ny, _ = half.normals[owners].T
        strengths = -(self.speed**2) / GRAVITY * nx**2 / np.hypot(nx, ny)
        lines = strengths * along_lines(ends - middle, fields, nodes)
        np.add.at(waves.T, owners, lines.T)
        waves *= -1 / (4 * np.pi)
        influence = waves.reshape(3, 2, len(panels), -1)
        influence += self._rankine[1]

        if self.is_reciprocal:
            # The stream would carry the water that stands over z = 0 through the hull's side. The
            # top panels give that flux back, and the flow then keeps its mass.
            across = np.linalg.norm(ends[:, 1] - ends[:, 0], axis=1) * nx / np.hypot(nx, ny)
            potential, _, slope = influence[:, :, owners]
            elevation = (1j * omega * potential + self.speed * slope) / GRAVITY
            flux = (self.speed * across / half.areas[owners])[:, None] * elevation
            np.subtract.at(influence[1].swapaxes(0, 1), owners, flux.swapaxes(0, 1))

        # At rest, a source of nu phi makes the lid rigid, and needs no gradient on the surface. At
        # speed the inside would still ring, so the lid absorbs as well.
        n, absorbing = len(half), min(omega * self.speed / GRAVITY, 0.5)
        influence[1, :, n:] = -(omega**2) / GRAVITY * (1 - 1j * absorbing) * influence[0, :, n:]
        influence[1, 0, n:, n:] += np.eye(len(panels) - n)
        return influence
