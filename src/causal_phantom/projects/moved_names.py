"""The names of ours that a project of the first layout holds, and what each is called now."""

import re

_NEW_NAMES = {
    # In the pipeline registry.
    r"from causal_phantom\.pipelines import graph\b": "from causal_phantom import pipeline_registry",
    r"\bgraph\.pipelines\(\)": "pipeline_registry.register_pipelines()",
    # In the catalog.
    r"causal_phantom\.pipelines\.datasets\b": "causal_phantom.kedro_ext.datasets",
    r"causal_phantom\.pipelines\.tables\.(\w+)": r"causal_phantom.kedro_ext.schemas.\1Schema",
    r"causal_phantom\.study\b": "causal_phantom.core.study",
    r"causal_phantom\.ranking\.results:Comparison\b": "causal_phantom.comparison.results:GeneratorComparison",
}


def with_new_names(text: str) -> str:
    for old, new in _NEW_NAMES.items():
        text = re.sub(old, new, text)
    return text
