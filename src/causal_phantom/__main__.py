"""python -m causal_phantom, for where the `phantom` command is not on the PATH."""

from causal_phantom.cli import main

main(prog_name="phantom")
