"""The predictive distribution, against textbook formulas and simulated truths."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from conftest import codes, simulate_mixes
from pytest import approx
from scipy import stats
from sklearn.gaussian_process.kernels import Matern

import groundfit as gf
from groundfit.validation.predictive import tuning
from groundfit.validation.predictive.calibration import CHANCES, HeldOutErrors, calibrate
from groundfit.validation.predictive.early_breaks import given_breaks
from groundfit.validation.predictive.process import BoxCox, Points, Variances

TESTS = Path(__file__).parent


def test_the_posterior_is_the_textbook_one(study):
    posterior, process, sample = study.model.posterior, study.model.process, study.model.sample
    tests, cases = posterior.tests, Points(process.features(sample.X[:7] * 1.02), np.zeros(7, int))
    noise = process.specimen_variance * np.eye(len(sample))
    noise += process.batch_variance * np.equal.outer(sample.groups, sample.groups)
    weights = np.linalg.solve(process.covariance(tests, tests) + noise, process.covariance(tests, cases))
    covariance = process.covariance(cases, cases) - process.covariance(cases, tests) @ weights
    mean, variance = posterior.marginal(cases)
    assert mean == approx(process.scale.scaled(sample.y) @ weights)
    assert variance == approx(covariance.diagonal(), 1e-5) and posterior.covariance(cases) == approx(
        covariance, abs=1e-8
    )


def test_the_smooth_term_is_scikit_learns_matern(study):
    process, tests = study.model.process, study.model.posterior.tests
    without = replace(process, variances=replace(process.variances, smooth=0.0))
    kernel = Matern(np.sqrt(3 / (process.roughness * process.relevance)), nu=1.5)
    found = process.covariance(tests, tests) - without.covariance(tests, tests)
    assert found == approx(process.variances.smooth * kernel(tests.features), abs=1e-7)


def test_tuning_uses_the_covariance_of_the_process_and_its_true_derivatives(study):
    rng = np.random.default_rng(0)
    points, groups = Points(rng.normal(size=(12, 4)), np.arange(12) // 4), np.arange(12) // 2
    block, logs = tuning.Block(points, groups, 3), rng.normal(-1, 1, 15)
    relevance, roughness, variances = tuning.unpack(logs)
    process = replace(
        study.model.process, relevance=relevance, roughness=roughness, variances=Variances(*variances), age=3
    )
    noise = variances[-2] * np.equal.outer(groups, groups) + variances[-1] * np.eye(12)
    assert block.covariance(logs) == approx(process.covariance(points, points) + noise, abs=1e-5)
    assert process.variance(points) == approx(process.covariance(points, points).diagonal())
    derivatives = block.derivatives()
    by_differences = [
        (block.covariance(logs + step) - block.covariance(logs - step)) / 2e-5 for step in 1e-5 * np.eye(15)
    ]
    assert derivatives == approx(np.array(by_differences), abs=1e-5)


@pytest.mark.parametrize("power", [0, 0.3, 1.2])
def test_the_scale_is_box_and_coxs_and_can_be_undone(power):
    scale, y = BoxCox(power, 0.5, 2.0, top=10.0), np.array([0, 0.1, 3, 10, 40])
    assert scale.scaled(y[:4]) == approx(stats.boxcox((y[:4] + 0.5) / 2, power))
    assert scale.unscaled(scale.scaled(y)) == approx(y, abs=1e-12)
    assert np.diff(scale.scaled(np.array([9.999, 10, 10.001])), 2) == approx(0, abs=1e-7)


def test_the_scatter_of_batches_and_of_specimens_is_told_apart():
    rng = np.random.default_rng(0)
    cement = rng.uniform(100, 400, 60).repeat(4)
    ucs = cement**1.5 / 1000 * rng.lognormal(0, 0.12, 60).repeat(4) * rng.lognormal(0, 0.05, 240)
    process = tuning.tune_process(gf.read(pd.DataFrame({"cement": cement, "ucs": ucs})).sample)
    found = process.scale.spread * np.sqrt([process.batch_variance, process.specimen_variance])
    assert found == approx([0.12, 0.05], rel=0.2) and process.scale.power < 0.15


def test_many_held_out_errors_take_over_and_a_few_do_not():
    def quantiles(count):
        errors = 2 * stats.gumbel_l.ppf((np.arange(count) + 0.5) / count)
        zeros, ones = np.zeros(count), np.ones(count)
        found = calibrate(HeldOutErrors(errors, zeros, zeros, ones, ones, zeros), 1000, count, 20)
        return found.size * np.interp([0.1, 0.9], CHANCES, found.shape)

    assert quantiles(5000) == approx(2 * stats.gumbel_l.ppf([0.1, 0.9]), rel=0.03)
    assert -2.5 < quantiles(5)[0] < stats.norm.ppf(0.1)


def test_quantiles_chances_scores_and_draws_agree(study):
    distribution = study.model.distribution(study.model.domain.tests[::9])
    for share in (0.01, 0.1, 0.5, 0.95):
        result = distribution.quantile(share)
        assert distribution.chance(result) == approx(1 - share)
        assert distribution.score(result) == approx(stats.norm.ppf(share), abs=0.01)
    laws = distribution.draw_laws(20_000, np.random.default_rng(0))
    assert laws.var(axis=0) == approx(distribution.law_variance, rel=0.05)


def test_five_mixes_give_a_90_percent_interval_and_no_more():
    model = gf.fit(simulate_mixes(5), jobs=1).model
    cases = simulate_mixes(3, seed=1)
    assert model.predict(cases).attrs["level"] == 0.9
    with pytest.raises(gf.InputError, match="needs 15 independent tests"):
        model.predict(cases, level=0.95)


def test_the_ages_of_four_mixes_count_as_four_tests():
    tests = simulate_mixes(4)
    model = gf.fit(tests, jobs=1).model
    assert model.provenance.question.kind == "new_age" and model.calibration.groups == 4
    assert model.predict(tests).attrs["level"] == 0.88


def test_an_exact_model_of_a_computed_result_has_a_narrow_interval():
    doses = np.random.default_rng(0).uniform(1, 9, (10, 2))
    table = pd.DataFrame(doses, columns=["a", "b"]).assign(result=10 + doses @ [2, 1])
    found = gf.fit(table, "linear", jobs=1).model.predict(table)
    assert (found.upper - found.lower).max() < 1e-3 and table.result.between(found.lower, found.upper).all()


def test_a_prediction_that_the_tests_dispute_is_warned_of(mixes, study):
    line = gf.fit(mixes, "linear", jobs=1, repeats=1).model
    said = [{finding.code for finding in model.predict(mixes).attrs["findings"]} for model in (line, study.model)]
    assert ["prediction_disputed" in found for found in said] == [True, False]


def test_one_high_break_passes_no_batch_but_several_do(study, mixes):
    mix = mixes.iloc[[0], :-1]
    early, late = (study.model.predict(mix.assign(curing_days=age)).prediction[0] for age in (7, 28))
    shares = {"alone": [2], "slip": [0.7, 0.72, 7], "confirmed": [2] * 6}
    table = pd.concat(mix.assign(Batch=name, **{"UCS (MPa)": early * k}) for name in shares for k in shares[name])
    found = gf.forecast(study.model, table, at_least=1.5 * late)
    assert found.chance[0] < 0.5 and found.chance[1] < 0.01 and found.chance[2] > 0.9
    assert [len(each.rows) for each in found.attrs["findings"] if each.code == "high_break"] == [3]
    with pytest.raises(gf.InputError, match="cannot be negative"):
        gf.forecast(study.model, mix.assign(**{"UCS (MPa)": -0.8}))


def test_an_ordinary_break_conditions_the_distribution_as_a_normal_pair(study):
    X = study.model.domain.tests[[0, 2]]
    batch = study.model.distribution(X)
    covariance = batch.law_covariance() + np.sqrt(np.outer(batch.batch_variance, batch.batch_variance))
    gain = covariance[0, 1] / batch.sd[0] ** 2
    early = batch.scale.unscaled(batch.centre[:1] - 0.5 * batch.sd[:1])
    middle = batch.centre[1] - gain * 0.5 * batch.sd[0]
    sd = np.sqrt((batch.sd[1] ** 2 - gain * covariance[0, 1]) * (1 + 2 / 34))
    expected = batch.scale.unscaled(middle + sd * np.interp([0.1, 0.5, 0.9], CHANCES, batch.shapes[0]))
    forecast = given_breaks(batch, [early])
    assert [forecast.quantile(share) for share in (0.1, 0.5, 0.9)] == approx(expected, rel=0.005)


def test_a_stronger_break_never_gives_a_weaker_forecast_on_the_jet_grout_example(cli, tmp_path):
    cli("examples")
    model = gf.fit(tmp_path / "simulated_jet_grout.csv", jobs=1, repeats=1).model
    found = gf.forecast(model, TESTS / "faults" / "early_breaks.csv", 28, at_least=4)
    assert (found[["prediction", "lower", "upper", "chance"]].diff()[1:] > 0).all(axis=None)


def test_a_forecast_at_a_new_site_says_so_and_allows_for_its_own_growth():
    rng = np.random.default_rng(0)
    site, cement = np.arange(48).repeat(5), rng.uniform(100, 400, 240)
    late = cement / 100 * rng.lognormal(0, 0.3, 48)[site]
    by_age = {7: 0.6 * late * rng.lognormal(0, 0.15, 48)[site], 28: late}
    table = pd.concat(
        pd.DataFrame({"Mine": [f"M{k}" for k in site], "cement": cement, "age": age, "ucs": ucs})
        for age, ucs in by_age.items()
    )
    table["ucs"] *= rng.lognormal(0, 0.03, len(table))
    model = gf.fit(gf.read(table[table.index < 40], site="Mine", ignore="Mine"), "gp", jobs=1, repeats=1).model
    early, later = (table[(table.index >= 40) & (table.age == age)] for age in by_age)
    found = gf.forecast(model, early, 28)
    assert found.new_site.all() and "new_site" in {finding.code for finding in found.attrs["findings"]}
    assert 0.8 < later.reset_index().ucs.between(found.lower, found.upper).mean() < 0.99


@pytest.mark.parametrize("name", ["v1-gp", "v2-gp", "v2-auto"])
def test_an_earlier_file_gets_the_intervals_of_a_new_fit_to_its_rows(name):
    model = gf.load(TESTS / "models" / f"{name}.groundfit")
    tests = model.tests(np.arange(len(model.rows)))
    new = gf.fit(tests, model.name, jobs=1, folds=3, repeats=1)
    widths = [(found.upper - found.lower).mean() for found in (model.predict(tests), new.model.predict(tests))]
    assert widths[0] == approx(widths[1], rel=0.15) and "no_skill" not in codes(new)
