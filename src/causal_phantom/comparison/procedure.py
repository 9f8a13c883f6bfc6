"""The procedure: several runs of each generator, of which the best are measured and put to the gate."""

import time
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path

import pandas as pd

from causal_phantom.audit.measuring import Measurements, Metric, load_metrics
from causal_phantom.audit.run import judge_tables
from causal_phantom.comparison.inputs import ComparisonInputs
from causal_phantom.comparison.methods import GeneratorMethod, Method, methods_to_compare
from causal_phantom.comparison.metrics.base import NotApplicableError
from causal_phantom.comparison.metrics.registry import METRICS, SELECTING
from causal_phantom.comparison.results import Candidate, GeneratorComparison, MetricNote
from causal_phantom.core.errors import safe_reason
from causal_phantom.generators.registry import generator_class
from causal_phantom.runtime.parallel import run_jobs

Step = Callable[[Candidate, Path], Candidate]
"""Trains or measures one candidate. The path is that of its rows."""


def run_comparison(inputs: ComparisonInputs, folder: Path, seed: int) -> GeneratorComparison:
    """Each finished job stays in `folder`, and is not done again."""
    start = time.process_time()
    methods = methods_to_compare(inputs.settings)
    metrics, notes = _prepare_metrics(inputs)
    preparing_seconds = time.process_time() - start

    effort = inputs.settings.effort
    candidates = _make_candidates(inputs, methods, folder)
    best = _best_runs(candidates, methods, effort.kept)
    candidates |= _measure_candidates(inputs, metrics, best)
    return GeneratorComparison(
        label=inputs.label_note,
        rows=(len(inputs.train), len(inputs.test)),
        runs=effort.runs,
        kept=min(effort.kept, effort.runs),
        seed=seed,
        entrants={method.name: method.settings for method in methods},
        metrics=notes,
        candidates=list(candidates.values()),
        preparing_seconds=preparing_seconds,
    )


def _make_candidates(inputs: ComparisonInputs, methods: list[Method], folder: Path) -> dict[Path, Candidate]:
    """Every run of every method, by the path of its rows."""
    steps: dict[Path, tuple[Candidate, Step]] = {}
    for position, method in enumerate(methods):
        for number in range(1, method.runs + 1):
            candidate = Candidate(entrant=method.name, number=number)
            steps[folder / f"{position}-{number}.parquet"] = candidate, partial(_make, inputs, method)
    return _run_steps(steps, ".made.json", inputs.settings.jobs, "Training generators")


def _best_runs(candidates: dict[Path, Candidate], methods: list[Method], count: int) -> dict[Path, Candidate]:
    best: dict[Path, Candidate] = {}
    for method in methods:
        finished = [path for path, run in candidates.items() if run.entrant == method.name and not run.failure]
        finished.sort(key=lambda path: candidates[path].values[SELECTING])
        best |= {path: candidates[path] for path in finished[:count]}
    return best


def _measure_candidates(
    inputs: ComparisonInputs, metrics: dict[str, Metric], candidates: dict[Path, Candidate]
) -> dict[Path, Candidate]:
    measure = partial(_measure, inputs, metrics)
    steps = {path: (candidate, measure) for path, candidate in candidates.items()}
    return _run_steps(steps, ".measured.json", inputs.settings.jobs, "Measuring")


def _prepare_metrics(inputs: ComparisonInputs) -> tuple[dict[str, Metric], dict[str, MetricNote]]:
    metrics, notes = dict[str, Metric](), {}
    for name, metric_class in METRICS.items():
        note = notes[name] = MetricNote(
            title=metric_class.title, kind=metric_class.kind, higher_is_better=metric_class.higher_is_better
        )
        try:
            metrics[name] = metric = metric_class(inputs)
            note.note = metric.note
        except NotApplicableError as reason:
            note.applies, note.note = False, f"Does not apply: {reason}."
    own = load_metrics(inputs.audit.metrics)
    notes |= {
        name: MetricNote(title=name, kind="own", higher_is_better=metric.higher_is_better)
        for name, metric in own.items()
    }
    return metrics | own, notes


def _run_steps(
    steps: Mapping[Path, tuple[Candidate, Step]], suffix: str, workers: int | None, label: str
) -> dict[Path, Candidate]:
    """In parallel. Each candidate is saved after its step, beside its rows and under `suffix`."""
    jobs = {
        rows.with_suffix(suffix): partial(_attempt, candidate, step, rows) for rows, (candidate, step) in steps.items()
    }
    died = run_jobs(list(jobs), lambda result: jobs[result], workers, label)
    candidates = {}
    for rows, (candidate, _) in steps.items():
        result = rows.with_suffix(suffix)
        if result in died:
            candidates[rows] = candidate.model_copy(update={"failure": "its process died, perhaps for lack of memory"})
        else:
            candidates[rows] = Candidate.model_validate_json(result.read_bytes())
    return candidates


def _attempt(candidate: Candidate, step: Step, rows: Path) -> bytes:
    try:
        candidate = step(candidate.model_copy(), rows)
    except OSError:  # a full disk is no fault of the generator's, and must not be remembered as one
        raise
    except Exception as error:
        candidate = candidate.model_copy(update={"failure": safe_reason(error)})
    return candidate.model_dump_json().encode()


def _make(inputs: ComparisonInputs, method: Method, candidate: Candidate, rows: Path) -> Candidate:
    if isinstance(method, GeneratorMethod):
        generator_class(method.choice.name)  # importing torch is no part of training
    start = time.process_time()
    table, candidate.guarantee = method.rows(inputs, candidate.number)
    made = time.process_time()
    candidate.values = {SELECTING: METRICS[SELECTING](inputs).measure(inputs.tables(table))}
    candidate.seconds = made - start if isinstance(method, GeneratorMethod) else None
    candidate.measuring_seconds = time.process_time() - made
    table.to_parquet(rows, index=False)
    return candidate


def _measure(inputs: ComparisonInputs, metrics: dict[str, Metric], candidate: Candidate, rows: Path) -> Candidate:
    start, measure = time.process_time(), Measurements()
    tables = inputs.tables(pd.read_parquet(rows))
    candidate.values, candidate.failures = measure.of(metrics, tables), measure.failures
    candidate.verdict, checks = judge_tables(tables, inputs.audit, inputs.seed)
    candidate.unmet = [check.name for check in checks if check.verdict != "pass"]
    candidate.measuring_seconds += time.process_time() - start
    return candidate
