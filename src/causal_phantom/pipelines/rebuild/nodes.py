"""The nodes of the stage `rebuild`. None of them is given a real row."""

import logging
from pathlib import Path
from typing import Any

import pandas as pd

from causal_phantom.core.seeds import derive, stream
from causal_phantom.core.study import Study
from causal_phantom.generators.base import Generator
from causal_phantom.generators.private.drawn_study import draw_study, rules_of
from causal_phantom.generators.private.generator import Private
from causal_phantom.generators.private.model import NoisyModel
from causal_phantom.generators.registry import GeneratorChoice
from causal_phantom.outcomes.folds import NetworkSettings
from causal_phantom.outcomes.model import OutcomeModel
from causal_phantom.pipelines.generate.nodes import generate_patients
from causal_phantom.privacy_budget.answers import NoisyAnswers
from causal_phantom.release.candidate import read_candidate, read_tables
from causal_phantom.release.manifest import Manifest, describe_release, folder_checksums
from causal_phantom.release.process import why_absent
from causal_phantom.release.publishing import Publication
from causal_phantom.release.replicates import read_contents

logger = logging.getLogger(__name__)

_FEWEST_ROWS = 2000  # so that the smallest arm has patients


def fit_noisy_model(
    answers: NoisyAnswers, choice: GeneratorChoice, seed: int
) -> tuple[Generator[Any], pd.DataFrame, Study]:
    """The generator, rows with outcomes that stand in for the training rows, and the study."""
    logger.info("Fitting the private generator to the noisy answers.")
    model = NoisyModel.fit(answers, stream(seed, "noisy model"))
    rows, study = draw_study(model, answers, stream(seed, "drawn rows"))
    rules = [*choice.settings.get("rules", []), *rules_of(study, rows)]
    generator = Private(derive(seed, "generator"), epsilon=answers.epsilon, delta=answers.delta, rules=rules)
    return generator.adopt(model.without(study.roles.outcome_columns()), answers), rows, study


def generate_private_patients(generator: Generator[Any], study: Study, rows: int | None, seed: int) -> pd.DataFrame:
    return generate_patients(generator, study, rows or max(round(generator.state.rows, -1), _FEWEST_ROWS), seed)


def release_with_guarantee(
    answers: NoisyAnswers,
    candidate: Path,
    replicates: Path,
    study: Study,
    model: OutcomeModel,
    network: NetworkSettings,
) -> tuple[str, str, Manifest, Publication]:
    from causal_phantom.reports.guarantee import guarantee_pages
    from causal_phantom.reports.truth import Truth

    read_candidate(candidate)  # refuses any file that does not belong in a release
    contents, checksums = read_contents(replicates), folder_checksums(candidate)
    report, datasheet = guarantee_pages(answers, Truth.of(candidate, replicates, study, model, "private"), checksums)
    documents = {"report.html": report, "DATASHEET.md": datasheet}
    settings = {
        "generator": {"name": "private"},
        "privacy": {"epsilon": answers.epsilon, "delta": answers.delta},
        "outcome": network.model_dump(mode="json"),
        "scenario": contents.main.model_dump(mode="json"),
    }
    manifest = describe_release(
        read_tables(candidate).patients,
        study,
        contents.family,
        contents.scenarios,
        why_absent(candidate, replicates, contents.no_simulation),
        settings,
        checksums,
        documents,
    )
    logger.info("The release has differential privacy, with ε = %g and δ = %g.", answers.epsilon, answers.delta)
    return datasheet, report, manifest, Publication(candidate, documents, manifest)
