"""The form that the Prefect UI shows for a flow, and the reading of what is sent from it.

A group of fields is a dataclass, and their help is the ``Attributes:`` section of its docstring.
"""

import dataclasses
import inspect
from collections.abc import Collection, Mapping
from functools import partial
from operator import itemgetter
from typing import Annotated, Any, get_args, get_type_hints

from griffe import Docstring, DocstringSectionAttributes
from pydantic import TypeAdapter, ValidationError, WithJsonSchema

from causal_core.errors import InputError
from causal_core.flows.limits import LIMITS

Schema = dict[str, Any]

# A form has no labels for the places in a list, so it takes these pairs as two named boxes.
_PAIRS = {"forbidden": ("cause", "effect"), "required": ("cause", "effect"), "size": ("from", "to")}
# Nor has it boxes for a mapping, so it takes these as rows of a key and its value.
_MAPPINGS = {"set": ("series", "value")}
_TABS = {
    "string": "text",
    "integer": "number",
    "number": "number",
    "array": "list",
    "object": "JSON",
    "null": "not set",
}


def form_signature(signature: inspect.Signature, omit: Collection[str]) -> inspect.Signature:
    """The signature from which Prefect builds the form, without the grouped fields in ``omit``."""

    def describe(parameter: inspect.Parameter) -> inspect.Parameter:
        schema = _schema(parameter.name, parameter.annotation, parameter.default, omit)
        # A group's own default would overrule how each of its fields starts out.
        default = {} if dataclasses.is_dataclass(parameter.default) else parameter.default
        hint = Annotated[parameter.annotation, WithJsonSchema(schema)]  # type: ignore[name-defined]
        return parameter.replace(annotation=hint, default=default)

    return signature.replace(parameters=list(map(describe, signature.parameters.values())))


def read_form(signature: inspect.Signature, given: Mapping[str, Any]) -> dict[str, Any]:
    """Each parameter as the type that the flow declares, or `InputError`."""
    values = {}
    for name, value in given.items():
        try:
            adapter = TypeAdapter(signature.parameters[name].annotation)
            values[name] = adapter.validate_python(_as_declared(name, value))
        except ValidationError as error:
            problem = error.errors()[0]
            if isinstance(cause := problem.get("ctx", {}).get("error"), InputError):
                raise cause from None
            place = ".".join(map(str, (name, *problem["loc"][:1])))
            raise InputError(f"The parameter {place} is not valid. {problem['msg']}.") from None
    return values


def label(field: str) -> str:
    return field.replace("_", " ").capitalize()


def _as_declared(name: str, value: Any) -> Any:
    """With the form's named boxes as the pairs and mappings that they stand for."""
    if isinstance(value, list):
        if name in _MAPPINGS and all(_has_boxes(row, _MAPPINGS[name]) for row in value):
            return dict(map(itemgetter(*_MAPPINGS[name]), value))
        return [_as_declared(name, item) for item in value]
    if not isinstance(value, dict) or name in _MAPPINGS:
        return value
    if name in _PAIRS and _has_boxes(value, _PAIRS[name]):
        return itemgetter(*_PAIRS[name])(value)
    return {key: _as_declared(key, item) for key, item in value.items()}


def _has_boxes(value: Any, names: Collection[str]) -> bool:
    return isinstance(value, dict) and set(value) == set(names)


def _schema(name: str, hint: Any, default: Any, omit: Collection[str], owner: str = "") -> Schema:
    if dataclasses.is_dataclass(hint):
        return _group(hint, omit)
    limits = LIMITS.get(f"{owner}.{name}", LIMITS.get(name, {}))
    schema = _plain(TypeAdapter(hint).json_schema(), name, limits, _groups_in(hint))
    schema.pop("$defs", None)
    given = [choice for choice in schema.get("anyOf", ()) if choice["type"] != "null"]
    if not owner or default is dataclasses.MISSING:
        return schema
    # An empty box stands for None. In a run's parameters, Prefect takes null for it too.
    if len(given) == 1 and "const" not in given[0]:
        return given[0]
    # With no default, the first tab is the open one: a number to type, and not "auto".
    return schema if given and "const" not in given[0] else schema | {"default": default}


def _group(options: Any, omit: Collection[str]) -> Schema:
    hints, helps = get_type_hints(options), _helps(options)
    fields = [field for field in dataclasses.fields(options) if field.name not in omit]
    fields.sort(key=lambda field: dataclasses.is_dataclass(field.default))
    properties = {
        field.name: _schema(field.name, hints[field.name], field.default, omit, options.__name__)
        | {"title": label(field.name), "description": helps.get(field.name, ""), "position": at}
        for at, field in enumerate(fields)
    }
    needed = [one.name for one in fields if one.default is one.default_factory]
    # Not "additionalProperties": to check a deployment, Prefect drops every key called "required".
    known = {"enum": list(properties)}
    return {"type": "object", "properties": properties, "required": needed, "propertyNames": known}


def _groups_in(hint: Any) -> dict[str, Schema]:
    """The groups inside a type, such as a list's items, by pydantic's references to them."""
    if isinstance(hint, type) and dataclasses.is_dataclass(hint):
        return {f"#/$defs/{hint.__name__}": _group(hint, ())}
    return {ref: group for part in get_args(hint) for ref, group in _groups_in(part).items()}


def _helps(options: type) -> dict[str, str]:
    sections = Docstring(inspect.getdoc(options) or "").parse("google", warnings=False)
    return {
        attribute.name: attribute.description.replace("`", "")
        for section in sections
        if isinstance(section, DocstringSectionAttributes)
        for attribute in section.value
    }


def _plain(schema: Schema, name: str, limits: Schema, groups: dict[str, Schema]) -> Schema:
    """With limits on its numbers, labels on its pairs, and words on the tabs of its choices."""
    inner = partial(_plain, name=name, limits=limits, groups=groups)
    if "$ref" in schema:
        return groups[schema["$ref"]]
    if "anyOf" in schema:
        return _tabs([tab for choice in schema["anyOf"] for tab in _split(inner(choice))])
    if "prefixItems" in schema and name in _PAIRS:
        named = _boxes(_PAIRS[name], schema["prefixItems"])
        return _tabs([named | {"title": " and ".join(_PAIRS[name])}, schema])
    if "additionalProperties" in schema and name in _MAPPINGS:
        row = _boxes(_MAPPINGS[name], [{"type": "string"}, inner(schema["additionalProperties"])])
        typed = schema | {"description": "Switch the whole form to JSON to type this."}
        return _tabs([{"type": "array", "items": row}, typed])
    if "items" in schema:
        return schema | {"items": inner(schema["items"])}
    return schema | limits if schema.get("type") in ("integer", "number") else schema


def _boxes(names: tuple[str, str], schemas: list[Schema]) -> Schema:
    boxes = {
        name: schema | {"title": label(name), "position": at}
        for at, (name, schema) in enumerate(zip(names, schemas, strict=True))
    }
    return {"type": "object", "properties": boxes, "required": list(names)}


def _split(choice: Schema) -> list[Schema]:
    """A tab for each of a few values, as an untouched switch would show "no" and send nothing."""
    if choice.get("type") == "boolean":
        values = {"yes": True, "no": False}
    else:
        listed = [choice["const"]] if "const" in choice else choice.get("enum", ())
        values = {str(value): value for value in listed}
    tabs = [choice | {"title": title, "const": v, "enum": [v]} for title, v in values.items()]
    return tabs or choice.get("anyOf", [choice])


def _tabs(choices: list[Schema]) -> Schema:
    return {"anyOf": [{"title": _TABS.get(choice["type"])} | choice for choice in choices]}
