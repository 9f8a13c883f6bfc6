"""The stage `deidentify_events`."""

from kedro.pipeline import Node, Pipeline

from causal_phantom.pipelines.deidentify_events.nodes import deidentify_tables, deliver_tables


def create_pipeline() -> Pipeline:
    nodes = [
        Node(
            deidentify_tables,
            inputs={
                "source": "params:source",
                "simulator": "params:simulator",
                "events": "params:events",
                "mappings": "params:mappings",
                "settings": "params:deidentify",
                "seed": "params:seed",
                "secret": "params:deidentify.secret",
            },
            outputs=["deidentified_events", "id_crosswalk", "events_report"],
            name="deidentify_tables",
        ),
        Node(
            deliver_tables,
            inputs={"tables": "deidentified_events"},
            outputs="events_location",
            name="deliver_tables",
        ),
    ]
    return Pipeline(nodes, namespace="deidentify_events", prefix_datasets_with_namespace=False)
