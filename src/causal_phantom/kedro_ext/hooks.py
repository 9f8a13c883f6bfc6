"""Binds each Kedro run to one run record."""

import os
import shutil
from contextlib import suppress
from typing import Any

from filelock import FileLock, Timeout
from kedro.framework.context import KedroContext
from kedro.framework.hooks import hook_impl
from kedro.io import DatasetError
from kedro.pipeline import Node, Pipeline

from causal_phantom.core.errors import InputError, PhantomError, ReleaseBlockedError
from causal_phantom.kedro_ext.catalog import RunCatalog
from causal_phantom.kedro_ext.config_loader import LayeredConfigLoader
from causal_phantom.kedro_ext.delivery import deliver, deliver_borrowed
from causal_phantom.kedro_ext.earlier_files import restrict_earlier_files
from causal_phantom.kedro_ext.early_checks import check_early
from causal_phantom.kedro_ext.parameters import Parameters
from causal_phantom.kedro_ext.planning import Request, plan_run
from causal_phantom.kedro_ext.privacy_checks import ANSWERS
from causal_phantom.kedro_ext.run_record import RUNS, Run
from causal_phantom.release.publishing import refuse_existing
from causal_phantom.sources.settings import Login


class RunHooks:
    @hook_impl
    def after_context_created(self, context: KedroContext) -> None:
        self._project = context.project_path
        self._config = context.config_loader

    @hook_impl
    def after_catalog_created(self, catalog: RunCatalog, conf_creds: dict[str, Any]) -> None:
        def login(name: str) -> Login | None:
            return Login.parse(conf_creds[name], f"credentials.{name}") if name in conf_creds else None

        catalog.save("logins", login)  # a function, so that no description of the catalog can show a password

    @hook_impl
    def before_pipeline_run(self, run_params: dict[str, Any], pipeline: Pipeline, catalog: RunCatalog) -> None:
        parameters = _checked_parameters(run_params, pipeline, catalog)
        assert isinstance(self._config, LayeredConfigLoader)
        request = Request(parameters, pipeline, self._config.parameters_in_files(), run_params["runtime_params"])
        self._catalog, self._saved = catalog, set[str]()
        self._run = run = plan_run(self._project / RUNS, request, catalog.versioned())
        # A run that was killed just after publishing finds its own release, which `publish` recognises.
        if "published_release" in pipeline.all_outputs() and run.versions.get("datasheet") != run.id:
            refuse_existing(run.release)

        new_folder = not (run.folder / "private").exists()
        self._lock = _locked(run)
        restrict_earlier_files(self._project, catalog, pipeline.all_outputs())
        for name in (pipeline.all_outputs() & catalog.versioned()) - set(run.versions):
            catalog.discard(name, run.id)
        catalog.pin(run, save_as=run.id)
        _settle_parameters(catalog, run)
        try:
            run.save()
            if new_folder:
                deliver_borrowed(catalog, run)
        except OSError as error:  # Kedro calls no hook for an error in this one
            self.on_pipeline_error(error)
            raise

    @hook_impl
    def after_dataset_saved(self, dataset_name: str, node: Node) -> None:
        deliver(self._catalog, dataset_name, self._run)
        self._saved.add(dataset_name)
        if self._saved >= set(node.outputs):  # a node counts as done only with all of its outputs
            self._run.versions |= dict.fromkeys(self._catalog.versioned() & set(node.outputs), self._run.id)
            self._run.save()

    @hook_impl
    def after_pipeline_run(self) -> None:
        self._run.status = "completed"
        self._finish()

    @hook_impl
    def on_pipeline_error(self, error: Exception) -> None:
        cause: BaseException = error
        while isinstance(cause, DatasetError) and cause.__cause__:  # Kedro wraps what is raised while saving
            cause = cause.__cause__
        if isinstance(cause, ReleaseBlockedError):
            self._run.status = "blocked"
            if (report := self._run.private / "report.html").exists():
                cause = ReleaseBlockedError(f"{cause.message}\nSee {report}")
        if isinstance(cause, InputError) and self._run.versions.get(ANSWERS) == self._run.id:
            cause = InputError(
                f"{cause.message}\nThe noisy answers are saved. To go on with other settings and spend nothing more, "
                "use phantom rebuild, or the pipeline rebuild."
            )
        with suppress(OSError):  # on a full disk the record is the last one that was whole, which is right
            self._finish()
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
                shutil.copy(self._run.home / "run.json", self._run.private / "run.json")
        finally:
            self._lock.release()


def _checked_parameters(run_params: dict[str, Any], pipeline: Pipeline, catalog: RunCatalog) -> Parameters:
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
    return parameters


def _locked(run: Run) -> FileLock:
    lock = FileLock(run.private / ".lock", timeout=0)
    try:
        lock.acquire()
    except Timeout:
        raise InputError(f"Another run is writing to '{run.folder}'. Wait for it, or choose another folder.") from None
    return lock


def _settle_parameters(catalog: RunCatalog, run: Run) -> None:
    """Fill in the seeds that were left to chance, and the settings of the stages that an earlier run did."""
    catalog.save("params:seed", run.seed)
    catalog.save("params:deidentify.secret", run.secret)
    in_effect = Parameters.parse(run.settings)
    catalog.save("params:privacy", in_effect.privacy)
    catalog.save("parameters", catalog.load("parameters") | dict(in_effect))
