"""A new project. It holds only its user's own settings, which lie on top of the packaged ones."""

import shutil
from pathlib import Path

from causal_phantom.core.errors import InputError
from causal_phantom.core.packaged import packaged_conf
from causal_phantom.kedro_ext.owner_only import private_folder

SOURCES = ("demo", "table", "omop", "synthea", "events")
DESIGNS = ("new_user",)
"""Besides the default one."""
_HERE = Path(__file__).parent
TEMPLATES = _HERE / "files"


def create_project(folder: Path, source: str, design: str | None = None) -> None:
    settings = _first_settings(source, design)
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"'{folder}' exists and is not an empty folder. Choose another.")
    # The ending keeps the tools of this repository from taking the files for its own.
    copies = {path.relative_to(TEMPLATES).with_suffix(""): path for path in TEMPLATES.rglob("*.in")}
    copies[Path("conf/logging.yml")] = packaged_conf() / "logging.yml"
    private_folder(folder / "conf" / "local")  # for passwords and the seed
    for name, path in copies.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, folder / name)
    (folder / "conf" / "local" / "parameters.yml").write_text(settings, encoding="utf-8")
    (folder / "data").mkdir()


def _first_settings(source: str, design: str | None) -> str:
    settings = (_HERE / "sources" / f"{source}.yml").read_text(encoding="utf-8")
    if design is None:
        return settings
    if source == "table":
        raise InputError("--design builds a cohort from event tables, and a table is a cohort already. Leave it out.")
    cohort = _HERE / design / ("demo.yml" if source == "demo" else "study.yml")
    return settings.partition("cohort:\n")[0] + cohort.read_text(encoding="utf-8")
