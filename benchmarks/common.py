"""Timing, tables and printing that the benchmarks share."""

import os
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

import groundfit as gf


def data_folder():
    """The real tables are other people's, so they are not shipped: GROUNDFIT_DATA names their folder."""
    folder = Path(os.environ.get("GROUNDFIT_DATA", "data"))
    if not (folder / "bench").is_dir():
        raise SystemExit("Skipped: set GROUNDFIT_DATA to the folder that holds bench/.")
    return folder


def anchors():
    return pd.read_csv(data_folder() / "bench" / "anchors.csv", index_col="table")


def bench_table(name):
    """A real table with its own groups, and its fixed folds."""
    path = data_folder() / "bench" / f"{name}.csv"
    frame = pd.read_csv(path)
    return replace(gf.read(path, ignore=["fold", "group"]), groups=frame["group"].to_numpy()), frame["fold"].to_numpy()


def simulated(rows, inputs, seed=0):
    """A simulated table of continuous inputs: Friedman's first function, with noise."""
    rng = np.random.default_rng(seed)
    X = rng.random((rows, max(inputs, 5)))
    y = 10 * np.sin(np.pi * X[:, 0] * X[:, 1]) + 20 * (X[:, 2] - 0.5) ** 2 + 10 * X[:, 3] + 5 * X[:, 4]
    return X[:, :inputs].copy(), y + rng.standard_normal(rows) + 5


def seconds(work, budget=1.5, warm=True):
    """The median time of as many runs as fit the budget, after one that loads and compiles."""
    if warm:
        work()
    times = []
    while sum(times) < budget:
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return float(np.median(times))


def geometric_mean(values):
    return float(np.exp(np.log(values).mean()))


def show(rows):
    print(pd.DataFrame(rows).to_string(index=False, float_format=lambda value: f"{value:.4g}"), end="\n\n", flush=True)
