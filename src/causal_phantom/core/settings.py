"""The base of every settings model."""

from collections.abc import Mapping
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, ValidationError

from causal_phantom.core.errors import InputError
from causal_phantom.core.paths import local_only

LocalPath = Annotated[str, AfterValidator(local_only)]


class Settings(BaseModel):
    """Refuses unknown keys, so that a misspelt setting cannot pass for a default."""

    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True, allow_inf_nan=False)

    @classmethod
    def parse(cls, values: Mapping[str, Any], prefix: str = "") -> Self:
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            raise InputError(" ".join(_describe(item, prefix) for item in error.errors())) from None


def _describe(error: Mapping[str, Any], prefix: str) -> str:
    key = ".".join(str(part) for part in (prefix, *error["loc"]) if part != "")
    if error["type"] == "extra_forbidden":
        return f"Unknown setting '{key}'."
    reason = error["msg"].removeprefix("Value error, ").rstrip(".")
    return f"Setting '{key}': {reason}." if key else f"{reason}."
