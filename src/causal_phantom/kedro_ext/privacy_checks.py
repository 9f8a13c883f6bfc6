"""A run gives the guarantee that its settings ask for, and claims none that its graph does not give."""

from kedro.pipeline import Pipeline

from causal_phantom.core.errors import InputError
from causal_phantom.generators.base import GeneratorSettings
from causal_phantom.kedro_ext.parameters import Parameters
from causal_phantom.privacy_budget.ledger import refuse_unbounded
from causal_phantom.privacy_budget.study_declaration import check_deidentification

ANSWERS, GUARANTEE = "noisy_answers", "guarantee_report"


def check_privacy(parameters: Parameters, pipeline: Pipeline) -> None:
    made, privacy = pipeline.all_outputs(), parameters.privacy
    if ANSWERS in made:
        if privacy.epsilon is None:
            raise InputError("This pipeline needs the setting privacy.epsilon, such as 3.")
        check_deidentification(parameters.deidentify)
    if GUARANTEE in made:
        _check_generator(parameters)
        _check_lineage(pipeline)
    elif "published_release" in made:
        if privacy.epsilon is not None:
            raise InputError(
                "privacy.epsilon is set, but this pipeline gives no such guarantee. Run synthesize_private."
            )
        refuse_unbounded(privacy)


def _check_generator(parameters: Parameters) -> None:
    """The default name cannot be told from one that was chosen, so it passes."""
    choice = parameters.generator
    if choice.name not in ("private", type(choice)().name) or set(choice.settings) - set(
        GeneratorSettings.model_fields
    ):
        raise InputError(
            "Under differential privacy the generator is always private, and its budget is set under privacy. Remove "
            "every setting under generator but rules."
        )


def _check_lineage(pipeline: Pipeline) -> None:
    """Every path to the release must start at the noisy answers, also through a user's own nodes."""
    makers = {name: node for node in pipeline.nodes for name in node.outputs}
    waiting, seen = [GUARANTEE], {GUARANTEE, ANSWERS}
    while waiting:
        name = waiting.pop()
        inputs = {given for given in (makers[name].inputs if name in makers else []) if not given.startswith("params:")}
        if not inputs:
            raise InputError(
                f"The release would depend on '{name}', which this run does not make from the noisy answers, so it "
                "would have no guarantee. Run all of the stage rebuild, with no node that reads anything else."
            )
        waiting += sorted(inputs - seen)
        seen |= inputs
