"""What must hold of every interval, chance and forecast, on random tables and models. Every table is simulated."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import stats

import groundfit as gf

RATIO, SOLIDS, AGE, UCS = "Cement tailings ratio", "Concentration (%)", "Age (d)", "UCS (MPa)"
AGES = (3, 7, 28)


def draw_tests(rng):
    """Five to forty mixes at three ages, from one mine or from several, with 3% to 25% scatter."""
    mines, scatter = rng.choice([1, 1, 6]), rng.uniform(0.03, 0.25)
    mine = np.arange(mines).repeat(rng.integers(5, 41) if mines == 1 else 5)
    ratio, solids = rng.uniform(0.06, 0.25, len(mine)).round(3), rng.uniform(68, 78, len(mine)).round(1)
    level = 20 * ratio**1.3 * np.exp(0.08 * (solids - 73)) * rng.lognormal(0, 0.3, mines)[mine]
    level *= rng.lognormal(0, scatter / 2, len(mine))
    mixes = pd.DataFrame({"Source": [f"Mine {k}" for k in mine], RATIO: ratio, SOLIDS: solids})
    ages = [mixes.assign(**{AGE: age, UCS: level * (age / 28) ** 0.45}) for age in AGES] * rng.integers(1, 3)
    table = pd.concat(ages, ignore_index=True)
    table[UCS] *= rng.lognormal(0, scatter, len(table))
    return table if mines > 1 else table.drop(columns="Source")


def draw_options(table, rng):
    if "Source" not in table and rng.random() < 0.3:
        return {"reference": "backfill"}
    return {"model": str(rng.choice(["gp", "linear", "rf", "knn"])), "folds": 4, "repeats": 1}


def draw_model_and_mix(seed):
    """The mix is a tested one at 28 days, at its own mine or at a new one."""
    rng = np.random.default_rng([seed, 26])
    table = draw_tests(rng)
    mix = table.drop(columns=UCS).iloc[[rng.integers(len(table))]].assign(**{AGE: 28}).reset_index(drop=True)
    if "Source" in mix and rng.random() < 0.5:
        mix["Source"] = "New mine"
    return gf.fit(table, jobs=1, **draw_options(table, rng)).model, mix, rng


@pytest.mark.seeds(4)
def test_one_mix_has_one_chance(seed):
    model, mix, rng = draw_model_and_mix(seed)
    chance = round(rng.uniform(0.7, 0.9), 2)
    answer = model.predict(mix, level=2 * chance - 1).iloc[0]
    given = mix.iloc[0].to_dict()
    problem = {
        "confidence": chance,
        "variables": {RATIO: {"values": [given.pop(RATIO)]}},
        "fixed": given,
        "maximize": {"most": "ucs"},
        "extrapolate": True,
    }
    least = gf.design(model, problem).best.ucs_lower
    # An interval also reaches as far as the model's own prediction.
    assert answer.lower == approx(min(least, answer.prediction))
    if least > 0:
        unbroken = mix.assign(**{AGE: 7, UCS: np.nan})
        assert gf.forecast(model, unbroken, 28, at_least=least).chance[0] == approx(chance)
        deviations = gf.check(model, mix.assign(**{UCS: least})).tests.deviations.iloc[0]
        assert deviations == approx(stats.norm.ppf(chance), abs=0.01)


@pytest.mark.seeds(4)
def test_a_stronger_break_never_lowers_a_forecast(seed):
    model, mix, rng = draw_model_and_mix(seed)
    ages = AGES[rng.integers(2) : 2]
    breaks = pd.concat([mix.assign(**{AGE: age}) for age in ages], ignore_index=True)
    usual = model.predict(breaks).upper.to_numpy() * rng.uniform(0.4, 1.1, len(ages))
    raised, shares = rng.integers(len(ages)), [0, *np.geomspace(0.05, 5, 40)]
    batches = [
        breaks.assign(Batch=f"B{k}", **{UCS: usual * np.where(np.arange(len(ages)) == raised, share, 1)})
        for k, share in enumerate(shares)
    ]
    found = gf.forecast(model, pd.concat(batches), 28, at_least=usual[-1] * rng.uniform(1, 2.5))
    strengths = found[["lower", "prediction", "upper"]].to_numpy()
    # The distribution is tabulated, which is good to about a thousandth.
    assert (strengths >= 0.998 * np.maximum.accumulate(strengths)).all()
    assert (found.chance >= found.chance.cummax() - 0.002).all()
    assert (np.diff(strengths, axis=1) >= 0).all()
    if ages[raised] == ages[-1]:
        assert found.prediction.iloc[-1] > 2 * found.prediction.iloc[0]


@pytest.mark.seeds(3)
def test_order_and_units_change_no_interval(seed):
    rng = np.random.default_rng([seed, 27])
    table = draw_tests(rng)
    options, cases = draw_options(table, rng), table.drop(columns=UCS).iloc[:5]
    other = table.sample(frac=1, random_state=seed)[[*rng.permutation(table.columns[:-1]), UCS]]
    other = other.rename(columns={UCS: "UCS (kPa)"}).assign(**{"UCS (kPa)": 1000 * other[UCS]})
    first, second = (
        gf.fit(each, jobs=1, **options).model.predict(cases)[["lower", "upper"]] for each in (table, other)
    )
    assert second.to_numpy() == approx(1000 * first.to_numpy(), rel=1e-4)


@pytest.mark.seeds(3)
def test_a_higher_level_never_narrows_an_interval_and_a_saved_model_keeps_it(seed, tmp_path):
    model, mix, _ = draw_model_and_mix(seed)
    model.save(tmp_path / "m")
    found = pd.concat(model.predict(mix, level) for level in np.linspace(0.1, model.highest_level, 12))
    assert (found.lower.diff()[1:] <= 0).all() and (found.upper.diff()[1:] >= 0).all()
    assert found.prediction.between(found.lower, found.upper).all() and found.lower.min() >= 0
    assert gf.load(tmp_path / "m").predict(mix).equals(model.predict(mix))


@pytest.mark.parametrize("once_excused", [14014, 14059])
def test_a_poor_model_does_not_excuse_a_break_that_crumbled(once_excused):
    test_a_stronger_break_never_lowers_a_forecast(once_excused)
