"""One of the GPL peers, called in their own environment. This imports nothing of gbcausal.

    python peer_script.py NAME

Each line of input is a JSON request: the ``table`` (an .npz file with an array for each run), the
``lag``, a ``budget`` of seconds for repeats, and a ``limit`` at which SIGALRM ends the process.
Each line of output has what was ``found``, and the ``seconds`` of the quickest call.
"""

import json
import os
import signal
import sys
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

ALPHA = 0.01
_MISSING = -1e9
Runs = list[np.ndarray]


def pcmci(runs: Runs, lag: int, nonlinear: bool = False) -> dict[str, np.ndarray]:
    from tigramite.pcmci import PCMCI

    result = PCMCI(*_tigramite(runs, nonlinear)).run_pcmci(tau_min=1, tau_max=lag, pc_alpha=0.2)
    return {"p_value": result["p_matrix"], "score": result["val_matrix"]}


def pcmci_plus(runs: Runs, lag: int) -> dict[str, np.ndarray]:
    from tigramite.pcmci import PCMCI

    return {"marks": PCMCI(*_tigramite(runs)).run_pcmciplus(tau_max=lag, pc_alpha=ALPHA)["graph"]}


def lpcmci(runs: Runs, lag: int) -> dict[str, np.ndarray]:
    from tigramite.lpcmci import LPCMCI

    return {"marks": LPCMCI(*_tigramite(runs)).run_lpcmci(tau_max=lag, pc_alpha=ALPHA)["graph"]}


def cdnots_plus(runs: Runs, lag: int) -> dict[str, np.ndarray]:
    """It takes no panel, so the runs are joined. Its own node for time is left out of the marks."""
    import pandas as pd
    from causalts import run_cdnots_plus
    from causalts.ci_tests import ParCorrGPU

    values = np.concatenate(runs)
    size, test = values.shape[1], ParCorrGPU(values, device="cpu")
    result = run_cdnots_plus(pd.DataFrame(values).rename(columns=str), test, lag, alpha=ALPHA)
    found = result.cg_tig[:size, :size] == 1
    marks = np.where(found, "-->", "")
    marks[found[..., 0] & found[..., 0].T, 0] = "o-o"
    return {"marks": marks}


def _tigramite(runs: Runs, nonlinear: bool = False) -> tuple[Any, Any]:
    """The table and the test, as its methods take them."""
    from tigramite.data_processing import DataFrame
    from tigramite.independence_tests.parcorr import ParCorr

    data = DataFrame(
        {at: np.nan_to_num(run, nan=_MISSING) for at, run in enumerate(runs)},
        analysis_mode="multiple",
        missing_flag=_MISSING if any(np.isnan(run).any() for run in runs) else None,
    )
    if nonlinear:
        from tigramite.independence_tests.gpdc import GPDC

        return data, GPDC(sig_samples=2000, seed=0)
    return data, ParCorr()


METHODS: dict[str, Callable[[Runs, int], dict[str, np.ndarray]]] = {
    "PCMCI": pcmci,
    "GPDC": partial(pcmci, nonlinear=True),
    "PCMCI+": pcmci_plus,
    "LPCMCI": lpcmci,
    "CDNOTS+": cdnots_plus,
}


def answer(name: str, table: str, lag: int, budget: float, limit: float) -> dict[str, object]:
    with np.load(table) as file:
        runs = list(file.values())
    times: list[float] = []
    while not times or sum(times) < budget:
        signal.setitimer(signal.ITIMER_REAL, limit)
        began = time.perf_counter()
        found = METHODS[name](runs, lag)
        times.append(time.perf_counter() - began)
        signal.setitimer(signal.ITIMER_REAL, 0)
    return {"found": {key: array.tolist() for key, array in found.items()}, "seconds": min(times)}


def main(name: str) -> None:
    with os.fdopen(os.dup(1), "w") as replies:
        os.dup2(2, 1)  # What a peer prints is no reply.
        METHODS[name]([np.random.default_rng(0).normal(size=(60, 3)).cumsum(axis=0)], 1)
        for line in sys.stdin:
            print(json.dumps(answer(name, **json.loads(line))), file=replies, flush=True)


if __name__ == "__main__":
    main(sys.argv[1])
