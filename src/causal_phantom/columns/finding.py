"""What one test concludes about a column."""

from typing import NamedTuple

from causal_phantom.core.column_plan import Choice, Doubt, Meaning


class Finding(NamedTuple):
    meaning: Meaning
    evidence: str
    doubt: Doubt | None = None
    """With a doubt, `meaning` is the safe reading."""
    per_year: float = 1
    at_time_zero: bool = False


def declaring(name: str, meaning: str, when: str) -> Choice:
    return Choice(when=when, settings={"columns": {"meanings": {name: meaning}}})


def suspected_identifier(name: str, evidence: str, otherwise: str = "category") -> Finding:
    choices = [declaring(name, "identifier", "If it does"), declaring(name, otherwise, "If it identifies nobody")]
    return Finding(
        "identifier", evidence, Doubt(question=f"'{name}' may identify people: {evidence}.", choices=choices)
    )
