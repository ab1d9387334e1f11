"""The report: one HTML page that needs no other file."""

import datetime

import jinja2

import diffsea
from diffsea.conventions import MOTION_UNITS
from identification import wording
from identification.derived import DESCRIPTIONS
from identification.problem import settings_of
from identification.report import figures
from identification.report.verdict import STATUS_WORDS, every_derived, every_estimate, verdict
from identification.result import FitResult


def render(result: FitResult) -> str:
    """The page's text."""
    summary, problem = result.summary, result.linearisation.problem
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("identification.report", "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"value": wording.value_of, "interval": wording.interval_of}
    level, headline = verdict(summary)
    estimates, derived = every_estimate(summary), every_derived(summary)
    periods = [row for row in derived if row[0].endswith("_period")]
    heights = [row for row in estimates + derived if row[0] == "gmt"]
    full_scale = []
    if full := summary.full_scale:
        tables = {"": full.parameters | full.derived}
        tables |= {f" (record {number})": own for number, own in enumerate(full.records, 1)}
        scaled = {name + suffix: x for suffix, table in tables.items() for name, x in table.items()}
        full_scale = [(name, label, scaled[label]) for name, label, _ in estimates + derived]
    return environment.get_template("report.html.jinja").render(
        summary=summary,
        level=level,
        headline=headline,
        title=result.source[0].name if result.source else summary.records[0].file,
        date=datetime.date.today().isoformat(),
        version=diffsea.__version__,
        key_figures=[row for row in heights + periods if row[2].std][:6] if level != "bad" else [],
        estimates=estimates,
        derived=derived,
        full_scale=full_scale,
        descriptions=DESCRIPTIONS | dict(problem.vessel.descriptions),
        status_words=STATUS_WORDS,
        units=MOTION_UNITS,
        settings=settings_of(problem.vessel),
        options=problem.options,
        correlations=figures.correlations(summary.covariance),
        pictures=[figures.record_pictures(result, r) for r in range(len(summary.records))],
    )
