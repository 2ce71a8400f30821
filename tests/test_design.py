import math
import tomllib
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from conftest import codes, simulate_mixes, strength
from pymcdm.methods import TOPSIS
from pymcdm.normalizations import vector_normalization
from pytest import approx

import groundfit as gf
from groundfit.core.files import BUNDLED
from groundfit.designs.derived import find_derived
from groundfit.designs.problem import Problem
from groundfit.designs.ranking import topsis, weighted_sum_winners
from groundfit.designs.search import undominated
from groundfit.designs.template import template, to_toml

VOLUME = "water/1000 + tailings/2700 + cement/3150 == 1"
PROBLEM = {
    "constraints": [VOLUME, "ucs >= 2"],
    "fixed": {"curing_days": 28},
    "variables": {"water": {"step": 1}, "cement": {"min": 90, "step": 5}, "tailings": {"step": 1}},
    "minimize": {"cost": "0.00024*water + 0.02*tailings + 0.12*cement"},
}


def with_water(**span):
    return {"variables": PROBLEM["variables"] | {"water": span}}


def with_limits(*limits, **more):
    return PROBLEM | {"constraints": [VOLUME, *limits], **more}


def test_the_design_passes_closes_and_explains_itself(study, mixes):
    result = gf.design(study.model, PROBLEM)
    best = result.best
    assert best.ucs > best.ucs_lower >= 2 and strength(best.cement, best.water) > 2.1 and best.in_domain
    assert best.water / 1000 + best.tailings / 2700 + best.cement / 3150 == approx(1, abs=1e-3)
    assert best.cement % 5 == best.water % 1 == best.tailings % 1 == 0
    assert best.ucs == approx(study.model.predict({**best[:3], "curing_days": 28}).prediction[0])
    passed = mixes[(mixes.curing_days == 28) & (mixes["UCS (MPa)"] >= 2)]
    assert result.saving == approx(passed.eval(PROBLEM["minimize"]["cost"]).min() - best.cost)
    assert "ucs >= 2" in result.binding and len(result.tables()["nearest_tests"]) == 3
    costs = [gf.design(study.model, PROBLEM | {"confidence": c}).best.cost for c in ("mean", 0.9, 0.96)]
    assert costs[0] < costs[1] <= costs[2]


def test_the_search_finds_the_worked_cheapest_mix(study):
    limits = [
        "water/1000 + tailings/2500 + cement/3150 == 1",
        "0.31 <= water/cement <= 4.64",
        "0.10 <= water/(cement + tailings) <= 0.47",
        "1.27 <= tailings/cement <= 14.27",
    ]
    variables = {
        "water": {"min": 100, "max": 700},
        "tailings": {"min": 500, "max": 2000},
        "cement": {"min": 88, "max": 629},
    }
    problem = PROBLEM | {
        "constraints": limits,
        "variables": variables,
        "extrapolate": True,
        "minimize": {"cost": "0.00024*water + 0.02*tailings + 0.0475*cement"},
    }
    best = gf.design(study.model, problem).best
    assert best.cost == approx(26.5753, abs=0.02) and best[:3].tolist() == approx([545.47, 1043.02, 117.56], rel=0.01)


def test_a_front_is_undominated_and_weights_move_the_choice(study):
    both = with_limits("ucs >= 1", maximize={"strength": "ucs"})
    front = gf.design(study.model, both).front
    assert (
        len(front) > 10
        and front.topsis.is_monotonic_decreasing
        and front.sort_values("cost").strength.is_monotonic_increasing
    )
    assert gf.design(study.model, both | {"weights": {"strength": 0}}).best.cost == front.cost.min()
    papers = gf.design(study.model, both | {"method": "weighted-sum"})
    assert 2 <= len(papers.front) <= 21 and "ucs_lower" not in papers.front


def test_any_design_of_the_front_can_be_the_one_described(study):
    both = with_limits("ucs >= 1", maximize={"strength": "ucs"}, method="weighted-sum")
    first, second = (gf.design(study.model, both, choice=rank) for rank in (1, 2))
    assert second.front.equals(first.front) and second.best.equals(first.front.iloc[1])
    assert second.to_dict()["best"]["cost"] == second.best.cost != first.best.cost
    assert f"cost = {second.best.cost:.5g}" in second.summary()[0] and "ranked 2 " in second.summary()[1]
    assert first.saving - second.saving == approx(second.best.cost - first.best.cost)
    with pytest.raises(gf.InputError, match="from 1 to 1,") as caught:
        gf.design(study.model, PROBLEM, choice=2)
    assert caught.value.field == "choice"


def test_topsis_worked_values_and_oracle():
    assert topsis(np.array([[-1, 30], [-2, 40], [-3, 60.0]]), np.ones(2)) == approx(
        [0.418133, 0.555358, 0.581867], abs=1e-6
    )
    printed = pd.read_csv(BUNDLED / "cpb_topsis.csv")[["ucs_mpa", "cost_usd_m3"]].to_numpy() * [-1, 1]
    front = np.sort(undominated(printed))
    assert (front + 1).tolist() == [7, 18, 19, 20]
    assert topsis(printed[front], np.ones(2)) == approx([0.8360, 0.1640, 0.6495, 0.2105], abs=1e-4)
    matrix, weights = np.random.default_rng(0).random((9, 3)), np.array([0.5, 0.3, 0.2])
    assert topsis(matrix, weights) == approx(
        1 - TOPSIS(vector_normalization)(matrix, weights, np.ones(3), validation=False)
    )
    assert weighted_sum_winners(np.array([[0, 1], [0.9, 0.9], [1, 0]])).tolist() == [0, 2]


def test_several_models_ages_categories_and_classes(mixes, study):
    table = (
        simulate_mixes(60, seed=1)[::3]
        .drop(columns=["curing_days", "UCS (MPa)"])
        .assign(admixture=["none", "wetter"] * 30)
    )
    slump = table.water / 20 + 6 * (table.admixture == "wetter")
    slumps = gf.fit(table.assign(slump=slump), "linear", jobs=1).model
    states = gf.fit(table.assign(state=np.where(table.cement > 280, "sound", "weak")), "linear", jobs=1).model
    problem = with_limits("ucs >= 1.5", "ucs(curing_days=7) >= 1.2", "slump >= 26", "p_sound >= 0.8")
    best = gf.design(
        [study.model, slumps, states], problem | {"variables": PROBLEM["variables"] | {"admixture": {}}}
    ).best
    assert (
        best.admixture == "wetter" and best.water >= 400 and best.cement > 280 and best.ucs_curing_days_7_lower >= 1.2
    )


def test_a_derived_input_is_recomputed_and_never_varied(mixes):
    model = gf.fit(
        gf.read(mixes.assign(wc=(mixes.water / mixes.cement).round(2)), "ucs", keep="wc"), "gp", jobs=1, repeats=1
    ).model
    best = gf.design(model, PROBLEM).best
    assert best.wc == approx(best.water / best.cement)
    with pytest.raises(gf.InputError, match="wc is always water/cement"):
        gf.design(model, PROBLEM | {"variables": PROBLEM["variables"] | {"wc": {}}})


@pytest.mark.parametrize(
    "formula", ["water/(cement + ash)", "100*(cement + ash)/(water + cement + ash)", "cement + ash"]
)
def test_formulas_are_found_wherever_the_column_stands(formula):
    table = pd.DataFrame(
        np.random.default_rng(0).uniform([150, 200, 20], [220, 400, 120], (40, 3)).round(),
        columns=["water", "cement", "ash"],
    )
    table.insert(0 if "/" in formula else 3, "z", table.eval(formula).round(3))
    model = gf.fit(table.assign(y=table.cement / table.water), "linear", jobs=1).model
    assert find_derived(model) == {"z": formula}
    with pytest.raises(gf.InputError, match="z is always"):
        gf.design(
            model,
            {
                "fixed": {**table.iloc[0], "z": table.z[1]},
                "variables": {"k": {"min": 0, "max": 1}},
                "minimize": {"c": "k"},
            },
        )


def test_a_design_fills_the_volume_that_every_test_fills(study):
    stated, unstated = (gf.design(study.model, PROBLEM | limits) for limits in ({}, {"constraints": ["ucs >= 2"]}))
    assert "equality_kept" in codes(unstated) - codes(stated)
    assert unstated.front.eval(VOLUME.removesuffix(" == 1"))[0] == approx(1, abs=1.1e-3)
    assert unstated.best.cost == approx(stated.best.cost, rel=2e-3)
    released = gf.design(study.model, PROBLEM | {"constraints": ["ucs >= 2"], "extrapolate": True})
    assert "broken_pattern" in codes(released) - codes(unstated)


def test_suggested_mixes_fill_the_volume_that_every_test_fills():
    tests = pd.read_excel(Path(__file__).parent / "faults" / "fills_a_cubic_metre.xlsx").iloc[:, 1:6]
    model = gf.fit(gf.read(tests), "linear", jobs=1, repeats=1).model
    shares = np.linalg.lstsq(tests.iloc[:, :3], np.ones(len(tests)))[0]
    sheet = gf.suggest(model, tomllib.loads(template(model)))
    assert sheet.iloc[:, :3].to_numpy() @ shares == approx(1, abs=1e-3)


@pytest.mark.parametrize(("scatter", "within"), [(0, 0.001), (0.02, 0.1)])
def test_suggested_mixes_keep_inputs_that_move_together(scatter, within):
    rng = np.random.default_rng(0)
    cement, water = rng.uniform(100, 400, 30), rng.uniform(280, 480, 30)
    tests = pd.DataFrame({"cement": cement, "water": water, "retarder": 0.01 * cement * rng.lognormal(0, scatter, 30)})
    model = gf.fit(gf.read(tests.assign(ucs=strength(cement, water))), "linear", jobs=1, repeats=1).model
    problem = {"constraints": ["ucs >= 3"], "variables": {key: {} for key in tests}, "minimize": {"cost": "retarder"}}
    sheet = gf.suggest(model, problem)
    assert (sheet.retarder / sheet.cement).to_numpy() == approx(0.01, rel=2 * within)
    free = gf.suggest(model, problem | {"extrapolate": True})
    assert (free.retarder / free.cement).min() < 0.007


def test_a_plan_says_when_its_mixes_cannot_fill_their_volume():
    factors = {"Cement (kg/m3)": [100, 300], "Water (kg/m3)": [300, 400], "Tailings (kg/m3)": [1200, 1500]}
    (warning,) = gf.plan({"factors": factors}).attrs["findings"]
    del factors[warning.parameters["filler"]]
    assert not gf.plan({"factors": factors}).attrs["findings"]


def test_a_band_in_one_limit_shares_its_risk_between_the_tails(study):
    band, sides = (
        gf.design(study.model, p).best
        for p in (with_limits("abs(ucs - 3) <= 1"), with_limits("2 <= ucs <= 4", confidence=0.95))
    )
    assert band.cost == approx(sides.cost)


@pytest.mark.parametrize("band", ["1.499 <= water/cement <= 1.501", "1.5 <= water/cement <= 1.5"])
def test_narrow_bands_are_followed(band, study):
    free = {"variables": {name: {} for name in ("water", "cement", "tailings")}}
    exact, narrow = (gf.design(study.model, with_limits(limit, **free)).best for limit in ("water == 1.5*cement", band))
    assert narrow.cost == approx(exact.cost, rel=2e-3)


def test_an_infeasible_problem_names_the_limit_and_the_best_value(study):
    result = gf.design(study.model, with_limits("ucs >= 50", "cement <= 300"))
    assert (result.feasible, result.best, result.blocking) == (False, None, "ucs >= 50")
    reachable = float(result.lines[1].parameters["best"])
    assert gf.design(study.model, with_limits(f"ucs >= {reachable * 0.99}", "cement <= 300")).feasible
    assert not gf.design(study.model, with_limits(f"ucs >= {reachable * 1.01}", "cement <= 300")).feasible
    assert gf.design(study.model, with_limits("cement >= 2*water")).blocking == "cement >= 2 * water"


@pytest.mark.parametrize(
    ("change", "message", "field"),
    [
        ({"constraints": [VOLUME.replace("2700", "4000")]}, r"miss .* is about 0\.8", "constraints"),
        ({"constraints": ["usc >= 1"]}, "Did you mean 'ucs'", "constraints"),
        ({"constraints": ["ucs == 1"]}, "exact", "constraints"),
        ({"constraints": ["ucs(curing_days=90) >= 1"]}, "outside the data", "constraints"),
        ({"constraints": [3]}, "must be text", "constraints"),
        ({"fixed": {}}, "curing_days: neither fixed nor variable", "fixed.curing_days"),
        ({"fixed": {"curing_day": 28}}, "Did you mean 'curing_days'", "fixed.curing_day"),
        ({"fixed": {"curing_days": 3}}, "outside the data", "fixed.curing_days"),
        ({"fixed": {"curing_days": [3]}}, "a number or text", "fixed.curing_days"),
        ({"minimise": {}}, "Did you mean 'minimize'", "minimise"),
        ({"minimize": {"cost": "2cement"}}, "not a valid", "minimize.cost"),
        ({"method": "best"}, "one of 'pareto', 'weighted-sum'", "method"),
        ({"confidence": 90}, "confidence must be below 1", "confidence"),
        ({"confidence": 0.99}, "needs 95 independent tests", "confidence"),
        ({"derived": {"a": "b", "b": "a"}}, "circle", "derived.a"),
        (with_water(min="low"), "must be a number", "variables.water.min"),
        (with_water(min=900), "no value lies", "variables.water.min"),
        (with_water(max=9), "no value lies", "variables.water.max"),
        (with_water(step=1000), "no value on its step", "variables.water.step"),
        (with_water(stepp=1), "Did you mean 'step'", "variables.water.stepp"),
    ],
)
def test_mistakes_are_named_with_their_path(change, message, field, study):
    with pytest.raises(gf.InputError, match=message) as caught:
        gf.design(study.model, PROBLEM | change)
    assert caught.value.field == field


@pytest.mark.parametrize(
    ("span", "field"),
    [
        ({"min": 1}, "factors.a.max"),
        ({"min": 1, "max": 2, "step": 5}, "factors.a.step"),
        ({"min": 1, "max": 2, "level": 5}, "factors.a.level"),
        ([], "factors.a"),
    ],
)
def test_a_programmes_mistakes_have_their_path(span, field):
    with pytest.raises(gf.InputError) as caught:
        gf.plan({"factors": {"a": span}})
    assert caught.value.field == field


def test_a_problem_is_written_as_it_is_read():
    problem = Problem(constraints=['砂 == "细"'], fixed={"龄期 (d)": 28}, variables={"a.b": {}, "c": {"min": 0.5}})
    assert Problem(**tomllib.loads(to_toml(problem))) == problem


def test_templates_solve_as_they_stand(study, pipe_study):
    for model in (study.model, pipe_study.model):
        assert gf.design(model, tomllib.loads(template(model))).feasible


def test_suggested_tests_are_feasible_diverse_near_the_limit_and_read_back(study, mixes):
    sheet = gf.suggest(study.model, PROBLEM, 4)
    assert list(sheet) == list(mixes) and sheet["UCS (MPa)"].isna().all() and len(sheet.drop_duplicates()) == 4
    assert sheet.eval("water/1000 + tailings/2700 + cement/3150").to_numpy() == approx(1, abs=1e-3)
    results = strength(sheet.cement, sheet.water)
    assert results.between(1.6, 3).all()
    assert gf.read(pd.concat([mixes, sheet.assign(**{"UCS (MPa)": results})])).sample.group_count >= 33


@pytest.mark.parametrize(
    ("counts", "runs"),
    [
        ([5, 5, 4], 25),
        ([3] * 4, 9),
        ([2] * 7, 8),
        ([2] * 11, 12),
        ([2] + [3] * 7, 18),
        ([4] * 5, 16),
        ([4, 2, 2, 2], 8),
        ([8] * 4, 64),
        ([6, 3], 18),
    ],
)
def test_orthogonal_programmes_are_proportional(counts, runs):
    table = gf.plan({"factors": {f"f{j}": list(range(n)) for j, n in enumerate(counts)}}).drop(columns="result")
    assert len(table) == len(table.drop_duplicates()) == runs and table.nunique().tolist() == counts
    for a, b in combinations(table, 2):
        together = pd.crosstab(table[a], table[b]).to_numpy()
        assert (together * runs == np.outer(together.sum(1), together.sum(0))).all()


def test_latin_hypercubes_run_order_and_range_analysis():
    latin = gf.plan({"method": "latin", "runs": 10, "factors": {"a": {"min": 0, "max": 10}, "kind": ["x", "y"]}})
    assert sorted(latin.a // 1) == list(range(10)) and (latin.kind == "x").sum() == 5
    factors = {"factors": {"p": [1, 2, 3, 4, 5], "w": [1, 2, 3, 4, 5], "size": [1, 2, 3, 4]}}
    table = gf.plan(factors)
    assert table.equals(gf.plan(factors)) and not table.equals(gf.plan(factors | {"seed": 1}))
    assert table["size"].value_counts().sort_index().tolist() == [5, 5, 5, 10]
    ranges = (
        gf.inspect(table.assign(result=3.5 * table.w + table.p))
        .tables()["range_analysis"]
        .groupby("factor")["range"]
        .first()
    )
    assert ranges.to_dict() == approx({"w": 14, "p": 4, "size": 0})


@pytest.fixture(scope="module")
def plane():
    a, b = np.append([[0, 10], [0, 10]], np.random.default_rng(0).uniform(0, 10, (2, 28)), axis=1)
    return gf.fit(pd.DataFrame({"a": a, "b": b, "y": a + 2 * b}), "linear", jobs=1, repeats=1).model


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize(
    ("constraints", "aim", "root"),
    [
        (["(a - 5)^2 == 4"], "a + b", 3),
        (["(a - 5)^2 == 4"], "b - a", 7),
        (["(a - 5.01)^2 == 0"], "a + b", 5.01),
        (["(a - 0.3)^2 == 0.04"], "a + b", 0.1),
        (["1/a == 4"], "b", 0.25),
        (["1/(a - 3) == 2"], "a + b", 3.5),
        (["log(a - 1) == 0.1"], "b", 1 + math.exp(0.1)),
        (["exp(5*a) == 20"], "b", math.log(20) / 5),
        (["a/b == 2", "b >= 1"], "a", 2),
        (["a*b == 12", "a + 2*b == 11"], "a", 3),
        (["a*b == 12", "a + 2*b == 11"], "-a", 8),
        (["a*b == 12", "a + 2*b == 11", "a >= 5"], "a", 8),
        (["1/a + b == 5", "b == 1"], "a", 0.25),
    ],
)
def test_a_curved_equality_gives_its_best_root(plane, constraints, aim, root):
    problem = {
        "constraints": constraints,
        "extrapolate": True,
        "variables": {"a": {}, "b": {}},
        "minimize": {"aim": aim},
    }
    assert gf.design(plane, problem).best.a == approx(root, rel=2e-3)
