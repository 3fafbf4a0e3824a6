"""Where a job runs and where it keeps its stages. None of this changes its answer."""

import os
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from causal_core.errors import InputError
from causal_core.home import home, writable

if TYPE_CHECKING:
    from causal_core.data.store import Store

EngineName = Literal["auto", "local", "dask", "spark"]
CACHE_GB = 10.0


@dataclass(frozen=True)
class EngineOptions:
    """Where the work runs.

    Attributes:
        engine: What runs the work; auto chooses by the job's size and the clusters at hand.
        scheduler: The address of your Dask scheduler, such as tcp://HOST:8786.
        master: The URL of your Spark master, such as spark://HOST:7077.
        workers: The workers to start on this machine; one a core, if left out.
    """

    engine: EngineName = "auto"
    scheduler: str | None = None
    master: str | None = None
    workers: int | None = None

    def __post_init__(self) -> None:
        if self.workers is not None and self.workers < 1:
            raise InputError(f"The number of workers must be 1 or more, not {self.workers}.")
        if self.scheduler and self.master:
            raise InputError("Give --scheduler for Dask or --master for Spark, not both.")
        if self.master and not self.master.startswith(("spark://", "local", "yarn", "k8s://")):
            raise InputError(
                f"{self.master!r} is not a Spark master; give spark://HOST:PORT, local[N], yarn or k8s://URL."
            )
        for option, engine in (("scheduler", "dask"), ("master", "spark")):
            if getattr(self, option) and self.engine not in ("auto", engine):
                raise InputError(f"--{option} is for --engine {engine}, not {self.engine}.")


@dataclass(frozen=True)
class CacheOptions:
    """Where finished stages are kept.

    Attributes:
        url: A folder or URL that every worker can reach; ~/.cache/gbcausal, if left out.
        size_gb: The most that the cache keeps, in gigabytes.
    """

    url: str | None = None
    size_gb: float = CACHE_GB

    def __post_init__(self) -> None:
        if not self.size_gb >= 0:
            raise InputError(f"The cache's size must be 0 GB or more, not {self.size_gb}.")

    def open(self, folder_key: str) -> AbstractContextManager["Store"]:
        from causal_core.data.store import open_store

        return open_store(self.location(), folder_key, self.size_gb * 1e9)

    def location(self) -> str:
        return self.url or os.environ.get("GBCAUSAL_CACHE") or str(user_cache())


def user_cache() -> Path:
    """The user's own cache folder. It holds copies of their data, so only they may read it."""
    folder = writable(Path(os.environ.get("XDG_CACHE_HOME") or home() / ".cache") / "gbcausal")
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(
            f"Cannot make the cache folder {folder} ({error.strerror}); give another with --cache."
        ) from error
    return folder
