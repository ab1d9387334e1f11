"""Fitting a vessel's parameters to measured motion. Names load on first use."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

import diffsea  # noqa: F401  (sets float64 before anything here imports JAX)

if TYPE_CHECKING:
    from identification.api import fit
    from identification.case import Prior
    from identification.monitoring import MonitorResult, monitor
    from identification.records.record import Record
    from identification.result import FitResult
    from identification.summary import Summary

__all__ = ["FitResult", "MonitorResult", "Prior", "Record", "Summary", "fit", "monitor"]

_HOMES = {
    "FitResult": "result",
    "Prior": "case",
    "Record": "records.record",
    "Summary": "summary",
    "MonitorResult": "monitoring",
    "fit": "api",
    "monitor": "monitoring",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'identification' has no attribute {name!r}")
    return getattr(import_module(f"identification.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
