"""Run gbcausal beside statsmodels, tigramite and causal-learn, and print Markdown tables.

    python -m benchmarks DATA                     # every part: about half an hour on 2 cores
    python -m benchmarks DATA --parts speed graphs
    python -m benchmarks --parts synthetic --no-peers --seed 5000

DATA is a folder with real/, graphs/, classics/, incidents/ and pairs/. Times need a quiet machine.
"""

import argparse
from pathlib import Path

import pandas as pd

from benchmarks import (
    accuracy,
    features,
    incidents,
    measured,
    pairs,
    peers,
    public,
    responses,
    speed,
)
from benchmarks.same_time import same_time
from benchmarks.tables import print_table


def main() -> None:
    parts = {
        "measured": lambda: measured.measured(methods, options.data),
        "instruments": lambda: measured.instruments(options.seed),
        "changes": lambda: measured.changes(options.seed),
        "synthetic": lambda: accuracy.synthetic(methods, options.seed),
        "nonlinear-peer": lambda: accuracy.nonlinear_peer(options.seed),
        "no-links": lambda: accuracy.no_links(options.seed),
        "awkward": lambda: accuracy.awkward(methods, options.seed),
        "same-time": lambda: same_time(options.seed),
        "graphs": lambda: public.graphs(methods, options.data),
        "responses": lambda: responses.responses(options.seed),
        "furnace": lambda: responses.furnace(options.data),
        "incidents": lambda: incidents.incidents(options.data, options.seed),
        "pairs": lambda: pd.DataFrame({m: pairs.suites(options.data, m) for m in pairs.MODELS}),
        "pair-peer": lambda: public.pair_peer(options.data),
        "speed": lambda: speed.ratios(methods),
        "kernel": speed.kernel,
        "features": features.timings,
    }
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("data", type=Path, nargs="?", help="the folder of public sets")
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--no-peers", action="store_true", help="leave out VAR and PCMCI")
    parser.add_argument("--seed", type=int, default=7000, help="the first of the systems' seeds")
    options = parser.parse_args()
    methods = ["gbcausal"] if options.no_peers else list(peers.METHODS)
    for part in options.parts:
        print(f"\n## {part}\n")
        if options.data is None and part in ("measured", "graphs", "furnace", "pairs", "pair-peer"):
            print("Left out: no folder of public sets was given.")
        else:
            print_table(parts[part]())


if __name__ == "__main__":
    main()
