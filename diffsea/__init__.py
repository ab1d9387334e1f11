"""Differentiable ship motions in JAX.

Names load on first use, so that the command starts quickly. Float64 and the XLA loop setting are
in force as soon as this import returns.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from diffsea import runtime
from diffsea.errors import InputError, ShortWaveWarning, SimulationError

if TYPE_CHECKING:
    from diffsea.files.build import load_case
    from diffsea.local_wave.vessel import LocalWaveVessel
    from diffsea.solve.result import Result, State
    from diffsea.solve.simulate import simulate
    from diffsea.solve.step_size import steps_needed
    from diffsea.track import Track
    from diffsea.vessel import AbstractVessel
    from diffsea.waves.field import Waves

__version__ = "0.1.0"
__all__ = [
    "AbstractVessel",
    "InputError",
    "LocalWaveVessel",
    "Result",
    "ShortWaveWarning",
    "SimulationError",
    "State",
    "Track",
    "Waves",
    "load_case",
    "simulate",
    "steps_needed",
]

_HOMES = {
    "AbstractVessel": "vessel",
    "LocalWaveVessel": "local_wave.vessel",
    "Result": "solve.result",
    "State": "solve.result",
    "Track": "track",
    "Waves": "waves.field",
    "load_case": "files.build",
    "simulate": "solve.simulate",
    "steps_needed": "solve.step_size",
}

runtime.configure()


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'diffsea' has no attribute {name!r}")
    return getattr(import_module(f"diffsea.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
