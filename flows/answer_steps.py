"""The steps of an effect and of a forecast. The flows and the commands both run these."""

from collections.abc import Mapping
from typing import Any, Literal

from causal_core.data.files import join_url
from causal_core.data.out_folder import check_out
from causal_core.data.storage import storage_errors
from causal_core.errors import InputError
from causal_core.redaction import without_secrets
from causal_core.tasks.answers import Answer, answer_effect, answer_forecast, write_answer


def run_effect(
    results: str, cause: str, size: Any, horizon: int, kind: Literal["step", "pulse"], out: str
) -> Answer:
    return _write(answer_effect(results, cause, size, horizon, kind), out)


def run_forecast(results: str, steps: int, set: Mapping[str, Any] | None, out: str) -> Answer:
    return _write(answer_forecast(results, steps, set or {}), out)


def describe(answer: Answer, out: str) -> str:
    return f"{answer.text}\n\nEvery step: {join_url(without_secrets(out), answer.file)}"


def _write(answer: Answer, out: str) -> Answer:
    if not out:
        raise InputError("The folder for the results needs a name.")
    with storage_errors("write the results", out):
        check_out(out, [answer.file])
    write_answer(answer, out)
    return answer
