"""Decides which run this is: a new one, one that builds on an earlier run, or one that resumes."""

import hashlib
import json
import logging
from pathlib import Path

from kedro.pipeline import Pipeline

from causal_phantom.core.errors import InputError
from causal_phantom.core.seeds import secret_seed
from causal_phantom.pipelines.parameters import Parameters
from causal_phantom.pipelines.runs.record import Run, earlier_runs, new_run_id
from causal_phantom.release.manifest import checksum

logger = logging.getLogger(__name__)


def fingerprint(parameters: Parameters, pipeline: Pipeline) -> str:
    """Of the settings, the nodes and the contents of the input files."""
    named = [parameters.table.path, parameters.events.path, parameters.deidentify.opt_out, parameters.audit.population]
    named += [path for paths in parameters.compare.files.values() for path in paths]
    paths = [Path(name) for name in named if name]
    files = [
        file for path in paths for file in (sorted(path.rglob("*")) if path.is_dir() else [path]) if file.is_file()
    ]
    parts = [
        parameters.model_dump(mode="json", exclude={"run"}),
        sorted(node.name for node in pipeline.nodes),
        *map(checksum, files),
    ]
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()


def plan_run(runs: Path, parameters: Parameters, pipeline: Pipeline, versioned: set[str], everything: Pipeline) -> Run:
    wanted, mark = parameters.run, fingerprint(parameters, pipeline)
    if resumed := _to_resume(runs, wanted.resume, mark):
        logger.info("Resuming run %s.", resumed.id)
        return resumed

    run_id = new_run_id()
    run = Run(
        id=run_id,
        home=runs / run_id,
        folder=Path(wanted.out).resolve() if wanted.out else runs / run_id,
        seed=secret_seed() if parameters.seed is None else parameters.seed,
        secret=secret_seed() if parameters.deidentify.secret is None else parameters.deidentify.secret,
        fingerprint=mark,
        settings=parameters.model_dump(mode="json"),
    )
    needed = pipeline.inputs() & versioned
    if not needed:
        logger.info("Run %s.", run.id)
        return run

    base = _base(runs, wanted.base, needed)
    logger.info("Run %s builds on run %s.", run.id, base.id)
    # What follows from a dataset that is made anew here would no longer match it.
    remade = pipeline.all_outputs()
    used = remade & everything.all_inputs()
    stale = remade | (everything.from_inputs(*used).all_outputs() if used else set())
    if skipped := needed & stale:
        raise InputError(f"These stages would mix runs: run the one that makes {', '.join(sorted(skipped))} with them.")
    run.versions = {name: version for name, version in base.versions.items() if name not in stale}
    read = {name.removeprefix("params:") for name in pipeline.inputs()}
    run.settings = base.settings | {key: value for key, value in run.settings.items() if key in read}
    if parameters.seed is None:
        run.seed = base.seed
    if "private_report" in run.versions and not wanted.out:
        run.folder = base.folder  # a leaderboard belongs beside the release that it is about
    return run


def _to_resume(runs: Path, wanted: str | None, mark: str) -> Run | None:
    if wanted in (None, "auto"):
        matching = [run for run in (earlier_runs(runs) if wanted else []) if run.fingerprint == mark]
        return matching[0] if matching and matching[0].status == "unfinished" else None
    run = Run.load(runs, str(wanted))
    if run.status != "unfinished":
        raise InputError(f"Run '{run.id}' has finished, so there is nothing to resume.")
    if run.fingerprint != mark:
        raise InputError(f"Run '{run.id}' cannot resume: its pipeline, settings or input files have changed.")
    return run


def _base(runs: Path, wanted: str | None, needed: set[str]) -> Run:
    candidates = (
        [Run.load(runs, wanted)] if wanted else [run for run in earlier_runs(runs) if run.status != "unfinished"]
    )
    for run in candidates:
        if needed <= set(run.versions):
            return run
    where = f"Run '{wanted}' lacks" if wanted else "No finished run has"
    raise InputError(f"{where} what this pipeline needs ({', '.join(sorted(needed))}). Run synthesize first.")
