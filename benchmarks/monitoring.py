"""`check` on simulated production records: false alarms on sound ones, and the falls that it catches.

    python -m benchmarks.monitoring [MODELS [FIRST_SEED]]

Each seed fits a model to its own laboratory table, so the model's error is real, and is shared by batches of one mix.
"""

import sys

import numpy as np
import pandas as pd

import groundfit as gf

SCATTER, SPECIMEN_SCATTER = 0.06, 0.03  # between batches, and between the results of one batch
AGES = (7, 28)
LENGTHS = (3, 10, 30, 100, 300, 1000)
KINDS = ("one mix", "three mixes", "campaigns", "varying solids", "all new")
LABORATORIES = ((9, "auto"), (12, "gp"), (20, "auto"), (30, "auto"), (20, "rf"), (60, "gp"))
FALL, FALL_LENGTH, RECORD = 0.25, 10, 300


def tests_of(mixes, rng, factor=1.0):
    """A wide sheet with a row for each batch. A mix is its binder and its solids, each from 0 to 1."""
    binder, solids = (8 + 17 * mixes[:, 0]).round(1), (70 + 6 * mixes[:, 1]).round(1)
    level = 0.035 * binder**1.4 * np.exp(0.11 * (solids - 73)) * factor * rng.lognormal(0, SCATTER, len(mixes))
    table = pd.DataFrame({"Binder (%)": binder, "Solids (%)": solids})
    for age in AGES:
        results = level * (age / 28) ** 0.45 * rng.lognormal(0, SPECIMEN_SCATTER, len(mixes))
        table[f"UCS {age}d (MPa)"] = results.round(3)
    return table


def fitted_model(seed):
    rng = np.random.default_rng([seed, 0])
    count, family = LABORATORIES[seed % len(LABORATORIES)]
    mixes = np.column_stack([rng.permutation(count) for _ in range(2)]) / (count - 1)
    return gf.fit(tests_of(mixes, rng), family, jobs=1, repeats=1).model


def production(kind, length, rng):
    if kind == "all new":
        return rng.uniform(0.1, 0.9, (length, 2))
    if kind == "campaigns":
        return np.repeat(rng.uniform(0.1, 0.9, (length, 2)), rng.integers(15, 60, length), axis=0)[:length]
    recipes = rng.uniform(0.1, 0.9, (1 if kind == "one mix" else 3, 2))
    mixes = recipes[rng.integers(len(recipes), size=length)]
    if kind == "varying solids":
        mixes[:, 1] = rng.normal(0.5, 0.15, length).clip(0, 1)
    return mixes


def record(kind, length, rng, factor=1.0):
    table = tests_of(production(kind, length, rng), rng, factor)
    return table.assign(Date=pd.date_range("2026-01-01", periods=length).strftime("%Y-%m-%d"))


def with_fall(model, kind, start, rng):
    factor = np.ones(RECORD)
    factor[start : start + FALL_LENGTH] = 1 - FALL
    result = gf.check(model, record(kind, RECORD, rng, factor))
    falls = result.shifts[(result.shifts.change < 0) & ((result.shifts.first_batch - 1 - start).abs() <= 2)]
    ended = start + FALL_LENGTH < RECORD
    return {
        "caught": not result.holds,
        "dated": len(falls) > 0,  # to within two batches
        "end told": len(falls) > 0 and falls.ended.iloc[0] == ended,
        "size (%)": falls.change_pct.mean(),
    }


def main(models=240, first_seed=0):
    sound, falls = [], []
    for seed in range(first_seed, first_seed + models):
        model, rng = fitted_model(seed), np.random.default_rng([seed, 1])
        laboratory = "{1} of {0} mixes".format(*LABORATORIES[seed % len(LABORATORIES)])
        for kind in KINDS:
            about = {"kind": kind, "model": laboratory}
            for length in LENGTHS:
                result = gf.check(model, record(kind, length, rng))
                sound.append(about | {"batches": length, "alarm": not result.holds, "why": result.lines[0].code})
            last = RECORD - FALL_LENGTH
            for place, start in {"first": 0, "anywhere": rng.integers(last + 1), "last": last}.items():
                falls.append(about | {"place": place} | with_fall(model, kind, start, rng))

    sound, falls = pd.DataFrame(sound), pd.DataFrame(falls)
    for by in ("kind", "model"):
        print(f"False alarms (%), by {by} and batches")
        print((100 * sound.pivot_table("alarm", by, "batches", margins=True)).round(1), end="\n\n")
    print(sound[sound.alarm].why.value_counts().to_string(), end="\n\n")
    print(f"A fall of {FALL:.0%} for {FALL_LENGTH} batches in {RECORD}")
    anywhere = falls[falls.place == "anywhere"]
    for table in (falls.groupby("place"), anywhere.groupby("kind"), anywhere.groupby("model")):
        print(table.mean(numeric_only=True).round(3), end="\n\n")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
