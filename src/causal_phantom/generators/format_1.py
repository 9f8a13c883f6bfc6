"""Brings the header of a format 1 model file up to format 2. The arrays are the same in both.

Format 1 did not store the architecture: it followed from constants in the code. They are frozen here.
Never change them, and never import one from the code that trains, which is free to change.
"""

from collections.abc import Collection
from itertools import groupby
from typing import Any

import numpy as np

from causal_phantom.encoding.encoder import TableEncoder
from causal_phantom.encoding.layout import VariableLayout

Json = dict[str, Any]


def migrate(header: Json, arrays: dict[str, np.ndarray], lineage: Collection[str]) -> Json:
    """`lineage` names the generator's class and its bases, since a user's class may extend one of ours."""
    state = dict(header["state"])
    inferred = dict(state["inferred"])
    inferred["range_limits"] = inferred.pop("cliffs", [])
    state["inferred"] = inferred
    state["encoder"] = encoder = TableEncoder.model_validate(state["encoder"])
    if arrays:  # a table of constants has no network
        state["architecture"] = _architecture(lineage, header["settings"], encoder.layout, arrays)
    return header | {"format": 2, "state": state}


def _architecture(
    lineage: Collection[str], settings: Json, layout: VariableLayout, arrays: dict[str, np.ndarray]
) -> Json:
    knots = np.linspace(-3, 3, 25).tolist()
    if "autoregressive" in lineage:
        return {"chain": _chain(layout, arrays, settings["components"]), "calibration_knots": knots}
    if "adsgan" in lineage:
        correction = {"hidden": [settings["width"]] * 2, "source_gain": 0.1, "flag_gain": 0.3, "logit_gain": 20.0}
        return {"chain": _chain(layout, arrays, 1), "correction": correction, "calibration_knots": knots}
    if {"medgan", "medbgan", "wgan", "emr_wgan", "dpgan"}.intersection(lineage):
        blocks = settings["depth"] + ("emr_wgan" in lineage)
        return {"width": settings["width"], "blocks": blocks, "largest_logit": 15.0, "smallest_batch": 1024}
    return {}


def _chain(layout: VariableLayout, arrays: dict[str, np.ndarray], components: int) -> Json:
    def size_class(variable: int) -> int:
        return (layout.sizes[variable] - 1).bit_length() // 2

    groups = [list(members) for _, members in groupby(sorted(range(layout.categoricals), key=size_class), size_class)]
    if layout.numerics:
        groups.append(list(range(layout.categoricals, len(layout.sources))))
    return {
        # The hidden units followed the table's size, up to a cap. The weights' shapes say what came of that.
        "groups": [
            {"variables": variables, "hidden": arrays[f"chain.registered.{number}.second"].shape[2]}
            for number, variables in enumerate(groups)
        ],
        "components": components,
        "tail_start": 1.0,
        "tail_gain": 3.0,
        "log_scale_range": (-4.0, 1.5),
        "score_limit": 5.0,
    }
