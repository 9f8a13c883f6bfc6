"""Publishes a candidate: only the bytes that were audited, and whole or not at all."""

import shutil
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from causal_phantom.core.errors import InputError, ReleaseBlockedError
from causal_phantom.release.manifest import MANIFEST, Manifest, checksum, folder_checksums

_UNFINISHED = ".unfinished-"


class Publication(NamedTuple):
    candidate: Path
    documents: Mapping[str, str]
    """The text of each further file, by its name."""
    manifest: Manifest


def check_against_audit(folder: Path, audited: Mapping[str, str]) -> None:
    found = folder_checksums(folder)
    if changed := sorted(name for name in {*found, *audited} if found.get(name) != audited.get(name)):
        raise ReleaseBlockedError(
            f"'{changed[0]}' is not the file that the gate judged, so nothing was released. "
            "Run the stages audit and release again."
        )


def refuse_existing(release: Path) -> None:
    if release.exists():
        raise InputError(f"'{release}' exists already, and a release is never overwritten. Choose another folder.")


def _copy_without_modes(source: Path, target: Path) -> None:
    """The candidate is private, and shutil.copytree would make the release's folders so too."""
    target.mkdir()
    for path in source.iterdir():
        (_copy_without_modes if path.is_dir() else shutil.copyfile)(path, target / path.name)


def publish(publication: Publication, release: Path, staging: Path) -> None:
    """`staging` is a private folder on the same file system, where an interrupted write does no harm."""
    for stale in staging.glob(f"{_UNFINISHED}*"):
        shutil.rmtree(stale)
    with tempfile.TemporaryDirectory(dir=staging, prefix=_UNFINISHED) as temporary:
        folder = Path(temporary, release.name)
        _copy_without_modes(publication.candidate, folder)
        for name, text in publication.documents.items():
            (folder / name).write_bytes(text.encode())
        check_against_audit(folder, publication.manifest.checksums)  # on the very copies that will leave
        manifest = publication.manifest.model_dump_json(indent=2, exclude={"export_seed"})
        (folder / MANIFEST).write_text(manifest, encoding="utf-8")
        # A run that was killed just after publishing finds its own release here.
        if (release / MANIFEST).is_file() and checksum(release / MANIFEST) == checksum(folder / MANIFEST):
            return
        refuse_existing(release)
        folder.rename(release)
