"""What the reader met in one file, and what it changed."""

from dataclasses import dataclass, field

_NAMED = 5


@dataclass
class Notes:
    merge_spellings: bool = True
    """Not under differential privacy, where one person must not decide which spelling is the commonest."""
    decimal_marks: set[str] = field(default_factory=set)
    """Those of the columns that can be read in one way only."""
    missing: dict[str, int] = field(default_factory=dict)
    """By column, the cells whose word or sign was read as a gap."""
    merged: dict[str, int] = field(default_factory=dict)
    """By column, the cells that were given a commoner spelling."""
    split: dict[str, list[str]] = field(default_factory=dict)

    def lines(self) -> list[str]:
        """Names and counts, never values."""
        split = [f"{name} into {' and '.join(parts)}" for name, parts in self.split.items()]
        topics = {
            "Cells with a word or sign for a gap, read as missing": _counted(self.missing),
            "Cells given the commonest spelling of their label": _counted(self.merged),
            "Blood pressures split": _listed(split),
        }
        return [f"{topic}: {found}" for topic, found in topics.items() if found]


def _counted(cells: dict[str, int]) -> str:
    names = sorted(filter(cells.get, cells), key=lambda name: -cells[name])
    return _listed([f"{cells[name]:,} in {name}" for name in names])


def _listed(items: list[str]) -> str:
    rest = len(items) - _NAMED
    return ", ".join(items[:_NAMED]) + (f", and more in {rest:,} other columns" if rest > 0 else "")
