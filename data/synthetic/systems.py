"""Systems of time series whose causal graph is known."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate
from math import sqrt

import numpy as np
import pandas as pd

from causal_core.data.files import atomic_writer, read_file, write_atomically
from causal_core.data.storage import check_writable, entry_kind
from causal_core.data.synthetic.random_graphs import FAMILIES, Noise, random_terms
from causal_core.data.synthetic.terms import DEPTH, Shape, Term, advance, term_table
from causal_core.errors import InputError
from causal_core.method import MOST_SERIES

# The three systems of Guo, Liu, Tang and Wang (2019), as Term(effect, cause, weight, ...).
_OSCILLATOR = [Term(0, 0, 0.95 * sqrt(2)), Term(0, 0, -0.9, lag=2)]
_LINEAR_X3 = [Term(2, 0, -0.5), Term(2, 2, 0.25 * sqrt(2)), Term(2, 1, 0.25 * sqrt(2))]
_LINEAR_X2_X4 = [Term(1, 1, 0.5), Term(3, 3, -0.95), Term(3, 2, -0.25 * sqrt(2))]
_CURVED_X2_X4 = [
    Term(1, 0, 1.2, Shape.BUMP),
    Term(3, 0, -1.15, Shape.BUMP),
    Term(3, 3, 0.2 * sqrt(2), Shape.BUMP),
    Term(3, 2, 1.35, Shape.BUMP),
]
_PUBLISHED = {
    "linear": _OSCILLATOR + _LINEAR_X3 + _LINEAR_X2_X4,
    "nonlinear": [Term(0, 0, 0.125 * sqrt(2), Shape.BUMP), *_LINEAR_X3, *_CURVED_X2_X4],
    "hybrid": _OSCILLATOR + _LINEAR_X3 + _CURVED_X2_X4,
}
SYSTEMS = (*_PUBLISHED, "random")

_BLOCK_CELLS = 1 << 21
_WARM_UP_ROWS = 500
# The log of the shared noise level is an autoregression with this memory and deviation.
_LEVEL_MEMORY, _LEVEL_SPREAD = 0.97, 0.5


@dataclass(frozen=True)
class System:
    """Equations and a seed. Any number of rows is the start of one endless, fixed sequence."""

    n_series: int
    terms: list[Term]
    seed: int
    noise: Noise = "normal"

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(f"x{i + 1}" for i in range(self.n_series))

    @property
    def truth(self) -> list[tuple[str, str]]:
        """The (cause, effect) pairs of different series."""
        links = {(i, term.effect) for term in self.terms for i in (term.cause, term.partner)}
        names = self.names
        return [(names[i], names[j]) for i, j in sorted(links) if i not in (j, -1)]

    def blocks(self, rows: int, block_rows: int | None = None) -> Iterator[np.ndarray]:
        """The first ``rows`` rows, as arrays of rows by series."""
        if rows < 1:
            raise InputError(f"The number of rows must be at least 1, not {rows}.")
        size = block_rows or _BLOCK_CELLS // self.n_series
        terms, noise = term_table(self.terms), _NoiseSource(self.noise, self.seed)
        history = np.zeros((DEPTH, self.n_series))
        for start in (-_WARM_UP_ROWS, *range(0, rows, size)):
            length = _WARM_UP_ROWS if start < 0 else min(size, rows - start)
            values = np.concatenate([history, noise.draw(length, self.n_series)])
            advance(values, terms)
            history = values[-DEPTH:].copy()
            if start >= 0:
                yield values[DEPTH:]

    def frame(self, rows: int) -> pd.DataFrame:
        return pd.DataFrame(np.concatenate(list(self.blocks(rows))), columns=list(self.names))


class _NoiseSource:
    """Noise of unit variance, drawn row by row so that the size of a block does not matter."""

    def __init__(self, kind: Noise, seed: int) -> None:
        self.kind = kind
        self.shocks = np.random.default_rng([seed, 1])
        self.level_shocks = np.random.default_rng([seed, 2])
        self.log_level = 0.0

    def draw(self, rows: int, n_series: int) -> np.ndarray:
        if self.kind == "heavy-tailed":
            return self.shocks.standard_t(3, (rows, n_series)) / sqrt(3)
        noise = self.shocks.standard_normal((rows, n_series))
        if self.kind == "changing-variance":
            noise *= self._levels(rows)[:, None]
        return noise

    def _levels(self, rows: int) -> np.ndarray:
        steps = self.level_shocks.normal(0, _LEVEL_SPREAD * sqrt(1 - _LEVEL_MEMORY**2), rows)
        path = accumulate(
            steps.tolist(), lambda last, step: _LEVEL_MEMORY * last + step, initial=self.log_level
        )
        logs = np.fromiter(path, float)[1:]
        self.log_level = float(logs[-1])
        return np.exp(logs - _LEVEL_SPREAD**2)


def make_system(
    name: str, *, seed: int = 0, n_series: int = 8, n_edges: int = 12, family: str = "nonlinear"
) -> System:
    """One of the published systems, or a ``random`` one of the given size and family."""
    if name not in SYSTEMS:
        raise InputError(f"There is no system {name!r}; choose one of {', '.join(SYSTEMS)}.")
    if family not in FAMILIES:
        raise InputError(f"There is no family {family!r}; choose one of {', '.join(FAMILIES)}.")
    if seed < 0:
        raise InputError(f"The seed must be 0 or more, not {seed}.")
    if name in _PUBLISHED:
        return System(4, _PUBLISHED[name], seed)
    if not 2 <= n_series <= MOST_SERIES:
        raise InputError(f"A system needs from 2 to {MOST_SERIES:,} series, not {n_series:,}.")
    terms = random_terms(FAMILIES[family], n_series, n_edges, np.random.default_rng([seed, 0]))
    return System(n_series, terms, seed, FAMILIES[family].noise)


def write_system(system: System, rows: int, url: str) -> str:
    """Stream rows to a Parquet or CSV file, and return the URL of the truth file beside it."""
    import pyarrow as pa
    from pyarrow import csv, parquet

    stem, suffix = posixpath.splitext(url)
    if suffix.lower() not in (".parquet", ".csv"):
        raise InputError(f"The name {url} must end in .parquet or .csv.")
    truth_url = f"{stem}.truth.csv"
    _check_replaceable(url, truth_url)
    schema = pa.schema(dict.fromkeys(system.names, pa.float64()))
    with atomic_writer(url) as file:
        if suffix.lower() == ".csv":
            writer = csv.CSVWriter(file, schema)
        else:
            # Noise neither repeats nor compresses.
            writer = parquet.ParquetWriter(file, schema, use_dictionary=False, compression="none")
        with writer:
            for block in system.blocks(rows):
                writer.write_table(pa.table(list(np.ascontiguousarray(block.T)), schema=schema))
    lines = [("cause", "effect"), *system.truth]
    write_atomically(truth_url, "".join(f"{a},{b}\n" for a, b in lines).encode())
    return truth_url


def _check_replaceable(url: str, truth_url: str) -> None:
    """A generated table is known by the truth beside it, which names only x1, x2 and so on."""
    check_writable(url, "--out")
    truth = read_file(truth_url)
    if truth is None and entry_kind(url) != "file":
        return
    if not re.fullmatch(rb"cause,effect\n(x\d+,x\d+\n)*", truth or b""):
        raise InputError(
            f"{url if truth is None else truth_url} is there already, and gbcausal did not write "
            "it; move it away, or give --out another name."
        )
