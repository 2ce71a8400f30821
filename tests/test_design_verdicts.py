"""What a design promises and says. Every table is simulated."""

import subprocess
import sys
import tomllib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from conftest import codes
from pytest import approx
from test_design import PROBLEM, with_limits

import groundfit as gf
from groundfit.designs.blocking import round_away
from groundfit.designs.template import template

TESTS = Path(__file__).parent


def test_a_search_does_not_settle_where_a_model_is_wrong():
    """A straight line through a law with a best dose promises most at the greatest dose, where the mix is weak."""
    rng = np.random.default_rng(0)
    dose, cement = rng.random((2, 40))

    def law(dose, cement):
        return (1 + 4 * cement) * np.exp(-(((dose - 0.65) / 0.45) ** 2))

    table = pd.DataFrame({"dose": dose, "cement": cement, "ucs": law(dose, cement) * rng.lognormal(0, 0.04, 40)})
    problem = {"constraints": ["ucs >= 1.5"], "variables": {"dose": {}, "cement": {}}, "minimize": {"cost": "cement"}}
    model = gf.fit(table, "linear", jobs=1).model
    safe, naive = (gf.design(model, problem | {"confidence": level}).best for level in (0.9, "mean"))
    assert law(naive.dose, naive.cement) < 1.5 < law(safe.dose, safe.cement)


def test_the_process_allows_for_a_best_dose_of_every_input():
    """Six additives, each with a gentle best dose, tested mostly near it. Their losses add up in a corner."""
    rng = np.random.default_rng(0)
    doses = rng.beta(2.2, 2.2, (40, 7))

    def law(doses):
        return (10 + 30 * doses[:, 0]) * (1 - 0.3 * ((doses[:, 1:] - 0.5) ** 2).sum(axis=1))

    table = pd.DataFrame(doses, columns=list("abcdefg")).assign(ucs=law(doses) * rng.lognormal(0, 0.03, 40))
    corner = np.array([[0.5, *[0.12] * 6]])
    distribution = gf.fit(table, "gp", jobs=1, repeats=1).model.distribution(corner)
    assert distribution.quantile(0.5) == approx(law(corner), 0.15)
    assert abs(distribution.score(law(corner))) < 2


def test_a_saved_model_designs_alike_and_without_scipy(mixes, tmp_path):
    model = gf.fit(mixes, "linear", jobs=1, repeats=1).model
    model.save(tmp_path / "m")
    script = f"import sys, groundfit; print(groundfit.design('m', {PROBLEM}).best.cost, 'scipy' in sys.modules)"
    cost, has_scipy = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True).split()
    assert float(cost) == approx(gf.design(model, PROBLEM).best.cost) and has_scipy == "False"


def test_a_version_1_file_gets_the_allowance_and_a_single_mix_does_not():
    model = gf.load(TESTS / "models" / "v1-linear.groundfit")
    X = model.domain.tests[:1]
    case = dict(zip(model.schema.keys, model.tests([0]).iloc[0]))
    cement = case.pop("cement")
    problem = {"confidence": 0.8, "fixed": case, "variables": {"cement": {"values": [cement]}}, "minimize": {"c": "1"}}
    alone = gf.design(model, problem).best
    among = gf.design(model, problem | {"variables": {"cement": {"values": [cement, cement * 1.0001]}}}).best
    plain = model.distribution(X).quantile(0.2)[0]
    assert alone.ucs_lower == approx(plain) and among.ucs_lower < 0.99 * plain


@pytest.mark.parametrize(("sheet", "new"), [("eight_sources.csv", True), ("drift.csv", False)])
def test_a_new_site_and_drift_keep_their_whole_margin(sheet, new):
    model = gf.fit(TESTS / "sheets" / sheet, "linear", jobs=1, repeats=1).model
    keys, target = model.schema.keys, model.schema.target.key
    problem = {"variables": {key: {} for key in keys}, "maximize": {"most": target}}
    result = gf.design(model, problem)
    X = result.best[keys].to_numpy(float)[None]
    lower, upper = model.distribution(X).bounds(0.9)
    assert result.best[f"{target}_lower"] <= lower[0] + 1e-9 and result.best[f"{target}_upper"] >= upper[0] - 1e-9
    assert ("new_site" in codes(result)) == new
    if new:
        at_tested_site = tomllib.loads(template(model))
        assert set(at_tested_site["fixed"]) == {"reference", "d50"}
        assert "new_site" not in codes(gf.design(model, at_tested_site))


def test_the_chance_of_meeting_all_limits(study):
    single = gf.design(study.model, PROBLEM)
    slack = gf.design(study.model, with_limits("ucs >= 2", "ucs <= 20"))
    both = gf.design(study.model, with_limits("ucs >= 2", "ucs >= 2.0001"))
    assert (single.chance_of_all, slack.chance_of_all, both.chance_of_all) == (0.9, 0.87, 0.8)
    assert "design_chance_of_all" in {line.code for line in slack.lines} - {line.code for line in single.lines}


def test_an_age_in_a_limit_finds_the_same_tested_mixes():
    table = pd.read_csv(TESTS / "sheets" / "rounded_ratio.csv")
    model = gf.fit(table, "linear", jobs=1, repeats=1).model
    problem = {"fixed": {"curing_days": 28}, "variables": {"cement": {}, "water": {}}, "minimize": {"cost": "cement"}}
    plain, aged = (gf.design(model, problem | {"constraints": [f"{q} >= 1"]}) for q in ("ucs", "ucs(curing_days=28)"))
    passed = table.index[(table.curing_days == 28) & (table.ucs >= 1)] + 1
    for result in (plain, aged):
        assert result.tested.row[result.tested.passes].tolist() == passed.tolist()


def test_a_mix_with_no_result_at_an_age_is_unknown(mixes):
    strong, weak = mixes["UCS (MPa)"][2::3].idxmax(), mixes["UCS (MPa)"][2::3].idxmin()
    model = gf.fit(mixes.drop([strong - 2, weak - 2]), "linear", jobs=1, repeats=1).model
    result = gf.design(model, with_limits("ucs >= 2", "ucs(curing_days=7) >= 1"))
    untested = result.tested[result.tested.ucs_curing_days_7.isna()].sort_values("ucs")
    assert untested.passes.tolist() == [False, pd.NA] and len(result.tested) == 30
    assert [mix["passes"] for mix in result.to_dict()["tested_mixes"]].count(None) == 1


def test_the_best_reachable_value_can_be_had(study):
    assert (round_away(2.34567, 9), round_away(2.34511, 1), round_away(-2.34511, 0)) == (2.345, 2.346, -2.346)
    for sign, wanted in ((">=", 50), ("<=", 0.01)):
        best = gf.design(study.model, with_limits(f"ucs {sign} {wanted}")).lines[1].parameters["best"]
        assert gf.design(study.model, with_limits(f"ucs {sign} {best}")).feasible


@pytest.mark.parametrize("as_limit", [False, True])
def test_the_users_own_bound_is_named(study, as_limit):
    def problem(most, strength=3):
        if as_limit:
            return with_limits(f"ucs >= {strength}", f"cement <= {most}", "water <= 450")
        return with_limits(f"ucs >= {strength}", variables=PROBLEM["variables"] | {"cement": {"max": most, "step": 5}})

    cause = gf.design(study.model, problem(180)).lines[2]
    assert cause.code == "own_bound" and str(cause.parameters["bounds"]) == "cement <= 180"
    assert gf.design(study.model, problem(float(str(cause.parameters["values"]).split("=")[1]))).feasible
    assert len(gf.design(study.model, problem(180, strength=50)).lines) == 2


def test_suggest_says_when_no_mix_can_reach_the_limit(study):
    assert not gf.suggest(study.model, PROBLEM, 2).attrs["findings"]
    (finding,) = gf.suggest(study.model, with_limits("ucs >= 50"), 2).attrs["findings"]
    assert finding.code == "out_of_reach" and 4 < float(finding.parameters["best"]) < 8


def test_axes_carry_headers_and_units(study):
    result = gf.design(study.model, with_limits(maximize={"early": "ucs(curing_days=7)"}, method="weighted-sum"))
    assert [(axis.key, axis.header, axis.unit) for axis in result.axes[:2]] == [
        ("cost", "cost", ""),
        ("early", "UCS (MPa), curing_days = 7", "MPa"),
    ]


@pytest.mark.parametrize(("price", "warned"), [("1.0", True), ("0.12", False)])
def test_the_templates_prices_are_not_taken_for_real_ones(study, price, warned):
    problem = tomllib.loads(template(study.model).replace("1.0*cement", f"{price}*cement"))
    assert ("unit_prices" in {found.code for found in gf.design(study.model, problem).findings}) is warned
