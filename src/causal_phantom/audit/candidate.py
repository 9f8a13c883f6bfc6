"""Audits all the tables of a candidate release, as they would leave."""

from collections.abc import Mapping

import pandas as pd

from causal_phantom.audit.privacy.informed import ShadowEvidence
from causal_phantom.audit.results import Audit
from causal_phantom.audit.run import run_audit
from causal_phantom.audit.settings import AuditSettings
from causal_phantom.core.study import Study
from causal_phantom.outcomes.scenario import Scenario
from causal_phantom.outcomes.simulation import SimulatedData, Simulation
from causal_phantom.scoring.scores import RELEASE


def audit_candidate(
    train: pd.DataFrame,
    holdout: pd.DataFrame,
    scenarios: Mapping[str, SimulatedData],
    settings: AuditSettings,
    seed: int,
    study: Study,
    simulation: Simulation | None = None,
    scenario: Scenario | None = None,
    shadows: ShadowEvidence | None = None,
) -> Audit:
    """Privacy is judged on every scenario's tables, and fidelity on the main ones."""
    tables = {name: _comparable(data.patients, train, study.roles.outcome) for name, data in scenarios.items()}
    truths = {"truth file" if name == RELEASE else f"truth file of {name}": data for name, data in scenarios.items()}
    pools = _pools(list(tables.values())) if len(tables) > 1 else []
    audit = run_audit(
        train, holdout, tables[RELEASE], settings, seed, study, truths, pools, simulation, scenario, shadows
    )
    audit.rows["synthetic"] = sum(len(table) for table in tables.values())
    return audit


def _comparable(patients: pd.DataFrame, train: pd.DataFrame, outcome: str) -> pd.DataFrame:
    """A scenario can turn a measurement into a yes or no. Only the attack on its truth file can use that."""
    dichotomised = patients[outcome].nunique() <= 2 < train[outcome].nunique()
    return patients.drop(columns=outcome) if dichotomised else patients


def _pools(tables: list[pd.DataFrame]) -> list[pd.DataFrame]:
    """For each set of columns that some table has, the rows of every table that has them all.

    Scenarios withhold different columns, and an attacker would put together whatever tables they can.
    """
    column_sets = dict.fromkeys(tuple(table.columns) for table in tables)
    return [
        pd.concat([table[list(columns)] for table in tables if set(columns) <= set(table)], ignore_index=True)
        for columns in column_sets
    ]
