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
