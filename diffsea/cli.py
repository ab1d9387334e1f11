"""The `diffsea` command's frame and its forward verbs. The inverse verbs are added to `app`."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

import diffsea
from diffsea import runtime
from diffsea.errors import InputError, SimulationError, located

app = typer.Typer(no_args_is_help=True, add_completion=False, rich_markup_mode=None)

CasePath = Annotated[Path, typer.Argument(metavar="CASE", help="A TOML case file.")]
Force = Annotated[bool, typer.Option("--force", help="Replace files that diffsea did not write.")]


@contextmanager
def plain_messages() -> Iterator[None]:
    """Print warnings and errors as single messages, and exit with 2 for bad input, else 1."""
    with warnings.catch_warnings():
        warnings.showwarning = lambda message, *_, **__: typer.echo(f"warning: {message}", err=True)
        try:
            yield
        except (InputError, SimulationError, OSError) as error:
            typer.echo(f"error: {error}", err=True)
            raise typer.Exit(2 if isinstance(error, InputError) else 1) from None


def _show_version(asked: bool) -> None:
    if asked:
        typer.echo(f"diffsea {diffsea.__version__}")
        raise typer.Exit


@app.callback()
def _start(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Fit damping, added mass and GM to a vessel's measured motion, and simulate it in waves."""
    runtime.keep_compiled_code()


@app.command()
def simulate(
    case: CasePath,
    output: Annotated[Path, typer.Option("--output", "-o", help="A .csv or .nc file.")],
    force: Force = False,
) -> None:
    """Run a case in time, and write its motions."""
    from diffsea.files.case import CaseFile, read_case

    with plain_messages():
        # Mistakes in the case show before JAX has to load.
        read_case(case, CaseFile)
        from diffsea.files import series

        series.check_destination(output, force)
        loaded = diffsea.load_case(case)
        with located(case):
            result = loaded.simulate()
        series.write_series(result, output)
        typer.echo(f"Wrote {len(result.ts):,} rows to {output}")
