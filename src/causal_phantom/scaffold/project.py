"""Copies the packaged configuration and the files of a new project into a folder."""

import shutil
from pathlib import Path

from causal_phantom.core.errors import InputError
from causal_phantom.core.packaged import packaged_conf

SOURCES = ("demo", "table", "omop", "synthea", "events")
_HERE = Path(__file__).parent


def create_project(folder: Path, source: str) -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"'{folder}' exists and is not an empty folder. Choose another.")
    shutil.copytree(packaged_conf() / "base", folder / "conf" / "base")
    shutil.copyfile(packaged_conf() / "logging.yml", folder / "conf" / "logging.yml")
    # The ending keeps the tools of this repository from taking the files for its own.
    copies = {path.relative_to(_HERE / "files").with_suffix(""): path for path in (_HERE / "files").rglob("*.in")}
    copies[Path("conf/local/parameters.yml")] = _HERE / "sources" / f"{source}.yml"
    for name, path in copies.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, folder / name)
    (folder / "data").mkdir()
