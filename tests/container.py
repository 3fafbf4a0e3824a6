"""The walls of a container, from Linux namespaces, which an ordinary user may make too."""

import shutil
import subprocess

import pytest

_UNSHARE = ["unshare", "--user", "--map-root-user", "--mount"]
# A user with no entry in /etc/passwd, and no privileges.
_STRANGER = "unshare --user --map-user=54321 --map-group=54321"


def contained(mounts, command, status=0, **options):
    """What ``command`` printed, run as a stranger after the shell lines ``mounts``."""
    if not shutil.which("unshare") or _run("mount -t tmpfs none /mnt", ["true"]).returncode:
        pytest.skip("needs Linux user namespaces")
    done = _run(mounts, command, **options)
    assert done.returncode == status, done.stderr
    return done


def _run(mounts, command, **options):
    script = f'{mounts}\ncd "$PWD"\nexec {_STRANGER} "$@"'
    return subprocess.run(
        [*_UNSHARE, "sh", "-ec", script, "sh", *map(str, command)],
        capture_output=True,
        text=True,
        **options,
    )
