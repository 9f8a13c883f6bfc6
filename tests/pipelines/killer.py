"""python killer.py OUT ARGUMENTS: runs `phantom` again and again, killing it once at each node, until it finishes.

It prints where it killed. Each attempt is a fork, which spares the imports.
"""

import os
import signal
import sys
from pathlib import Path

import torch._dynamo  # noqa: F401

from causal_phantom import load_release
from causal_phantom.cli import main
from causal_phantom.kedro_ext.catalog import RunCatalog
from causal_phantom.pipeline_registry import register_pipelines
from causal_phantom.release import publishing

out = Path(sys.argv[1])
makers = {name: node.name for node in register_pipelines()["synthesize"].nodes for name in node.outputs}


def die_once(place):
    if not (out / f"killed at {place}").exists():
        (out / f"killed at {place}").touch()
        print(place, flush=True)
        os.kill(os.getpid(), signal.SIGKILL)


def save_and_die(catalog, name, data, save=RunCatalog.save):
    save(catalog, name, data)
    if name in makers:
        die_once(makers[name])


RunCatalog.save = save_and_die
check = publishing.check_against_audit
publishing.check_against_audit = lambda *arguments: die_once("publishing") or check(*arguments)

while child := os.fork():
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    if (out / "release").exists():
        load_release(out)  # whole, or not there at all
    if status != -signal.SIGKILL:
        sys.exit(status)
main(sys.argv[2:], standalone_mode=False)
os._exit(0)  # an ordinary exit would wait for threads that the fork left behind
