"""Sends rows down trees."""

import sys
from collections.abc import Callable
from functools import cache

import numpy as np

from groundfit.kernels.compile import kernel
from groundfit.sample import Array

_LANES = 16  # rows that descend together, so that the processor waits for their memory at once
_SMALL = 12_000  # rows times trees that plain Python walks in less time than numba takes to load


def _walk(X: Array, roots: Array, feature: Array, threshold: Array, child: Array, value: Array, out: Array) -> None:
    at = np.empty(_LANES, np.uint32)
    for block in range(0, len(X), 4096):  # keeps the rows in cache while every tree sees them
        for tree in range(len(roots)):
            stage = tree if len(out) > 1 else 0
            for start in range(block, min(block + 4096, len(X)), _LANES):
                lanes = min(_LANES, len(X) - start)
                for lane in range(lanes):
                    at[lane] = roots[tree]
                moving = True
                while moving:
                    moving = False
                    for lane in range(lanes):
                        node = at[lane]
                        at[lane] = child[node] + (
                            X[np.uint32(start + lane), np.uint32(feature[node])] > threshold[node]
                        )
                        moving |= at[lane] != node
                for lane in range(lanes):
                    for k in range(value.shape[1]):
                        out[stage, start + lane, k] += value[at[lane], k]


@cache
def _compiled() -> Callable[..., None]:
    return kernel(_walk)


def walk(X: Array, roots: Array, feature: Array, threshold: Array, child: Array, value: Array, by_tree: bool) -> Array:
    """The leaves' values as (trees, rows, outputs), or their sum as (1, rows, outputs)."""
    out = np.zeros((len(roots) if by_tree else 1, len(X), value.shape[1]))
    run = _walk if len(X) * len(roots) <= _SMALL and "numba" not in sys.modules else _compiled()
    run(np.require(X, float, ["C", "W"]), roots, feature, threshold, child, value, out)
    return out
