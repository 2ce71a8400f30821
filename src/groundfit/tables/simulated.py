"""Recognises the simulated example tables by their values, so that nothing made from one passes for measured."""

import numpy as np

from groundfit.core.findings import Finding
from groundfit.core.sample import Array

# Values from each of five rows of each table in papers/simulated.py. A file's name would be lost in a copy.
_LANDMARKS = (
    ((0.1, 27.6), (0.2, 51.3), (0.3, 70.4), (0.4, 87.3), (0.5, 92.7)),  # slurry
    ((0.4, 1, 0.79), (0.6, 28, 5.77), (1.0, 14, 4.93), (1.2, 1, 2.27), (1.2, 14, 4.76)),  # jet grout
    ((16.11, 18.47), (24.9, 43.25), (22.03, 76.31), (17.35, 50.5), (17.08, 29.41)),  # slope
    ((431.4, 1.88), (142.2, 0.5), (194.5, 0.91), (310.7, 0.51), (191.6, 0.88)),  # backfill
)
_ENOUGH = 4  # of the five, so that a table with a corrected row is still known
_MOST_ROWS = 1000  # a much larger table could hold such rows by chance


def simulated_findings(X: Array, y: Array) -> list[Finding]:
    """A warning if these tests are, or include, one of the examples."""
    if len(y) > _MOST_ROWS:
        return []
    values = np.column_stack([X, y])

    def has_row(landmark: tuple[float, ...]) -> bool:
        return bool(np.all([(values == value).any(axis=1) for value in landmark], axis=0).any())

    if not any(sum(map(has_row, rows)) >= _ENOUGH for rows in _LANDMARKS):
        return []
    return [
        Finding(
            "simulated_data",
            "The data are simulated: they come from an example table that was never measured.",
            "Use your own tests for any real decision.",
        )
    ]
