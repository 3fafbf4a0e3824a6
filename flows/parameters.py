"""What every flow does with its parameters: reads its form, stores no secret, takes a folder."""

import inspect
import re
from collections.abc import Callable, Collection
from functools import wraps
from typing import Any

from prefect import Flow, get_run_logger
from prefect.context import FlowRunContext
from prefect.states import Failed

from causal_core.data.errors import RunError
from causal_core.data.files import join_url
from causal_core.errors import InputError
from causal_core.flows.form_words import in_form_words
from causal_core.flows.forms import form_signature, read_form
from causal_core.flows.withheld import restore, withhold


class _DiscreetFlow[**Parameters, Result](Flow[Parameters, Result]):
    def serialize_parameters(self, parameters: dict[str, Any]) -> dict[str, Any]:
        return withhold(super().serialize_parameters(parameters))[0]


def flow[**Parameters, Result](
    name: str, omit: Collection[str] = ()
) -> Callable[[Callable[Parameters, Result]], Flow[Parameters, Result]]:
    """`prefect.flow`, for a function with the parameter ``out``.

    Its form does not offer the grouped fields in ``omit``.
    """

    def decorate(body: Callable[..., Result]) -> Flow[Parameters, Result]:
        signature = inspect.signature(body)

        @wraps(body)
        def run(*args: Any, **kwargs: Any) -> Any:
            bound = signature.bind(*args, **kwargs)
            bound.apply_defaults()
            if context := FlowRunContext.get():
                _mend_record(context)
            if not (context and context.flow_run and context.flow_run.deployment_id):
                return body(**read_form(signature, restore(bound.arguments)))
            try:
                given = read_form(signature, restore(bound.arguments))
                if given["out"] == signature.parameters["out"].default:
                    given["out"] = _own_folder(context, given["out"])
                return body(**given)
            except (InputError, RunError) as error:
                message = in_form_words(str(error))
                get_run_logger().error("%s", message)
                return Failed(message=message, data=error)

        run.__signature__ = form_signature(signature, omit)  # type: ignore[attr-defined]
        summary = (inspect.getdoc(body) or "").partition("\n\nArgs:")[0]
        return _DiscreetFlow(
            run, name=name, description=summary, persist_result=False, validate_parameters=False
        )

    return decorate


def _mend_record(context: FlowRunContext) -> None:
    """A run from a form, or of a copy of the flow, is recorded with its secrets before this."""
    assert context.flow_run is not None
    stored, secrets = withhold(context.flow_run.parameters)
    if secrets:
        context.client.update_flow_run(context.flow_run.id, parameters=stored)


def _own_folder(context: FlowRunContext, out: str) -> str:
    run = context.flow_run
    assert run is not None
    title = re.sub(r"\W+", "-", run.name, flags=re.ASCII)[:60].strip("-")
    return join_url(out, f"{title}-{run.id.hex[-12:]}".lstrip("-"))
