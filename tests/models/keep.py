"""Writes the kept files of the present format, and what they predict: `python tests/models/keep.py`.

Rerun it while that format is unreleased. It touches no other version's files. The tests behind them are simulated.
"""

import json
from pathlib import Path

import numpy as np
import pandas as pd

import groundfit as gf
from groundfit.model.migrations import VERSION

HERE = Path(__file__).parent
# Between them, these use every word of the vocabulary. A row: model, target, options of `read`, settings.
MODELS = {
    "gp": ("gp", "UCS (MPa)", {}, {}),
    "boosting": ("boosting", "UCS (MPa)", {}, {"n_estimators": 5}),
    "bp": ("bp", "UCS (MPa)", {}, {"hidden": (2,)}),
    "bp-lm": ("bp", "UCS (MPa)", {}, {"hidden": (2,), "trainer": "lm", "epochs": 20}),
    "knn": ("knn", "grade", {}, {}),
    "svm": ("svm", "grade", {}, {}),
    "linear-sites": ("linear", "UCS (MPa)", {"group": "site"}, {}),
    "auto": ("auto", "UCS (MPa)", {}, {}),
    "gp-falling": ("gp", "UCS after attack (MPa)", {}, {}),
    "gp-classes": ("gp", "grade", {}, {}),
    "boosting-classes": ("boosting", "grade", {}, {"n_estimators": 5}),
}


def simulate(mixes=12):
    rng = np.random.default_rng(0)
    cement, water, tailings = (
        rng.uniform(*span, mixes).round().repeat(3) for span in ((100, 400), (280, 480), (1100, 1600))
    )
    days = np.tile([7, 14, 28], mixes)
    ucs = (5.8 * (cement / water) ** 1.5 * days / (days + 8) * rng.lognormal(0, 0.08, len(days))).round(3)
    attacked = (water > np.quantile(water, 0.8)) & (days == 28)
    return pd.DataFrame(
        {
            "site": np.resize(["north", "south", "east", "west"], mixes).repeat(3),
            "cement": cement,
            "water": water,
            "tailings": tailings,
            "curing_days": days,
            "kind": rng.choice(["a", "b"], mixes).repeat(3),
            "UCS (MPa)": ucs,
            "UCS after attack (MPa)": np.where(attacked, ucs / 4, ucs),
            "grade": pd.qcut(ucs, 3, labels=False) + 1,
        }
    )


def with_sites_and_drift():
    """A line fitted to five laboratories' results, which fall with the date."""
    tests = simulate(30).drop(columns=["site", "grade"])
    mix = np.arange(len(tests)) // 3
    tests["UCS (MPa)"] *= 1 - mix / 40
    tests.insert(0, "Laboratory", np.array(list("ABCDE"))[mix % 5])
    tests.insert(0, "Date", pd.Timestamp("2024-01-01") + pd.to_timedelta(7 * mix, "D"))
    return gf.fit(
        gf.read(tests, "UCS (MPa)", site="Laboratory", ignore="Laboratory"), "linear", jobs=1, folds=3, repeats=1
    ).model


def main():
    tests, cases, expected = simulate(), pd.read_csv(HERE / "cases.csv"), {}
    models = {"linear-drift": with_sites_and_drift()}
    slipped = simulate(20)[[*cases.columns, "UCS (MPa)"]]
    slipped.loc[7, "UCS (MPa)"] *= 10
    models["linear-slip"] = gf.fit(slipped, "linear", jobs=1, folds=3, repeats=1).model
    own, others = (simulate(mixes)[[*cases.columns, "UCS (MPa)"]] for mixes in (3, 12))
    models["reference"] = gf.fit(own, reference=others, jobs=1).model
    for label, (name, target, roles, settings) in MODELS.items():
        table = tests[[*roles.values(), *cases.columns, target]]
        models[label] = gf.fit(gf.read(table, target, **roles), name, jobs=1, folds=3, repeats=1, **settings).model
    for label, model in models.items():
        path = HERE / f"v{VERSION}-{label}.groundfit"
        model.save(path)
        expected[path.name] = model.predict(cases).select_dtypes(["number", "bool"]).to_dict("list")
    (HERE / f"expected-v{VERSION}.json").write_text(json.dumps(expected, indent=1) + "\n")


if __name__ == "__main__":
    main()
