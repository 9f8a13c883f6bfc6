"""The stage `ranking`."""

from kedro.pipeline import Node, Pipeline

from causal_phantom.pipelines.ranking.nodes import rank_generators


def create_pipeline() -> Pipeline:
    nodes = [
        Node(
            rank_generators,
            inputs={"comparison": "comparison", "study": "study", "use_cases": "params:use_cases"},
            outputs=["ranking", "comparison_page"],
            name="rank_generators",
        ),
    ]
    return Pipeline(nodes, namespace="ranking", prefix_datasets_with_namespace=False)
