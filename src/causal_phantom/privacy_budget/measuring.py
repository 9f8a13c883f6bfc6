"""Asks the curator every question, in order, and so spends the budget."""

import numpy as np
import pandas as pd

from causal_phantom.core.errors import InputError
from causal_phantom.privacy_budget import questions
from causal_phantom.privacy_budget.accounting import Charge
from causal_phantom.privacy_budget.allocation import COVARIATES, DOMAINS, OUTCOME, PEOPLE, TREATMENT, Allocation
from causal_phantom.privacy_budget.answers import NoisyAnswers
from causal_phantom.privacy_budget.curator import Curator
from causal_phantom.privacy_budget.declaration import Declaration
from causal_phantom.privacy_budget.domains import find_levels
from causal_phantom.privacy_budget.histograms import measure_levels, measure_numbers
from causal_phantom.privacy_budget.ledger import spending
from causal_phantom.privacy_budget.relations import Block, Question, Relation, variances
from causal_phantom.privacy_budget.settings import SpendingSettings
from causal_phantom.privacy_budget.study_levels import find_study_levels
from causal_phantom.privacy_budget.variables import Variable

_FIRST_LOOK = 0.15  # of the covariates' budget goes to finding which of them move together


def measure(rows: pd.DataFrame, declaration: Declaration, settings: SpendingSettings, use: str) -> NoisyAnswers:
    """`use` is the ledger's word for it. Every refusal on the way follows from noisy answers, and is paid for."""
    assert settings.epsilon is not None
    budget = Allocation(declaration, settings.epsilon, settings.delta)
    with spending(settings, use) as charges:
        curator = Curator(rows, budget.rho, budget.delta, charges)
        people, variables = _measure_columns(curator, budget, declaration)
        covariates, treatment, outcome = _measure_relations(curator, budget, declaration, people, variables)
    return NoisyAnswers(
        declaration=declaration,
        epsilon=settings.epsilon,
        delta=settings.delta,
        charges=charges,
        people=people,
        variables=variables,
        covariates=covariates,
        treatment=treatment,
        outcome=outcome,
    )


def _measure_columns(curator: Curator, budget: Allocation, declaration: Declaration) -> tuple[int, dict[str, Variable]]:
    """The study's own columns come first, so that a study which cannot be done stops with most of the budget left."""
    levels, roles = find_study_levels(curator, budget, declaration), declaration.roles
    people = max(round(curator.people(budget.of(PEOPLE)).values[0]), 1)
    event = roles.event if roles and declaration.outcomes else None
    variables = {}
    for name in (*declaration.outcomes[:1], *filter(None, [declaration.treatment]), *declaration.others):
        column = declaration.columns[name]
        if column.nominal:
            cells = levels.get(name) or find_levels(curator, column, budget.of(DOMAINS, name))
            variables[name] = measure_levels(curator, budget, column, cells)
        else:
            endings = levels[event] if event and name in declaration.outcomes else None
            variables[name] = measure_numbers(curator, budget, column, people, endings)
        if column.complete and declaration.outcomes:
            _refuse_a_constant(variables[name])
    return people, variables


def _refuse_a_constant(variable: Variable) -> None:
    for axis, part in enumerate(variable.parts):
        if np.count_nonzero(variable.shares_of(axis)[:-1]) < 2 - (len(variable.parts) == 2 and axis == 0):
            raise InputError(
                f"Through the noise, '{part.name}' hardly varies: too few people differ from the rest. Declare its "
                "values under privacy.domain, raise epsilon, or use more people."
            )


def _measure_relations(
    curator: Curator, budget: Allocation, declaration: Declaration, people: int, variables: dict[str, Variable]
) -> tuple[Relation | None, Relation | None, Relation | None]:
    def ask(question: Question, cost: Charge) -> Relation:
        sums, noise = curator.products(question, variables, cost)
        return Relation(question=question, products=(sums / people).tolist(), noise=noise / people)

    def varies(name: str) -> bool:
        return bool(len(variances([(name, "features")], variables)))

    arms, roles = declaration.treatment, declaration.roles
    blocks: list[Block] = [
        (name, "curved_features" if arms else "features") for name in declaration.others if varies(name)
    ]
    covariates = treatment = outcome = None
    if len(blocks) > 1:
        first_look = ask(questions.among(blocks, variables), budget.of(COVARIATES, part=_FIRST_LOOK))
        covariates = ask(questions.among(blocks, variables, first_look), budget.of(COVARIATES, part=1 - _FIRST_LOOK))
    if blocks and arms and varies(arms):
        treatment = ask(questions.about((arms, "features"), blocks, variables, covariates), budget.of(TREATMENT))
    if roles and declaration.outcomes:
        adjusted = [block for block in blocks if roles.role_of(block[0]) == "covariate"]
        question = questions.about((roles.outcome, "outcome_features"), adjusted, variables, covariates, arms)
        outcome = ask(question, budget.of(OUTCOME))
    return covariates, treatment, outcome
