"""What every flow does with its parameters: it stores no secret, and takes a folder of its own."""

import inspect
import re
from collections.abc import Callable
from functools import wraps
from typing import Any, ParamSpec, TypeVar

from prefect import Flow
from prefect.context import FlowRunContext

from causal_core.data.files import join_url
from causal_core.flows.withheld import restore, withhold

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")


class _DiscreetFlow(Flow[Parameters, Result]):
    def serialize_parameters(self, parameters: dict[str, Any]) -> dict[str, Any]:
        return withhold(super().serialize_parameters(parameters))[0]


def flow(name: str) -> Callable[[Callable[Parameters, Result]], Flow[Parameters, Result]]:
    """`prefect.flow`, for a function with the parameter ``out``."""

    def decorate(body: Callable[..., Result]) -> Flow[Parameters, Result]:
        signature = inspect.signature(body)

        @wraps(body)
        def run(*args: Any, **kwargs: Any) -> Result:
            bound = signature.bind(*args, **kwargs)
            bound.apply_defaults()
            given = restore(bound.arguments)
            if context := FlowRunContext.get():
                given |= _settle(context, given["out"], signature.parameters["out"].default)
            return body(**given)

        return _DiscreetFlow(run, name=name, persist_result=False)

    return decorate


def _settle(context: FlowRunContext, out: str, default: object) -> dict[str, str]:
    """A form's run is recorded before it gets here, so its record is mended."""
    run = context.flow_run
    assert run is not None
    own = {}
    if run.deployment_id and out == default:
        title = re.sub(r"\W+", "-", run.name, flags=re.ASCII)[:60].strip("-")
        own["out"] = join_url(out, f"{title}-{run.id.hex[-12:]}".lstrip("-"))
    stored, secrets = withhold(run.parameters)
    if secrets:
        context.client.update_flow_run(run.id, parameters=stored)
    return own
