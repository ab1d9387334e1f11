"""Writing a fit's files into a folder, all of them or none."""

from pathlib import Path

from diffsea.files.output import staged
from identification.report import ownership, page
from identification.report.fitted_case import fitted_case, series_name
from identification.result import FitResult


def write_folder(result: FitResult, folder: Path, overwrite: bool) -> Path:
    """Write every output, and return the report's path."""
    files = fitted_case(result, folder)
    for r in range(len(result.summary.records)):
        series = result.series(r)
        if not result.converged:
            series["warning"] = "the fit did not converge"
        files[series_name(r)] = series.to_csv(index=False, float_format="%.15g")
    files["result.json"] = result.summary.model_dump_json(indent=2) + "\n"
    files["report.html"] = page.render(result)

    inputs = result.source[1].inputs(result.source[0]) if result.source else []
    ownership.check_folder(folder, files, inputs, overwrite)
    read = {path.resolve() for path in inputs}
    stale = [
        p
        for p in ownership.earlier_output(folder)
        if p.name not in files and p.resolve() not in read
    ]
    with staged(folder) as scratch:
        for name, text in files.items():
            (scratch / name).write_text(text, encoding="utf-8", newline="")
        lines = [f"{ownership.checksum(scratch / name)}\n" for name in files]
        (scratch / ownership.CHECKSUMS).write_text("".join(lines), encoding="utf-8")
    for path in stale:
        path.unlink()
    return folder / "report.html"
