"""Binds each Kedro run to one run record."""

import os
import shutil
from contextlib import suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from kedro.framework.hooks import hook_impl
from kedro.framework.project import pipelines
from kedro.io import DatasetError
from kedro.pipeline import Pipeline
from kedro.pipeline.node import Node

from causal_phantom.core.errors import InputError, PhantomError, ReleaseBlockedError
from causal_phantom.pipelines.graph import stages
from causal_phantom.pipelines.parameters import Parameters
from causal_phantom.pipelines.runs.catalog import RunCatalog
from causal_phantom.pipelines.runs.checks import check_early
from causal_phantom.pipelines.runs.planning import plan_run
from causal_phantom.release.writer import refuse_existing
from causal_phantom.sources.settings import Login

RUNS = Path("data", "runs")


class RunHooks:
    @hook_impl
    def after_catalog_created(self, catalog: RunCatalog, conf_creds: dict[str, Any]) -> None:
        """As a function, so that no description of the catalog can show a password."""

        def login(name: str) -> Login | None:
            return Login.parse(conf_creds[name], f"credentials.{name}") if name in conf_creds else None

        catalog["logins"] = login

    @hook_impl
    def before_pipeline_run(self, run_params: dict[str, Any], pipeline: Pipeline, catalog: RunCatalog) -> None:
        if not isinstance(catalog, RunCatalog):
            raise InputError(
                "ParallelRunner cannot pin versions. Use the default runner: the nodes use every core already."
            )
        if run_params["load_versions"]:
            raise InputError("--load-versions would mix runs. Build on one earlier run with --params run.base=ID.")
        loaded = catalog.load("parameters")
        parameters = Parameters.model_construct(**{key: loaded[key] for key in Parameters.model_fields})
        check_early(parameters, pipeline)
        if parameters.run.resume and not run_params["only_missing_outputs"]:
            raise InputError("To resume a run, add --only-missing-outputs.")

        runs, self._versioned = Path(run_params["project_path"]) / RUNS, catalog.versioned()
        self._run = run = plan_run(runs, parameters, pipeline, self._versioned, _every_node())
        # A run that was killed just after publishing finds its own release, which `publish` recognises.
        if "manifest" in pipeline.all_outputs() and run.versions.get("datasheet") != run.id:
            refuse_existing(run.folder / "release")
        self._lock = FileLock(run.private / ".lock", timeout=0)
        try:
            self._lock.acquire()
        except Timeout:
            raise InputError(
                f"Another run is writing to '{run.folder}'. Wait for it, or choose another folder."
            ) from None
        for name in (pipeline.all_outputs() & self._versioned) - set(run.versions):
            catalog.discard(name, run.id)
        catalog.pin(run.id, run.versions)
        catalog.save("params:run", run)
        self._saved: set[str] = set()
        try:
            run.save()
        except OSError as error:  # Kedro calls no hook for an error in this one
            self.on_pipeline_error(error)
            raise

    @hook_impl
    def after_dataset_saved(self, dataset_name: str, node: Node) -> None:
        self._saved.add(dataset_name)
        if self._saved >= set(node.outputs):  # a node counts as done only with all of its outputs
            self._run.versions |= dict.fromkeys(self._versioned & set(node.outputs), self._run.id)
            self._run.save()

    @hook_impl
    def after_pipeline_run(self) -> None:
        self._run.status = "completed"
        self._finish()

    @hook_impl
    def on_pipeline_error(self, error: Exception) -> None:
        if isinstance(error, ReleaseBlockedError):
            self._run.status = "blocked"
        with suppress(OSError):  # on a full disk the record is the last one that was whole, which is right
            self._finish()
        cause: BaseException = error
        while isinstance(cause, DatasetError) and cause.__cause__:  # Kedro wraps what is raised while saving
            cause = cause.__cause__
        if isinstance(cause, PhantomError):
            raise cause
        if isinstance(cause, OSError) and cause.errno:
            place = f" ('{cause.filename}')" if cause.filename else ""
            raise PhantomError(
                f"The run stopped: {os.strerror(cause.errno).lower()}{place}. Nothing is lost. To go on, repeat the "
                f"phantom command, or add to kedro run: --only-missing-outputs --params run.resume={self._run.id}"
            ) from None

    def _finish(self) -> None:
        try:
            self._run.save()
            if self._run.versions.get("private_report") == self._run.id:
                shutil.copyfile(self._run.home / "run.json", self._run.private / "run.json")
        finally:
            self._lock.release()


def _every_node() -> Pipeline:
    """The built-in stages and the user's own nodes, but for those that replace another."""
    nodes, made = [], set[str]()
    for node in (node for pipeline in (*stages().values(), *pipelines.values()) for node in pipeline.nodes):
        if made.isdisjoint(node.outputs) and node not in nodes:
            nodes.append(node)
            made.update(node.outputs)
    return Pipeline(nodes)
