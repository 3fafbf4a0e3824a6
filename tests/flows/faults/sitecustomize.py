"""Makes ``var`` misbehave at its third effect, in every Python process that has this on its path.

The file named by FAULT_PLAN says how: "fail", "hang", "die" or "die once". A process that gets
there leaves a file ending in ".reached" beside it.
"""

import importlib.abc
import importlib.util
import os
import signal
import sys
import time
from pathlib import Path

TARGET = "causal_core.published.var"


def misbehave():
    plan = Path(os.environ["FAULT_PLAN"])
    action = plan.read_text() if plan.exists() else ""
    plan.with_suffix(".reached").touch()
    if action == "fail":
        raise ZeroDivisionError("planted")
    if action == "die once":
        plan.unlink()
    if action.startswith("die"):
        os.kill(os.getpid(), signal.SIGKILL)
    while action == "hang" and plan.exists():
        time.sleep(0.05)


def plant(module):
    examine = module.Var.examine

    def faulty(self, profile, sample, sums, effects):
        for effect in effects:
            if effect == 2:
                misbehave()
            yield from examine(self, profile, sample, sums, [effect])

    module.Var.examine = faulty


class PlantOnImport(importlib.abc.MetaPathFinder):
    def find_spec(self, name, path, target=None):
        if name != TARGET:
            return None
        sys.meta_path.remove(self)
        spec = importlib.util.find_spec(name)
        run = spec.loader.exec_module
        spec.loader.exec_module = lambda module: (run(module), plant(module))
        return spec


sys.meta_path.insert(0, PlantOnImport())
