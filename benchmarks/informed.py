"""The gate's informed attacker, from shadow models, beside one who has 200,000 fresh people from the simulator."""

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

from causal_phantom import make_generator
from causal_phantom.audit.privacy.informed import shadow_evidence
from causal_phantom.core.study import Study
from causal_phantom.stats.tracing import Tracer, clue_weights
from tests.support import data

FRESH = 200_000
STRANGERS = 10_000
CASES = [("autoregressive", 600, 5), ("autoregressive", 3000, 2), ("adsgan", 3000, 2), ("adsgan", 16_000, 1)]
"""The generator, its training rows, and how many cohorts are pooled."""


def compare(people: pd.DataFrame, study: Study, name: str, rows: int, cohorts: int) -> dict[str, object]:
    fresh, strangers, rest = people[:FRESH], people[FRESH : FRESH + STRANGERS], people[FRESH + STRANGERS :]
    roles, plan = study.roles, study.plan
    tracer = Tracer(fresh[:30_000], rows, roles.treatment, plan)
    population, clues, gates = tracer.moments(fresh), [], []
    for seed in range(cohorts):
        train = rest[seed * rows : (seed + 1) * rows]
        generator = make_generator(name, seed).fit(train, roles, plan=plan)
        gap = tracer.moments(generator.sample(rows)).minus(population)
        clues.append(tracer.clues(pd.concat([train, strangers]), gap))
        release, rng = generator.shadow_release(roles, plan), np.random.default_rng(seed)
        gates.append(shadow_evidence(release, train, STRANGERS, rows, roles.treatment, plan, rng).informed)
    pooled, member = np.concatenate(clues), np.tile(np.arange(rows + STRANGERS) < rows, cohorts)
    scores = pooled @ clue_weights(pooled, member)
    return {
        "generator": name,
        "rows": rows,
        "sparsity": generator.settings.sparsity,
        "gate_auc": np.mean([gate.auc.value for gate in gates]),
        "fresh_auc": roc_auc_score(member, scores),
        "gate_found": np.mean([gate.found for gate in gates]),
        "fresh_found": np.mean(scores[member] > np.quantile(scores[~member], 0.99)),
    }


def run() -> pd.DataFrame:
    people, study = data.simulated_cohort(410_000, 0)
    people = people.drop(columns=study.roles.outcome).sample(frac=1, random_state=0)
    return pd.DataFrame(compare(people, study, *case) for case in CASES)
