"""Runs every measurement and the gate."""

from collections.abc import Mapping, Sequence
from datetime import date
from functools import cache
from typing import NamedTuple

import pandas as pd

from causal_phantom.audit.coverage import uncovered_columns
from causal_phantom.audit.fidelity import resemblance, shapes
from causal_phantom.audit.fidelity.assignment import assignment
from causal_phantom.audit.fidelity.usefulness import usefulness
from causal_phantom.audit.gate import decide
from causal_phantom.audit.measuring import Measurements, load_metrics
from causal_phantom.audit.privacy import disclosure, identifiability, matches
from causal_phantom.audit.privacy.informed import ShadowEvidence, tracing_attack
from causal_phantom.audit.privacy.linkage.positions import Positions
from causal_phantom.audit.privacy.linkage.some_columns import copied_columns
from causal_phantom.audit.privacy.linkage.whole_rows import record_linkage
from causal_phantom.audit.privacy.membership import Attack, membership_attacks
from causal_phantom.audit.privacy.one_row_each import overlap_finding
from causal_phantom.audit.privacy.residual import ingredients_attack, residual_attack
from causal_phantom.audit.results import Audit, Check, Fidelity, Privacy, Verdict
from causal_phantom.audit.settings import AuditSettings
from causal_phantom.audit.tables import Tables
from causal_phantom.columns.planning import plan_or_describe
from causal_phantom.core.roles import PATIENT_ID, Roles, find_column
from causal_phantom.core.seeds import stream
from causal_phantom.core.study import Study
from causal_phantom.outcomes.scenario import Scenario
from causal_phantom.outcomes.simulation import SimulatedData, Simulation
from causal_phantom.sources.files import read_table

_SEVERITY = ("pass", "inconclusive", "fail")


class _Judgement(NamedTuple):
    verdict: Verdict
    checks: list[Check]
    privacy: Privacy
    failures: dict[str, str]


def _measure_gated(
    tables: Tables, settings: AuditSettings, seed: int, roles: Roles | None, measure: Measurements
) -> Privacy:
    known = disclosure.quasi_identifiers(tables, settings.quasi_identifiers)
    population = read_table(settings.population) if settings.population else None
    for name in known if population is not None else ():
        find_column(name, population.columns)  # type: ignore[union-attr]

    positions = cache(lambda: Positions.of(tables))
    outcomes, treatment = (roles.outcome_columns(), roles.treatment) if roles else ([], None)
    tracing, informed = measure("informed", lambda: tracing_attack(tables, treatment)) or (None, None)
    return Privacy(
        tracing=tracing,
        informed=informed,
        linkage=measure("linkage", lambda: record_linkage(positions(), stream(seed, "linkage"))),
        copied_columns=measure("copied_columns", lambda: copied_columns(positions(), tables.space.columns)),
        membership=measure("membership", lambda: membership_attacks(tables)),
        truth_file=[],
        identifiability=measure("identifiability", lambda: identifiability.identifiability(tables)),
        exact_copies=measure("exact_copies", lambda: matches.exact_copies(tables, outcomes)),
        identity_disclosure=measure(
            "identity_disclosure", lambda: disclosure.identity_disclosure(tables, known, population)
        ),
    )


def judge_tables(tables: Tables, settings: AuditSettings, seed: int) -> tuple[Verdict, list[Check]]:
    """The attacks of `run_audit` and their verdict, without the cost of what is only reported."""
    measure = Measurements()
    return decide(_measure_gated(tables, settings, seed, None, measure), measure.failures, settings.limits)


def run_audit(
    train: pd.DataFrame,
    holdout: pd.DataFrame,
    synthetic: pd.DataFrame,
    settings: AuditSettings,
    seed: int,
    study: Study | None = None,
    truths: Mapping[str, SimulatedData] | None = None,
    pools: Sequence[pd.DataFrame] = (),
    simulation: Simulation | None = None,
    scenario: Scenario | None = None,
    shadows: ShadowEvidence | None = None,
) -> Audit:
    """`truths` are tables with their truth, by the name of the attack on each; they and `simulation` need `study`.

    The gate judges each of `pools` in place of `synthetic`, and the worst one stands for all.
    """
    plan = plan_or_describe(train, study.plan if study else None)

    def prepared(table: pd.DataFrame) -> Tables:
        known = settings.quasi_identifiers or ()
        return Tables.prepare(train, holdout, table, settings.most_queries, stream(seed, "shuffle"), plan, known)

    def truth_attacks() -> list[Attack]:
        if not study:
            return []
        queries = settings.most_queries
        attacks = [
            residual_attack(name, train, holdout, data, study, queries, stream(seed, name))
            for name, data in (truths or {}).items()
        ]
        if simulation:
            attacks.append(ingredients_attack(train, holdout, simulation, study, queries, stream(seed, "ingredients")))
        return attacks

    tables, measure, own = prepared(synthetic), Measurements(), Measurements()
    truth_file = measure("truth_file", truth_attacks)
    # In a run, the column plan has looked for repeated people already, and the user has had their say.
    overlap = None if study else measure("overlap", lambda: overlap_finding(tables) or "")

    def judged(pool: pd.DataFrame) -> _Judgement:
        aligned, attacks = tables if pool is synthetic else prepared(pool), Measurements()
        privacy = _measure_gated(aligned, settings, seed, study.roles if study else None, attacks)
        privacy.truth_file, privacy.overlap = truth_file, overlap
        if shadows:
            privacy.informed, privacy.shadow_membership = shadows
        privacy.uncovered = attacks("coverage", lambda: uncovered_columns(pool, aligned))
        failures = measure.failures | attacks.failures
        return _Judgement(*decide(privacy, failures, settings.limits, len(pools) or 1), privacy, failures)

    judgements = map(judged, pools or [synthetic])
    verdict, checks, privacy, failures = max(judgements, key=lambda judgement: _SEVERITY.index(judgement.verdict))

    known = disclosure.quasi_identifiers(tables, settings.quasi_identifiers)
    privacy.yardsticks = measure("yardsticks", lambda: identifiability.yardsticks(tables, stream(seed, "yardsticks")))
    privacy.nnaa = measure("nnaa", lambda: identifiability.adversarial_accuracy(tables))
    privacy.attribute_inference = measure("attribute_inference", lambda: disclosure.attribute_inference(tables, known))
    privacy.singling_out = measure("singling_out", lambda: matches.singling_out(tables, stream(seed, "singling out")))
    fidelity = Fidelity(
        wasserstein=measure("wasserstein", lambda: resemblance.transport(tables, stream(seed, "transport"))),
        detection_auc=measure("detection_auc", lambda: resemblance.detection(tables)),
        marginals=measure("marginals", lambda: resemblance.marginals(tables)),
        missingness=measure("missingness", lambda: resemblance.missingness(tables)),
        correlations=measure("correlations", lambda: shapes.correlations(tables)),
        violins=measure("violins", lambda: shapes.violins(tables)),
        assignment=measure("assignment", lambda: assignment(tables, study)) if study else None,
    )
    useful = measure("usefulness", lambda: usefulness(tables, study, scenario))
    compared = {name.strip().casefold() for name in tables.columns} | {PATIENT_ID}
    return Audit(
        verdict=verdict,
        note=study.source_note if study else "",
        judged_on=date.today().isoformat(),
        informed_auc=privacy.informed.auc.value if privacy.informed else None,
        checks=checks,
        limits=settings.limits,
        rows={"train": len(train), "holdout": len(holdout), "synthetic": len(synthetic)},
        not_compared=[name for name in dict.fromkeys([*train, *synthetic]) if name.strip().casefold() not in compared],
        failures=failures | measure.failures,
        privacy=privacy,
        fidelity=fidelity,
        usefulness=useful,
        own_metrics=own.of(load_metrics(settings.metrics), tables) | own.failures,
    )
