"""Whether a file system has locks. Lustre without `flock` and NFS without `lockd` have none."""

from __future__ import annotations

import errno
import os
import sys
from pathlib import Path

_has_locks: dict[int, bool] = {}  # by device


def has_locks(path: Path) -> bool:
    """Ask the system, since SQLite reports "no locks available" as it does a file in use."""
    device = path.stat().st_dev
    if device not in _has_locks:
        _has_locks[device] = _can_lock(path)
    return _has_locks[device]


def _can_lock(path: Path) -> bool:
    if sys.platform == "win32":
        return True
    import fcntl

    # This stays open where locks work: closing it would drop those that SQLite holds on the file.
    descriptor = os.open(path, os.O_RDONLY)
    try:
        for step in (fcntl.LOCK_SH | fcntl.LOCK_NB, fcntl.LOCK_UN):
            fcntl.lockf(descriptor, step, 1)  # of the first byte, which SQLite never locks
    except OSError as error:
        if error.errno not in (errno.EAGAIN, errno.EACCES):
            os.close(descriptor)
            return False
    return True
