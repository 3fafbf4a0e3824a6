"""Every kind of install works outside the checkout, and claims one top-level name."""

import os
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
FOLDERS = ("causal_core", "data", "flows", "tasks")
INSTALL = ["-m", "pip", "install", "--quiet", "--no-deps", "--no-index", "--no-build-isolation"]


def python(*arguments, **options):
    done = subprocess.run([sys.executable, *arguments], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def files(folder):
    return {
        Path(parent, name).relative_to(folder)
        for parent, _, names in os.walk(folder, followlinks=True)
        for name in names
    }


@pytest.fixture
def source(tmp_path):
    """A copy of the checkout, with a subpackage that pyproject.toml has never heard of."""
    source = tmp_path / "source"
    for folder in (*FOLDERS, ".editable"):
        ignore = shutil.ignore_patterns("__pycache__")
        shutil.copytree(ROOT / folder, source / folder, symlinks=True, ignore=ignore)
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    (source / "tasks" / "new").mkdir()
    (source / "tasks" / "new" / "__init__.py").write_text("ANSWER = 42\n")
    return source


@pytest.mark.parametrize("origin", ["checkout", "sdist", "checkout without links"])
def test_an_install_holds_every_file(source, tmp_path, origin):
    expected, site = files(source / "causal_core"), tmp_path / "site"
    assert Path("tasks", "new", "__init__.py") in expected
    if origin == "sdist":
        python("-m", "hatchling", "build", "--target", "sdist", cwd=source)
        (source,) = (source / "dist").iterdir()
    elif origin == "checkout without links":
        # As git leaves them on Windows.
        for link in [path for path in source.glob("*/*") if path.is_symlink()]:
            target = link.readlink()
            link.unlink()
            link.write_text(str(target))
    python(*INSTALL, "--no-compile", "--target", site, source)
    assert files(site / "causal_core") == expected
    assert {path.name for path in site.iterdir() if "." not in path.name} == {"bin", "causal_core"}


def test_an_installed_copy_runs(source, tmp_path):
    site = tmp_path / "site"
    python(*INSTALL, "--target", site, source)
    there = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(site)}}
    assert str(site) in python("-c", "import causal_core.flows as f; print(f.__file__)", **there)
    command = site / "bin" / "gbcausal"
    python(command, "generate", "linear", "--rows", "2000", "--out", "x.csv", **there)
    assert "x3" in python(command, "discover", "x.csv", "--out", "out", "--direct", **there)
    assert (tmp_path / "out" / "report.html").exists()


def test_python_and_mypy_follow_an_editable_install(source, tmp_path):
    env = tmp_path / "env"
    venv.create(env, symlinks=True)
    site = sysconfig.get_path("purelib", "venv", {"base": env})
    python(*INSTALL, "--target", site, "--editable", source)
    script = (
        "from importlib.util import find_spec\n"
        "from causal_core.tasks.new import ANSWER\n"
        "print(ANSWER + 1, [name for name in ('data', 'flows', 'tasks') if find_spec(name)])\n"
    )
    its_python = env / "bin" / "python"
    assert subprocess.check_output([its_python, "-c", script], cwd=env, text=True) == "43 []\n"
    python("-m", "mypy", "--python-executable", its_python, "-c", script, cwd=env)
