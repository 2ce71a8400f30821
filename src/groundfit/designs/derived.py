"""Finds inputs that the table computes from other inputs, such as a water-cement ratio."""

from itertools import combinations

import numpy as np

from groundfit.model import Model
from groundfit.sample import Array

_FORMS = {"{}/{}": np.divide, "{}*{}": np.multiply, "{} + {}": np.add}
_MOST_INPUTS = 25


def _half_digit(values: Array) -> float:
    """The most that rounding to the column's printed decimals can have moved a value."""
    return next((0.5 * 10.0**-d for d in range(7) if np.allclose(values, values.round(d), 0, 1e-9)), 0.0)


def find_derived(model: Model) -> dict[str, str]:
    """Each such input's formula. Of three inputs tied by one formula, the last in the table is the derived one."""
    keys, X = model.schema.keys, np.unique(model.domain.tests, axis=0)
    X = X[~np.isnan(X).any(axis=1)]
    X = X[:: max(1, len(X) // 300)]
    varied = [j for j, column in enumerate(model.schema.inputs) if not column.levels and len(np.unique(X[:, j])) > 1]
    found: dict[str, str] = {}
    for j in varied[:_MOST_INPUTS]:
        own, earlier = X[:, j], [i for i in varied if i < j and keys[i] not in found]
        slack = np.minimum(_half_digit(own), 0.05 * own.std()) + 2e-3 * np.abs(own)
        if len(np.unique(own)) < 5 or slack.mean() > 0.1 * own.std():
            continue
        later = [i for i in varied[:_MOST_INPUTS] if i > j] if "ratio" in keys[j] else []
        with np.errstate(all="ignore"):
            for a, b in combinations(earlier + later, 2):
                options = {
                    form.format(keys[a], keys[b]): operation(X[:, a], X[:, b]) for form, operation in _FORMS.items()
                }
                for p, q in ((a, b), (b, a)):
                    options[f"{keys[p]}/{keys[q]}"] = X[:, p] / X[:, q]
                    options[f"{keys[p]} - {keys[q]}"] = X[:, p] - X[:, q]
                    options[f"{keys[p]}/({keys[p]} + {keys[q]})"] = X[:, p] / (X[:, p] + X[:, q])
                for formula, values in options.items():
                    for prefix, scale in (("", 1), ("100*", 100))[: 1 + ("/" in formula)]:
                        if keys[j] not in found and (np.abs(scale * values - own) <= slack).all():
                            found[keys[j]] = prefix + formula
    return found
