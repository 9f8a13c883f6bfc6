"""The form of audit.json. A measurement that failed is null, with its reason under `failures`."""

from typing import Literal

from pydantic import BaseModel

from causal_phantom.audit.fidelity.assignment import Assignment
from causal_phantom.audit.fidelity.resemblance import Gap
from causal_phantom.audit.fidelity.shapes import Correlations, Violin
from causal_phantom.audit.fidelity.usefulness import Usefulness
from causal_phantom.audit.privacy.disclosure import Disclosure
from causal_phantom.audit.privacy.identifiability import Identifiability
from causal_phantom.audit.privacy.informed import Informed
from causal_phantom.audit.privacy.linkage.some_columns import CopiedColumns
from causal_phantom.audit.privacy.linkage.tail import Linkage
from causal_phantom.audit.privacy.matches import SinglingOut
from causal_phantom.audit.privacy.membership import Attack
from causal_phantom.audit.settings import Limits
from causal_phantom.core.small_cells import public_split
from causal_phantom.stats.intervals import Estimate, TrainVersusHoldout

Verdict = Literal["pass", "fail", "inconclusive"]


class Privacy(BaseModel):
    membership: list[Attack] | None
    truth_file: list[Attack] | None
    identifiability: Identifiability | None
    exact_copies: TrainVersusHoldout | None
    identity_disclosure: Disclosure | None
    informed: Informed | None = None
    tracing: Attack | None = None
    """The informed attack on the release itself, by someone who knows the population only from the holdout."""
    shadow_membership: Estimate | None = None
    """For a small cohort: the best AUC of the `membership` attacks, pooled over shadow models."""
    linkage: Linkage | None = None
    copied_columns: CopiedColumns | None = None
    uncovered: dict[str, str] | None = None
    """Released columns that could not be compared, with the reason."""
    overlap: str | None = None
    """Why the real rows are not one for each person; empty if they are, and null if a column plan has settled that."""
    yardsticks: dict[str, Estimate] | None = None
    nnaa: TrainVersusHoldout | None = None
    attribute_inference: TrainVersusHoldout | None = None
    singling_out: SinglingOut | None = None

    @property
    def attacks(self) -> list[Attack]:
        return [*(self.membership or []), *(self.truth_file or [])]


class Fidelity(BaseModel):
    wasserstein: Gap | None
    detection_auc: Estimate | None
    marginals: dict[str, Gap] | None
    missingness: Gap | None
    correlations: Correlations | None
    violins: list[Violin] | None
    assignment: Assignment | None


class Check(BaseModel):
    name: str
    verdict: Verdict
    finding: str
    limit: str
    advice: str = ""


class Audit(BaseModel):
    verdict: Verdict
    note: str = ""
    judged_on: str = ""
    """The day, as YYYY-MM-DD."""
    informed_auc: float | None = None
    checks: list[Check]
    limits: Limits
    rows: dict[str, int]
    not_compared: list[str]
    """Columns that only one of the training and the synthetic table has."""
    failures: dict[str, str]
    privacy: Privacy
    fidelity: Fidelity
    usefulness: Usefulness | None = None
    """It has no part in `verdict`. Older audits have none."""
    own_metrics: dict[str, float | str] = {}
    """Those of audit.metrics: a value, or why there is none."""
    checksums: dict[str, str] = {}
    """The SHA-256 of each file that was judged. Only these can be published."""

    @property
    def public_rows(self) -> tuple[int, int]:
        """The training rows and the holdout, as reports give them."""
        return public_split(self.rows["train"], self.rows["holdout"])

    def as_text(self) -> str:
        lines = [f"{check.name}: {check.verdict}. {check.finding}" for check in self.checks]
        if self.not_compared:
            lines.append(f"Not compared, since only one table has them: {', '.join(self.not_compared)}.")
        if auc := self.fidelity.detection_auc:
            lines.append(f"Fidelity: a classifier tells synthetic from real rows with an AUC of {auc.value:.3f}.")
        if self.usefulness:
            lines.append(self.usefulness.as_text())
        lines += [f"{name}: {value}" for name, value in self.own_metrics.items()]
        return "\n".join([*lines, f"Verdict: {self.verdict}"])

    def summary(self) -> str:
        """Which limits were not met, and what to try."""
        unmet = [check for check in self.checks if check.verdict != "pass"]
        lines = [f"{check.name}: {check.verdict}. {check.finding} Limit: {check.limit}." for check in unmet]
        return "\n".join([*lines, *dict.fromkeys(f"Try: {check.advice}" for check in unmet)])
