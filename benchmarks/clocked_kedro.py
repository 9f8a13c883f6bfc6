"""The `kedro` command, which also writes to work.txt the seconds that its nodes spent on anything but imports."""

import atexit
import importlib._bootstrap
import time
from pathlib import Path

from kedro.framework.cli import main
from kedro.pipeline import Node

stack, work = [], [0.0]


def clocked(function, sign):
    def call(*arguments):
        counts, start = stack == ([] if sign > 0 else [1]), time.perf_counter()
        stack.append(sign)
        try:
            return function(*arguments)
        finally:
            stack.pop()
            work[0] += counts * sign * (time.perf_counter() - start)

    return call


Node.run = clocked(Node.run, 1)
importlib._bootstrap._find_and_load = clocked(importlib._bootstrap._find_and_load, -1)
atexit.register(lambda: Path("work.txt").write_text(str(work[0])))
main()
