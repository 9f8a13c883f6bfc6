"""Measurements behind docs/performance.md. Run them with `make bench`."""

import os
from pathlib import Path

RESULTS = Path(__file__).parent / "results"
# LightGBM's scikit-learn classes count cores through loky, and ignore the others.
ONE_THREAD = os.environ | dict.fromkeys(
    ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "LOKY_MAX_CPU_COUNT"], "1"
)
