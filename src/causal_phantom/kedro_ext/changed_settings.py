"""A run that builds on another must not ignore a setting that only an earlier stage would act on."""

from collections.abc import Iterable

from kedro.pipeline import Node, Pipeline

from causal_phantom.core.errors import InputError
from causal_phantom.core.trees import Key, Tree, differing, leaves, merged, overlaps
from causal_phantom.kedro_ext.config_loader import packaged
from causal_phantom.kedro_ext.parameters import Parameters
from causal_phantom.kedro_ext.run_record import Run

# Each stage draws from a stream of its own, so a new seed for the later ones leaves the earlier ones valid.
_SEED: Key = ("seed",)


def settings_in_effect(run: Run, base: Run, running: Pipeline, everything: Pipeline, on_command_line: Tree) -> Tree:
    """Each stage's settings, from whichever run does or did it. Stops if the user now asks for others.

    A value that an earlier run got only on its command line need not be repeated.
    """
    read_now = _settings_read(running.nodes)
    kept = [node for node in everything.nodes if any(name in run.versions for name in node.outputs)]
    relied_on = _relied_on(running, everything)
    for node in kept:
        if node in relied_on:
            maker = Run.load(run.home.parent, next(run.versions[name] for name in node.outputs if name in run.versions))
            asked = _asked_for(run, maker, on_command_line) | read_now
            _refuse_changes(node, run, maker, asked)
            _refuse_changed_opt_outs(node, run, maker)
        else:  # nothing here depends on it, so a setting that a running node shares with it may change
            asked = {key for key in _asked_for(run, base, on_command_line) if not overlaps(key, read_now)}
            _refuse_changes(node, run, base, asked)

    # The manifest quotes these settings, so what `compare` or `evaluate` shares with the release stays as it was.
    behind_release = set(everything.to_outputs("manifest").nodes)
    frozen = _settings_read(behind_release.intersection(kept) - relied_on) - {_SEED}
    current = {key[0] for key in read_now if not overlaps(key, frozen)}
    return _complete(base.settings) | {name: value for name, value in run.settings.items() if name in current}


def _settings_read(nodes: Iterable[Node]) -> set[Key]:
    names = (name for node in nodes for name in node.inputs if name.startswith("params:"))
    return {tuple(name.removeprefix("params:").split(".")) for name in names}


def _relied_on(running: Pipeline, everything: Pipeline) -> set[Node]:
    """The nodes upstream of those being run, and the rest of any stage that is run only in part."""
    upstream = everything.to_nodes(*(node.name for node in running.nodes))
    stages = {node.namespace for node in running.nodes} - {None}
    siblings = [node for node in everything.nodes if node.namespace in stages]
    return {*upstream.nodes, *siblings} - set(running.nodes)


def _asked_for(run: Run, earlier: Run, on_command_line: Tree) -> set[Key]:
    """What is on this command line, and what was edited in the files since the earlier run."""
    defaults = packaged("parameters")
    return set(leaves(on_command_line)) | differing(merged(defaults, run.in_files), merged(defaults, earlier.in_files))


def _complete(settings: Tree) -> Tree:
    """With the defaults of the settings that an earlier version did not have."""
    return Parameters.parse(settings).model_dump(mode="json")


def _refuse_changes(node: Node, run: Run, earlier: Run, asked: set[Key]) -> None:
    read = _settings_read([node]) - {_SEED}
    for key in sorted(differing(run.settings, _complete(earlier.settings))):
        if overlaps(key, read) and overlaps(key, asked):
            raise InputError(
                f"The setting {'.'.join(key)} is not what run {earlier.id} used, and {_not_rerun(node)} "
                "or put the setting back."
            )


def _refuse_changed_opt_outs(node: Node, run: Run, earlier: Run) -> None:
    both_known = run.opt_out_checksum and earlier.opt_out_checksum
    if "params:deidentify.opt_out" in node.inputs and both_known and run.opt_out_checksum != earlier.opt_out_checksum:
        raise InputError(
            f"The list in deidentify.opt_out has changed since run {earlier.id}, and {_not_rerun(node)} "
            "so that everyone on it is left out."
        )


def _not_rerun(node: Node) -> str:
    return f"{node.name}, which reads it, is not being run. Run again from the stage {node.namespace or node.name},"
