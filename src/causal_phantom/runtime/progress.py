"""Signs of life, on standard error and only where someone is watching."""

import logging
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from multiprocessing import current_process

from rich.console import Console
from rich.progress import Progress, SpinnerColumn, TimeElapsedColumn, track


def _unwatched(console: Console) -> bool:
    return not console.is_terminal or current_process().name != "MainProcess"  # workers would draw over each other


def with_progress[T](items: Iterable[T], label: str, total: int | None = None) -> Iterator[T]:
    console = Console(stderr=True)
    yield from track(items, label, total, console=console, transient=True, disable=_unwatched(console))


@contextmanager
def working(label: str) -> Iterator[None]:
    """For a step whose length is not known."""
    console = Console(stderr=True)
    columns = (SpinnerColumn(), label, TimeElapsedColumn())
    with Progress(*columns, console=console, transient=True, disable=_unwatched(console)) as progress:
        progress.add_task(label, total=None)
        yield


@contextmanager
def quietly() -> Iterator[None]:
    """For a rehearsal, whose messages would be taken for those of the real thing."""
    before = logging.root.manager.disable
    logging.disable(logging.WARNING)
    try:
        yield
    finally:
        logging.disable(before)
