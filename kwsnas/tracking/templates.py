"""The templates in dashboards/. Whatever they are given is escaped, so users' text stays text."""

import functools

import jinja2

from kwsnas.folders import shipped
from kwsnas.tracking.metrics import display


def template(name: str) -> jinja2.Template:
    return _environment().get_template(name)


@functools.cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(shipped("dashboards")),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.globals["display"] = display
    return environment
