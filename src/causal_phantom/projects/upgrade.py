"""Migrates a project of the first layout, which held a copy of the packaged configuration and named our modules.

first_layout.json is that copy as it was handed out. Whatever differs from it is the user's own, and is kept.
"""

import json
import re
import shutil
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import yaml
from omegaconf.errors import OmegaConfBaseException

from causal_phantom.core.errors import InputError
from causal_phantom.core.trees import Tree, difference, merged
from causal_phantom.kedro_ext.config_loader import read_yaml
from causal_phantom.kedro_ext.owner_only import private_folder
from causal_phantom.projects.init import TEMPLATES
from causal_phantom.projects.moved_names import with_new_names

BACKUP = "before_upgrade"
_CATALOG = "catalog.yml"
_OUR_NAMES = re.compile(r"causal_phantom(?:\.\w+)+(?::\w+)?")


def upgrade_project(folder: Path) -> list[str]:
    """Returns what was done, a line for each file. Nothing is written before every file has been read."""
    if not (folder / "conf" / "base").is_dir() or not (folder / "pyproject.toml").is_file():
        raise InputError(f"'{folder}' is not a project that phantom init made. Result folders need no upgrade.")
    texts = {path: path.read_text(encoding="utf-8") for path in _editable_files(folder)}
    changes: dict[Path, str | None] = {
        path: new for path, text in texts.items() if (new := with_new_names(text)) != text
    }
    if _has_copied_configuration(folder, texts):
        changes |= _own_configuration(folder)

    for path in changes:
        _back_up(path, folder)
    # The catalog goes last: while it is the old one, the upgrade counts as unfinished.
    for path, text in sorted(changes.items(), key=lambda change: change[0].name == _CATALOG):
        if text is None:
            path.unlink(missing_ok=True)
        else:
            path.write_text(text, encoding="utf-8")

    lines = [f"{'Removed' if text is None else 'Rewrote'} {path.relative_to(folder)}" for path, text in changes.items()]
    lines.append(f"The earlier files are in {folder / BACKUP}." if changes else "The project is up to date.")
    return lines + _names_that_are_gone(folder)


def _editable_files(folder: Path) -> list[Path]:
    configuration = [
        path for path in folder.glob("conf/**/*.y*ml") if "credentials" not in str(path.relative_to(folder))
    ]
    return sorted([*configuration, *folder.glob("src/**/*.py")])


def _has_copied_configuration(folder: Path, texts: dict[Path, str]) -> bool:
    in_base = (text for path, text in texts.items() if path.is_relative_to(folder / "conf" / "base"))
    return any("causal_phantom.pipelines.datasets." in text for text in in_base)


def _back_up(path: Path, folder: Path) -> None:
    copy = folder / BACKUP / path.relative_to(folder)
    if path.exists() and not copy.exists():  # an interrupted upgrade has saved the original already
        private_folder(folder / BACKUP)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy2(path, copy)
        (folder / BACKUP / ".gitignore").write_text("*\n")  # conf/local may be among the copies


def _own_configuration(folder: Path) -> dict[Path, str | None]:
    """The copied files shrink to one of each kind, which holds only the user's changes."""
    base = folder / "conf" / "base"
    handed_out = json.loads(Path(__file__).with_name("first_layout.json").read_bytes())
    changes: dict[Path, str | None] = {base / name: None for name in handed_out if (base / name).exists()}
    for kind in ("parameters", "catalog"):
        names = [name for name in handed_out if name.startswith(kind)]
        original = _joined([handed_out[name] for name in names])
        edited = _joined([_read_original(base / name, folder) for name in names])
        own_files = [path for path in base.rglob(f"{kind}*.y*ml") if path not in changes]
        elsewhere = _joined([_read_original(path, folder) for path in own_files])
        # A key that was moved to a file of the user's is not removed, and must not be set twice.
        own = difference(merged(original, elsewhere), merged(edited, elsewhere))
        if kind == "catalog":
            own = _with_whole_replacements(own, edited)
        header = (TEMPLATES / "conf" / "base" / f"{kind}.yml.in").read_text(encoding="utf-8")
        body = yaml.safe_dump(own, sort_keys=False, allow_unicode=True) if own else ""
        changes[base / f"{kind}.yml"] = header + with_new_names(body)
    return changes


def _read_original(path: Path, folder: Path) -> Tree:
    saved = folder / BACKUP / path.relative_to(folder)
    source = saved if saved.exists() else path
    try:
        tree = read_yaml(source) if source.exists() else {}
    except (yaml.YAMLError, OmegaConfBaseException) as error:
        raise InputError(f"Cannot read '{source}', so nothing was changed: {error}") from None
    # Keys with an underscore are templates. Ours were only YAML anchors, which reading has already filled in.
    text = json.dumps(tree)
    return {name: value for name, value in tree.items() if not name.startswith("_") or f"${{{name}" in text}


def _joined(trees: list[Tree]) -> Tree:
    joined: Tree = {}
    for tree in trees:
        joined = merged(joined, tree)
    return joined


def _with_whole_replacements(changes: Tree, edited: Tree) -> dict[str, Any]:
    """A catalog entry with a type of its own replaces the packaged one, so it must be whole."""
    return {
        name: edited[name] if isinstance(change, dict) and "type" in change else change
        for name, change in changes.items()
    }


def _names_that_are_gone(folder: Path) -> list[str]:
    """The user's code may have imported modules that were never documented."""
    lines = []
    for path in _editable_files(folder):
        text = path.read_text(encoding="utf-8")
        names = set(_OUR_NAMES.findall(text))
        for module, imported in re.findall(r"from (causal_phantom[\w.]*) import ([\w, ]+)", text):
            names |= {f"{module}.{name.split()[0]}" for name in imported.split(",") if name.strip()}
        for name in sorted(names):
            try:
                resolve_name(name)
            except ImportError, AttributeError, ValueError:
                lines.append(f"Change by hand: {path.relative_to(folder)} uses {name}, which no longer exists.")
    return lines
