"""Where the default configuration is."""

from pathlib import Path


def packaged_conf() -> Path:
    """Inside the package in a wheel; at the top of a checkout."""
    package = Path(__file__).parents[1]
    return package / "conf" if (package / "conf").is_dir() else package.parents[1] / "conf"
