"""The families by name."""

from typing import Annotated

from pydantic import Field

from causal_phantom.outcomes.families.binary import Binary
from causal_phantom.outcomes.families.bounded import Bounded
from causal_phantom.outcomes.families.continuous import Continuous
from causal_phantom.outcomes.families.count import Count
from causal_phantom.outcomes.families.ordinal import Ordinal
from causal_phantom.outcomes.families.positive import Positive
from causal_phantom.outcomes.families.survival import Survival

AnyFamily = Annotated[
    Continuous | Binary | Count | Positive | Bounded | Ordinal | Survival, Field(discriminator="name")
]

FAMILIES: dict[str, type[AnyFamily]] = {
    "continuous": Continuous,
    "binary": Binary,
    "count": Count,
    "positive": Positive,
    "bounded": Bounded,
    "ordinal": Ordinal,
    "survival": Survival,
}
