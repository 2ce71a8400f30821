"""Derives the built-in backfill law from Ye Hui's compilation, which is not shipped.

python -m benchmarks.reference_backfill [--write]
"""

import json
import sys

import numpy as np

from benchmarks.common import bench_table
from groundfit.reference.backfill import CENTRE, KNEE, LAW_FILE, SCALE
from groundfit.reference.rehearsal import rehearse
from groundfit.reference.sites import Tests
from groundfit.reference.tuning import Pool
from groundfit.tables.partitions import equal_rows

CREDIT = (
    "Derived by benchmarks/reference_backfill.py from Ye Hui's compilation of published tests on cemented tailings "
    "backfill (github.com/YeHui291/CTB-UCS-Predictor). It holds none of those tests."
)
REHEARSED_WITH = (1, 2, 3, 6, 12)


def ordinary_tests(without=None):
    """Those cured at 10 to 30 degrees, since the law has no temperature; and not those of one tailings."""
    data, _ = bench_table("backfill_ucs")
    inputs = data.inputs
    quantities = np.column_stack(
        [inputs.cement_tailings_ratio, inputs.mass_concentration_pct / 100, inputs.curing_days]
    )
    bent = np.where(KNEE > 0, np.arcsinh(quantities / np.where(KNEE > 0, KNEE, 1)), quantities)
    tests = Tests((bent - CENTRE) * SCALE, data.y, equal_rows(data.X[:, :-1]), data.sites)
    return tests.take(inputs.temperature_c.between(10, 30).to_numpy() & (data.sites != without))


def derive(tests):
    pool = Pool(tests, smooth=False)
    law = pool.law()
    named = ("shift", "coefficients", "slopes", "stretch", "curvature", "bends", "group_noise", "row_noise")
    return {name: np.array(getattr(law, name)) for name in named} | {
        "root": np.linalg.cholesky(law.root @ law.root.T),
        "rehearsed_with": np.array(REHEARSED_WITH),
        "errors": np.array([rehearse(pool, mixes, 1000, 0) for mixes in REHEARSED_WITH]),
        "mixes": np.array(len(np.unique(tests.mixes))),
        "sites": np.array(len(tests.by_site)),
    }


def main():
    lines = [f'"credit": {json.dumps(CREDIT)}']
    lines += [f'"{name}": {value.round(5).tolist()}' for name, value in derive(ordinary_tests()).items()]
    text = "{\n  " + ",\n  ".join(lines) + "\n}\n"
    print(text)
    if "--write" in sys.argv:
        LAW_FILE.write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main()
