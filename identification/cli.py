"""The `diffsea` command: the forward verbs, with the inverse ones added."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import Annotated

import typer

import identification
from diffsea.cli import CasePath, Force, app, plain_messages

Folder = Annotated[Path, typer.Option("--output", "-o", help="The folder for the results.")]


@contextmanager
def _progress() -> Iterator[Callable[[str, int, float], None]]:
    """A live line in a terminal; elsewhere, one line for each stage."""
    from rich.console import Console

    console, stages = Console(stderr=True), set()
    with console.status("reading the records") as status:

        def show(stage: str, solves: int, nrmse: float) -> None:
            line = stage if math.isnan(nrmse) else f"{stage}: solve {solves}, nrmse {nrmse:.4f}"
            status.update(line)
            if not console.is_terminal and stage not in stages:
                console.print(line, highlight=False)
            stages.add(stage)

        yield show


@app.command()
def fit(
    case: CasePath,
    output: Folder,
    force: Force = False,
    sample: Annotated[
        bool, typer.Option("--sample", help="Also sample the posterior by NUTS (the bayes extra).")
    ] = False,
    draws: Annotated[int, typer.Option(min=20, help="With --sample, draws in each chain.")] = 500,
) -> None:
    """Fit a vessel to its records, and write a report."""
    from diffsea.files.case import read_case
    from identification.case import FitCase
    from identification.report.ownership import MAIN_FILES, check_folder

    with plain_messages():
        # Mistakes in the case or the folder show before JAX has to load.
        check_folder(output, MAIN_FILES, read_case(case, FitCase).inputs(case), force)
        if sample:
            import_module("identification.sampling").require_blackjax()
        with _progress() as progress:
            result = identification.fit(case, progress=progress)
            if sample and result.converged:
                progress("sampling the posterior", 0, math.nan)
                result = result.sampled(draws)
            progress("writing the report", 0, math.nan)
            report = result.save(output, force)
    from rich.console import Console

    from identification.report.terminal import renderable

    Console().print(renderable(result.summary))
    typer.echo(f"Report: {report.absolute()}")
    if not result.converged:
        raise typer.Exit(1)


@app.command()
def monitor(case: CasePath, output: Folder, force: Force = False) -> None:
    """Follow GM through a long motion log, and write a report."""
    from rich.console import Console
    from rich.progress import Progress

    from diffsea.files.case import read_case
    from identification.case import FitCase
    from identification.report.ownership import MONITOR_FILES, check_folder

    with plain_messages():
        check_folder(output, MONITOR_FILES, read_case(case, FitCase).inputs(case), force)
        with Progress(console=Console(stderr=True), transient=True) as bar:
            task = bar.add_task("fitting windows", total=None)
            result = identification.monitor(
                case, progress=lambda done, total: bar.update(task, completed=done, total=total)
            )
        report = result.save(output, force)
    for warning in result.warnings:
        typer.echo(f"{warning.code}: {warning.message}")
    typer.echo(f"{result!r}\nThis is no substitute for an approved stability calculation.")
    typer.echo(f"Report: {report.absolute()}")
    if not any(window.gmt for window in result.windows):
        raise typer.Exit(1)


@app.command()
def example(
    name: Annotated[
        str,
        typer.Argument(help="workboat (known waves), decay (a tank test) or log (an unknown sea)."),
    ],
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Where to put it.")],
) -> None:
    """Write a ready case, with a synthetic record, to start from."""
    from identification.examples import write_example

    with plain_messages():
        case = write_example(name, folder)
    typer.echo(f"Wrote a synthetic example. Fit it with: diffsea fit {case} -o {folder / 'fit'}")


def main() -> None:
    """Run the command."""
    app(prog_name="diffsea")
