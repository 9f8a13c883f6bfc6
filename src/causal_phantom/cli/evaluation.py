"""`phantom evaluate` on a release alone. It needs no models, no real data and no Kedro."""

import tempfile
from pathlib import Path

import click
from pydantic import NonNegativeInt

from causal_phantom.core.errors import InputError
from causal_phantom.core.roles import Roles
from causal_phantom.core.settings import Settings
from causal_phantom.core.spreadsheets import write_csv
from causal_phantom.core.study import Study
from causal_phantom.core.trees import Tree
from causal_phantom.estimators.benchmark import EvaluationSettings, ranked, run_trials
from causal_phantom.estimators.registry import load_custom
from causal_phantom.estimators.trials import Source, plan_trials, redraw
from causal_phantom.outcomes.scenario import Scenario, Suite
from causal_phantom.outcomes.simulation import SimulatedData
from causal_phantom.release.loader import Release
from causal_phantom.release.manifest import Manifest
from causal_phantom.reports.leaderboard import leaderboard_page, leaderboard_text


class _Settings(Settings):
    seed: NonNegativeInt = 1
    evaluation: EvaluationSettings = EvaluationSettings()
    scenarios: Suite = Suite({})
    """Added to the release's own."""


def evaluate_release(release: Release, given: Tree, out: Path) -> None:
    if unknown := sorted(set(given) - set(_Settings.model_fields)):
        raise InputError(f"'{unknown[0]}' cannot be set for a release: only evaluation, scenarios and seed can.")
    settings, study = _Settings.parse(given), _study(release.manifest)
    for target in settings.evaluation.custom.values():
        load_custom(target)

    def draw(name: str, scenario: Scenario, number: int, rows: int) -> SimulatedData:
        return redraw(release.simulation, settings.seed, name, scenario, number, rows)

    source = Source(SimulatedData(release.patients, release.truth), draw)
    suite = Suite(_own_suite(release, settings) | settings.scenarios.root)
    trials = list(
        plan_trials({"synthetic": source}, len(release.patients), study, suite, settings.evaluation, settings.seed)
    )
    out.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as folder:
        estimates = run_trials(trials, study, settings.evaluation, settings.seed, Path(folder))
    board = ranked(estimates)
    write_csv(estimates, out / "estimates.csv")
    write_csv(board, out / "leaderboard.csv")
    (out / "leaderboard.html").write_text(leaderboard_page(estimates, board, study, suite), encoding="utf-8")
    click.echo(f"{leaderboard_text(board, study)}\nLeaderboard: {out / 'leaderboard.html'}")


def _own_suite(release: Release, settings: _Settings) -> dict[str, Scenario]:
    """A release that cannot simulate is still scored on its main tables, unless scenarios were asked for."""
    try:
        return release.suite
    except InputError as error:
        if settings.evaluation.scenarios not in ("auto", []) or settings.scenarios.root:
            raise
        click.echo(error.message)
        return {}


def _study(manifest: Manifest) -> Study:
    roles = Roles(
        **manifest.model_dump(include={"treatment", "control", "outcome", "event", "horizon", "baseline"}),
        post_treatment=[name for name, role in manifest.roles.items() if role == "post-treatment"],
        carried=[name for name, role in manifest.roles.items() if role == "carried"],
    )
    return Study(roles=roles, origin=manifest.source, simulated=manifest.simulated_source, arms=manifest.arms)
