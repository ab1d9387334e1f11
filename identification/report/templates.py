"""Filling in a page. Every value is escaped."""

import datetime
from typing import Any

import jinja2

import diffsea
from identification import wording


def render_template(name: str, **values: Any) -> str:
    """The text of the template `name`, which lies beside this file."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("identification.report", "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"value": wording.value_of, "interval": wording.interval_of}
    stamp = {"date": datetime.date.today().isoformat(), "version": diffsea.__version__}
    return environment.get_template(name).render(stamp | values)
