"""Progress bars, on standard error and only where someone is watching."""

from collections.abc import Iterable, Iterator
from multiprocessing import current_process
from typing import TypeVar

from rich.console import Console
from rich.progress import track

T = TypeVar("T")


def with_progress(items: Iterable[T], label: str, total: int | None = None) -> Iterator[T]:
    console = Console(stderr=True)
    watched = console.is_terminal and current_process().name == "MainProcess"  # workers would draw over each other
    yield from track(items, label, total, console=console, transient=True, disable=not watched)
