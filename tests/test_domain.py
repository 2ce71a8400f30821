"""The domain's rules for combinations. Every table is simulated."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from conftest import codes
from pytest import approx
from scipy import stats

import groundfit as gf
from groundfit.papers import simulated
from groundfit.validation.ties import _student, find_ties

TESTS = Path(__file__).parent


def linear(table, **options):
    return gf.fit(gf.read(table, **options), "linear", jobs=1, repeats=1).model


def reasons(model, *cases):
    answer = model.predict(pd.DataFrame(cases))
    assert (answer.in_domain == (answer.reason == "")).all()
    return answer.reason.tolist()


@pytest.mark.parametrize("follow", [lambda a: a, lambda a: 1 - a**3], ids=["straight", "curved"])
def test_two_of_many_inputs_that_move_together_may_not_be_parted(follow):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.random((460, 8)), columns=list("abcdefgh"))
    table["b"] = follow(table.a) + rng.normal(0, 0.02, 460)
    model = linear(table[:60].assign(y=table.sum(axis=1)))
    usual = dict.fromkeys(table, 0.5) | {"a": 0.3, "b": follow(0.3)}
    assert reasons(model, usual, usual | {"b": follow(0.8)}) == [
        "",
        "a, b always moved together, and parting them puts this case far from every test",
    ]
    placed = model.domain.place(table[60:].to_numpy())
    assert placed.inside[~placed.outside.any(axis=1)].mean() > 0.96


def test_few_tests_of_many_unrelated_inputs_show_no_tie():
    tables = np.random.default_rng(0).random((30, 14, 8))
    assert sum(bool(find_ties(table, range(8)).found) for table in tables) <= 2


@pytest.mark.parametrize("freedom", [4, 10, 100])
def test_students_quantile(freedom):
    assert _student(3.1, freedom) == approx(stats.t.isf(stats.norm.sf(3.1), freedom), rel=0.03)


def test_a_mix_must_fill_its_cubic_metre_in_any_version_of_file(study):
    def mix(volume):
        return {"cement": 250, "water": 380, "tailings": 2700 * (volume - 0.38 - 250 / 3150), "curing_days": 28}

    full, nearly, short = reasons(study.model, mix(1), mix(1.01), mix(0.95))
    assert full == nearly == "" and short.endswith("here to 95% of it")
    old = gf.load(TESTS / "models" / "v1-linear.groundfit")
    assert old.schema.keys[old.domain.age] == "curing_days"


def test_a_category_keeps_to_its_own_ages():
    model = linear(simulated.jet_grout())
    young = {"grout_type": "Cement A", "coal_grout_ratio": 0.7, "curing_time": 0.167}
    cement, chemical, older = reasons(model, young, young | {"grout_type": "Chemical A"}, young | {"curing_time": 3})
    assert "grout_type = Cement A, tested 1 to 28 d" in cement and chemical == older == ""
    problem = {"fixed": {"curing_time": 0.167}, "maximize": {"s": "ucs"}}
    only_cement = {"coal_grout_ratio": {}, "grout_type": {"values": ["Cement A", "Cement B"]}}
    blocked = gf.design(model, problem | {"variables": only_cement})
    assert blocked.blocking == "grout_type = Cement A | Cement B" and "tested 1 to 28 d" in blocked.summary()[2]


@pytest.fixture(scope="module")
def tailings():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.uniform(1, 30, (7, 4)).round(1).repeat(10, axis=0), columns=["cu", "d50", "sio2", "cao"])
    table["cement"], table["water"] = rng.uniform(100, 300, (2, 70)).round()
    table["temperature"] = [10, 25] * 10 + [25] * 50
    return table.assign(ucs=table.cement / table.water * rng.lognormal(0, 0.05, 70))


@pytest.mark.parametrize("site", [None, "none"], ids=["sites found", "no sites on record"])
def test_a_site_keeps_to_its_own_temperatures(tailings, site):
    model = linear(tailings, site=site)
    tested_cold, only_warm = (dict(tailings.iloc[row]) | {"temperature": 10} for row in (1, 69))
    assert reasons(model, tested_cold, only_warm) == ["", "temperature is 10 (with this site, only 25 was tested)"]


def test_a_new_sites_ordinary_mix_is_inside(tailings):
    corner = {
        "cu": tailings.cu.min(),
        "d50": tailings.d50.max(),
        "sio2": tailings.sio2.min(),
        "cao": tailings.cao.max(),
    }
    model = linear(tailings)
    case = pd.DataFrame([dict(tailings.iloc[30]) | corner])
    answer = model.predict(case)
    assert answer.in_domain[0] and answer.new_site[0]
    assert model.domain.place(case[model.schema.keys].to_numpy()).distance > model.domain.reach
    beyond, far_beyond = (dict(case.iloc[0]) | {"d50": tailings.d50.max() + more} for more in (1, 50))
    assert [reason[:6] for reason in reasons(model, beyond, far_beyond)] == ["", "d50 is"]
    fixed = {key: beyond[key] for key in (*corner, "temperature")}
    problem = {"fixed": fixed, "variables": {"cement": {}, "water": {}}, "maximize": {"most": "ucs"}}
    assert "new_site" in codes(gf.design(model, problem))


def test_a_derived_input_is_computed_or_checked(tmp_path):
    linear(TESTS / "sheets" / "rounded_ratio.csv").save(tmp_path / "m")
    model, mix = gf.load(tmp_path / "m"), {"cement": 250, "water": 380, "curing_days": 28}
    given, absent = model.predict(mix | {"wc": 1.52}), model.predict(mix)
    assert absent.prediction[0] == approx(given.prediction[0]) and absent.in_domain[0]
    assert "derived" in {finding.code for finding in absent.attrs["findings"]}
    assert model.predict(mix | {"ratio": 1.6}, columns={"wc": "ratio"}).prediction[0] != approx(given.prediction[0])
    assert reasons(model, mix | {"wc": None}, mix | {"wc": 1.5}, mix | {"wc": 1.4}) == [
        "",
        "",
        "wc is 1.4, but in every test it is water/cement, which here is 1.52",
    ]


def test_a_design_keeps_to_a_tie_that_its_problem_leaves_out(study):
    problem = {
        "constraints": ["ucs >= 1"],
        "fixed": {"curing_days": 28},
        "variables": {"water": {}, "cement": {}, "tailings": {}},
        "minimize": {"cost": "0.1*water + 0.02*tailings + 0.12*cement"},
    }
    kept, free = (gf.design(study.model, problem | {"extrapolate": allowed}) for allowed in (False, True))
    volume = kept.best.water / 1000 + kept.best.tailings / 2700 + kept.best.cement / 3150
    assert volume == approx(1, abs=0.002) and "out_of_domain" in codes(free)
    for result in (kept, free):
        assert study.model.predict({**result.best[:3], "curing_days": 28}).in_domain[0] == result.best.in_domain
