"""The procedure: several runs of each generator, of which the best are measured and put to the gate."""

import time
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path

import pandas as pd

from causal_phantom.audit.measuring import Measurements, Metric, load_metrics
from causal_phantom.audit.run import judge_tables
from causal_phantom.comparison.entrants import Files, Generated, entrants
from causal_phantom.comparison.metrics.base import NotApplicableError
from causal_phantom.comparison.metrics.registry import METRICS, SELECTING
from causal_phantom.comparison.results import Candidate, GeneratorComparison, MetricNote
from causal_phantom.comparison.task import Task
from causal_phantom.core.errors import safe_reason
from causal_phantom.generators.registry import generator_class
from causal_phantom.runtime.parallel import run_jobs

Step = Callable[[Candidate, Path], Candidate]
"""Takes a candidate further. The path is that of its rows."""


def run_comparison(task: Task, folder: Path, seed: int) -> GeneratorComparison:
    """Each finished job stays in `folder`, and is not done again."""
    start, field, effort = time.process_time(), list(entrants(task.settings)), task.settings.effort
    metrics, notes = _prepare_metrics(task)
    preparing = time.process_time() - start

    jobs = {
        folder / f"{position}-{number}.parquet": (
            Candidate(entrant=entrant.name, number=number),
            partial(_make, task, entrant),
        )
        for position, entrant in enumerate(field)
        for number in range(1, entrant.runs + 1)
    }
    found = _advance(jobs, ".made.json", task.settings.jobs, "Training generators")
    kept = []
    for entrant in field:
        own = [path for path, its in found.items() if its.entrant == entrant.name and not its.failure]
        kept += sorted(own, key=lambda path: found[path].values[SELECTING])[: effort.kept]
    measure = partial(_measure, task, metrics)
    found |= _advance(
        {path: (found[path], measure) for path in kept}, ".measured.json", task.settings.jobs, "Measuring"
    )
    return GeneratorComparison(
        label=task.label_note,
        rows=(len(task.train), len(task.test)),
        runs=effort.runs,
        kept=min(effort.kept, effort.runs),
        seed=seed,
        entrants={entrant.name: entrant.settings for entrant in field},
        metrics=notes,
        candidates=list(found.values()),
        preparing_seconds=preparing,
    )


def _prepare_metrics(task: Task) -> tuple[dict[str, Metric], dict[str, MetricNote]]:
    metrics, notes = dict[str, Metric](), {}
    for name, kind in METRICS.items():
        note = notes[name] = MetricNote(title=kind.title, kind=kind.kind, higher_is_better=kind.higher_is_better)
        try:
            metrics[name] = metric = kind(task)
            note.note = metric.note
        except NotApplicableError as reason:
            note.applies, note.note = False, f"Does not apply: {reason}."
    own = load_metrics(task.audit.metrics)
    notes |= {
        name: MetricNote(title=name, kind="own", higher_is_better=its.higher_is_better) for name, its in own.items()
    }
    return metrics | own, notes


def _advance(
    jobs: Mapping[Path, tuple[Candidate, Step]], ending: str, workers: int | None, label: str
) -> dict[Path, Candidate]:
    results = {rows.with_suffix(ending): rows for rows in jobs}
    # Each outer partial only hands over the inner one, which is the job.
    pending = {result: partial(partial, _attempt, *jobs[rows], rows) for result, rows in results.items()}
    died = run_jobs(pending, workers, label)
    return {
        rows: jobs[rows][0].model_copy(update={"failure": "its process died, perhaps for lack of memory"})
        if result in died
        else Candidate.model_validate_json(result.read_bytes())
        for result, rows in results.items()
    }


def _attempt(candidate: Candidate, step: Step, rows: Path) -> bytes:
    try:
        candidate = step(candidate.model_copy(), rows)
    except OSError:  # a full disk is no fault of the generator's, and must not be remembered as one
        raise
    except Exception as error:
        candidate = candidate.model_copy(update={"failure": safe_reason(error)})
    return candidate.model_dump_json().encode()


def _make(task: Task, entrant: Generated | Files, candidate: Candidate, rows: Path) -> Candidate:
    if isinstance(entrant, Generated):
        generator_class(entrant.choice.name)  # importing torch is no part of training
    start = time.process_time()
    table, candidate.guarantee = entrant.rows(task, candidate.number)
    made = time.process_time()
    candidate.values = {SELECTING: METRICS[SELECTING](task).measure(task.tables(table))}
    candidate.seconds = made - start if isinstance(entrant, Generated) else None
    candidate.measuring_seconds = time.process_time() - made
    table.to_parquet(rows, index=False)
    return candidate


def _measure(task: Task, metrics: dict[str, Metric], candidate: Candidate, rows: Path) -> Candidate:
    start, measure = time.process_time(), Measurements()
    tables = task.tables(pd.read_parquet(rows))
    candidate.values, candidate.failures = measure.of(metrics, tables), measure.failures
    candidate.verdict, checks = judge_tables(tables, task.audit, task.seed)
    candidate.unmet = [check.name for check in checks if check.verdict != "pass"]
    candidate.measuring_seconds += time.process_time() - start
    return candidate
