"""What must hold of typing slips, on random tables and with random options."""

import numpy as np
import pandas as pd
import pytest

import groundfit as gf
from groundfit.core.slip import slips_in

TARGET = "UCS (MPa)"


def draw_table(rng, mixes=None):
    """Simulated fill, at two or three ages, with one or two specimens of each."""
    mixes = mixes or rng.integers(14, 40)
    ages, specimens = [[7, 28], [7, 14, 28]][rng.integers(2)], rng.integers(1, 3)
    mix = np.arange(mixes).repeat(len(ages) * specimens)
    ratio, solids = rng.uniform(0.06, 0.25, mixes).round(4)[mix], rng.uniform(68, 76, mixes).round(2)[mix]
    days = np.tile(np.repeat(ages, specimens), mixes)
    ucs = 18 * ratio ** rng.uniform(1, 1.5) * np.exp(0.07 * (solids - 72)) * (days / 28) ** 0.45
    ucs *= rng.lognormal(0, rng.uniform(0.03, 0.1), len(mix))
    columns = {"Cement tailings ratio": ratio, "Concentration (%)": solids, "Age (d)": days, TARGET: ucs.round(4)}
    return pd.DataFrame(columns), mix


def spoil(table, positions, factors):
    spoilt = table.copy()
    spoilt.loc[positions, TARGET] *= factors
    return spoilt


def draw_slips(rng, mix, number):
    """In different mixes. Two that went the same way could be a real threshold, so at most one falls."""
    positions = [rng.choice(np.flatnonzero(mix == one)) for one in rng.choice(mix.max() + 1, number, replace=False)]
    return positions, [rng.choice([0.1, 0.01, 0.001]), rng.choice([10, 100, 1000])][:: rng.choice([1, -1])][:number]


def named(table):
    """The likely value of each slip that `inspect` names, by the table's index."""
    return {table.index[slip.row - 1]: slip.likely for slip in slips_in(gf.inspect(table, target=TARGET).findings)}


def set_aside(table):
    return [slip for slip in slips_in(gf.inspect(table, target=TARGET).findings) if not slip.kept]


@pytest.mark.seeds(10)
def test_slips_are_named_whatever_the_order_and_the_unit(seed):
    rng = np.random.default_rng(seed)
    table, mix = draw_table(rng)
    positions, factors = draw_slips(rng, mix, rng.integers(1, 3))
    spoilt, right = spoil(table, positions, factors), table[TARGET][positions]
    assert named(spoilt) == pytest.approx(right.to_dict())

    scale = rng.choice([1e-5, 145.04, 1000])
    other = spoil(spoilt, table.index, scale).iloc[rng.permutation(len(table)), rng.permutation(4)]
    assert named(other) == pytest.approx((right * scale).to_dict())
    spoilt.loc[positions, TARGET] = [named(spoilt)[position] for position in positions]
    assert not named(spoilt)  # the advice holds when it is typed back


@pytest.mark.seeds(10)
def test_real_weakness_is_never_set_aside(seed):
    rng = np.random.default_rng(seed)
    table, mix = draw_table(rng)
    one, ratio = rng.integers(len(table)), table["Cement tailings ratio"]
    assert not named(table)
    assert not named(spoil(table, [one], rng.uniform(0.25, 0.7)))
    assert not named(spoil(table, [one], 0))
    assert not named(spoil(table, (table.iloc[:, :2] == table.iloc[one, :2]).all(axis=1), 0.1))
    assert not named(spoil(table, ratio <= np.unique(ratio)[rng.integers(4)], 0.1))
    sites = table.assign(Mine=np.array(list("ABCDEF"))[mix % 6])
    assert not named(spoil(sites, sites.Mine == "A", 0.1))
    days = table["Age (d)"]
    assert not set_aside(spoil(table, (ratio == ratio.min()) & (days == days.max()), 0.1))
    retarded = table.assign(**{"Retarder (%)": 1.0 * (mix == mix[one])})
    assert not set_aside(spoil(retarded, (mix == mix[one]) & (days == days.min()), 0.1))


@pytest.mark.seeds(10)
def test_few_results_get_one_verdict_and_lose_no_weak_one(seed):
    rng = np.random.default_rng(seed)
    table = draw_table(rng, rng.integers(6, 8))[0].query("`Age (d)` == 28")
    table = table.drop(columns="Age (d)").drop_duplicates("Cement tailings ratio").reset_index(drop=True)
    assert not named(table)
    one = rng.integers(len(table))
    assert not set_aside(spoil(table, [one], 0.1))
    spoilt = spoil(table, [one], 10)
    other = spoil(spoilt, table.index, 1000).iloc[rng.permutation(len(table)), rng.permutation(3)]
    assert named(other) == pytest.approx({row: 1000 * likely for row, likely in named(spoilt).items()})


@pytest.mark.seeds(4)
def test_a_fit_with_a_slip_is_the_fit_without_its_row(seed, tmp_path):
    rng = np.random.default_rng(seed)
    table, mix = draw_table(rng, 14)
    positions, factors = draw_slips(rng, mix, 1)
    family = ["linear", "gp", "rf", "knn", "svm", "dt"][rng.integers(6)]
    options = {"reference": "backfill"} if seed % 4 == 3 else {"model": family, "repeats": 1}
    options |= {"seed": int(rng.integers(9)), "folds": int(rng.integers(3, 6)), "jobs": 1}
    spoilt = spoil(table, positions, factors)
    while not set_aside(spoilt):  # a low result at an edge of the tests is kept
        positions, factors = draw_slips(rng, mix, 1)
        spoilt = spoil(table, positions, factors)
    study, without = gf.fit(spoilt, **options), gf.fit(table.drop(positions), **options)
    study.model.save(tmp_path / "model.groundfit")
    answers = gf.load(tmp_path / "model.groundfit").predict(table)

    ends = ["prediction", "lower", "upper"]
    np.testing.assert_allclose(answers[ends], without.model.predict(table)[ends], rtol=1e-6)
    sheets, cell = study.sheets(), f"row {positions[0] + 1} ("
    assert sorted([*sheets["predictions"].row, *sheets["slips"].row]) == list(table.index + 1)
    assert [slip["row"] for slip in study.to_dict()["slips"]] == [positions[0] + 1]
    assert any(cell in line for line in study.summary())
    assert any(cell in finding.message for finding in answers.attrs["findings"])

    kept = gf.fit(spoilt, keep_slips=True, **options)
    assert len(kept.model.results) == len(table)
    assert [slip.kept for slip in kept.model.provenance.slips] == [True]


def test_three_weak_lean_mixes_are_no_slip_although_the_screen_bends_to_them():
    table, _ = draw_table(np.random.default_rng(5058))
    assert not named(spoil(table, table["Cement tailings ratio"] <= 0.0771, 0.1))
