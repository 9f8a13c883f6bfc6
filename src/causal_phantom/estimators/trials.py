"""Which data sets the estimators are tried on."""

import logging
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import NamedTuple

from causal_phantom.core.seeds import some_rows, stream
from causal_phantom.core.study import Study
from causal_phantom.estimators.benchmark import EvaluationSettings, Side, Trial
from causal_phantom.estimators.effort import choose_effort, chosen_estimators, chosen_scenarios
from causal_phantom.estimators.registry import PAPER_ESTIMATORS
from causal_phantom.outcomes.scenario import Scenario, Suite
from causal_phantom.outcomes.simulation import SimulatedData, Simulation
from causal_phantom.scoring.scores import RELEASE
from causal_phantom.stats.flag_screen import MOST_REGRESSED_FLAGS
from causal_phantom.stats.flags import many_flags

Draw = Callable[[str, Scenario, int, int], SimulatedData]
"""A replicate, from its scenario's name and settings, its number and its rows."""

logger = logging.getLogger(__name__)


class Source(NamedTuple):
    """Synthetic or hybrid data: the main tables, and how to draw more."""

    main: SimulatedData
    draw: Draw


def plan_trials(
    sources: Mapping[Side, Source], most_rows: int, study: Study, suite: Suite, settings: EvaluationSettings, seed: int
) -> Iterator[Trial]:
    """Replicates have the same number of rows on both sides, or their errors would not compare."""
    names, synthetic = chosen_estimators(settings, study.roles), sources["synthetic"].main
    if flags := many_flags(synthetic.patients):
        logger.warning(
            "Of the %s flags, the built-in estimators adjust for each person's count, and for up to %d that go most "
            "with the treatment or the outcome.",
            f"{len(flags):,}",
            MOST_REGRESSED_FLAGS,
        )
    for side, source in sources.items():
        yield Trial(side, RELEASE, 1, 1.0, names, partial(SimulatedData, *source.main))

    swept = [name for name in names if name in PAPER_ESTIMATORS or name in settings.custom] or names
    for share in sorted(set(settings.sweep), reverse=True):
        for repeat in range(1, settings.sweep_repeats + 1):
            yield Trial("synthetic", RELEASE, repeat, share, swept, partial(_subsample, synthetic, share, repeat, seed))

    scenarios = chosen_scenarios(settings, suite, survival=bool(study.roles.event))
    effort = choose_effort(settings, scenarios, names, (most_rows, synthetic.patients.shape[1]), len(study.arms))
    sides = [side for side in sources if effort.hybrid or side == "synthetic"]
    for name, scenario in effort.scenarios.items():
        logger.info("Scenario %s: %d replicates of %s patients.", name, effort.replicates, f"{effort.rows:,}")
        for number in range(1, effort.replicates + 1):
            for side in sides:
                draw = partial(sources[side].draw, name, scenario, number, effort.rows)
                yield Trial(side, name, number, 1.0, effort.estimators, draw)


def redraw(simulation: Simulation, seed: int, name: str, scenario: Scenario, number: int, rows: int) -> SimulatedData:
    """Some of the simulation's patients, always with new treatments: their own would repeat its chance imbalances."""
    rng = stream(seed, "redrawn", name, number)
    chosen = some_rows(len(simulation.patients), rows, rng)
    patients, treatments = simulation.patients, simulation.patients[simulation.recipe.roles.treatment]
    part = Simulation(simulation.recipe, patients.iloc[chosen], simulation.ingredients.iloc[chosen], treatments)
    return part.draw(scenario.model_copy(update={"assignment": "model"}), rng)


def _subsample(draw: SimulatedData, share: float, repeat: int, seed: int) -> SimulatedData:
    count = len(draw.patients)
    rows = some_rows(count, max(int(share * count), 1), stream(seed, "sweep", share, repeat))
    return SimulatedData(*(table.iloc[rows].reset_index(drop=True) for table in draw))
