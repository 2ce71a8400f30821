"""`check` on long production records, which are simulated."""

import numpy as np
import pandas as pd
import pytest
from conftest import codes, simulate_mixes, strength
from pytest import approx

import groundfit as gf

UCS = "UCS (MPa)"


@pytest.fixture(scope="module")
def model():
    return gf.fit(simulate_mixes(20).drop(columns="tailings"), "gp", jobs=1, repeats=1).model


def year(factor=1.0, seed=0, cements=(180, 240, 300)):
    """A batch a day, with 6% scatter between batches."""
    rng = np.random.default_rng(seed)
    cement = rng.choice(cements, 365)
    table = pd.DataFrame({"Date": pd.date_range("2026-01-01", periods=365), "cement": cement, "water": 380})
    return table.assign(curing_days=28, **{UCS: strength(cement, 380) * rng.lognormal(0, 0.06, 365) * factor})


def during(start, stop, factor):
    return np.where(np.isin(np.arange(365), range(start, stop)), factor, 1)


def test_a_weak_last_week_is_dated_and_measured(model):
    result = gf.check(model, year(during(358, 365, 0.4)))
    (shift,) = result.shifts.itertuples()
    assert not result.holds and (shift.began, shift.ended) == ("2026-12-25", False)
    assert shift.change_pct == approx(-60, abs=3)
    assert "since 2026-12-25 (row 359)" in result.summary()[0]


def test_a_weak_month_is_still_found_after_it_has_ended(model):
    result = gf.check(model, year(during(120, 150, 0.65))[::-1])
    (shift,) = result.shifts.itertuples()
    assert not result.holds and (shift.began, shift.lasted_until, shift.ended) == ("2026-05-01", "2026-05-30", True)
    assert shift.change_pct == approx(-35, abs=3)
    figure = gf.figures.control_chart(result)
    batch, score = figure.axes[0].lines[1].get_data()
    assert score[(batch > 120) & (batch <= 150)].max() < 0  # weak results plot downward


@pytest.mark.parametrize("start", [0, 4, 200, 355])
def test_a_fall_of_a_quarter_for_ten_batches_is_found_without_dates(model, start):
    record = year(during(start, start + 10, 0.75), start, cements=[240]).drop(columns="Date")
    shifts = gf.check(model, record).shifts
    assert shifts.began.tolist() == approx([start + 1], abs=1) and shifts.ended[0] == (start < 355)


def test_two_shifts_are_told_apart_and_the_latest_comes_first(model):
    result = gf.check(model, year(during(50, 70, 1.4) * during(300, 365, 0.7)))
    assert result.shifts.change_pct.tolist() == approx([40, -30], abs=5)
    assert [line.code for line in result.lines[:2]] == ["lately_biased", "past_shift"]


def test_a_shift_does_not_hide_a_bias_in_the_rest(model):
    result = gf.check(model, year(0.6 * during(120, 150, 0.5)))
    assert "overpredicts" in {line.code for line in result.lines} and len(result.shifts) == 1


def test_the_models_own_error_at_one_mix_is_told_and_is_no_alarm(model):
    record = year(cements=[240])
    answer = model.predict(record.head(1)).iloc[0]
    record[UCS] *= (answer.prediction + 3 * answer.lower) / 4 / record[UCS].mean()
    result = gf.check(model, record)
    assert result.holds and result.lines[1].code == "off_centre"


def test_a_stretch_of_wild_scatter_fails(model):
    result = gf.check(model, year(during(200, 230, np.resize([0.6, 1.4], 365))))
    assert not result.holds and "2026-0" in result.summary()[0]


def test_one_mistyped_result_or_date_is_named_and_is_no_shift(model):
    record = year(during(100, 101, 10)).astype({"Date": str})
    record.loc[40, "Date"] = "2026-02-31"
    result = gf.check(model, record)
    assert result.holds and {"far_out", "undated"} <= codes(result)
    assert {found.code: found.rows for found in result.findings} == {"undated": (41,), "far_out": (101,)}
    assert result.tests.row.tolist().index(41) in (39, 40)


def test_the_date_of_casting_orders_the_batches(model):
    record = year(during(120, 150, 0.65)).rename(columns={"Date": "Cast"})
    record.insert(0, "Test date", record.Cast + pd.Timedelta(days=28))
    assert gf.check(model, record).shifts.began.tolist() == ["2026-05-01"]


def test_the_usual_level_is_the_one_that_agrees_with_the_model(model):
    shifts = gf.check(model, year(during(0, 20, 0.7) * during(340, 365, 0.7))).shifts
    assert shifts.change_pct.tolist() == approx([-30, -30], abs=4) and shifts.ended.tolist() == [True, False]
    assert shifts.first_batch.tolist() == approx([1, 341], abs=1)


def test_a_worsening_fall_is_told_at_its_latest_level(model):
    result = gf.check(model, year(during(200, 365, 0.85) * during(335, 365, 0.7)))
    (shift,) = result.shifts.itertuples()
    assert (shift.change_pct, shift.latest_change_pct) == approx((-20, -40), abs=3)
    assert "since 2026-12-02 (row 336), in 30 batches" in result.summary()[0]


def test_a_fall_at_one_age_names_it_and_goes_on_while_that_age_is_awaited(model):
    late = year(during(300, 365, 0.7))
    early = year(seed=1).assign(cement=late.cement, curing_days=7)
    early[UCS] = strength(early.cement, 380, 7) * np.random.default_rng(1).lognormal(0, 0.06, 365)
    result = gf.check(model, pd.concat([early, late[:345]]))
    (shift,) = result.shifts.itertuples()
    assert (shift.only_where, shift.ended) == ("curing_days: 28 d", False)
    assert shift.change_pct == approx(-30, abs=4) and "only where 'curing_days' is 28" in result.summary()[0]


def test_a_fall_in_one_binder_names_it():
    lab = simulate_mixes(20).drop(columns="tailings")
    lab = pd.concat([lab.assign(Binder="OPC"), lab.assign(Binder="Slag", **{UCS: lab[UCS] * 1.3})])
    slag = np.arange(365) % 4 == 1
    record = year(np.where(slag, 1.3 * during(280, 365, 0.7), 1)).assign(Binder=np.where(slag, "Slag", "OPC"))
    (shift,) = gf.check(gf.fit(lab, "gp", jobs=1, repeats=1).model, record).shifts.itertuples()
    assert (shift.only_where, shift.ended) == ("Binder: Slag", False) and shift.change_pct == approx(-30, abs=4)


@pytest.mark.parametrize("factor", [during(85, 100, 0.7), during(30, 60, 1.5)], ids=["falling", "had risen"])
def test_a_refit_that_overpredicts_the_latest_batches_warns_wherever_it_is_used(model, factor):
    record = year(factor)[:100]
    updated = gf.check(model, record, update=True, jobs=1).updated.model
    answers = updated.predict(record[85:])
    assert updated.provenance.later_bias == approx((answers.prediction - record[UCS][85:].values).mean(), rel=0.3)
    assert "still_biased" in {found.code for found in answers.attrs["findings"]}


def test_a_refit_says_whether_it_was_enough_and_is_not_advised_again(model):
    result = gf.check(model, year(0.6)[:60], update=True, jobs=1)
    assert result.lines[0].code == "overpredicts" and not any(line.options for line in result.lines)
    assert result.lines[-1].code in ("bias_removed", "still_biased")


@pytest.mark.parametrize("form", ["%m月%d日", "%d-%b", "%b-%d", "%d/%m", "%m/%d", "serial"])
def test_dates_without_a_year_and_excels_serials_order_a_record_across_new_year(model, form):
    record = year(during(180, 200, 0.7))[:200]
    days = record.Date + pd.Timedelta(days=250)
    written = (days - pd.Timestamp("1899-12-30")).dt.days if form == "serial" else days.dt.strftime(form)
    (shift,) = gf.check(model, record.assign(Date=written)[::-1]).shifts.itertuples()
    assert (shift.began, shift.ended) == ("2027-03-07" if form == "serial" else written[180], False)


@pytest.mark.parametrize("form", ["%d-%b", "%b-%d", "week %U"])
def test_dates_that_give_no_order_stop_the_check_and_each_remedy_works(model, form):
    record = year()
    mixed = record.assign(Date=record.Date.dt.strftime(form)).sample(frac=1, random_state=0)
    with pytest.raises(gf.InputError) as refusal:
        gf.check(model, mixed)
    assert refusal.value.code == "unreadable_dates"
    assert "row_order" not in {line.code for line in gf.check(model, mixed.assign(Date=record.Date)).lines}
    assert gf.check(model, record.drop(columns="Date")).lines[-3].code == "row_order"


@pytest.mark.parametrize("wide", [False, True])
def test_results_that_are_words_are_quoted_and_are_no_pass(model, wide):
    record = year().astype({UCS: object})
    record.loc[353:, UCS] = "did not set"
    if wide:
        record = record.drop(columns="curing_days").rename(columns={UCS: "UCS 28d (MPa)"})
        record.insert(3, "UCS 7d (MPa)", strength(record.cement, 380, 7))
    result = gf.check(model, record)
    assert not result.holds and "'did not set'" in result.summary()[0] and result.lines[0].rows[0] == 354
    assert "unreadable" in codes(result) and "holds" not in {line.code for line in result.lines}
    assert gf.check(model, record.replace("did not set", "<0.1")).shifts.ended.tolist() == [False]
    assert gf.check(model, record.replace("did not set", "pending")).lines[0].code == "holds"
