"""The `phantom` command."""

import click

from causal_phantom.cli.commands import main

__all__ = ["cli", "main"]

# Kedro looks in this module for a project's own `kedro` commands, and insists on finding a group.
cli = click.Group()
