"""The forms' schemas, as Prefect makes and enforces them."""

import dataclasses
import inspect
import os

import msgspec
import pytest
from prefect.utilities.callables import parameter_schema
from prefect.utilities.importtools import import_object
from prefect.utilities.schema_tools import validate

from causal_core.answers.units import MOST_STEPS
from causal_core.errors import InputError
from causal_core.flows import pages
from causal_core.flows.deployments import ON_DEMAND, WATCH
from causal_core.flows.direction_steps import DirectionJob, check_direction
from causal_core.flows.form_words import name_fields
from causal_core.flows.forms import form_signature, read_form
from causal_core.published.options import check_options
from causal_core.tables.options import TableOptions
from causal_core.tasks.options import EngineOptions

FLOWS = {flow.name: flow for flow in map(import_object, (*ON_DEMAND, WATCH))}
FORMS = {name: parameter_schema(flow).model_dump_for_openapi() for name, flow in FLOWS.items()}


def fields(group, path=()):
    """Each field's path and schema, in the order of the form."""
    for name, field in sorted(group["properties"].items(), key=lambda item: item[1]["position"]):
        yield (*path, name), field
        if "properties" in field:
            yield from fields(field, (*path, name))


def takes(form, values):
    return not validate(values, FORMS[form], ignore_required=True)


def read(form, values):
    return read_form(inspect.signature(FLOWS[form].fn.__wrapped__), values)


@pytest.mark.parametrize("form", FORMS)
def test_every_field_has_help(form):
    assert [path for path, field in fields(FORMS[form]) if not field.get("description")] == []


@pytest.mark.parametrize("form", FORMS)
def test_a_form_takes_its_own_defaults_as_the_command_sends_them(form):
    parameters = inspect.signature(FLOWS[form].fn.__wrapped__).parameters.values()
    groups = {one.name: one.default for one in parameters if dataclasses.is_dataclass(one.default)}
    sent = msgspec.json.decode(msgspec.json.encode(groups))
    assert read(form, sent) == groups
    assert takes(form, sent) or form == "direction"


@pytest.mark.parametrize("form", FORMS)
def test_a_forms_limits_are_those_of_the_options(form):
    for path, field in fields(FORMS[form]):
        number = field.get("anyOf", [field])[0]
        if number.get("type") not in ("integer", "number") or len(path) < 2:
            continue
        ends = [limit for key, limit in number.items() if key.lower().endswith("imum")]
        for value in {end + step for end in ends for step in (-1, 0, 1)}:
            values = value
            for name in reversed(path):
                values = {name: values}
            if "published" in path:
                values["settings"]["method"] = "gbc-tree"
            if path[-1] == "pairs":
                values["plan"]["data"] = "pairs.csv"
            try:
                group = read(form, values)[path[0]]
                if "published" in path:
                    check_options(group.published)
            except InputError:
                assert not takes(form, values), values
            else:
                assert takes(form, values), values


@pytest.mark.parametrize(("form", "name"), [("effect", "horizon"), ("forecast", "steps")])
def test_a_form_limits_the_steps_of_an_answer(form, name):
    assert takes(form, {name: MOST_STEPS})
    assert not takes(form, {name: MOST_STEPS + 1})


@pytest.mark.parametrize("form", ["discover", "watch"])
def test_the_time_column_comes_early_and_the_published_options_last(form):
    paths = [path for path, _ in fields(FORMS[form])]
    assert paths.index(("table", "time")) < paths.index(("settings",))
    assert [path[1] for path in paths if path[0] == "settings" and path[1:]][-1] == "published"


@pytest.mark.parametrize("pair", [["a", "b"], {"effect": "b", "cause": "a"}])
def test_a_pair_is_a_list_or_two_named_boxes(pair):
    values = {"settings": {"forbidden": [pair]}}
    assert takes("discover", values)
    assert read("discover", values)["settings"].forbidden == (("a", "b"),)


@pytest.mark.parametrize("held", [{"a": [1, 2]}, [{"series": "a", "value": [1, 2]}]])
def test_a_mapping_is_itself_or_rows_of_named_boxes(held):
    assert takes("forecast", {"set": held})
    assert read("forecast", {"set": held}) == {"set": {"a": [1, 2]}}


def test_a_list_of_groups_has_their_help_too():
    def job(clusters: tuple[EngineOptions, ...] | None = None): ...

    job.__signature__ = form_signature(inspect.signature(job), omit=())
    listed, _ = parameter_schema(job).properties["clusters"]["anyOf"]
    assert "Spark master" in listed["items"]["properties"]["master"]["description"]


def test_a_misspelt_or_mistyped_field_is_refused():
    assert not takes("discover", {"settings": {"max_lags": 3}})
    with pytest.raises(InputError, match=r"settings\.alpha is not valid"):
        read("discover", {"settings": {"alpha": "small"}})


def test_direction_neither_offers_nor_ignores_options_for_time():
    assert not {"time", "resample"} & set(FORMS["direction"]["properties"]["table"]["properties"])
    job = DirectionJob("pair.csv", "out", "default", TableOptions(resample="1h"), (), None, None)
    with pytest.raises(InputError, match="leave out resample"):
        check_direction(job)


@pytest.mark.parametrize(
    ("form", "message", "said"),
    [
        ("discover", "use --time none, or --resample.", "use “Time” = none, or “Resample”."),
        ("discover", "no column '--time' for --forbid", "no column '--time' for “Forbidden”"),
        ("discover", "say with --day-first or --month-first.", "say with “Day first”."),
        ("discover", "give --cache or --orders 1", "give “cache” or “Orders” = 1"),
        ("explain", "--to needs --from;", "“end” needs “start”;"),
    ],
)
def test_a_message_names_the_forms_fields(form, message, said):
    assert name_fields(message, inspect.signature(FLOWS[form].fn).parameters) == said


def test_only_the_newest_reports_are_kept_and_only_they_are_served(tmp_path, monkeypatch):
    folder, report = tmp_path / "pages", tmp_path / "report.html"
    report.write_text("page")
    monkeypatch.setenv(pages.FOLDER_VARIABLE, str(folder))
    monkeypatch.setattr(pages, "MOST_KEPT", 1)
    old = pages.share_page(str(report)).rpartition("/")[2]
    os.utime(folder / f"{old}.html", (0, 0))
    new = pages.share_page(str(report)).rpartition("/")[2]
    assert list(map(pages.shared_page, (new, old, "../report"))) == [b"page", None, None]
