"""Messages for someone who filled in a form: they name its fields, and carry no traceback."""

import dataclasses
import inspect
import logging
import re
from collections.abc import Mapping

from prefect.context import FlowRunContext

from causal_core.flows.forms import label
from causal_core.redaction import RedactedError

# The fields whose flags have other names.
_FLAGS = {
    "forbidden": "forbid",
    "required": "require",
    "start": "from",
    "end": "to",
    "size_gb": "cache-size",
}
_PHRASES = {
    "--day-first or --month-first": "--day-first",
    ", or add --direct": "",
}
_FLAG = re.compile(r"""(?<![\w'"/-])--([a-z][a-z-]*)( (?:none\b|local\b|dask\b|spark\b|-?\d|'))?""")


def in_form_words(text: str) -> str:
    """In a deployment's run, with its form's fields in place of the command's flags."""
    context = FlowRunContext.get()
    if not (context and context.flow and context.flow_run and context.flow_run.deployment_id):
        return text
    return name_fields(text, inspect.signature(context.flow.fn).parameters)


def name_fields(text: str, parameters: Mapping[str, inspect.Parameter]) -> str:
    titles = {name: name for name in parameters}
    for parameter in parameters.values():
        titles |= _titles(parameter.annotation.__origin__)
    flags = {_FLAGS.get(name, name.replace("_", "-")): title for name, title in titles.items()}
    # A flag that is repeated, as --tier is, fills a list.
    flags = {flag.removesuffix("s"): title for flag, title in flags.items()} | flags

    def field(match: re.Match[str]) -> str:
        value = f" ={match[2]}" if match[2] else ""
        return f"“{flags[match[1]]}”{value}" if match[1] in flags else match[0]

    for phrase, simpler in _PHRASES.items():
        text = text.replace(phrase, simpler)
    return _FLAG.sub(field, text)


def _titles(hint: object) -> dict[str, str]:
    titles: dict[str, str] = {}
    for field in dataclasses.fields(hint) if dataclasses.is_dataclass(hint) else ():
        titles |= {field.name: label(field.name)} | _titles(field.type)
    return titles


def _is_news(record: logging.LogRecord) -> bool:
    """The run itself says what went wrong; Prefect would add a traceback at each level."""
    if record.exc_info and isinstance(record.exc_info[1], RedactedError):
        return False
    return "Task run encountered an exception InputError" not in record.getMessage()


for _name in ("prefect.flow_runs", "prefect.task_runs"):
    logging.getLogger(_name).addFilter(_is_news)
