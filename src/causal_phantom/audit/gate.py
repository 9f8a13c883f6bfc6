"""The gate: from measurements to a verdict. What could not be measured never passes."""

from collections.abc import Iterator
from dataclasses import dataclass

from causal_phantom.audit.privacy.informed import SMALLEST_COHORT, Informed
from causal_phantom.audit.privacy.linkage.some_columns import CopiedColumns
from causal_phantom.audit.privacy.linkage.tail import Linkage
from causal_phantom.audit.privacy.membership import Attack
from causal_phantom.audit.results import Check, Privacy, Verdict
from causal_phantom.audit.settings import Limits
from causal_phantom.core.small_cells import is_hidden, public_count, public_share
from causal_phantom.stats.intervals import Estimate, TrainVersusHoldout

GATED = (
    "membership",
    "truth_file",
    "informed",
    "identifiability",
    "exact_copies",
    "identity_disclosure",
    "linkage",
    "copied_columns",
)
SIGNIFICANCE_TESTS = 5
"""The checks that share `limits.significance`: all of GATED but the first three, which have fixed limits."""

# In a cohort too small to pass, a limit can be crossed by chance. Only this much evidence is then a clear leak.
_CLEAR_P = 1e-4
_CLEAR_Z = 3.7
_OVER_Z = 2.33  # beside shadow models, a small holdout's AUC must be over its limit at the 1% level
# Any fitted model matches its members a little more often than outsiders. Copying does so many times over.
_COPIED_RATIO = 3
_MOST_NAMED = 10

_LEAK = (
    "Use more patients or fewer columns, or release fewer rows. Or have adsgan or autoregressive leak less, with "
    "generator.budget=0.57 or, for thousands of flags, generator.sparsity=4. Do not reseed until it passes."
)
_COPIES = (
    "Use a generator that does not copy, such as autoregressive. Do not just delete the matching rows or release "
    "fewer: the rest would leak in the same way."
)
_TRUTH_LEAK = "Regularise the outcome network more (a higher outcome.sparsity), or use more patients."
_SMALL = (
    f"Use more patients. Shadow models of adsgan or autoregressive can judge a cohort of {SMALLEST_COHORT}; without "
    "them, the holdout needs several hundred people."
)


def decide(privacy: Privacy, failures: dict[str, str], limits: Limits, tables: int = 1) -> tuple[Verdict, list[Check]]:
    """`tables` is how many the gate judges for this release, since each could block it by chance."""
    gate = _Gate(
        limits,
        level=limits.significance / (SIGNIFICANCE_TESTS * tables),  # Bonferroni
        precise=all(auc.high < limits.inconclusive_auc for auc in _deciding_aucs(privacy)),
    )
    checks = [*gate.checks(privacy), *_preconditions(privacy)]
    checks += [_not_measured(name, failures[name]) for name in (*GATED, "coverage", "overlap") if name in failures]
    verdicts = {check.verdict for check in checks}
    return "fail" if "fail" in verdicts else "inconclusive" if "inconclusive" in verdicts else "pass", checks


def _deciding_aucs(privacy: Privacy) -> list[Estimate]:
    return [privacy.shadow_membership] if privacy.shadow_membership else [attack.auc for attack in privacy.attacks]


@dataclass(frozen=True)
class _Gate:
    limits: Limits
    level: float
    """The significance level of each single test."""
    precise: bool
    """Whether the cohort is large enough to rule out a leak."""

    def checks(self, privacy: Privacy) -> Iterator[Check]:
        if privacy.linkage:
            yield self._linkage(privacy.linkage)
        if privacy.copied_columns:
            yield self._copied_columns(privacy.copied_columns)
        if privacy.exact_copies:
            yield self._excess("Exact copies", privacy.exact_copies, "have their whole row in the release", _COPIES)
        if privacy.attacks:
            yield from self._membership(privacy)
        if privacy.informed and privacy.tracing:
            yield self._informed(privacy.informed, privacy.tracing)
        if privacy.identifiability:
            what, margin = "lie nearer to a synthetic row than to any real person", self.limits.identifiability_excess
            yield self._excess("Identifiability", privacy.identifiability.pooled, what, _LEAK, margin)
        if disclosure := privacy.identity_disclosure:
            what = "can be matched on what a neighbour would know, and have something guessed right"
            yield self._excess("Identity disclosure", disclosure.risk, what, _LEAK)
            if disclosure.population_risk is not None:
                yield self._population(disclosure.population_risk)

    def _check(self, name: str, finding: str, limit: str, over: bool, clear: bool, advice: str) -> Check:
        if not over:
            return Check(name=name, verdict="pass", finding=finding, limit=limit)
        if self.precise or clear:
            return Check(name=name, verdict="fail", finding=finding, limit=limit, advice=advice)
        return Check(name=name, verdict="inconclusive", finding=finding, limit=limit, advice=_SMALL)

    @property
    def _beyond_chance(self) -> str:
        return f"more than chance explains (p < {self.level:.2g})"

    def _linkage(self, found: Linkage) -> Check:
        over = found.p_value < self.level
        finding = "No synthetic row matches a training patient more closely than chance explains."
        if over:
            finding = (
                f"Training patients whom a synthetic row matches far more closely than any stranger: "
                f"{public_count(found.linked)}. Those rows are copies or near-copies."
            )
        # The tail is fitted with a wide margin, so a match beyond it is a clear leak in a cohort of any size.
        return self._check("Record linkage", finding, f"any match {self._beyond_chance}", over, True, _COPIES)

    def _copied_columns(self, found: CopiedColumns) -> Check:
        matched = found.matched
        over = matched.p_value < self.level and matched.train.value > _COPIED_RATIO * matched.holdout.value
        finding = "No set of columns was found to be copied from training patients."
        if over:
            finding = _excess_in_words(matched, f"share their {', '.join(found.columns)} with a synthetic row")
        limit = f"{_COPIED_RATIO} times the strangers' matches, and {self._beyond_chance}"
        return self._check("Copied columns", finding, limit, over, matched.p_value < _CLEAR_P, _COPIES)

    def _excess(self, name: str, found: TrainVersusHoldout, what: str, advice: str, margin: float = 0) -> Check:
        limit = f"{100 * margin:g} points more, and {self._beyond_chance}" if margin else self._beyond_chance
        over = found.excess > margin and found.p_value < self.level
        return self._check(name, _excess_in_words(found, what), limit, over, found.p_value < _CLEAR_P, advice)

    def _membership(self, privacy: Privacy) -> Iterator[Check]:
        limits = self.limits

        def advice(attack: Attack) -> str:
            return _TRUTH_LEAK if attack in (privacy.truth_file or []) else _LEAK

        worst = max(privacy.attacks, key=lambda attack: attack.auc.value)
        auc = worst.auc
        finding = (
            f"{100 * (auc.value - 0.5):.1f} points better than a coin. Shown a training patient and a stranger, the "
            f"best attack ({worst.name}) picks the patient {auc.value:.1%} of the time "
            f"({auc.low:.1%} to {auc.high:.1%})."
        )
        limit = (
            f"{limits.membership_auc:.0%} (its AUC), with an interval that stays under {limits.inconclusive_auc:.0%}"
        )
        over = auc.value > limits.membership_auc or not self.precise
        clear = auc.value - _CLEAR_Z * auc.error > limits.membership_auc
        if (pooled := privacy.shadow_membership) and auc.value - _OVER_Z * auc.error <= limits.membership_auc:
            finding = (
                f"{100 * (pooled.value - 0.5):.1f} points better than a coin. On shadow models, the best attack picks "
                f"the patient {pooled.value:.1%} of the time ({pooled.low:.1%} to {pooled.high:.1%}). On the small "
                f"holdout it is {auc.value:.1%} ({auc.low:.1%} to {auc.high:.1%}), which is not clearly over the limit."
            )
            over = pooled.value > limits.membership_auc or not self.precise
        yield self._check("Membership", finding, limit, over, clear, advice(worst))

        worst = max(privacy.attacks, key=lambda attack: attack.found.train.value)
        found = worst.found
        finding = _excess_in_words(found, f"are named as patients by the best attack ({worst.name}) at its surest")
        limit, over = (
            f"{limits.true_positive_rate:.0%} of training patients",
            found.train.value > limits.true_positive_rate,
        )
        clear = found.p_value < _CLEAR_P
        if privacy.shadow_membership:  # a small holdout cannot place the threshold; the informed attack has this rate
            limit, over = f"clearly over {limit}", over and clear
        yield self._check("Confident membership", finding, limit, over, clear, advice(worst))

    def _informed(self, informed: Informed, on_release: Attack) -> Check:
        limits, auc = self.limits, informed.auc
        basis = (
            f"This comes from {informed.shadow_models} shadow models."
            if informed.shadow_models
            else "There were no shadow models, so the attacker knew only the holdout. A real one could do better."
        )
        finding = (
            f"{100 * (auc.value - 0.5):.1f} points better than a coin. Someone who knows the population and the method "
            f"picks the patient {auc.value:.1%} of the time ({auc.low:.1%} to {auc.high:.1%}), and names "
            f"{_few(informed.found)} of patients while accusing 1% of strangers."
        )
        if informed.exposed_auc is not None and informed.exposed_found is not None:
            finding += (
                f" For the most exposed 5% these are {informed.exposed_auc:.0%} and {_few(informed.exposed_found)}."
            )
        # Shadow models speak for the generator, and the release might have come from elsewhere.
        clear = on_release.auc.value - _CLEAR_Z * on_release.auc.error > limits.informed_auc
        if clear and informed.shadow_models:
            basis += f" On the release itself it is {on_release.auc.value:.1%}."
        is_sure = informed.shadow_models > 0 or on_release.found.p_value < _CLEAR_P
        over = auc.value > limits.informed_auc or clear or (informed.found > limits.true_positive_rate and is_sure)
        limit = f"{limits.informed_auc:.0%} (its AUC), and {limits.true_positive_rate:.0%} of patients named"
        is_clear = clear or informed.shadow_models > 0
        return self._check("Informed attacker", f"{finding} {basis}", limit, over, is_clear, _LEAK)

    def _population(self, risk: float) -> Check:
        finding = f"Against the population supplied, the risk of meaningful identity disclosure is {risk:.3f}."
        limit = self.limits.population_risk
        return self._check(
            "Population risk", finding, f"{limit:g}", risk > limit, True, "Coarsen or drop quasi-identifiers."
        )


def _few(share: float) -> str:
    """To a whole per cent, so that no small count follows from it."""
    return f"about {max(share, 0.01):.0%}" if share >= 0.005 else "under 1%"


def _excess_in_words(found: TrainVersusHoldout, what: str) -> str:
    """The excess comes first: what holds as often for strangers, whom no model saw, says nothing about anyone."""
    if found.excess < 0.0005:
        lead = "No excess over strangers."
    elif is_hidden(found.train) or is_hidden(found.holdout):  # the difference would give the small count back
        lead = "More than for strangers." if found.p_value < _CLEAR_P else "No clear excess over strangers."
    else:
        lead = f"{100 * found.excess:.1f} points more than for strangers."
    patients, strangers = public_share(found.train), public_share(found.holdout)
    return f"{lead} Of training patients, {patients} {what}; of strangers, {strangers}."


def _preconditions(privacy: Privacy) -> Iterator[Check]:
    """What the other checks take for granted."""
    if privacy.uncovered is not None:
        reasons = "; ".join(f"{name} ({why})" for name, why in list(privacy.uncovered.items())[:_MOST_NAMED])
        more = f"; and {len(privacy.uncovered) - _MOST_NAMED} more" * (len(privacy.uncovered) > _MOST_NAMED)
        yield Check(
            name="Coverage",
            verdict="inconclusive" if reasons else "pass",
            finding=f"These columns could not be compared: {reasons}{more}."
            if reasons
            else "Every released column was compared.",
            limit="all columns",
            advice="Give those columns the real table's names, spellings and units, or remove them." if reasons else "",
        )
    if privacy.overlap is not None:
        yield Check(
            name="One row, one person",
            verdict="inconclusive" if privacy.overlap else "pass",
            finding=privacy.overlap or "The holdout shows no sign of sharing people with the training rows.",
            limit="nobody in both",
            advice="Keep one row for each person, and split by person." if privacy.overlap else "",
        )


def _not_measured(name: str, reason: str) -> Check:
    return Check(
        name=name.replace("_", " ").capitalize(),
        verdict="inconclusive",
        finding=f"It could not be measured: {reason}.",
        limit="a result",
        advice="Look for columns that are constant or empty, and run again.",
    )
