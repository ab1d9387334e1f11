"""Differentiable ship motions in JAX.

Names load on first use, so that the command starts quickly. Float64 and the XLA loop setting are
in force as soon as this import returns.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from diffsea import runtime
from diffsea.errors import CoefficientWarning, InputError, ShortWaveWarning, SimulationError

if TYPE_CHECKING:
    from diffsea.case import Case
    from diffsea.cummins.first_guess import local_wave_from
    from diffsea.cummins.retardation import Retardation
    from diffsea.cummins.vessel import CumminsVessel
    from diffsea.files.build import load_case, load_fleet
    from diffsea.hydro.coefficients import solve_hull
    from diffsea.hydro.database import Database
    from diffsea.local_wave.vessel import LocalWaveVessel
    from diffsea.solve.result import Result, State
    from diffsea.solve.simulate import simulate
    from diffsea.solve.step_size import steps_needed
    from diffsea.solve.stepper import Stepper
    from diffsea.studies.rao import rao
    from diffsea.studies.sensitivities import sensitivity
    from diffsea.studies.statistics import Statistic
    from diffsea.studies.sweeps import sweep
    from diffsea.track import Track
    from diffsea.vessel import AbstractVessel
    from diffsea.view.rao_plot import rao_plot
    from diffsea.view.retardation_plot import retardation_plot
    from diffsea.view.scene import scene_page
    from diffsea.view.sensitivity_plot import sensitivity_plot
    from diffsea.view.sweep_plots import sweep_plots
    from diffsea.waves.field import Waves
    from diffsea.waves.sea import Sea

__version__ = "0.1.0"
__all__ = [
    "AbstractVessel",
    "Case",
    "CoefficientWarning",
    "CumminsVessel",
    "Database",
    "InputError",
    "LocalWaveVessel",
    "Result",
    "Retardation",
    "Sea",
    "ShortWaveWarning",
    "SimulationError",
    "State",
    "Statistic",
    "Stepper",
    "Track",
    "Waves",
    "load_case",
    "load_fleet",
    "local_wave_from",
    "rao",
    "rao_plot",
    "retardation_plot",
    "scene_page",
    "sensitivity",
    "sensitivity_plot",
    "simulate",
    "solve_hull",
    "steps_needed",
    "sweep",
    "sweep_plots",
]

_HOMES = {
    "AbstractVessel": "vessel",
    "Case": "case",
    "CumminsVessel": "cummins.vessel",
    "Database": "hydro.database",
    "LocalWaveVessel": "local_wave.vessel",
    "Result": "solve.result",
    "Retardation": "cummins.retardation",
    "Sea": "waves.sea",
    "State": "solve.result",
    "Statistic": "studies.statistics",
    "Stepper": "solve.stepper",
    "Track": "track",
    "Waves": "waves.field",
    "load_case": "files.build",
    "load_fleet": "files.build",
    "local_wave_from": "cummins.first_guess",
    "rao": "studies.rao",
    "rao_plot": "view.rao_plot",
    "retardation_plot": "view.retardation_plot",
    "scene_page": "view.scene",
    "sensitivity": "studies.sensitivities",
    "sensitivity_plot": "view.sensitivity_plot",
    "simulate": "solve.simulate",
    "solve_hull": "hydro.coefficients",
    "steps_needed": "solve.step_size",
    "sweep": "studies.sweeps",
    "sweep_plots": "view.sweep_plots",
}

runtime.configure()


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'diffsea' has no attribute {name!r}")
    return getattr(import_module(f"diffsea.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
