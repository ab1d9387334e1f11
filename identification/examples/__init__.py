"""Ready cases. Each record is synthetic: its `truth.toml`, simulated, with sensor noise added."""

import shutil
from pathlib import Path

import numpy as np

import diffsea
from diffsea.errors import InputError, suggestion
from diffsea.files.output import staged

_HOME = Path(__file__).parent
# Each example's white noise, over a channel's standard deviation.
_NOISE = {"workboat": 0.05, "decay": 0.02, "log": 0.02}
_FILES = ("case.toml", "truth.toml", "record.csv")


def write_example(name: str, folder: Path) -> Path:
    """Put an example's files into `folder`, and return its case's path."""
    if name not in _NOISE:
        raise InputError(f"there is no example '{name}'. {suggestion(name, _NOISE)}")
    if taken := [folder / file for file in _FILES if (folder / file).exists()]:
        raise InputError(f"{taken[0]} exists. Choose an empty folder.")
    import pandas as pd

    result = diffsea.load_case(_HOME / name / "truth.toml").simulate()
    random, columns = np.random.default_rng(1), {"Time [s]": np.asarray(result.ts)}
    for mode in result.modes:
        unit, factor = ("m", 1.0) if mode == "heave" else ("deg", 180 / np.pi)
        motion = factor * np.asarray(result[mode])
        noise = random.normal(0, _NOISE[name] * motion.std(), len(motion))
        columns[f"{mode.title()} [{unit}]"] = motion + noise
    table = pd.DataFrame(columns).to_csv(index=False, float_format="%.4f", lineterminator="\n")
    title = "# Synthetic record: truth.toml simulated with sensor noise added\n"
    with staged(folder) as scratch:
        (scratch / "record.csv").write_text(title + table, encoding="utf-8")
        for file in ("case.toml", "truth.toml"):
            shutil.copyfile(_HOME / name / file, scratch / file)
    return folder / "case.toml"
