"""The checksums that a signature covers, short enough for the first page."""

import hashlib
from collections.abc import Mapping
from typing import NamedTuple

_MOST_SHOWN = 4


class JudgedFiles(NamedTuple):
    shown: dict[str, str]
    others: int
    digest: str
    """Of the whole list as sha256sum prints it, sorted by name. It stands for the files that are not shown."""


def judged_files(checksums: Mapping[str, str]) -> JudgedFiles:
    listing = "".join(f"{checksums[name]}  {name}\n" for name in sorted(checksums))
    main_first = sorted(checksums, key=lambda name: (name.count("/"), name))
    shown = {name: checksums[name] for name in main_first[:_MOST_SHOWN]}
    return JudgedFiles(shown, len(checksums) - len(shown), hashlib.sha256(listing.encode()).hexdigest())
