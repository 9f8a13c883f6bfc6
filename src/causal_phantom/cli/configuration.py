"""The settings of a command: those of --config, then the options, then --set."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import yaml
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from causal_phantom.core.errors import InputError
from causal_phantom.core.trees import Tree, merged

_COLUMN_LISTS = {"drop", "post_treatment", "identifiers", "carried", "before_treatment", "keep"}


def read_config(path: Path | None) -> Tree:
    if path is None:
        return {}
    try:
        tree = OmegaConf.to_container(OmegaConf.load(path))
    except (yaml.YAMLError, OmegaConfBaseException, UnicodeDecodeError) as error:
        raise InputError(f"Cannot read '{path}': {error}") from None
    if not isinstance(tree, dict):
        raise InputError(f"'{path}' must hold settings as keys and values, as conf/local/parameters.yml does.")
    return tree  # type: ignore[return-value]


def with_overrides(settings: Tree, overrides: Iterable[str]) -> Tree:
    """--set replaces a value. Lists of columns in several --set add up, since each may settle another doubt."""
    given: Tree = {}
    for override in overrides:
        try:
            if "=" not in override:
                raise ValueError
            given = combined(given, OmegaConf.to_container(OmegaConf.from_dotlist([override])))  # type: ignore[arg-type]
        except ValueError, yaml.YAMLError, OmegaConfBaseException:
            raise InputError(f"Cannot read --set {override}. Write KEY=VALUE, with the value in YAML.") from None
    return merged(settings, given, keep_markers=True)


def combined(first: Tree, second: Tree) -> Tree:
    """Like a merge, but a list of columns is added to."""
    result = dict(first)
    for key, value in second.items():
        if isinstance(value, dict) and isinstance(first.get(key), dict):
            value = combined(first[key], value)
        elif key in _COLUMN_LISTS and isinstance(value, list) and isinstance(first.get(key), list):
            value = list(dict.fromkeys([*first[key], *value]))
        result[key] = value
    return result


def table_settings(config: Path | None, table: Path, roles: dict[str, Any], overrides: Iterable[str]) -> Tree:
    if not table.is_file():
        raise InputError(f"The file '{table}' does not exist.")
    budget = {key: value for key in ("epsilon", "delta") if (value := roles.pop(key, None)) is not None}
    options = {
        "source": "table",
        "table": {
            "path": str(table),
            "roles": {key: value for key, value in roles.items() if value not in (None, "", [])},
        },
    }
    settings = with_overrides(
        combined(read_config(config), options | ({"privacy": budget} if budget else {})), overrides
    )
    if "delta" in budget and settings["privacy"].get("epsilon") is None:
        raise InputError("--delta needs --epsilon.")
    given = settings["table"].get("roles") or {}
    if absent := [f"--{role}" for role in ("treatment", "control", "outcome") if given.get(role) is None]:
        raise InputError(f"Missing option {', '.join(absent)}. It can also be given in --config, under table.roles.")
    return settings


def refuse_overwriting(target: Path | None, *inputs: Path | None) -> None:
    """An input may be a folder, such as a release, into which nothing may be written."""
    for source in filter(None, inputs):
        if target and (
            target.resolve().is_relative_to(source.resolve()) or (target.exists() and target.samefile(source))
        ):
            raise InputError(f"Writing '{target}' would change the input '{source}'. Choose another name.")
