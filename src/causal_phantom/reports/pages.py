"""The report and the datasheet."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from causal_phantom.audit.results import Audit
from causal_phantom.generators.base import Guarantee
from causal_phantom.reports import audit_charts, truth_charts
from causal_phantom.reports.judged_files import judged_files
from causal_phantom.reports.rendering import render
from causal_phantom.reports.safe_harbor import Item, titles
from causal_phantom.reports.truth import Truth


def audit_charts_of(audit: Audit) -> dict[str, str]:
    privacy, fidelity, charts = audit.privacy, audit.fidelity, {}
    if privacy.attacks:
        charts["attacks"] = audit_charts.attacks(privacy.attacks, audit.limits)
    if privacy.identifiability:
        paper = privacy.identifiability.paper
        bars = {"Patients": paper.train, "Strangers": paper.holdout}
        if privacy.yardsticks:
            bars |= {
                "Patients, if rows were blends of real ones (SMOTE)": privacy.yardsticks["smote"],
                "Patients, if rows were random": privacy.yardsticks["random"],
            }
        charts["identifiability"] = audit_charts.identifiability(bars)
    drawn: dict[str, tuple[Any, Any]] = {
        "wasserstein": (audit_charts.wasserstein, fidelity.wasserstein),
        "marginals": (audit_charts.marginals, fidelity.marginals),
        "heatmaps": (audit_charts.heatmaps, fidelity.correlations),
        "violins": (audit_charts.violins, fidelity.violins),
        "overlap": (audit_charts.overlap, fidelity.assignment),
        "balance": (audit_charts.balance, fidelity.assignment),
    }
    return charts | {name: draw(result) for name, (draw, result) in drawn.items() if result}


def audit_page(audit: Audit) -> str:
    """For a table from any tool, of which nothing else is known."""
    return render(
        "report.html",
        audit=audit,
        charts=audit_charts_of(audit),
        files=judged_files(audit.checksums),
        safe_harbor=[],
        identifiers=titles(),
        study=None,
        private=True,
        attempts=None,
    )


@dataclass(frozen=True)
class Evidence:
    audit: Audit
    truth: Truth
    guarantee: Guarantee | None
    attempts: int | None
    curves: Mapping[str, list[float]]
    safe_harbor: list[Item]

    @cached_property
    def _charts(self) -> dict[str, str]:
        return audit_charts_of(self.audit) | self.truth.charts

    def _render(self, template: str, **more: Any) -> str:
        fields = {name: getattr(self, name) for name in self.__dataclass_fields__} | self.truth.for_templates()
        return render(template, files=judged_files(self.audit.checksums), answers=None, **fields, **more)

    def private_report(self, influence: pd.DataFrame) -> str:
        """`influence` holds estimates from real rows, so no page that leaves is given it."""
        charts = self._charts | {"losses": truth_charts.losses(self.curves)}
        return self._render("report.html", charts=charts, influence=influence, private=True)

    def public_report(self) -> str:
        return self._render("report.html", charts=self._charts, private=False)

    def datasheet(self) -> str:
        return self._render("datasheet.md")
