"""Parameters as checked models, with short messages for mistakes."""

from typing import Any

from kedro.framework.context import KedroContext
from kedro.framework.project import pipelines
from omegaconf.errors import OmegaConfBaseException
from yaml import YAMLError

from causal_phantom.core.errors import InputError
from causal_phantom.pipelines.parameters import Parameters


class CheckedContext(KedroContext):
    def _get_config_credentials(self) -> dict[str, Any]:
        try:
            return super()._get_config_credentials()
        except Exception:  # a parser's message would quote the password
            raise InputError(
                r"Cannot read credentials.yml. Put each value in single quotes, and write ${ as \${."
            ) from None

    @property
    def params(self) -> dict[str, Any]:
        try:
            raw = self.config_loader["parameters"]
        except (YAMLError, OmegaConfBaseException, ValueError) as error:
            raise InputError(f"Cannot read the parameters: {error}") from None
        # Keys that a user's own nodes read are theirs to check.
        read = {
            name.removeprefix("params:").split(".")[0]
            for pipeline in pipelines.values()
            for name in pipeline.inputs()
            if name.startswith("params:")
        }
        theirs = {key: value for key, value in raw.items() if key in read and key not in Parameters.model_fields}
        return dict(Parameters.parse({key: value for key, value in raw.items() if key not in theirs})) | theirs
