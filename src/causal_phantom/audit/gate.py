"""The gate: from measurements to a verdict. What could not be measured never passes."""

from collections.abc import Iterator

from causal_phantom.audit.privacy.membership import Attack
from causal_phantom.audit.results import Check, Privacy, Verdict
from causal_phantom.audit.settings import Limits
from causal_phantom.core.small_cells import public_share
from causal_phantom.stats.intervals import TrainVersusHoldout

# In a cohort too small to pass, a limit can be crossed by chance. Only this much evidence is then a clear leak.
_CLEAR_P = 1e-4
_CLEAR_Z = 3.7
_LEAK = (
    "Use more patients or fewer columns, release fewer rows, or regularise more "
    "(generator.name=autoregressive with generator.sparsity=4). Do not reseed until it passes."
)
_TRUTH_LEAK = "Regularise the outcome network more (a higher outcome.sparsity), or use more patients."
_SMALL = "Use more patients: the holdout needs several hundred people to rule out a leak."


def decide(privacy: Privacy, failures: dict[str, str], limits: Limits) -> tuple[Verdict, list[Check]]:
    checks = list(_checks(privacy, limits))
    for name, field in Privacy.model_fields.items():
        if field.is_required() and name in failures:
            finding = f"It could not be measured: {failures[name]}."
            advice = "Look for columns that are constant or empty, and run again."
            checks.append(
                Check(
                    name=name.replace("_", " ").capitalize(),
                    verdict="inconclusive",
                    finding=finding,
                    limit="a result",
                    advice=advice,
                )
            )
    verdicts = {check.verdict for check in checks}
    return "fail" if "fail" in verdicts else "inconclusive" if "inconclusive" in verdicts else "pass", checks


def _checks(privacy: Privacy, limits: Limits) -> Iterator[Check]:
    attacks = privacy.attacks
    precise = all(attack.auc.high < limits.inconclusive_auc for attack in attacks)

    def check(name: str, finding: str, limit: str, over: bool, clear: bool, advice: str = _LEAK) -> Check:
        if over and (precise or clear):
            return Check(name=name, verdict="fail", finding=finding, limit=limit, advice=advice)
        return Check(
            name=name,
            verdict="inconclusive" if over else "pass",
            finding=finding,
            limit=limit,
            advice=_SMALL if over else "",
        )

    def advice(attack: Attack) -> str:
        return _TRUTH_LEAK if attack in (privacy.truth_file or []) else _LEAK

    def excess(name: str, found: TrainVersusHoldout, what: str, margin: float = 0) -> Check:
        finding = (
            f"{what} {public_share(found.train)} of training patients, "
            f"against {public_share(found.holdout)} of people never seen."
        )
        size = f"{100 * margin:g} points more, and " if margin else ""
        return check(
            name,
            finding,
            f"{size}significantly more (p < {limits.significance:g})",
            found.excess > margin and found.p_value < limits.significance,
            found.p_value < _CLEAR_P,
        )

    if attacks:
        worst = max(attacks, key=lambda attack: attack.auc.value)
        auc, over = worst.auc, worst.auc.value > limits.membership_auc
        finding = (
            f"The best attack ({worst.name}) tells members from others with an AUC of {auc.value:.3f} "
            f"({auc.low:.3f} to {auc.high:.3f}); 0.5 is guessing."
        )
        limit = f"{limits.membership_auc:g}, with an interval that stays under {limits.inconclusive_auc:g}"
        yield check(
            "Membership",
            finding,
            limit,
            over or not precise,
            auc.value - _CLEAR_Z * auc.error > limits.membership_auc,
            advice(worst),
        )

        worst = max(attacks, key=lambda attack: attack.found.train.value)
        finding = (
            f"The best attack ({worst.name}) finds {public_share(worst.found.train)} of members while "
            "accusing 1% of others."
        )
        over = worst.found.train.value > limits.true_positive_rate
        yield check(
            "Confident membership",
            finding,
            f"{limits.true_positive_rate:.0%}",
            over,
            worst.found.p_value < _CLEAR_P,
            advice(worst),
        )
    if privacy.identifiability:
        what = "A synthetic row is nearer than any real person for"
        yield excess("Identifiability", privacy.identifiability.pooled, what, limits.identifiability_excess)
    if privacy.exact_copies:
        yield excess("Exact copies", privacy.exact_copies, "The synthetic table repeats the row of")
    if disclosure := privacy.identity_disclosure:
        yield excess(
            "Identity disclosure",
            disclosure.risk,
            "Matching on quasi-identifiers would single out and teach something about",
        )
        if (risk := disclosure.population_risk) is not None:
            finding = f"Against the population supplied, the risk of meaningful identity disclosure is {risk:.3f}."
            yield check(
                "Population risk",
                finding,
                f"{limits.population_risk:g}",
                risk > limits.population_risk,
                True,
                "Coarsen or drop quasi-identifiers.",
            )
