"""Fits the chain to the noisy answers. No real row is here, so nothing that is done here costs any privacy.

People with unusual rows were scaled down in the answers. Each pass does the same to made-up people, sees what that
takes away, and adds it back to the products that the next pass aims for.
"""

from collections.abc import Mapping

import numpy as np

from causal_phantom.generators.private.chain import Link, draw_cells, unlinked
from causal_phantom.generators.private.matching import match
from causal_phantom.privacy_budget.answers import NoisyAnswers
from causal_phantom.privacy_budget.products import clipped_products, in_own_units
from causal_phantom.privacy_budget.relations import Block, Relation, feature_matrix, variances
from causal_phantom.privacy_budget.variables import Variable

_PEOPLE = 15_000
_STUDY_PEOPLE = 100_000  # chance in the made-up people would show in the learned effects
_MOST_VALUES = 20_000_000
_PASSES, _STUDY_PASSES = 4, 4
_TYPICAL_WEIGHT = 0.045
_TYPICAL_STUDY_WEIGHT = 0.15
_LEAST_NOISE = 0.004  # the made-up people differ from real ones by this much, however exact the answers are


def fit_chain(answers: NoisyAnswers, rng: np.random.Generator) -> list[Link]:
    variables, declaration = answers.variables, answers.declaration
    links = {name: unlinked(name, variables[name]) for name in declaration.others}
    if answers.covariates:
        links |= _fit_covariates(answers.covariates, variables, rng)
    if declaration.treatment:
        links[declaration.treatment] = unlinked(declaration.treatment, variables[declaration.treatment])
    if relations := list(filter(None, [answers.treatment, answers.outcome])):
        count = min(_STUDY_PEOPLE, _MOST_VALUES // max(len(relation.products) for relation in relations))
        cells = draw_cells(list(links.values()), variables, count, rng)
        for relation in relations:
            link = _fit_study_link(relation, variables, cells, declaration.treatment, rng)
            links[link.own[0]] = link
    return list(links.values())


def _fit_covariates(relation: Relation, variables: Mapping[str, Variable], rng: np.random.Generator) -> dict[str, Link]:
    blocks, links = relation.question.left, dict[str, Link]()
    products = relation.question.unmixed(np.array(relation.products))
    penalties = np.full(len(products), (max(relation.noise, _LEAST_NOISE) / _TYPICAL_WEIGHT) ** 2)
    cells: dict[str, np.ndarray] = {}
    for _ in range(_PASSES):
        products = _without_clipping(relation, variables, cells) if cells else products
        people, known = np.zeros((_PEOPLE, len(products)), order="F"), 0
        for position, block in enumerate(blocks):
            name, features = block[0], getattr(variables[block[0]], block[1])
            own, earlier = slice(known, known + features.shape[1]), people[:, :known]
            link = links.get(name) or unlinked(name, variables[name])
            if position:
                link = link.model_copy(update={"own": block, "earlier": blocks[:position]})
                link = _refitted(link, variables[name], earlier, products[:known, own], penalties[:known])
            links[name], cells[name] = link, link.draw(variables[name], earlier, rng)
            people[:, own], known = features[cells[name]], own.stop
    return links


def _fit_study_link(
    relation: Relation,
    variables: Mapping[str, Variable],
    cells: dict[str, np.ndarray],
    treatment: str | None,
    rng: np.random.Generator,
) -> Link:
    """Also draws the column into `cells`."""
    question = relation.question
    assert question.right is not None
    own: Block = question.right[0]
    variable, people = variables[own[0]], feature_matrix(question.left, variables, cells)
    # A treatment's effect is never shrunk: it is what the release is for.
    is_arm = np.concatenate(
        [np.full(len(variances([block], variables)), block[0] == treatment) for block in question.left]
    )
    penalties = np.where(is_arm, 0.01, 1) * (max(relation.noise, _LEAST_NOISE) / _TYPICAL_STUDY_WEIGHT) ** 2
    link = unlinked(own[0], variable).model_copy(update={"own": own, "earlier": question.left})
    products = question.unmixed(np.array(relation.products))
    for done in range(_STUDY_PASSES):
        products = _without_clipping(relation, variables, cells) if done else products
        link = _refitted(link, variable, people, products, penalties)
        cells[own[0]] = link.draw(variable, people, rng)
    return link


def _refitted(link: Link, variable: Variable, people: np.ndarray, products: np.ndarray, penalties: np.ndarray) -> Link:
    held = np.flatnonzero(variable.shares)
    features, shares = getattr(variable, link.own[1])[held], np.array(variable.shares)[held]
    start = (np.array(link.biases), np.array(link.weights)) if link.weights else None
    biases, weights = match(people, features, shares, products, penalties, start)
    return link.model_copy(update={"biases": biases.tolist(), "weights": weights.tolist()})


def _without_clipping(
    relation: Relation, variables: Mapping[str, Variable], cells: Mapping[str, np.ndarray]
) -> np.ndarray:
    question = relation.question
    left, right = question.sides(variables, cells)
    lost = left.T @ right - in_own_units(clipped_products(left, right, question.radius), question.radius)
    return question.unmixed(np.array(relation.products) + lost / len(left))
