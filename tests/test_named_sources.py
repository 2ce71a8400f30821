"""A source that is named by a column that is no input. The tables are generated."""

import numpy as np
import pandas as pd
import pytest
from conftest import codes

import groundfit as gf

LEVELS = {"Alder": 0.6, "Birch": 1.0, "Cedar": 1.1, "Elm": 0.9, "Fir": 1.3, "Hazel": 1.0, "Larch": 1.2, "Oak": 1.05}
SCATTER = 0.05


def law(cement, water, days=28):
    return 25 * cement / water * (days / 28) ** 0.3


def problem(**fixed):
    return {
        "constraints": ["ucs >= 30"],
        "fixed": {"curing_days": 28, "water": 180, **fixed},
        "variables": {"cement": {}},
        "minimize": {"cost": "cement"},
    }


@pytest.fixture(scope="module")
def table():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"Source": np.repeat(list(LEVELS), 12), "curing_days": np.tile([7, 28], 48)})
    table.loc[table.Source == "Elm", "curing_days"] = 28
    table["cement"], table["water"] = rng.integers(150, 500, 96), rng.integers(150, 210, 96)
    strength = law(table.cement, table.water, table.curing_days) * table.Source.map(LEVELS)
    return table.assign(ucs=strength * rng.lognormal(0, SCATTER, 96))


@pytest.fixture(scope="module")
def model(table):
    return gf.fit(table, "gp", repeats=1, jobs=1).model


def test_a_design_holds_at_the_weak_source_that_it_names(model, table):
    weak, usual = (gf.design(model, problem(source=name)) for name in ("Alder", "Birch"))
    truth = LEVELS["Alder"] * law(weak.best.cement, 180)
    assert 30 < truth < 30 * 1.35
    assert usual.best.cement < 0.85 * weak.best.cement
    assert "source_differs" in codes(weak) and "source_differs" not in codes(usual)


def test_a_design_is_set_against_its_own_sources_tests(model, table):
    posed = problem(source="Alder") | {"variables": {"cement": {}, "water": {}}}
    del posed["fixed"]["water"]
    assert set(table.Source.iloc[gf.design(model, posed).tested.row - 1]) == {"Alder"}


def test_keeping_the_source_gives_it_its_own_level(table):
    kept = gf.fit(gf.read(table, keep="source"), "gp", repeats=1, jobs=1).model
    found = kept.predict({"source": "Alder", "cement": 300, "water": 180, "curing_days": 28})
    assert found.prediction[0] == pytest.approx(LEVELS["Alder"] * law(300, 180), rel=0.1)


def test_a_value_that_the_source_never_had_is_outside(model):
    cases = pd.DataFrame({"Source": ["Elm", "Birch", "Yew"], "cement": 300, "water": 180, "curing_days": 7})
    found = model.predict(cases)
    assert found.in_domain.tolist() == [False, True, True]
    assert "source = Elm, only 28" in found.reason[0]
    assert not gf.design(model, problem(source="Elm", curing_days=7)).feasible


def test_suggestions_keep_the_margin_of_the_site(model):
    def cement(name):
        return gf.suggest(model, problem(source=name), count=1).cement[0]

    assert LEVELS["Alder"] * law(cement("Alder"), 180) > 28
    assert min(cement("Alder"), cement("Yew")) > 1.05 * cement("Birch")
