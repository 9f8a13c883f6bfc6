"""Keeps real rows, models and seeds from the other users of a machine."""

import logging
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import RLock

logger = logging.getLogger(__name__)

_OTHERS = 0o077
UMASK_LOCK = RLock()
"""Threads share one umask, so whoever changes it or relies on it holds this."""


@contextmanager
def owner_only() -> Iterator[None]:
    """What is made inside is private from its first moment, whichever library makes it."""
    with UMASK_LOCK:
        usual = os.umask(_OTHERS)
        try:
            yield
        finally:
            os.umask(usual)


def restrict(path: Path) -> None:
    """For what exists already. Only for files and folders that are ours."""
    try:
        if path.exists() and (mode := stat.S_IMODE(path.stat().st_mode)) & _OTHERS:
            path.chmod(mode & ~_OTHERS)
    except OSError:  # another user's, or on a share without modes
        logger.warning("'%s' could not be made private. Check who else can read it.", path)


def private_folder(path: Path) -> Path:
    """Its parents get the usual modes, since release/ may lie in them."""
    path.mkdir(mode=0o700, parents=True, exist_ok=True)
    restrict(path)
    return path
