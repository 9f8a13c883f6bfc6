"""Runs a pipeline outside a Kedro project, with the configuration that ships in the package."""

import os
from pathlib import Path
from typing import Any

from causal_phantom.core.errors import InputError
from causal_phantom.core.packaged import packaged_conf
from causal_phantom.core.trees import merged


def _literal(value: Any) -> Any:
    """A column or a path with ${ in it is text, not a reference to another setting."""
    if isinstance(value, dict):
        return {key: _literal(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_literal(item) for item in value]
    return value.replace("${", r"\${") if isinstance(value, str) else value


def run_pipeline(names: str, out: Path, parameters: dict[str, Any]) -> None:
    """The catalog lives under out/private. An interrupted run with the same settings and inputs resumes."""
    os.environ["KEDRO_LOGGING_CONFIG"] = str(packaged_conf() / "logging.yml")
    from kedro.framework.project import configure_project
    from kedro.framework.session import KedroSession

    if out.exists() and not out.is_dir():
        raise InputError(f"'{out}' is a file, not a folder.")
    configure_project("causal_phantom")
    settings = _literal(merged({"run": {"out": str(out), "resume": "auto"}}, parameters, keep_markers=True))
    with KedroSession.create(out / "private", False, "base", settings, str(packaged_conf())) as session:
        assert isinstance(session, KedroSession)
        session.run(pipeline_names=names.split(","), only_missing_outputs=True)
