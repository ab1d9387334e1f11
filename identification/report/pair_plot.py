"""The posterior's draws, two parameters at a time."""

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from diffsea.view import MEASURED, PREDICTED, drawing

_MOST = 8


def pair_plot(draws: pd.DataFrame, names: list[str]) -> drawing.Picture:
    """Of the first few of the columns `names`."""
    names = names[:_MOST]
    figure = Figure(figsize=(9, min(9, 2.2 * len(names))), layout="constrained")
    axes = figure.subplots(len(names), len(names), squeeze=False, sharex="col")
    for i, row in enumerate(names):
        for j, column in enumerate(names):
            panel = axes[i, j]
            panel.xaxis.set_major_locator(MaxNLocator(3))
            panel.tick_params(labelsize=7, labelleft=j == 0 < i)
            if i == j:
                panel.hist(draws[row], 30, color=PREDICTED)
            elif i > j:
                panel.plot(
                    draws[column],
                    draws[row],
                    ".",
                    ms=1.5,
                    alpha=0.4,
                    color=MEASURED,
                    rasterized=True,
                )
            else:
                panel.remove()
        axes[-1, i].set_xlabel(row.replace("_", "\n"), fontsize=8)
        axes[i, 0].set_ylabel(row.replace("_", "\n") * (i > 0), fontsize=8)
    return drawing.picture(figure, "Draws from the posterior, in SI.")
