"""A trained pair model, and its file: a zip of plain arrays with a JSON header, never a pickle."""

import io
import json
import zlib
from dataclasses import dataclass
from functools import lru_cache
from importlib.resources import files
from os import PathLike
from pathlib import Path
from typing import Any, get_args
from zipfile import BadZipFile

import numpy as np
from scipy.special import expit

from causal_core.errors import InputError
from causal_core.pairs.features import mirrored
from causal_core.pairs.forest import Forest, binned
from causal_core.pairs.recipes import FeatureSet

FORMAT_VERSION = 1
_ARRAYS = ("feature", "threshold", "value")


@dataclass(frozen=True)
class PairModel:
    """Two boosted classifiers: "a causes b" against the rest, and "b causes a" against the rest.

    ``calibration`` is the slope and intercept that turn log odds into held-out frequencies.
    ``about`` records how the model was trained.
    """

    feature_set: FeatureSet
    names: tuple[str, ...]
    edges: np.ndarray
    forests: tuple[Forest, Forest]
    calibration: tuple[float, float]
    about: dict[str, Any]

    def _both_ways(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return binned(rows, self.edges), binned(mirrored(rows, self.names), self.edges)

    def log_odds(self, rows: np.ndarray) -> np.ndarray:
        """Of "a causes b" and "b causes a", a row per pair.

        Each is the mean of one classifier on the pair and the other on its mirror image, so
        swapping the columns swaps the two exactly.
        """
        both = np.concatenate(self._both_ways(rows))
        first, second = (forest.margins(both).reshape(2, -1) for forest in self.forests)
        return (first + second[::-1]).T / 2

    def probabilities(self, log_odds: np.ndarray) -> np.ndarray:
        """Calibrated, and summing to at most 1; the rest is the chance that neither holds."""
        chances = expit(self.calibration[0] * log_odds + self.calibration[1])
        return chances / np.maximum(chances.sum(axis=-1, keepdims=True), 1)

    def contributions(self, rows: np.ndarray) -> np.ndarray:
        """Each feature's mean push towards "a causes b" over the reverse, in log odds."""
        straight, swapped = self._both_ways(rows)
        first, second = (f.contributions(straight) - f.contributions(swapped) for f in self.forests)
        return (first - second) * self.calibration[0] / (2 * len(rows))

    def to_bytes(self) -> bytes:
        header = {
            "format_version": FORMAT_VERSION,
            "feature_set": self.feature_set,
            "names": self.names,
            "forests": [{"trees": forest.trees, "unit": forest.unit} for forest in self.forests],
            "calibration": self.calibration,
            "about": self.about,
        }
        arrays = {
            f"{name}{at}": getattr(forest, name)
            for at, forest in enumerate(self.forests)
            for name in _ARRAYS
        }
        arrays |= {"edges": self.edges, "header": np.array(json.dumps(header).encode())}
        buffer = io.BytesIO()
        np.savez_compressed(buffer, **arrays)
        return buffer.getvalue()


ModelChoice = str | PathLike[str] | PairModel


def from_bytes(content: bytes, name: str) -> PairModel:
    """Read what ``PairModel.to_bytes`` wrote. ``name`` is for messages."""
    try:
        with np.load(io.BytesIO(content), allow_pickle=False) as stored:
            header = json.loads(stored["header"].item())
            newer = header["format_version"] > FORMAT_VERSION
            model = None if newer else _assembled(header, stored)
    except ValueError, LookupError, TypeError, OSError, EOFError, BadZipFile, zlib.error:
        raise InputError(
            f"{name} is not a pair model, or is damaged; make one with gbcausal train-direction."
        ) from None
    if model is None:
        raise InputError(f"{name} comes from a newer gbcausal; upgrade to read it.")
    return model


def _assembled(header: dict[str, Any], stored: Any) -> PairModel:
    first, second = (
        Forest(**details, **{name: stored[f"{name}{at}"] for name in _ARRAYS})
        for at, details in enumerate(header["forests"])
    )
    names, edges = tuple(header["names"]), stored["edges"]
    slope, intercept = map(float, header["calibration"])
    sound = first.well_formed(len(names)) and second.well_formed(len(names))
    if not sound or len(edges) != len(names) or header["feature_set"] not in get_args(FeatureSet):
        raise ValueError("the parts do not fit together")
    forests = (first, second)
    return PairModel(
        header["feature_set"], names, edges, forests, (slope, intercept), header["about"]
    )


def model_bytes(choice: str | PathLike[str]) -> bytes:
    """``"default"``, ``"paper"``, or the path of a file that ``gbcausal train-direction`` wrote."""
    if choice in get_args(FeatureSet):
        return (files("causal_core.pairs") / "models" / f"{choice}.npz").read_bytes()
    if not isinstance(choice, str | PathLike) or not Path(choice).is_file():
        raise InputError(
            f"There is no model {str(choice)!r}; choose 'default', 'paper' or a model file."
        )
    return Path(choice).read_bytes()


def load_model(choice: ModelChoice = "default") -> PairModel:
    """A model by its name or path. The shipped ones are read once a process."""
    if isinstance(choice, PairModel):
        return choice
    if choice in get_args(FeatureSet):
        return _shipped(str(choice))
    return from_bytes(model_bytes(choice), str(choice))


@lru_cache
def _shipped(name: str) -> PairModel:
    return from_bytes(model_bytes(name), name)
