"""Sites, drift, rare classes and bounds: each case gets the calibration that fits it. All tables are simulated."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from conftest import codes
from pytest import approx
from scipy import stats

import groundfit as gf
from groundfit.core.sample import Sample
from groundfit.learn.metrics import score
from groundfit.parallel.tasks import Running
from groundfit.tables.dates import read_times
from groundfit.validation.predictive.calibration import CHANCES, HeldOutErrors, calibrate

SHEETS = Path(__file__).parent / "sheets"


def compilation(sites, mixes=8, seed=0, between=4.0):
    """Sources with an offset each, which their grading does not explain."""
    rng = np.random.default_rng(seed)
    site = np.arange(sites).repeat(mixes)
    cement, water = rng.uniform(0, 1, (2, len(site))).round(3)
    d50, cu = rng.uniform(1, 9, (2, sites)).round(3)
    ucs = 30 + 10 * cement - 5 * water + rng.normal(0, between, sites)[site] + rng.normal(0, 0.5, len(site))
    names = [f"Paper {seed}-{k}" for k in site]
    return pd.DataFrame(
        {"Reference": names, "d50": d50[site], "cu": cu[site], "cement": cement, "water": water, "ucs": ucs}
    )


def line(table, **roles):
    return gf.fit(gf.read(table, **roles), "linear", jobs=1, repeats=1)


def bounds(model, table):
    X = table[model.schema.keys].to_numpy(float)
    return model.to_decide_by(X).bounds(0.9)


@pytest.fixture(scope="module")
def eight():
    return gf.fit(SHEETS / "eight_sources.csv", "gp", jobs=1, repeats=1)


def test_eight_sources_have_both_scores_in_the_first_lines(eight):
    assert eight.data.sites.tolist() == np.arange(8).repeat(12).tolist()
    assert eight.scores["rmse"] < 2 and eight.site_scores["rmse"] == approx(4.0, rel=0.35)
    assert "8 sites" in eight.summary()[1] and "At a new site" in eight.summary()[1]
    assert eight.to_dict()["site_scores"] == eight.site_scores and eight.to_dict()["sites"] == 8


def test_a_case_that_names_no_known_source_is_a_new_site(eight, tmp_path):
    eight.model.save(tmp_path / "m")
    model = gf.load(tmp_path / "m")
    case = pd.read_csv(SHEETS / "eight_sources.csv").iloc[[0] * 4].reset_index(drop=True)
    case["Reference"] = ["author0 2020", "Someone 2024", None, "Author0 2020"]
    case.loc[3, "d50"] = 0.3
    answer = model.predict(case)
    width = answer.upper - answer.lower
    assert answer.new_site.tolist() == [False, True, True, True] and width[1] > 2 * width[0]
    assert model.predict(case.drop(columns="Reference")).new_site.all()
    assert not model.predict(case.rename(columns={"Reference": "who"}), columns={"reference": "who"}).new_site[0]

    named, rest = model.for_site({"reference": "Author0 2020", "a": 0.5})
    assert rest == {"a": 0.5} and bounds(named, case)[0][0] > bounds(model, case)[0][0] + 1


def test_a_reference_that_is_half_numbers_is_the_site():
    data = gf.read(SHEETS / "reference_half_numeric.csv")
    assert len(data.schema.inputs) == 2 and data.sites.tolist() == np.arange(6).repeat(5).tolist()


def test_sites_are_found_by_values_whatever_the_names_and_the_order():
    table = (
        compilation(7).drop(columns="Reference").rename(columns={"d50": "p", "cu": "q"}).sample(frac=1, random_state=0)
    )
    assert gf.read(table).sites.tolist() == pd.factorize(table.p)[0].tolist()


def test_a_gap_in_a_property_makes_no_site_of_its_own():
    table = compilation(8).drop(columns="Reference")
    table.loc[[3, 20, 41], "d50"] = np.nan
    assert gf.read(table).sites.tolist() == np.arange(8).repeat(8).tolist()


@pytest.mark.parametrize("header", ["Tailings source", "Supplier", "Batch plant", "Soil", "Tailings", "尾砂来源"])
def test_labels_that_name_many_materials_are_sites(header):
    table = compilation(6).drop(columns=["d50", "cu"]).rename(columns={"Reference": header})
    table[header] = np.repeat(["Ash", "Elm", "Fir", "Oak", "Yew", "Box"], 8)
    assert gf.read(table).sites.tolist() == np.arange(6).repeat(8).tolist()
    assert gf.read(table[:24]).sites is None


def test_a_source_written_only_above_its_rows_holds_for_them_all():
    table = compilation(6).drop(columns=["d50", "cu"])
    table["Reference"] = table.Reference.mask(table.Reference.duplicated())
    assert gf.read(table).sites.tolist() == np.arange(6).repeat(8).tolist()


def test_the_site_option_corrects_and_group_keeps_its_meaning():
    table = compilation(10)
    assert gf.read(table, site="none").sites is None
    assert gf.read(table.assign(rig=np.arange(80) // 40), "ucs", site="rig").sites.max() == 1
    grouped = line(table, group="Reference")
    assert grouped.data.sample.group_count == 10 and grouped.site_scores == grouped.scores


def test_the_factors_of_an_experiment_are_no_sites(mixes):
    a, b, c = np.array(np.meshgrid([1.0, 2, 4, 7, 9], [10, 20, 30], [5, 6, 8, 11])).reshape(3, -1)
    y = a + b + c
    for derived in ({}, {"rest": 100 - a}, {"ratio": a / b}, {"sand": 60 - a, "fines": 40 + a}):
        assert gf.read(pd.DataFrame({"a": a, "b": b, "c": c, **derived, "y": y})).sites is None
    assert gf.read(mixes, age="none").sites is None


def experiment(**linked):
    """Columns that change together, tried with each of three other mixes."""
    table = pd.DataFrame(linked).merge(pd.DataFrame({"solids": [68, 72, 76]}), how="cross")
    return table.assign(ucs=np.random.default_rng(0).uniform(1, 5, len(table)))


@pytest.mark.parametrize(
    "linked",
    [
        {"D": [0, 0.04, 0.55, 0.017, 0.8], "L": [0, 12, 35, 6, 31], "M": [0, 208, 210, 86.1, 205]},
        {"D": [None, 0.04, 0.55, 0.017, 0.8], "L": [None, 12, 35, 6, 31], "M": [None, 208, 210, 86.1, 205]},
        {"D": [0.04, 0.55, 0.017], "L": [12, 35, 6], "M": [208, 61, 86.1]},
        {"Fibre modulus": [208, 3.5, 86, 41, 72], "Fibre specific gravity": [7.8, 0.91, 2.65, 1.3, 2.7]},
        {"纤维长度": [12, 35, 6, 19, 9.5], "纤维比重": [7.8, 0.91, 2.65, 1.3, 2.7]},
        {"Aggregate": ["NA", "RA", "RCA", "RA", "RCA"], "Sulphate": [0, 12, 40, 85, 5]},
        {"Lime (%)": [0, 2, 5, 9], "LL": [54, 49, 51, 44], "PI": [29, 21, 17, 12]},
        {"Talbot n": [0.3, 0.4, 0.5, 0.6], "D50": [0.99, 1.77, 2.5, 3.15], "Cu": [392, 88, 36, 19.8]},
        {"Fines (%)": [0, 10, 20, 40], "D50": [0.61, 0.52, 0.44, 0.19]},
        {"Clay (%)": [0, 10, 20, 30], "OMC": [14.2, 15.1, 15.8, 17.3], "MDD": [1.8, 1.89, 1.88, 1.79]},
        {"a": [20, 40, 60, 80, 100], "b": [0, 24, 12, 6, 18]},
    ],
    ids=lambda linked: ",".join(ascii(header) for header in linked),
)
def test_additives_treatments_and_stepped_factors_are_no_sites(linked):
    assert gf.read(experiment(**linked), "ucs").sites is None


@pytest.mark.parametrize(
    "linked",
    [
        {"LL": [38, 82], "PI": [14, 45]},
        {"LL": [38, 82, 116], "PI": [14, 45, 88]},
        {"LL": [0, 31, 44, 38], "PI": [0, 12, 25, 14]},
        {"Tailings": list("ABCDE"), "D50": [31, 12.4, 88, 45.5, 19]},
        {"p": [3.1, 1.24, 8.8, 4.55, 1.9], "q": [12.7, 6.57, 7.42, 4.65, 8.3]},
    ],
    ids=",".join,
)
def test_materials_are_sites_though_each_had_the_same_mixes(linked):
    table = experiment(**linked)
    assert gf.read(table, "ucs").sites.tolist() == (table.index // 3).tolist()


def test_soils_that_agree_by_chance_in_their_limits_are_no_sites():
    for seed in range(20):
        rng = np.random.default_rng(seed)
        liquid, plastic = rng.integers(30, 42, 16), rng.choice([19, 20], 16, p=[0.1, 0.9])
        fines, omc, cbr = rng.uniform(8, 60, (3, 16)).round(1)
        table = {"LL": liquid, "PL": plastic, "PI": liquid - plastic, "Fines": fines, "OMC": omc, "CBR": cbr}
        assert gf.read(pd.DataFrame(table)).sites is None


def test_inspect_says_the_sites_in_its_first_lines():
    found, none = gf.inspect(compilation(6)), gf.inspect(compilation(6), site="none")
    assert "6 sites" in found.summary()[2] and found.to_dict()["sites"] == 6
    assert "site" not in " ".join(none.summary()) and none.to_dict()["sites"] is None


def test_with_too_few_sites_nothing_is_claimed_for_a_new_one():
    table = compilation(3, 12)
    study = line(table)
    assert study.site_scores is None and "Nothing is claimed for a new site" in " ".join(study.summary())
    known, new = study.model.predict(table), study.model.predict(table.assign(Reference="Ours"))
    assert known.lower.notna().all() and not known.new_site.any()
    assert new.new_site.all() and new.lower.isna().all() and new.upper.isna().all() and not new.in_domain.any()
    assert "new_site_uncalibrated" in {finding.code for finding in new.attrs["findings"]}
    with pytest.raises(gf.InputError, match="no bound can be given"):
        bounds(study.model, table)


def test_intervals_hold_at_new_sites():
    fresh = compilation(300, 1, seed=99)
    covered = []
    for seed in range(15):
        answer = line(compilation(8, seed=seed)).model.predict(fresh)
        covered.append(fresh.ucs.between(answer.lower, answer.upper).mean())
    assert 0.85 < np.mean(covered) < 0.97


@pytest.mark.parametrize("name", ["gp", "auto"])
def test_a_site_far_from_the_rest_gets_no_wild_prediction(name):
    table = compilation(8).drop(columns="Reference")
    table["ucs"] = (table.ucs / 30) * np.exp(0.3 * table.cu)
    model = gf.fit(table, name, jobs=1, folds=2, repeats=1).model
    assert model.predict(table.assign(cu=60)).prediction.max() < 3 * table.ucs.max()


def test_one_site_has_no_second_score(study, mixes):
    assert study.data.sites is None and study.site_scores is None and not study.model.predict(mixes).new_site.any()


def test_drift_is_said_scored_forward_and_allowed_for():
    table = pd.read_csv(SHEETS / "drift.csv")
    dated, undated = (gf.fit(each, "gp", jobs=1, repeats=1) for each in (table, table.drop(columns="Date")))
    (finding,) = (each for each in dated.findings if each.code == "drift")
    assert "fall with 'Date'" in str(finding) and "drift" in {each.code for each in dated.model.cautions}
    assert dated.scores["rmse"] == approx(3.9, rel=0.25) and undated.scores["rmse"] < 2.5
    lowered = bounds(undated.model, table)[0] - bounds(dated.model, table)[0]
    assert lowered.min() > 0.5 and lowered.mean() > 1


def test_dates_in_no_order_raise_no_drift():
    table = pd.read_csv(SHEETS / "drift.csv")
    for seed in range(8):
        assert "drift" not in codes(line(table.assign(Date=np.random.default_rng(seed).permutation(table.Date))))


def test_drift_is_found_in_a_log_where_the_same_mixes_recur():
    rng = np.random.default_rng(0)
    cement = np.tile(np.arange(10.0), 8)
    dates = pd.date_range("2024-01-01", periods=80, freq="3D")
    ucs = 20 + cement + np.arange(80) / 20 + rng.normal(0, 0.5, 80)
    assert line(pd.DataFrame({"Date": dates, "cement": cement, "ucs": ucs})).model.provenance.drift.direction == 1


@pytest.mark.parametrize(
    "form",
    [
        "{:%Y-%m-%d}",
        "{:%d/%m/%Y}",
        "{:%m/%d/%Y}",
        "{:%d.%m.%y}",
        "{:%d %b %Y}",
        "{:%Y%m%d}",
        "{0.year}年{0.month}月{0.day}日",
    ],
)
def test_dates_are_put_in_order_however_they_are_written(form):
    dates = pd.date_range("2023-11-03", periods=12, freq="11D")
    assert (np.diff(read_times([form.format(date) for date in dates])) > 0).all()


def test_each_class_is_covered_and_one_too_rare_is_never_ruled_out():
    def draw(rows, seed):
        x, noise = np.random.default_rng(seed).normal(size=(2, rows))
        return pd.DataFrame({"x": x, "state": np.where(x + noise > 1.8, "burst", "quiet")})

    fresh = draw(3000, 99).query("state == 'burst'")
    kept = [
        line(draw(300, seed)).model.predict(fresh).plausible.map(lambda own: "burst" in own).mean() for seed in range(5)
    ]
    assert np.mean(kept) > 0.85
    few = draw(60, 0).assign(state=lambda table: np.where(table.x.rank() > 55, "burst", "quiet"))
    assert line(few).model.predict(few).plausible.map(lambda own: "burst" in own).all()


def calibrated_errors(results, predicted, censored, shares):
    ones = np.ones(len(results))
    found = calibrate(HeldOutErrors(results, predicted, predicted, ones, ones, censored), 1000, len(results), 0)
    return found.inflation(np.zeros(1)) ** 0.5 * np.interp(shares, CHANCES, found.shape)


def test_results_known_only_as_bounds_give_the_true_quantiles():
    rng = np.random.default_rng(0)
    predicted = rng.uniform(-3, 3, 4000)
    y = predicted + rng.normal(size=4000)
    found = calibrated_errors(np.clip(y, -1, 2), predicted, (y > 2).astype(int) - (y < -1), [0.1, 0.9])
    assert found == approx(stats.norm.ppf([0.1, 0.9]), abs=0.08)


def test_a_bound_far_from_its_prediction_leaves_the_interval_whole():
    errors = np.append(np.linspace(-1, 1, 41), 9)
    found = calibrated_errors(errors, np.zeros(42), -(errors == 9).astype(int), [0.05, 0.95])
    assert found == approx([-0.95, 0.95], abs=0.1)


def test_a_bound_counts_in_a_score_only_where_the_prediction_breaks_it():
    sample = Sample(np.zeros((3, 1)), np.array([5.0, 5, 8]), np.arange(3), (0,), censored=np.array([-1, -1, 0]))
    assert score(sample, np.array([[1.0], [7], [9]]))["mae"] == approx(1.5)


def test_a_comparisons_winner_is_the_model_that_fit_gives_without_being_validated_twice():
    table, totals = compilation(6), []
    comparison = gf.compare(table, ["linear"], jobs=1, repeats=1)
    comparison = replace(comparison, running=Running(1, lambda done, total: totals.append(total)))
    pd.testing.assert_frame_equal(comparison.model.predict(table), line(table).model.predict(table))
    assert totals[-1] == 1 + 6 + (10 + 6)  # the final fit, the sites, and the baseline on everything
