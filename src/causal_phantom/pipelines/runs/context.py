"""Parameters as checked models, with short messages for mistakes."""

from typing import Any

from kedro.framework.context import KedroContext
from kedro.framework.project import pipelines

from causal_phantom.pipelines.parameters import Parameters


class CheckedContext(KedroContext):
    @property
    def params(self) -> dict[str, Any]:
        raw = self.config_loader["parameters"]
        # Keys that a user's own nodes read are theirs to check.
        read = {
            name.removeprefix("params:").split(".")[0]
            for pipeline in pipelines.values()
            for name in pipeline.inputs()
            if name.startswith("params:")
        }
        theirs = {key: value for key, value in raw.items() if key in read and key not in Parameters.model_fields}
        return dict(Parameters.parse({key: value for key, value in raw.items() if key not in theirs})) | theirs
