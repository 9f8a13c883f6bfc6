"""Runs a pipeline outside a Kedro project, with the configuration that ships in the package."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import yaml
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from causal_phantom.core.errors import InputError
from causal_phantom.core.packaged import packaged_conf


def with_overrides(parameters: dict[str, Any], overrides: Iterable[str]) -> dict[str, Any]:
    merged = OmegaConf.create(_literal(parameters))
    for override in overrides:
        try:
            if "=" not in override:
                raise ValueError
            merged.merge_with_dotlist([override])
        except (ValueError, yaml.YAMLError, OmegaConfBaseException):
            raise InputError(f"Cannot read --set {override}. Write KEY=VALUE, with the value in YAML.") from None
    return OmegaConf.to_container(merged)  # type: ignore[return-value]


def _literal(value: Any) -> Any:
    """A column or a path with ${ in it is text, not a reference to another setting."""
    if isinstance(value, dict):
        return {key: _literal(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_literal(item) for item in value]
    return value.replace("${", r"\${") if isinstance(value, str) else value


def run_pipeline(names: str, out: Path, parameters: dict[str, Any], overrides: Iterable[str] = ()) -> None:
    """The catalog lives under out/private. An interrupted run with the same settings and inputs resumes."""
    os.environ["KEDRO_LOGGING_CONFIG"] = str(packaged_conf() / "logging.yml")
    from kedro.framework.project import configure_project
    from kedro.framework.session import KedroSession

    if out.exists() and not out.is_dir():
        raise InputError(f"'{out}' is a file, not a folder.")
    configure_project("causal_phantom")
    settings = with_overrides(parameters | {"run": {"out": str(out), "resume": "auto"}}, overrides)
    with KedroSession.create(out / "private", False, "base", settings, str(packaged_conf())) as session:
        assert isinstance(session, KedroSession)
        session.run(pipeline_names=names.split(","), only_missing_outputs=True)
