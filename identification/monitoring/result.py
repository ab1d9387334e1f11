"""What `monitor` returns."""

from os import PathLike
from pathlib import Path

from identification.monitoring.history import History
from identification.monitoring.past import past_alarms
from identification.monitoring.verdict import verdict


class MonitorResult(History):
    """GM over a log: its `windows`, the same as a `table`, and the log's own `warnings`."""

    def save(self, folder: str | PathLike[str], overwrite: bool = False) -> Path:
        """Write `gm.csv` and `report.html`, as `FitResult.save` does, and return the last."""
        from identification.monitoring.page import write_monitor

        return write_monitor(self, Path(folder), overwrite)

    def __repr__(self) -> str:
        return "\n".join([verdict(self)[1], *past_alarms(self)])
