"""Decides which run this is: a new one, one that builds on an earlier run, or one that resumes."""

import hashlib
import json
import logging
from pathlib import Path
from typing import NamedTuple

from kedro.framework.project import pipelines
from kedro.pipeline import Pipeline

from causal_phantom.core.errors import InputError
from causal_phantom.core.seeds import secret_seed
from causal_phantom.core.trees import Tree
from causal_phantom.kedro_ext.changed_settings import settings_in_effect
from causal_phantom.kedro_ext.parameters import Parameters
from causal_phantom.kedro_ext.privacy_checks import ANSWERS
from causal_phantom.kedro_ext.run_record import Run, earlier_runs, finished_runs, new_run_id
from causal_phantom.pipeline_registry import register_pipelines
from causal_phantom.release.manifest import checksum

logger = logging.getLogger(__name__)


class Request(NamedTuple):
    parameters: Parameters
    pipeline: Pipeline
    in_files: Tree
    """What the user's own files set."""
    on_command_line: Tree


def plan_run(runs: Path, request: Request, versioned: set[str]) -> Run:
    mark = _fingerprint(request.parameters, request.pipeline)
    if resumed := _run_to_resume(runs, request.parameters.run.resume, mark):
        logger.info("Resuming run %s.", resumed.id)
        return resumed

    run = _new_run(runs, request, mark)
    if needed := request.pipeline.inputs() & versioned:
        base = _base_run(runs, request.parameters.run.base, needed)
        logger.info("Run %s builds on run %s.", run.id, base.id)
        _build_on(base, run, request, needed)
    else:
        logger.info("Run %s.", run.id)
    _check_outside_tables(request)
    return run


def _fingerprint(parameters: Parameters, pipeline: Pipeline) -> str:
    """Of the settings, the nodes and the contents of the input files."""
    named = [parameters.table.path, parameters.events.path, parameters.deidentify.opt_out, parameters.audit.population]
    named += parameters.cohort.atlas_files()
    named += [path for paths in parameters.compare.files.values() for path in paths]
    files: list[Path] = []
    for path in (Path(name) for name in named if name):
        files += sorted(path.rglob("*")) if path.is_dir() else [path]
    parts = [
        parameters.model_dump(mode="json", exclude={"run"}),
        sorted(node.name for node in pipeline.nodes),
        [checksum(file) for file in files if file.is_file()],
    ]
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()


def _run_to_resume(runs: Path, wanted: str | None, mark: str) -> Run | None:
    if wanted is None:
        return None
    if wanted == "auto":
        latest = next((run for run in earlier_runs(runs) if run.fingerprint == mark), None)
        return latest if latest and latest.status == "unfinished" else None
    run = Run.load(runs, wanted)
    if run.status != "unfinished":
        raise InputError(f"Run '{run.id}' has finished, so there is nothing to resume.")
    if run.fingerprint != mark:
        raise InputError(f"Run '{run.id}' cannot resume: its pipeline, settings or input files have changed.")
    return run


def _new_run(runs: Path, request: Request, mark: str) -> Run:
    parameters, run_id = request.parameters, new_run_id()
    opt_out = Path(parameters.deidentify.opt_out or "")
    return Run(
        id=run_id,
        home=runs / run_id,
        folder=Path(parameters.run.out).resolve() if parameters.run.out else runs / run_id,
        seed=secret_seed() if parameters.seed is None else parameters.seed,
        secret=secret_seed() if parameters.deidentify.secret is None else parameters.deidentify.secret,
        fingerprint=mark,
        settings=parameters.model_dump(mode="json"),
        in_files=request.in_files,
        opt_out_checksum=checksum(opt_out) if opt_out.is_file() else None,
    )


def _base_run(runs: Path, wanted: str | None, needed: set[str]) -> Run:
    # Answers that have been paid for must not be lost to a mistake in a later stage.
    usable = earlier_runs(runs) if needed == {ANSWERS} else finished_runs(runs)
    for run in [Run.load(runs, wanted)] if wanted else usable:
        if needed <= set(run.versions):
            return run
    where = f"Run '{wanted}' lacks" if wanted else "No finished run has"
    earlier = "the stage audit too, or all of synthesize" if "candidate_release" in needed else "synthesize first"
    earlier = "synthesize with --epsilon first" if ANSWERS in needed else earlier
    raise InputError(f"{where} what this pipeline needs ({', '.join(sorted(needed))}). Run {earlier}.")


def _build_on(base: Run, run: Run, request: Request, needed: set[str]) -> None:
    everything = _every_node(request.pipeline)
    # What follows from a dataset that is made anew here would no longer match it.
    remade = request.pipeline.all_outputs()
    used = remade & everything.all_inputs()
    stale = remade | (everything.from_inputs(*used).all_outputs() if used else set())
    if skipped := needed & stale:
        raise InputError(f"These stages would mix runs: run the one that makes {', '.join(sorted(skipped))} with them.")
    run.versions = {name: version for name, version in base.versions.items() if name not in stale}
    # A comparison must be charged to the cohort's ledger, also if only the earlier command named it.
    asked = request.parameters.privacy.model_dump(mode="json", exclude_defaults=True)
    privacy = run.settings["privacy"] = run.settings["privacy"] | base.settings.get("privacy", {}) | asked
    run.settings = settings_in_effect(run, base, request.pipeline, everything, request.on_command_line)
    run.settings["privacy"] = privacy
    if request.parameters.seed is None:
        run.seed = base.seed
    if "private_report" in run.versions and not request.parameters.run.out:
        run.folder = base.folder  # a leaderboard belongs beside the release that it is about


def _every_node(running: Pipeline) -> Pipeline:
    """The project's whole graph. Where two nodes make one dataset, the one that is being run stands for both."""
    nodes, made = [], set[str]()
    for pipeline in (running, *register_pipelines().values(), *pipelines.values()):
        for node in pipeline.nodes:
            if made.isdisjoint(node.outputs) and node not in nodes:
                nodes.append(node)
                made.update(node.outputs)
    return Pipeline(nodes)


def _check_outside_tables(request: Request) -> None:
    parameters = request.parameters
    splits_anew = {"train", "comparison"} <= request.pipeline.all_outputs() and parameters.seed is None
    if parameters.compare.files and splits_anew:
        raise InputError(
            "compare.files must have been made from private/comparison_rows.parquet of an earlier comparison. Set "
            "seed to that comparison's, so that this one has the same rows."
        )
