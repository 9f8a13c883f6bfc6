"""Parameters as checked models, and a catalog that shows one run."""

from functools import cached_property
from typing import Any

from kedro.framework.context import KedroContext
from kedro.framework.project import pipelines
from kedro.io import DataCatalog
from kedro.io.core import generate_timestamp

from causal_phantom.kedro_ext.catalog import RunCatalog
from causal_phantom.kedro_ext.parameters import Parameters
from causal_phantom.kedro_ext.run_record import RUNS, Run, finished_runs


class CheckedContext(KedroContext):
    @cached_property
    def params(self) -> dict[str, Any]:
        raw = self.config_loader["parameters"]
        read = {
            name.removeprefix("params:").split(".")[0]
            for pipeline in pipelines.values()
            for name in pipeline.inputs()
            if name.startswith("params:")
        }
        # Keys that a user's own nodes read are theirs to check.
        theirs = {key: value for key, value in raw.items() if key in read and key not in Parameters.model_fields}
        ours = Parameters.parse({key: value for key, value in raw.items() if key not in theirs})
        return dict(ours) | theirs

    @property
    def catalog(self) -> RunCatalog:
        """For `kedro ipython` and notebooks, which Kedro gives a plain catalog whatever the settings say.

        It is pinned to the run that run.base names, or else to the latest that finished.
        """
        plain = super().catalog
        assert isinstance(plain, DataCatalog)
        catalog = RunCatalog(config_resolver=plain.config_resolver, save_version=generate_timestamp())
        for name in set(plain.keys()) - set(catalog.keys()):  # the parameters, and what hooks have added
            catalog[name] = plain.get(name)
        runs, wanted = self.project_path / RUNS, self.params["run"].base
        if run := Run.load(runs, wanted) if wanted else next(finished_runs(runs), None):
            catalog.pin(run, save_as=None)
        return catalog
