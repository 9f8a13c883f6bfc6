"""Shortcuts for differential privacy, and an audit of its epsilon with canaries."""

import numpy as np
import pandas as pd
from scipy.special import logit
from scipy.stats import beta

from causal_phantom import make_generator
from causal_phantom.cohort.row_by_row import cohort_row_by_row
from causal_phantom.generators.private.drawn_study import draw_study
from causal_phantom.generators.private.model import NoisyModel
from causal_phantom.privacy_budget.measuring import measure
from causal_phantom.privacy_budget.study_declaration import declare_study

from . import parameters

TOY_ROLES = {"treatment": "drug", "control": "none", "outcome": "after", "baseline": "before", "id": "person"}


def declared(table, roles=TOY_ROLES, table_settings=(), **settings):
    """The rows and the declaration of a table, as the stage `measure` makes them, and the budget."""
    settings["privacy"] = {"epsilon": 3, **settings.get("privacy", {})}
    given = parameters(source="table", table={"roles": roles, **dict(table_settings)}, **settings)
    cohort, study = cohort_row_by_row(table, given.table, [], given.columns.missing)
    rows, declaration = declare_study(cohort, study, given.privacy.domain, given.columns, given.deidentify)
    declaration.top_arms, declaration.censored = given.table.top_arms, given.table.censored
    return rows, declaration, given.privacy


def noisy_answers(table, roles=TOY_ROLES, **settings):
    return measure(*declared(table, roles, **settings), "test")


def drawn_study(answers, seed=0):
    rng = np.random.default_rng(seed)
    return draw_study(NoisyModel.fit(answers, rng), answers, rng)


def domain_of(public):
    """As the peers get it: from other people of the same population."""
    domain = {}
    for name, column in public.items():
        known = column.dropna()
        if pd.api.types.is_numeric_dtype(column):
            decimals = next((places for places in range(4) if np.allclose(known, known.round(places))), 4)
            domain[name] = {"lower": known.quantile(0.001), "upper": known.quantile(0.999), "decimals": decimals}
        else:
            domain[name] = {"levels": sorted(known.unique())}
    return domain


def audited_epsilon(epsilon, canaries=2000, guesses=300, confidence=0.9999):
    """A lower bound, from one fit (Steinke, Nasr and Jagielski 2023). Delta is too small to matter.

    Each canary joins by a coin toss, in a level of its own beside 60 known people. The attacker reads the fitted model.
    """
    joined = np.random.default_rng(0).random(canaries) < 0.5
    table = pd.DataFrame({"level": np.repeat(np.arange(canaries), 60 + joined)})
    generator = make_generator("private", epsilon=epsilon, domain={"level": {"levels": list(range(canaries))}})
    shares = generator.fit(table).state.architecture["variables"]["level"]["shares"][:-1]
    order = np.argsort(shares)
    right = joined[order[-guesses // 2 :]].sum() + (~joined[order[: guesses // 2]]).sum()
    # Under epsilon, no guess is right with a chance above expit(epsilon).
    return max(float(logit(beta.ppf(1 - confidence, right, guesses - right + 1))), 0.0)
