"""A method on a lag table, and the keys of what it stores: each made from all that it needs."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from causal_core.data.lag_table import LagTable
from causal_core.data.store import Store, code_digest, content_key
from causal_core.method import Method, choose_method
from causal_core.settings import Settings
from causal_core.tables.rows import Rows
from causal_core.tasks.engine import Engine

_MLLIB_METHODS = ("gbc-linear", "gbc-tree")


@dataclass(frozen=True)
class Analysis:
    """All that a worker needs to run any stage. It holds no rows."""

    lags: LagTable
    settings: Settings
    on_mllib: bool = False

    @property
    def store(self) -> Store:
        return self.lags.store

    @cached_property
    def method(self) -> Method[Any, Any]:
        return choose_method(self.lags.layout, self.settings)

    @cached_property
    def profile_key(self) -> str:
        # What only the merge reads is left out, so that a new alpha computes nothing else.
        settings = replace(
            self.settings, alpha=Settings.alpha, same_time=False, targets=None, window=None
        )
        package = type(self.method).__module__.rpartition(".")[0]
        code = code_digest("causal_core", package)
        return content_key("profile", settings, self.method.version, code)

    @property
    def sums_key(self) -> str:
        return content_key("sums", self.profile_key)

    @property
    def survey_key(self) -> str:
        return content_key("survey", self.profile_key, self.method.effects)

    def finding_key(self, effect: int) -> str:
        return content_key("finding", self.profile_key, effect, self.on_mllib)

    def profile(self) -> Any:
        return self.store.need(self.profile_key, self.method.profile_type)

    def sample(self) -> Rows:
        return self.lags.read(self.method.held_spans(self.profile()))

    def findings(self) -> list[Any]:
        keys = map(self.finding_key, self.method.effects)
        return [self.store.need(key, self.method.finding_type) for key in keys]

    def needs_survey(self) -> bool:
        return bool(self.method.survey_type) and not self.store.has(self.survey_key)

    def unfinished(self) -> list[int]:
        """The effects that have no finding yet."""
        return [e for e in self.method.effects if not self.store.has(self.finding_key(e))]

    def __getstate__(self) -> dict[str, Any]:
        """Workers use the driver's key, and build a method of their own."""
        state = {**vars(self), "profile_key": self.profile_key}
        state.pop("method", None)
        return state


def plan_analysis(lags: LagTable, settings: Settings, engine: Engine) -> Analysis:
    return Analysis(lags, settings, engine.name == "spark" and settings.method in _MLLIB_METHODS)
