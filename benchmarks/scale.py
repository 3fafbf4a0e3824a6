"""Time and memory of the command at scale, and what each engine costs.

Each run is a fresh process with an empty cache.
"""

import json
import shutil
from functools import cache
from pathlib import Path

from benchmarks.costs import Cost, run
from causal_core.threads import thread_count

ENGINES = {
    "direct": ("--direct",),
    "Prefect, threads": ("--engine=local",),
    "Prefect, Dask": ("--engine=dask",),
    "Prefect, Spark": ("--engine=spark",),
}
ONE_WORKER = ("--engine=dask", "--workers=1")


class Bench:
    def __init__(self, folder: Path, rows: int, series: int) -> None:
        self.folder, self.most_rows, self.most_series = folder, rows, series
        self.table, self.cold = cache(self._table), cache(self._cold)
        self.tiny = self.table(2000, 4)
        for warm_up in (self.tiny, self.table(100_000, 4), self.table(500, 60)):
            self.discover(warm_up, "--direct")  # Compiles the kernels.
        shutil.rmtree(self.folder / "cache")

    def _table(self, rows: int, series: int) -> Path:
        file = self.folder / f"{rows}x{series}.parquet"
        system = ["nonlinear"] if series == 4 else ["random", f"--series={series}"]
        cost = run("generate", *system, f"--rows={rows}", f"--out={file}")
        if rows >= 1_000_000:
            show(f"generate {rows:,} x {series}", cost)
        return file

    def discover(self, file: Path, *options: str) -> Cost:
        out, truth = self.folder / "out", file.with_suffix(".truth.csv")
        places = [f"--out={out}", f"--cache={self.folder / 'cache'}", f"--truth={truth}"]
        cost = run("discover", file, "--max-lag=3", *places, *options)
        f1 = json.loads((out / "run.json").read_text())["metrics"]["f1"]
        return cost._replace(f1=f1)

    def _cold(self, file: Path, *options: str) -> Cost:
        cost = self.discover(file, *options)
        shutil.rmtree(self.folder / "cache")
        return cost

    def start_up(self, *options: str) -> float:
        """What an engine adds to a job that has next to nothing to compute."""
        return self.cold(self.tiny, *options).seconds - self.cold(self.tiny, "--direct").seconds

    def start(self) -> None:
        print(f"{'--help':<42}{min(run('--help').seconds for _ in range(3)):7.2f} s")
        for name, options in ENGINES.items():
            show(f"2,000 x 4, {name}", self.cold(self.tiny, *options))
        self.discover(self.tiny, "--direct")
        show("2,000 x 4, direct, cached", self.discover(self.tiny, "--direct"))
        shutil.rmtree(self.folder / "cache")

    def rows(self) -> None:
        costs = []
        for rows in (self.most_rows // 10, self.most_rows):
            file = self.table(rows, 4)
            costs.append(self.cold(file, "--direct"))
            show(f"{rows:,} x 4, direct", costs[-1])
        print(f"Ten times the rows take {costs[1].seconds / costs[0].seconds:.1f} times the time.")
        gb_a_second = file.stat().st_size / 1e9 / costs[1].seconds
        for name, seconds in self.crossovers().items():
            print(f"Crossover to a {name} cluster: {seconds * gb_a_second:.1f} GB.")

    def wide(self) -> None:
        cost = self.cold(self.table(2000, self.most_series), "--direct")
        show(f"2,000 x {self.most_series:,}, direct", cost)
        for name, seconds in self.crossovers().items():
            series = self.most_series * (seconds / cost.seconds) ** 0.5
            print(f"Crossover to a {name} cluster: {series:.0f} series of 2,000 rows.")

    def crossovers(self) -> dict[str, float]:
        """Twice the cores save half a job, so they pay from twice the engine's own start."""
        prefect = self.start_up(*ENGINES["Prefect, threads"])
        return {
            name: 2 * max(self.start_up(*ENGINES[f"Prefect, {name}"]) - prefect, 0)
            for name in ("Dask", "Spark")
        }

    def engines(self) -> None:
        self.compare(self.table(2000, self.most_series), f"2,000 x {self.most_series:,}")

    def engines_rows(self) -> None:
        self.compare(self.table(self.most_rows, 4), f"{self.most_rows:,} x 4")

    def compare(self, file: Path, size: str) -> None:
        runs = {name: options for name, options in ENGINES.items() if "threads" not in name}
        net = {}
        for name, options in (runs | {"Prefect, one Dask worker": ONE_WORKER}).items():
            cost = self.cold(file, *options)
            net[name] = cost.seconds - self.start_up(*options)
            show(
                f"{size}, {name}", cost, f"{net[name] / net['direct']:.2f} x direct, less start-up"
            )
        gain = net["Prefect, one Dask worker"] / net["Prefect, Dask"]
        print(f"{thread_count()} Dask workers are {gain:.2f} times as fast as one.")


def show(label: str, cost: Cost, remark: str = "") -> None:
    f1 = "" if cost.f1 is None else f"F1 {cost.f1:.2f}"
    print(f"{label:<42}{cost.seconds:7.1f} s{cost.peak_gb:6.2f} GB  {f1}  {remark}", flush=True)
