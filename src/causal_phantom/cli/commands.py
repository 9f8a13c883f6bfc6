"""The `phantom` command. Each subcommand imports what it needs, so that --help answers at once."""

from pathlib import Path

import click

from causal_phantom.core.errors import InputError, ReleaseBlockedError
from causal_phantom.core.packaged import packaged_conf
from causal_phantom.core.paths import URL_REFUSED, is_url
from causal_phantom.projects.init import SOURCES, create_project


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
_seed = click.option("--seed", type=click.IntRange(0), help="For a repeatable result. Keep it secret.")


def _names(lists: tuple[str, ...]) -> list[str]:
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


@main.command()
@click.argument("table", type=_PATH)
@click.option("--treatment", required=True, metavar="COL")
@click.option(
    "--control", required=True, metavar="LEVEL", help="The treatment level that effects are measured against."
)
@click.option("--outcome", required=True, metavar="COL", help="A number, or a yes or no.")
@click.option("--out", required=True, type=_PATH, metavar="DIR", help="Gets release/ and private/.")
@click.option("--baseline", metavar="COL", help="The outcome's value before treatment.")
@click.option("--id", "key", metavar="COL", help="The patient's id.")
@click.option(
    "--drop", multiple=True, metavar="COL,COL", help="Columns to leave out, such as those measured after treatment."
)
@_seed
@_overrides
def synthesize(
    table: Path,
    treatment: str,
    control: str,
    outcome: str,
    out: Path,
    baseline: str | None,
    key: str | None,
    drop: tuple[str, ...],
    seed: int | None,
    overrides: tuple[str, ...],
) -> None:
    """Turn TABLE, one row per patient, into a release."""
    if not table.is_file():
        raise InputError(f"The file '{table}' does not exist.")
    from causal_phantom.kedro_ext.session import run_pipeline

    roles = {
        "treatment": treatment,
        "control": control,
        "outcome": outcome,
        "baseline": baseline,
        "id": key,
        "drop": _names(drop),
    }
    run_pipeline(
        "synthesize", out, {"seed": seed, "source": "table", "table": {"path": str(table), "roles": roles}}, overrides
    )


@main.command()
@click.argument("folder", type=_PATH, metavar="DIR")
@_overrides
def evaluate(folder: Path, overrides: tuple[str, ...]) -> None:
    """Score the built-in estimators on what synthesize left in DIR."""
    _build_on(folder, "evaluate", overrides)


@main.command()
@click.argument("folder", type=_PATH, metavar="DIR")
@_overrides
def compare(folder: Path, overrides: tuple[str, ...]) -> None:
    """Rank generators on the cohort that synthesize left in DIR. --set compare.preset=quick takes minutes."""
    _build_on(folder, "contest,ranking", overrides)


def _build_on(folder: Path, pipelines: str, overrides: tuple[str, ...]) -> None:
    if not (folder / "private").is_dir():
        raise InputError(f"'{folder}' has no private/ folder. Give the folder that was --out for phantom synthesize.")
    from causal_phantom.kedro_ext.session import run_pipeline

    run_pipeline(pipelines, folder, {}, overrides)


@main.command()
@click.argument("release", type=_PATH)
@click.argument("estimates", type=_PATH)
@click.option("--out", type=_PATH, metavar="FILE", help="Also write the scores as CSV.")
def score(release: Path, estimates: Path, out: Path | None) -> None:
    """Score your own ESTIMATES against a RELEASE.

    The columns are arm and estimate, and optionally lower, upper, estimand, scenario, replicate and patient_id.
    """
    from causal_phantom.core.spreadsheets import write_csv
    from causal_phantom.release.loader import load_release
    from causal_phantom.scoring.scores import as_text

    scores = load_release(release).score(estimates)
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
    from causal_phantom.kedro_ext.session import with_overrides
    from causal_phantom.sources.files import read_alike

    given = with_overrides({"audit": {}}, overrides)
    if unknown := set(given) - {"audit"}:
        raise InputError(f"Unknown setting '{unknown.pop()}': phantom audit takes only the keys under audit.")
    settings = AuditSettings.parse(given["audit"], "audit")
    real, unseen, made = read_alike([train, holdout, synthetic])
    result = run_audit(real, unseen, made, settings, seed)
    if report:
        from causal_phantom.reports.pages import audit_page

        report.write_text(audit_page(result), encoding="utf-8")
    click.echo(result.model_dump_json(indent=1) if as_json else result.as_text())
    if result.verdict != "pass":
        raise ReleaseBlockedError(f"The gate's verdict is {result.verdict}.\n{result.summary()}")


@main.command()
@click.argument("folder", type=_PATH, metavar="DIR")
@click.option("--source", type=click.Choice(SOURCES), default="demo", show_default=True, help="What your data are.")
def init(folder: Path, source: str) -> None:
    """Make DIR an editable Kedro project."""
    create_project(folder, source)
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
