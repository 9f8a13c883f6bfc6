"""Kedro's project settings."""

import logging

from causal_phantom.kedro_ext.catalog import RunCatalog
from causal_phantom.kedro_ext.config_loader import LayeredConfigLoader
from causal_phantom.kedro_ext.context import CheckedContext
from causal_phantom.kedro_ext.hooks import RunHooks

logging.captureWarnings(True)  # so that conf/logging.yml decides about them too
# At DEBUG, Kedro would log every hook's arguments: credentials and patients' rows.
logging.getLogger("kedro.framework.hooks.manager").setLevel(logging.INFO)

HOOKS = (RunHooks(),)
CONTEXT_CLASS = CheckedContext
CONFIG_LOADER_CLASS = LayeredConfigLoader
DATA_CATALOG_CLASS = RunCatalog
# The first would report usage over the network; the second would write statistics of private tables.
DISABLE_HOOKS_FOR_PLUGINS = ("kedro-telemetry", "kedro-viz")
CONFIG_LOADER_ARGS = {
    "base_env": "base",
    "default_run_env": "local",
    # Overriding one nested key must not erase its siblings.
    "merge_strategy": {"parameters": "soft"},
}
