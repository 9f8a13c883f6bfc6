"""The stage `source`."""

from kedro.pipeline import Node, Pipeline

from causal_phantom.pipelines.source.nodes import read_source


def create_pipeline() -> Pipeline:
    nodes = [
        Node(
            read_source,
            inputs={
                "source": "params:source",
                "simulator": "params:simulator",
                "table": "params:table",
                "events": "params:events",
                "mappings": "params:mappings",
                "cohort": "params:cohort",
                "seed": "params:seed",
                "epsilon": "params:privacy.epsilon",
            },
            outputs="source_tables",
            name="read_source",
        ),
    ]
    return Pipeline(nodes, namespace="source", prefix_datasets_with_namespace=False)
