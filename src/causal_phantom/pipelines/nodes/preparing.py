"""From the source to the training rows and the holdout."""

import logging
import textwrap
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

import pandas as pd

from causal_phantom.cohort.from_table import cohort_from_table
from causal_phantom.cohort.settings import CohortSettings
from causal_phantom.cohort.split import SplitSettings, split_cohort
from causal_phantom.deidentify.decision import account, groups_of
from causal_phantom.deidentify.opt_out import read_opt_outs, remove_opt_outs
from causal_phantom.deidentify.patients import deidentify_patients
from causal_phantom.deidentify.settings import DeidentifySettings
from causal_phantom.errors import InputError
from causal_phantom.pipelines.parameters import Source
from causal_phantom.pipelines.runs.record import Run
from causal_phantom.schema import PATIENT_ID, find_column
from causal_phantom.seeds import stream
from causal_phantom.sources import snapshot
from causal_phantom.sources.settings import EventFileSettings, SimulatorSettings, TableSettings
from causal_phantom.sources.simulator.claims import simulate_claims
from causal_phantom.sources.simulator.prescribing import DRUGS
from causal_phantom.study import SIMULATED, Decision, Study

logger = logging.getLogger(__name__)


def read_source(
    source: Source,
    simulator: SimulatorSettings,
    table: TableSettings,
    events: EventFileSettings,
    hiding: DeidentifySettings,
    run: Run,
) -> Callable[[Path], None]:
    chunks: Iterable[dict[str, pd.DataFrame]]
    if source == "simulator":
        if table.path or events.path:
            raise InputError("A path is set, but the source is still the simulator. Set source to table or events.")
        logger.info("%s Simulating claims for %s people.", SIMULATED, f"{simulator.patients:,}")
        chunks = simulate_claims(simulator.patients, run.seed)
    else:
        chunks = [snapshot.user_table(table) if source == "table" else snapshot.user_events(events, hiding.patient_key)]
    return partial(snapshot.write_tables, chunks, simulated=source == "simulator")


def build_cohort(
    folder: Path, table: TableSettings, settings: CohortSettings, hiding: DeidentifySettings
) -> tuple[pd.DataFrame, Study]:
    single = folder / f"{snapshot.PATIENT_TABLE}.parquet"
    if single.exists():
        if table.roles is None:
            raise InputError("A table source needs the setting table.roles.")
        people = pd.read_parquet(single)
        opted_out, decisions = _opt_outs(lambda: people, table.roles.id, hiding)
        cohort, study = cohort_from_table(people, table, opted_out)
    else:
        from causal_phantom.cohort.event_model import open_events
        from causal_phantom.cohort.from_events import cohort_from_events

        events, simulated = open_events(folder), snapshot.is_simulated(folder)
        opted_out, decisions = _opt_outs(events.patients.to_pandas, PATIENT_ID, hiding)
        cohort, study = cohort_from_events(
            events, settings, "Simulated insurance claims" if simulated else "Event tables", opted_out
        )
        study.simulated, study.planted = simulated, {name: drug.effect for name, drug in DRUGS.items() if simulated}
    study.decisions = decisions
    logger.info("Cohort: %s of %s people.", f"{len(cohort):,}", f"{study.attrition[0].remaining:,}")
    return cohort, study


def _opt_outs(
    people: Callable[[], pd.DataFrame], key: str | None, hiding: DeidentifySettings
) -> tuple[list[object], list[Decision]]:
    listed = read_opt_outs(hiding.opt_out)
    if not listed:
        return [], []
    if key is None:
        raise InputError("An opt-out list needs the table's id column: set table.roles.id (--id).")
    table = people()
    ids = table[find_column(key, table.columns)]
    change = remove_opt_outs(ids, listed)
    return ids[change.touched].tolist(), [account(change, change.touched, groups_of(table, None, None))]


def deidentify(
    cohort: pd.DataFrame, study: Study, settings: DeidentifySettings, run: Run
) -> tuple[pd.DataFrame, Study]:
    table, study = deidentify_patients(
        cohort.set_axis(pd.RangeIndex(1, len(cohort) + 1)), study, settings, stream(run.secret, "shifts")
    )
    log_decisions(study.decisions)
    return table, study


def log_decisions(decisions: list[Decision]) -> None:
    by_reason = defaultdict(list)
    for decision in decisions:
        for column, reason in decision.columns.items():
            by_reason[reason].append(column)
    for reason, columns in by_reason.items():
        hint = " (to overrule: deidentify.keep)" if reason.startswith("dropped: its") else ""
        logger.info("  %s: %s%s", _some(columns), reason, hint)
    if unnamed := sum(len(decision.unnamed) for decision in decisions):
        logger.info("  Columns dropped for flagging something rare: %d (the private report names them)", unnamed)


def _some(columns: list[str]) -> str:
    return textwrap.shorten(", ".join(columns), 240, placeholder=f" ... ({len(columns)} in all)")


def split(
    table: pd.DataFrame, study: Study, settings: SplitSettings, run: Run
) -> tuple[pd.DataFrame, pd.DataFrame, Study]:
    train, holdout, study = split_cohort(table, study, settings, stream(run.seed, "split"))
    logger.info("%s training rows in %d arms; %s held out.", f"{len(train):,}", len(study.arms), f"{len(holdout):,}")
    groups = defaultdict(list)
    for name, column in train.items():
        kind = {"O": "category", "b": "category", "M": "date"}.get(column.dtype.kind, "number")
        groups[f"{study.roles.role_of(str(name))}, {kind}"].append(str(name))
    for label, columns in groups.items():
        logger.info("  %s: %s", label, _some(columns))
    return train, holdout, study
