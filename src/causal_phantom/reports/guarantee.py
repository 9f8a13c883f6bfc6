"""The pages of a release under differential privacy."""

import math
from collections.abc import Mapping
from typing import NamedTuple

from causal_phantom.audit.results import Audit
from causal_phantom.core.study import Study, arm_label
from causal_phantom.privacy_budget.answers import NoisyAnswers
from causal_phantom.privacy_budget.declaration import PublicColumn
from causal_phantom.reports.judged_files import judged_files
from causal_phantom.reports.pages import audit_charts_of
from causal_phantom.reports.rendering import render
from causal_phantom.reports.truth import Truth

_FALSE_ALARMS = 0.01


class ColumnLine(NamedTuple):
    name: str
    role: str
    type: str
    declared: str


def guarantee_pages(answers: NoisyAnswers, truth: Truth, checksums: Mapping[str, str]) -> tuple[str, str]:
    """The report and the datasheet, which leave. They are given nothing but noisy answers and synthetic patients."""
    roles = truth.study.roles
    columns = [
        ColumnLine(name, roles.role_of(name), "category" if column.nominal else "number", _declared(column))
        for name, column in answers.declaration.columns.items()
    ]
    values = truth.for_templates() | {
        "answers": answers,
        "columns": columns,
        "spending": answers.spending(),
        "most_found": most_found(answers.epsilon, answers.delta, sum(charge.rho for charge in answers.charges)),
        "files": judged_files(checksums),
    }
    return render("guarantee.html", charts=truth.charts, **values), render("guarantee.md", **values)


def most_found(epsilon: float, delta: float, rho: float) -> float:
    """The largest share of the patients that any attacker can find while accusing 1 stranger in 100.

    The second bound is zCDP's own: a test cannot make the Renyi divergence of any order larger than it was.
    """
    by_epsilon = math.exp(min(epsilon, 50)) * _FALSE_ALARMS
    surprise = -math.log(_FALSE_ALARMS)
    by_rho = math.exp(-((surprise**0.5 - rho**0.5) ** 2)) if rho < surprise else 1.0
    return min(min(by_epsilon, by_rho) + delta, 1.0)


def _declared(column: PublicColumn) -> str:
    domain = column.domain
    if domain.levels:
        return ", ".join(map(arm_label, domain.levels))
    parts = {"from {}": domain.lower, "up to {}": domain.upper, "with {} decimals": domain.decimals}
    return " ".join(text.format(arm_label(value)) for text, value in parts.items() if value is not None)


def advice_page(audit: Audit | None, study: Study, reason: str = "") -> str:
    """It stays private. `reason` says why there is no audit."""
    return render(
        "advice.html", audit=audit, study=study, reason=reason, charts=audit_charts_of(audit) if audit else {}
    )
