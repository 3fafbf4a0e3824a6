"""Run gbcausal beside its peers, and print Markdown tables. Progress goes to stderr.

    make bench DATA=path/to/data              # every part: hours on 2 cores, and 8 GB of disk
    make bench DATA=path/to/data ARGS="--parts measured instruments responses incidents fields"
    python -m benchmarks DATA --parts measured --sets it_storm arctic --peers PCMCI+ --limit 60
    python -m benchmarks --parts features --cases plain map --interfaces library direct

DATA is a folder with real/, graphs/, classics/, incidents/ and pairs/. Times need a quiet machine.
tigramite and causalts are GPL, and run in an environment of their own, which `make bench` sets up.
"""

import argparse
import sys
import tempfile
from collections.abc import Callable
from contextlib import closing
from functools import cache
from pathlib import Path

import pandas as pd

from benchmarks import (
    accuracy,
    features,
    fields,
    incidents,
    instruments,
    measured,
    pairs,
    public,
    responses,
    scale,
    speed,
)
from benchmarks.feature_cases import CASES
from benchmarks.peers import LINKING, TESTING, Peers
from benchmarks.same_time import same_time
from benchmarks.tables import NoFigure, print_table

GROUPS = {
    "instruments": ("instrument-kinds", "hidden-drivers"),
    "fields": ("field-patterns", "field-maps", "field-speed", "field-scale"),
    "scale": ("scale-start", "scale-rows", "scale-wide", "scale-engines"),
}
_NEED_DATA = ("measured", "graphs", "furnace", "pairs", "pair-peer")
_ONLY_IF_NAMED = ("scale-engines-rows",)


def main() -> None:
    # The parts of `scale` print as they go, and return nothing.
    parts: dict[str, Callable[[], pd.DataFrame | None]] = {
        "measured": lambda: measured.measured(peers, options.data, options.sets),
        "instrument-kinds": lambda: instruments.instruments(options.seed),
        "hidden-drivers": lambda: instruments.hidden_drivers(peers, options.seed, options.tables),
        "changes": lambda: instruments.changes(options.seed),
        "synthetic": lambda: accuracy.synthetic(peers, options.seed),
        "nonlinear-peer": lambda: accuracy.nonlinear_peer(peers, options.seed),
        "no-links": lambda: accuracy.no_links(options.seed),
        "awkward": lambda: accuracy.awkward(peers, options.seed),
        "same-time": lambda: same_time(peers, options.seed),
        "graphs": lambda: public.graphs(peers, options.data),
        "responses": lambda: responses.responses(options.seed),
        "furnace": lambda: responses.furnace(options.data),
        "incidents": lambda: incidents.incidents(options.data, options.seed),
        "field-patterns": lambda: fields.patterns(options.seed),
        "field-maps": lambda: fields.maps(options.seed),
        "field-speed": lambda: fields.speed(options.seed),
        "field-scale": lambda: fields.scale(options.seed),
        "pairs": lambda: pd.DataFrame({m: pairs.suites(options.data, m) for m in pairs.MODELS}),
        "pair-peer": lambda: public.pair_peer(options.data),
        "speed": lambda: speed.ratios(peers),
        "kernel": speed.kernel,
        "features": lambda: features.timings(options.cases, options.interfaces, options.sizes),
        "first-run": features.first_run,
        "scale-start": lambda: bench().start(),
        "scale-rows": lambda: bench().rows(),
        "scale-wide": lambda: bench().wide(),
        "scale-engines": lambda: bench().engines(),
        "scale-engines-rows": lambda: bench().engines_rows(),
    }
    options = _options(list(parts))
    peers = Peers(options.peers, options.peers_python, options.limit)
    with closing(peers), tempfile.TemporaryDirectory(prefix="gbcausal-bench-") as folder:
        bench = cache(lambda: scale.Bench(Path(folder), options.rows, options.series))
        for part in options.parts:
            print(f"\n## {part}\n", flush=True)
            if options.data is None and part in _NEED_DATA:
                print("Left out: no folder of public sets was given.")
            elif (table := parts[part]()) is not None:
                print_table(table)


def _options(parts: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        "python -m benchmarks",
        description=__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument

    def add_some(option: str, names: list[str], about: str) -> None:
        about = f"{about}: {', '.join(names)}"
        add(option, nargs="+", choices=names, default=names, metavar="NAME", help=about)

    add("data", type=Path, nargs="?", help="the folder of public sets")
    add_some("--parts", [*parts, *GROUPS], "what to measure")
    parser.set_defaults(parts=[part for part in parts if part not in _ONLY_IF_NAMED])
    add("--seed", type=int, default=7000, help="the first of the systems' seeds")
    add_some("--peers", [*TESTING, *LINKING], "run only these, in the parts that have them")
    add("--no-peers", dest="peers", action="store_const", const=[], help="run none of those")
    add("--limit", type=float, default=300, help="seconds for a GPL peer's call (%(default)s)")
    python = Path(sys.prefix, "peers", "bin", "python")
    add("--peers-python", type=Path, default=python, metavar="FILE", help="of their environment")
    add("--sets", nargs="+", default=measured.SETS, metavar="NAME", help="measured: sets in DATA")
    add("--tables", type=int, default=3, help="hidden-drivers: how many tables (%(default)s)")
    add_some("--cases", list(CASES), "features")
    add_some("--interfaces", list(features.INTERFACES), "features")
    sizes = [features.SMALL, features.LARGE]
    add("--sizes", nargs="+", type=int, default=sizes, metavar="ROWS", help="features: %(default)s")
    add("--rows", type=int, default=100_000_000, help="scale: the most rows (%(default)s)")
    add("--series", type=int, default=1000, help="scale: the most series (%(default)s)")
    options = parser.parse_args()
    options.parts = [part for name in options.parts for part in GROUPS.get(name, [name])]
    if options.data and "measured" in options.parts:
        unknown = set(options.sets) - set(measured.known_sets(options.data))
        if unknown:
            parser.error(f"no folder in {options.data} has {', '.join(sorted(unknown))}")
    return options


if __name__ == "__main__":
    try:
        main()
    except NoFigure as failure:
        sys.exit(failure.detail or str(failure))
