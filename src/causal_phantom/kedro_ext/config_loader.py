"""A project's configuration on top of the packaged one, so that a project holds only its user's own settings."""

import copy
from functools import cache
from pathlib import Path
from typing import Any

from kedro.config import MissingConfigException, OmegaConfigLoader
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException
from yaml import YAMLError

from causal_phantom.core.errors import InputError, OutdatedProjectError
from causal_phantom.core.packaged import packaged_conf
from causal_phantom.core.trees import REMOVED, Tree, merged

_OUTDATED_DATASETS = "causal_phantom.pipelines.datasets."


def read_yaml(path: Path) -> Tree:
    """As Kedro reads it, but with references such as ${globals:name} left as they are."""
    return OmegaConf.to_container(OmegaConf.load(path))  # type: ignore[return-value]


@cache
def _packaged(kind: str) -> Tree:
    tree: Tree = {}
    for path in sorted((packaged_conf() / "base").glob(f"{kind}*.yml")):
        tree = merged(tree, read_yaml(path))
    return {name: value for name, value in tree.items() if not name.startswith("_")}


def packaged(kind: str) -> Tree:
    """The packaged "parameters" or "catalog"."""
    return copy.deepcopy(_packaged(kind))


class LayeredConfigLoader(OmegaConfigLoader):
    def __getitem__(self, key: str) -> dict[str, Any]:
        if key == "parameters":
            return self._parameters()
        if key == "catalog":
            return self._catalog()
        if key == "credentials":
            return self._credentials()
        return super().__getitem__(key)

    @property
    def _reads_packaged_files(self) -> bool:
        """In a checkout of this repository, and under the `phantom` command."""
        return Path(self.conf_source).resolve() == packaged_conf().resolve()

    def _own(self, key: str) -> Tree:
        try:
            return super().__getitem__(key)
        except MissingConfigException:
            return {}
        except (YAMLError, OmegaConfBaseException, ValueError) as error:
            raise InputError(f"Cannot read the {key}: {error}") from None

    def _parameters(self) -> Tree:
        below = {} if self._reads_packaged_files else packaged("parameters")
        # Kedro merges the command line only into files, and a project need not have any.
        return merged(below, self._own("parameters") or self.runtime_params or {})

    def _catalog(self) -> Tree:
        """An entry with a type replaces the packaged one, as in any Kedro environment. One without amends it."""
        catalog = {} if self._reads_packaged_files else packaged("catalog")
        for name, entry in self._own("catalog").items():
            if entry == REMOVED:
                catalog.pop(name, None)
            elif isinstance(entry, dict) and "type" not in entry:
                catalog[name] = merged(catalog.get(name, {}), entry)
            elif isinstance(entry, dict) and str(entry["type"]).startswith(_OUTDATED_DATASETS):
                raise OutdatedProjectError
            else:
                catalog[name] = entry
        return catalog

    def _credentials(self) -> Tree:
        try:
            return super().__getitem__("credentials")
        except MissingConfigException:
            return {}
        except Exception:  # a parser's message would quote the password
            raise InputError(
                r"Cannot read credentials.yml. Put each value in single quotes, and write ${ as \${."
            ) from None

    def parameters_in_files(self) -> Tree:
        """What the user's own files say, without the packaged defaults and the command line."""
        if self._reads_packaged_files and self.env == self.base_env:
            return {}
        given, self.runtime_params = self.runtime_params, {}
        try:
            return self._own("parameters")
        except InputError:  # a file refers to a value from the command line
            self.runtime_params = given
            return self._own("parameters")
        finally:
            self.runtime_params = given
