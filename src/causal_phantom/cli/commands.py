"""The `phantom` command. Each subcommand imports what it needs, so that --help answers at once."""

from collections.abc import Callable
from pathlib import Path

import click

from causal_phantom.core.errors import InputError, ReleaseBlockedError
from causal_phantom.core.packaged import packaged_conf
from causal_phantom.core.paths import URL_REFUSED, is_url
from causal_phantom.core.trees import Tree
from causal_phantom.projects.init import DESIGNS, SOURCES, create_project


class _LocalPath(click.ParamType):
    name = "path"

    def convert(self, value: str, param: click.Parameter | None, ctx: click.Context | None) -> Path:
        if is_url(str(value)):
            self.fail(URL_REFUSED, param, ctx)
        return Path(value)


_PATH = _LocalPath()
_overrides = click.option(
    "--set", "overrides", multiple=True, metavar="KEY=VALUE", help="Any setting, such as generator.name=autoregressive."
)
_config = click.option(
    "--config", type=_PATH, metavar="FILE.yml", help="Settings, with the keys of `phantom settings`."
)


def _names(ctx: click.Context, param: click.Parameter, lists: tuple[str, ...]) -> list[str]:
    return [name.strip() for names in lists for name in names.split(",") if name.strip()]


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except OSError as error:
            if error.filename is None:
                raise
            raise InputError(f"Cannot use '{error.filename}': {str(error.strerror).lower()}.") from None


@click.group(cls=_Commands)
@click.version_option(package_name="causal-phantom")
def main() -> None:
    """Synthetic patients with known treatment effects.

    Exit status: 0 done, 2 bad input or settings, 3 release blocked.
    """


def _table_options(command: Callable[..., None]) -> Callable[..., None]:
    options = [
        click.argument("table", type=_PATH),
        click.option("--treatment", metavar="COL", help="Required, here or in --config, as are the next two."),
        click.option("--control", metavar="LEVEL", help="The treatment level that effects are measured against."),
        click.option("--outcome", metavar="COL", help="A number, a yes or no, or with --event a follow-up time."),
        click.option("--event", metavar="COL", help="Says how each follow-up ended: in an event, or censored."),
        click.option("--event-level", metavar="LEVEL", help="The level that is the event, where that is not plain."),
        click.option("--horizon", type=float, metavar="TIME", help="With --event: when risks are compared."),
        click.option("--baseline", metavar="COL", help="The outcome's value before treatment."),
        click.option("--id", metavar="COL", help="The patient's id."),
        click.option(
            "--drop",
            multiple=True,
            metavar="COL,COL",
            callback=_names,
            help="Columns to leave out, such as those measured after treatment.",
        ),
        click.option("--epsilon", type=float, metavar="E", help="Differential privacy for the whole release."),
        click.option("--delta", type=float, metavar="D", help="With --epsilon. By default 1e-6."),
        _config,
        _overrides,
    ]
    for option in reversed(options):
        command = option(command)
    return command


@main.command()
@_table_options
@click.option("--out", type=_PATH, metavar="FILE.yml", help="Write the settings that settle the doubts, for --config.")
def plan(table: Path, config: Path | None, overrides: tuple[str, ...], out: Path | None, **roles: object) -> None:
    """Show what each column of TABLE is taken for, and every doubt. Nothing is trained.

    With --epsilon, also show what that budget can keep, and draft the public declaration in --out.
    """
    from causal_phantom.cli.configuration import refuse_overwriting, table_settings
    from causal_phantom.cli.plan import show_plan

    settings = table_settings(config, table, roles, overrides)
    refuse_overwriting(out, table, config)
    show_plan(settings, out)


@main.command()
@_table_options
@click.option("--out", required=True, type=_PATH, metavar="DIR", help="Gets release/ and private/.")
@click.option("--seed", type=click.IntRange(0), help="For a repeatable result. Keep it secret.")
def synthesize(
    table: Path, config: Path | None, overrides: tuple[str, ...], out: Path, seed: int | None, **roles: object
) -> None:
    """Turn TABLE, one row per patient, into a release."""
    from causal_phantom.cli.configuration import refuse_overwriting, table_settings

    settings = table_settings(config, table, roles, [f"seed={seed}"] * (seed is not None) + list(overrides))
    if table.resolve().parent == (out / "private").resolve():
        refuse_overwriting(table, table)  # the run writes cohort.parquet and its like there
    from causal_phantom.kedro_ext.session import run_pipeline

    is_private = (settings.get("privacy") or {}).get("epsilon") is not None
    run_pipeline("synthesize_private" if is_private else "synthesize", out, settings)


@main.command()
@click.argument("folder", type=_PATH, metavar="DIR")
@click.option("--out", required=True, type=_PATH, metavar="DIR", help="Gets the new release/.")
@_config
@_overrides
def rebuild(folder: Path, out: Path, config: Path | None, overrides: tuple[str, ...]) -> None:
    """Make another release from the noisy answers that synthesize --epsilon left in DIR. It spends no budget."""
    _build_on(folder, "rebuild", config, overrides, {"run": {"out": str(out)}})


@main.command()
@click.argument("folder", type=_PATH, metavar="DIR")
@click.option("--out", type=_PATH, metavar="DIR", help="Use the release alone, and write the leaderboard here.")
@_config
@_overrides
def evaluate(folder: Path, out: Path | None, config: Path | None, overrides: tuple[str, ...]) -> None:
    """Rank estimators on what synthesize left in DIR, or with --out on a release alone."""
    if out is None:
        if (folder / "manifest.json").is_file():
            raise InputError(f"'{folder}' is a release. Add --out DIR, to say where the leaderboard goes.")
        return _build_on(folder, "evaluate", config, overrides)
    from causal_phantom.cli.configuration import read_config, refuse_overwriting, with_overrides
    from causal_phantom.cli.evaluation import evaluate_release
    from causal_phantom.release.loader import load_release

    release = load_release(folder)
    refuse_overwriting(out, release.folder)
    evaluate_release(release, with_overrides(read_config(config), overrides), out)


@main.command()
@click.argument("release", type=_PATH)
@click.option("--scenario", required=True, metavar="NAME", help="One of the release's suite, such as nonlinear.")
@click.option("--replicates", type=click.IntRange(1), default=10, show_default=True, metavar="N")
@click.option("--out", required=True, type=_PATH, metavar="DIR", help="A new folder, which phantom score can read.")
@click.option("--format", type=click.Choice(["csv", "dta"]), default="csv", show_default=True, help="dta is Stata's.")
@click.option("--seed", type=click.IntRange(0), default=1, show_default=True, help="Another gives other replicates.")
def simulate(release: Path, scenario: str, replicates: int, out: Path, format: str, seed: int) -> None:
    """Draw new treatments and outcomes for the patients of a RELEASE, as files for R or Stata."""
    from causal_phantom.release.export import write_simulated
    from causal_phantom.release.loader import load_release

    write_simulated(load_release(release), scenario, replicates, out, format, seed)
    click.echo(f"The replicates are in '{out}'. Score your estimates with: phantom score {out} estimates.csv")


@main.command()
@click.argument("folder", type=_PATH, metavar="DIR")
@_config
@_overrides
def compare(folder: Path, config: Path | None, overrides: tuple[str, ...]) -> None:
    """Rank generators on the cohort that synthesize left in DIR. --set compare.preset=quick takes minutes."""
    _build_on(folder, "contest,ranking", config, overrides)


def _build_on(
    folder: Path, pipelines: str, config: Path | None, overrides: tuple[str, ...], more: Tree | None = None
) -> None:
    if not (folder / "private").is_dir():
        raise InputError(f"'{folder}' has no private/ folder. Give the folder that was --out for phantom synthesize.")
    from causal_phantom.cli.configuration import combined, read_config, with_overrides
    from causal_phantom.kedro_ext.session import run_pipeline

    run_pipeline(pipelines, folder, with_overrides(combined(read_config(config), more or {}), overrides))


@main.command()
@click.argument("release", type=_PATH)
@click.argument("estimates", type=_PATH)
@click.option("--out", type=_PATH, metavar="FILE", help="Also write the scores as CSV.")
def score(release: Path, estimates: Path, out: Path | None) -> None:
    """Score your own ESTIMATES against a RELEASE.

    The columns are arm and estimate, and optionally lower, upper, estimand, method, scenario, replicate and
    patient_id.
    """
    from causal_phantom.cli.configuration import refuse_overwriting
    from causal_phantom.core.spreadsheets import write_csv
    from causal_phantom.release.loader import load_release
    from causal_phantom.scoring.scores import as_text

    loaded = load_release(release)
    refuse_overwriting(out, estimates, loaded.folder)
    scores = loaded.score(estimates)
    click.echo(as_text(scores))
    if out:
        write_csv(scores, out)


@main.command()
@click.argument("train", type=_PATH)
@click.argument("holdout", type=_PATH)
@click.argument("synthetic", type=_PATH)
@click.option("--json", "as_json", is_flag=True, help="Print every measurement, in the form of audit.json.")
@click.option("--report", type=_PATH, metavar="FILE", help="Also write the report, as HTML.")
@click.option("--seed", type=click.IntRange(0), default=0, help="For the audit's own sampling.")
@click.option(
    "--set",
    "overrides",
    multiple=True,
    metavar="KEY=VALUE",
    help="Any setting under audit, such as audit.population=FILE.",
)
def audit(
    train: Path,
    holdout: Path,
    synthetic: Path,
    as_json: bool,
    report: Path | None,
    seed: int,
    overrides: tuple[str, ...],
) -> None:
    """Audit a SYNTHETIC table from any tool, made from TRAIN. HOLDOUT is other people from the same source."""
    from causal_phantom.audit.run import run_audit
    from causal_phantom.audit.settings import AuditSettings
    from causal_phantom.cli.configuration import refuse_overwriting, with_overrides
    from causal_phantom.release.manifest import checksum
    from causal_phantom.sources.files import read_alike

    refuse_overwriting(report, train, holdout, synthetic)
    given = with_overrides({"audit": {}}, overrides)
    if unknown := set(given) - {"audit"}:
        raise InputError(f"Unknown setting '{unknown.pop()}': phantom audit takes only the keys under audit.")
    settings = AuditSettings.parse(given["audit"], "audit")
    real, unseen, made = read_alike([train, holdout, synthetic])
    files = sorted(filter(Path.is_file, synthetic.rglob("*"))) if synthetic.is_dir() else [synthetic]
    checksums = {file.relative_to(synthetic.parent).as_posix(): checksum(file) for file in files}
    result = run_audit(real, unseen, made, settings, seed).model_copy(update={"checksums": checksums})
    if report:
        from causal_phantom.reports.pages import audit_page

        report.write_text(audit_page(result), encoding="utf-8")
    click.echo(result.model_dump_json(indent=1) if as_json else result.as_text())
    if result.verdict != "pass":
        raise ReleaseBlockedError(f"The gate's verdict is {result.verdict}.\n{result.summary()}")


@main.command()
@click.argument("folder", type=_PATH, metavar="DIR")
@click.option("--source", type=click.Choice(SOURCES), default="demo", show_default=True, help="What your data are.")
@click.option("--design", type=click.Choice(DESIGNS), help="Compare new users of drugs, followed to an event.")
def init(folder: Path, source: str, design: str | None) -> None:
    """Make DIR an editable Kedro project."""
    create_project(folder, source, design)
    describe = "" if source == "demo" else "describe your data in conf/local/parameters.yml, then "
    click.echo(f"Made a project in '{folder}'. In it, {describe}run: kedro run --pipeline=synthesize")


@main.command()
@click.argument("folder", type=_PATH, metavar="DIR")
def upgrade(folder: Path) -> None:
    """Migrate a project that an earlier phantom init made. Your settings, code and runs are kept."""
    from causal_phantom.projects.upgrade import upgrade_project

    click.echo("\n".join(upgrade_project(folder)))


@main.command()
@click.argument("topic", required=False)
def settings(topic: str | None) -> None:
    """Print the packaged settings, or those of one TOPIC, such as mappings, scenarios or catalog."""
    files = {path.stem.removeprefix("parameters_"): path for path in sorted((packaged_conf() / "base").glob("*.yml"))}
    topics = ", ".join(name for name in files if name != "parameters")
    if topic is not None and topic not in files:
        raise InputError(f"There is no topic '{topic}'. Choose from: {topics}.")
    click.echo(files[topic or "parameters"].read_text(encoding="utf-8"))
    if topic is None:
        click.echo(f"# `phantom settings TOPIC` prints the rest: {topics}.")
