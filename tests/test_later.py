"""`check` and `forecast`, on simulated batches whose true law is known."""

import json
import tomllib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from conftest import codes, simulate_mixes
from pytest import approx
from typer.testing import CliRunner

import groundfit as gf
from groundfit.cli.commands import build_commands
from groundfit.designs.template import template
from groundfit.report.page import shown_tables

UCS = "UCS (MPa)"


def batches(count, seed):
    """Each batch has a luck of its own, which lasts, and each specimen a smaller one."""
    table = simulate_mixes(count, seed, scatter=0.03)
    luck = np.random.default_rng(seed).lognormal(0, 0.12, count)
    return table.assign(**{UCS: table[UCS] * np.repeat(luck, 3)})


@pytest.fixture(scope="module")
def model():
    return gf.fit(batches(60, 0), "gp", jobs=1, repeats=1).model


def test_check_scores_later_tests_as_a_hand_calculation_does(model):
    later = batches(40, 1)
    result, predicted = gf.check(model, later), model.predict(later)
    error = predicted.prediction - later[UCS]
    assert result.scores["rmse"] == approx(np.sqrt((error**2).mean())) and result.scores["bias"] == approx(error.mean())
    assert result.scores["coverage"] == approx(later[UCS].between(predicted.lower, predicted.upper).mean())
    assert result.holds


def test_a_sound_model_seldom_fails_and_a_biased_one_does(model):
    verdicts = [gf.check(model, batches(count, seed)).holds for seed in range(2, 12) for count in (1, 12)]
    assert sum(verdicts) >= 18
    later = batches(16, 1)
    weak = gf.check(model, later.assign(**{UCS: 0.8 * later[UCS]}))
    assert not weak.holds and weak.lines[0].code == "overpredicts"
    assert not gf.check(model, later.head(3).assign(**{UCS: 0.4 * later[UCS]})).holds


def test_dates_put_the_tests_in_order_and_show_a_late_change(model):
    later = batches(36, 3)
    days = np.repeat(np.random.default_rng(0).permutation(36), 3)
    later[UCS] *= np.where(days >= 24, 0.75, 1.08)
    later["Date cast"] = (pd.Timestamp("2026-01-01") + pd.to_timedelta(days, "D")).strftime("%d/%m/%Y")
    result = gf.check(model, later)
    assert days[result.tests.row - 1].tolist() == sorted(days) and result.lines[0].code == "lately_biased"


def test_a_models_own_tests_are_no_check(model):
    with pytest.raises(gf.InputError) as refusal:
        gf.check(model, batches(60, 0))
    assert refusal.value.code == "own_tests"
    grown = gf.check(model, pd.concat([batches(60, 0), batches(5, 1)]))
    assert len(grown.tests) == 15 and "own_tests" in codes(grown)


def test_an_update_equals_a_fit_on_both_tables(model):
    later = batches(10, 1)
    updated = gf.check(model, later, update=True, jobs=1).updated
    whole = gf.fit(pd.concat([batches(60, 0), later]), "gp", jobs=1)
    assert updated.scores == approx(whole.scores) and len(model.rows) == 180
    assert not updated.model.cautions
    assert updated.model.predict(later).upper.tolist() == approx(whole.model.predict(later).upper.tolist())


def test_an_update_that_the_earlier_tests_outweigh_says_so_wherever_it_is_used(model, tmp_path):
    later = batches(8, 1)
    weak = later.assign(**{UCS: 0.6 * later[UCS]})
    result = gf.check(model, weak, update=True, jobs=1)
    result.updated.model.save(tmp_path / "m")
    updated = gf.load(tmp_path / "m")
    answers = updated.predict(weak)
    assert updated.provenance.later_bias == approx((answers.prediction - weak[UCS]).mean())
    assert result.lines[-1].code == "still_biased" and "still_biased" in {f.code for f in answers.attrs["findings"]}


def test_classes_are_checked_and_updated(pipes):
    table = pipes.inputs.assign(risk_level=pipes.target)
    model = gf.fit(table[::2], "rf", jobs=1, repeats=1).model
    later = table[1::2]
    result = gf.check(model, later, update=True, jobs=1)
    assert result.scores["accuracy"] == approx((model.predict(later).prediction == later.risk_level).mean())
    assert result.holds and len(result.updated.data) == 59
    assert not gf.check(model, later.assign(risk_level=later.risk_level % 4 + 1)).holds


def test_early_breaks_halve_the_error_and_the_interval_holds(model):
    later = batches(300, 1)
    truth = later[UCS][later.curing_days == 28].to_numpy()
    found = gf.forecast(model, later[later.curing_days == 7], age=28, at_least=2)
    assert np.std(found.prediction - truth) < 0.5 * np.std(found.from_mix_alone - truth)
    assert 0.84 < np.mean((found.lower <= truth) & (truth <= found.upper)) < 0.97
    assert found.chance.mean() == approx(np.mean(truth >= 2), abs=0.03)
    assert ((found.chance > 0.95) == (found.lower > 2)).all()


def test_the_later_result_is_never_used_and_a_wide_sheet_reads_alike(model):
    later = batches(6, 1)
    expected = gf.forecast(model, later[later.curing_days < 28]).prediction.tolist()
    assert gf.forecast(model, later).prediction.tolist() == approx(expected, rel=1e-10)
    wide = (
        later[::3]
        .iloc[:, :3]
        .assign(**{f"UCS {age}d (kPa)": 1000 * later[UCS][k::3].to_numpy() for k, age in enumerate((7, 14))})
    )
    assert gf.forecast(model, wide).prediction.tolist() == approx(expected)
    seven = gf.forecast(model, later[::3]).prediction.tolist()
    assert gf.forecast(model, wide.iloc[:, :4]).prediction.tolist() == approx(seven)
    assert gf.check(model, wide).scores == approx(gf.check(model, later[later.curing_days < 28]).scores)


def test_batches_of_one_mix_keep_their_names_and_their_order(model):
    one = batches(1, 1).head(1)
    usual = model.predict(one).prediction[0]
    table = pd.concat([one] * 4).assign(Batch=["Z", "A", "M", "A"], **{UCS: [usual, 0.3 * usual, None, 0.3 * usual]})
    found = gf.forecast(model, table, at_least=1)
    assert found.Batch.tolist() == ["Z", "A", "M"] and found.prediction[2] == found.from_mix_alone[2]
    assert found.prediction[1] / found.prediction[0] == approx(0.3, abs=0.07)
    assert [f.rows for f in found.attrs["findings"] if f.code == "no_early_break"] == [(3,)]


def test_a_crumbled_or_mislabelled_break_is_doubted_and_does_not_pass(model):
    one = batches(1, 1).head(2)
    usual = model.predict(one).prediction.to_numpy()
    breaks = {"sound": usual, "crumbled": usual * [1, 0], "nearly": usual * [1, 1e-3], "in kPa": 1000 * usual}
    table = pd.concat(one.assign(Batch=name, **{UCS: results}) for name, results in breaks.items())
    found = gf.forecast(model, table, at_least=usual[0])
    assert (found.upper[1:3] < 0.5 * found.lower[0]).all() and (found.chance[1:3] < 0.02).all()
    assert [f.rows for f in found.attrs["findings"] if f.code == "far_break"] == [(3, 5, 7)]


def test_a_version_1_model_forecasts_too():
    early = batches(4, 1)[::3].assign(kind="a")
    found = gf.forecast(Path(__file__).with_name("models") / "v1-linear.groundfit", early)
    assert len(found) == 4 and (found.lower < found.upper).all()


def test_the_commands(model, tmp_path, monkeypatch):
    def cli(*words):
        return CliRunner().invoke(build_commands(), words, catch_exceptions=False)

    monkeypatch.chdir(tmp_path)
    model.save(tmp_path / "m")
    (later := batches(6, 1)).to_csv(tmp_path / "later.csv", index=False)
    answer = json.loads(cli("check", "m", "later.csv", "--update", "--out", "o", "--json").stdout)
    assert answer["holds"] and answer["scores"]["rmse"] == approx(gf.check(model, later).scores["rmse"])
    assert len(gf.load(tmp_path / "o" / "model.groundfit").rows) == 198
    assert 'id="control_chart"' in (tmp_path / "o" / "report.html").read_text("utf-8")
    rows = json.loads(cli("forecast", "m", "later.csv", "--age", "28", "--at-least", "2", "--json").stdout)["forecasts"]
    assert [row["chance"] for row in rows] == approx(gf.forecast(model, later, at_least=2).chance.tolist())


def test_a_comparison_saves_the_model_that_fit_would_give(mixes, tmp_path):
    gf.write(gf.compare(mixes, "knn,linear,baseline", jobs=1, repeats=1), tmp_path, report=False)
    saved = gf.load(tmp_path / "model.groundfit")
    assert saved.name != "baseline"
    assert saved.predict(mixes).equals(gf.fit(mixes, saved.name, jobs=1, repeats=1).model.predict(mixes))


def test_a_break_far_above_a_tiny_prediction_grows_only_as_the_tests_did():
    tests = simulate_mixes()
    model = gf.fit(tests, "linear", jobs=1, repeats=1).model
    weakest = tests.loc[[tests[UCS].idxmin()] * 6]
    found = gf.forecast(model, weakest.assign(**{UCS: 3.0}))
    assert model.predict(weakest).prediction.iloc[0] < 0.1
    assert found.prediction[0] == approx(3 * (28 / 36) / (7 / 15), rel=0.2)


def refusal(work, *arguments, **options):
    with pytest.raises(gf.InputError) as raised:
        work(*arguments, **options)
    return raised.value.code


def test_a_batch_whose_latest_break_is_a_bound_gets_no_forecast(model):
    one = batches(1, 1).head(2)
    breaks = {"alone": ["<0.2", None], "latest": [one[UCS][0], "<0.2"], "superseded": ["<5", one[UCS][1]]}
    table = pd.concat(one.assign(Batch=name, **{UCS: results}) for name, results in breaks.items())
    found = gf.forecast(model, table, at_least=1)
    assert found.chance.isna().tolist() == found.prediction.isna().tolist() == [True, True, False]
    assert not found.in_domain[:2].any()
    assert (found.forecast_age[0], found.unit[0]) == (28, "MPa")


def test_results_in_an_unstated_unit_are_refused(model):
    later = batches(6, 1)
    bare = later.rename(columns={UCS: "UCS"})
    assert gf.check(model, bare).scores == approx(gf.check(model, later).scores)
    for work in (gf.check, gf.forecast):
        assert refusal(work, model, bare.assign(UCS=1000 * bare.UCS)) == "unit_needed"
    assert refusal(gf.check, model, later.assign(**{UCS: 1000 * later[UCS]})) == "other_unit"
    assert refusal(gf.check, model, later.assign(cement=later.cement / 1000), update=True) == "other_unit"


def test_a_limit_in_the_tables_unit_is_not_taken_in_the_models(model):
    early = batches(2, 1)[::3]
    in_kpa = early.assign(**{"UCS (kPa)": 1000 * early[UCS]}).drop(columns=UCS)
    assert refusal(gf.forecast, model, in_kpa, at_least=2000) == "limit_unit"
    expected = gf.forecast(model, early, at_least=2).chance.tolist()
    assert gf.forecast(model, in_kpa, at_least=2).chance.tolist() == approx(expected)


def test_a_factor_that_the_model_lacks_is_named_and_never_merged(model):
    later = batches(3, 1).assign(**{"Fly ash (%)": np.repeat([0, 10, 20], 3), "Remarks": "sound"})
    for findings in (
        model.predict(later).attrs["findings"],
        gf.forecast(model, later).attrs["findings"],
        gf.check(model, later).findings,
        gf.curve(model, later).findings,
    ):
        (said,) = (str(found) for found in findings if found.code == "not_an_input")
        assert "Fly ash" in said and "Remarks" not in said
    assert refusal(gf.check, model, later, update=True) == "new_factor"


def test_a_rounded_result_may_recur_by_chance():
    tests = batches(20, 0).round({UCS: 1})
    model = gf.fit(tests, "linear", jobs=1, repeats=1).model
    again = tests.head(3).assign(**{UCS: tests[UCS][:3] + np.array([0, 0.1, 0.1])})
    assert len(gf.check(model, again).tests) == 3


def test_an_update_shows_what_the_new_model_predicts(model):
    later = batches(4, 1)
    result = gf.check(model, later, update=True, jobs=1)
    row = result.frames["changes"].set_index("measure").loc["mean_prediction_of_new_tests"]
    assert (row.after, row.unit) == (approx(result.updated.model.predict(later).prediction.mean()), "MPa")


def test_a_model_of_a_wide_sheet_draws_that_sheet_and_needs_each_results_age():
    tall = batches(20, 0)
    wide = (
        tall[::3]
        .iloc[:, :3]
        .assign(**{f"UCS {age}d (MPa)": tall[UCS][k::3].to_numpy() for k, age in enumerate((7, 14, 28))})
    )
    model = gf.fit(wide, "linear", jobs=1, repeats=1).model
    for over in ("cement", "age"):
        assert len(gf.curve(model, wide, over).tests) == 60
    assert len(gf.curve(model, wide.iloc[:1, :3], "cement").mixes) == 3
    assert refusal(gf.check, model, batches(4, 1)[::3].drop(columns="curing_days")) == "missing_columns"


QUICK = {"jobs": 1, "folds": 3, "repeats": 1}


@pytest.fixture(scope="module")
def three_mines(mixes):
    """Too few to judge a new one."""
    table = mixes.assign(mine=np.repeat([0, 1, 2], 30))
    return gf.fit(gf.read(table, "ucs", site="mine"), "linear", **QUICK).model


def test_a_curve_is_for_the_site_that_its_row_names(three_mines, mixes):
    cases = mixes.iloc[[2, 2], :-1].assign(mine=[0, 9])
    curves = gf.curve(three_mines, cases)
    at_28 = curves.table[curves.table.curing_days == 28]
    assert at_28.in_domain.tolist() == [True, False]
    assert at_28.lower.tolist() == approx(three_mines.predict(cases).lower.tolist(), nan_ok=True)
    assert curves.tests.mix.tolist() == [1, 1, 1]


def test_a_ratio_follows_its_part_along_a_curve(mixes):
    table = mixes.assign(ratio=(mixes.water / mixes.cement).round(4))[["cement", "water", "ratio", "curing_days", UCS]]
    model = gf.fit(table, "linear", **QUICK).model
    case = {"water": 380, "curing_days": 28}
    for given in (case, case | {"cement": 190, "ratio": 2}):
        points = gf.curve(model, given, over="cement").table
        expected = model.predict(points[["cement"]].assign(**case, ratio=380 / points.cement))
        assert points.prediction.tolist() == approx(expected.prediction.tolist())
        assert points.in_domain.mean() > 0.8


def test_later_tests_of_a_site_numbered_zero_stay_with_it(three_mines):
    later = simulate_mixes(6, seed=4).assign(mine=0)
    updated = gf.check(three_mines, later, update=True, jobs=1).updated.model
    assert updated.site_map.source.levels == (0, 1, 2)
    assert np.bincount(updated.sites).tolist() == [48, 30, 30]


def test_a_result_with_no_interval_is_judged_by_the_claimed_error(three_mines):
    later = simulate_mixes(2, seed=4).assign(mine=9)
    misses = three_mines.provenance.scores["rmse"] * np.array([0, 0.5, 1.6, 1.7, 3, 0.1])
    result = gf.check(three_mines, later.assign(**{UCS: three_mines.predict(later).prediction + misses}), 0.9)
    assert result.tests.lower.isna().all() and np.isnan(result.scores["coverage"])
    assert result.tests.in_interval.tolist() == [True, True, True, False, False, True]


def test_a_report_gives_each_unit_once(three_mines):
    later = simulate_mixes(6, seed=4).assign(mine=0)
    _, curves = shown_tables(gf.curve(three_mines, later), None)
    assert "prediction (MPa)" in curves.headers and "unit" not in curves.headers
    assert gf.check(three_mines, later, update=True, jobs=1).summary()[-1].endswith("MPa before.")


def test_a_low_break_opens_the_interval_to_what_a_faulty_batch_would_give(study, mixes):
    mix = mixes.iloc[[0], :-1].assign(**{mixes.columns[3]: 7})
    expected = study.model.predict(mix).prediction.iloc[0]
    sound, low = (gf.forecast(study.model, mix.assign(**{"UCS (MPa)": share * expected})) for share in (1, 0.6))
    assert low.lower[0] < 0.6 * low.from_mix_alone[0] < sound.lower[0]
    warned = ["low_break" in {found.code for found in one.attrs["findings"]} for one in (sound, low)]
    assert warned == [False, True]


def test_a_column_that_was_ignored_in_the_fit_is_no_new_factor(mixes, tmp_path):
    gf.fit(gf.read(mixes, ignore="tailings"), "linear", jobs=1).model.save(tmp_path / "m")
    later = mixes.assign(cement=mixes.cement + 3)
    updated = gf.check(tmp_path / "m", later, update=True, jobs=1).updated.model
    assert len(updated.rows) == 2 * len(mixes)
    assert "not_an_input" not in {found.code for found in updated.predict(later).attrs["findings"]}


def test_a_gross_miss_outside_the_domain_is_no_agreement(model):
    far = batches(1, 5).assign(cement=900.0)
    answers = model.predict(far)
    assert not answers.in_domain.any()
    assert not gf.check(model, far.assign(**{UCS: answers.prediction / 3})).holds
    assert gf.check(model, far.assign(**{UCS: answers.prediction * 1.01})).holds


@pytest.mark.parametrize(("least", "warned"), [(0.001, True), (1, False)])
def test_a_limit_in_another_unit_is_warned_of(model, least, warned):
    forecast = gf.forecast(model, batches(1, 5).head(1), at_least=least)
    problem = tomllib.loads(template(model)) | {"constraints": [f"ucs >= {least}"]}
    for findings in (forecast.attrs["findings"], gf.design(model, problem).findings):
        assert ("limit_far_below" in {found.code for found in findings}) is warned
