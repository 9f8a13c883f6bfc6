"""Each run of the generator `private` in a comparison spends from the cohort's budget, as a release does."""

import logging

from causal_phantom.comparison.settings import CompareSettings, LabelledGenerator
from causal_phantom.privacy_budget.ledger import check_room
from causal_phantom.privacy_budget.settings import PrivacySettings

logger = logging.getLogger(__name__)


def on_the_ledger(settings: CompareSettings, privacy: PrivacySettings, is_new: bool) -> CompareSettings:
    """Gives `private` the keys under privacy. A new comparison that would pass the lifetime limit does not start."""
    shared = privacy.model_dump(exclude={"holdout_share"}, exclude_none=True)
    if not shared["domain"]:
        del shared["domain"]
    entrants = [
        LabelledGenerator(**shared | entrant.model_dump()) if entrant.name == "private" else entrant
        for entrant in settings.generators
    ]
    fits = settings.effort.runs * sum(2 if way == "separate" else 1 for way in set(settings.synthesis))
    for entrant in entrants:
        if entrant.name == "private" and is_new and (spending := entrant.make(0).settings).ledger:
            check_room(spending, fits, "To compare without spending, leave private out of compare.generators.")
            logger.info("The ledger will be charged for %d fits of private, at ε = %g each.", fits, spending.epsilon)
    return settings.model_copy(update={"generators": entrants})
