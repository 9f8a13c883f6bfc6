"""Makes private what earlier versions left open to others. A folder that may be the user's own is left alone."""

from collections.abc import Set
from pathlib import Path

from causal_phantom.kedro_ext.catalog import RunCatalog
from causal_phantom.kedro_ext.config_loader import packaged
from causal_phantom.kedro_ext.owner_only import restrict
from causal_phantom.kedro_ext.run_record import RUNS


def restrict_earlier_files(project: Path, catalog: RunCatalog, outputs: Set[str]) -> None:
    homes = [record.parent for record in (project / RUNS).glob("*/run.json")]
    ours = {path for home in homes for path in home.iterdir() if path.name != "release"}
    ours |= {project / Path(entry["filepath"]).parent for entry in packaged("catalog").values() if "filepath" in entry}
    for name, entry in catalog.config_resolver.config.items():
        place = Path(str(entry.get("filepath", project)))
        if entry.get("versioned"):  # it may point anywhere, and only the folders of our runs are surely ours
            ours |= {place / home.name for home in homes}
        elif name in outputs and place.is_file():  # a file that is written again keeps its mode
            ours.add(place)
    for path in sorted(ours):
        restrict(path)
