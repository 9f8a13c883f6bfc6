"""Paths in settings, and folders as datasets."""

import re
from collections.abc import Callable
from pathlib import Path

FillFolder = Callable[[Path], None]
"""What a node returns for a folder dataset: a function that fills the folder, so that large tables can stream."""

URL_REFUSED = "a URL cannot be used here; give a path on this machine, or mount the storage as a folder"


def is_url(path: str) -> bool:
    # One slash is enough, since pathlib shortens s3://bucket to s3:/bucket. One letter would be a Windows drive.
    return bool(re.match(r"\s*[A-Za-z][A-Za-z0-9+.-]+(:[/\\]|::)", path))


def local_only(path: str) -> str:
    """Taken as a path, a URL would put patients' data into a local folder named after its scheme."""
    if is_url(path):
        raise ValueError(URL_REFUSED)
    return path
