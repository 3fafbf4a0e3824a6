"""A built wheel works outside the checkout, and claims one top-level name."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]
FOLDERS = ("causal_core", "data", "flows", "tasks")


def test_the_wheel_holds_every_file_and_runs(tmp_path):
    source, site = tmp_path / "source", tmp_path / "site"
    for folder in FOLDERS:
        shutil.copytree(
            ROOT / folder, source / folder, ignore=shutil.ignore_patterns("__pycache__")
        )
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    expected = {
        Path("causal_core", *file.relative_to(source).parts[folder == "causal_core" :])
        for folder in FOLDERS
        for file in (source / folder).rglob("*.*")
    }
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--no-index"]
    subprocess.run(
        [*pip, "--no-build-isolation", "--no-compile", "--target", site, source], check=True
    )
    assert {file.relative_to(site) for file in (site / "causal_core").rglob("*.*")} == expected
    assert {path.name for path in site.iterdir() if "." not in path.name} == {"bin", "causal_core"}

    def run(*arguments):
        options = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(site)}, "check": True}
        return subprocess.run(
            [sys.executable, *arguments], capture_output=True, text=True, **options
        ).stdout

    assert str(site) in run("-c", "import causal_core.flows as f; print(f.__file__)")
    command = site / "bin" / "gbcausal"
    run(command, "generate", "linear", "--rows", "2000", "--out", "x.csv")
    assert "x3" in run(command, "discover", "x.csv", "--out", "out", "--direct")
    assert (tmp_path / "out" / "report.html").exists()
