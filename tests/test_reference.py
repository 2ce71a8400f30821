"""Fits with a reference, on simulated sites whose true law is known."""

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import check_grad

import groundfit as gf
from groundfit.reference import tuning
from groundfit.reference.likelihood import Search
from groundfit.reference.sites import Tests as SiteTests
from groundfit.validation.reference_law import Scale
from groundfit.validation.reference_site import Conditioned

RATIO, SOLIDS, AGE, UCS = "Cement tailings ratio", "Concentration (%)", "Age (d)", "UCS (MPa)"
THREE = [(0.1, 72), (0.125, 76), (0.2, 74)]
GRID = [(ratio, solids) for ratio in (0.08, 0.125, 0.17, 0.25) for solids in (70, 73, 76)]


def site(mixes, size=1.0, power=1.3, seed=0, scatter=0.04):
    frame = pd.DataFrame([(*mix, age) for mix in mixes for age in (3, 7, 28)], columns=[RATIO, SOLIDS, AGE])
    law = (frame[RATIO] / 0.125) ** power * np.exp(0.09 * (frame[SOLIDS] - 73)) * (frame[AGE] / 28) ** 0.45
    return frame.assign(**{UCS: size * law * np.exp(scatter * np.random.default_rng(seed).standard_normal(len(law)))})


def error(model, truth):
    return np.sqrt(np.mean((model.predict(truth).prediction - truth[UCS]) ** 2)) / truth[UCS].mean()


def codes(study):
    return {finding.code for finding in study.findings}


@pytest.fixture(scope="module")
def literature():
    rng = np.random.default_rng(1)
    sites = [site(GRID[k % 2 :: 2], rng.uniform(0.5, 2), rng.normal(1.3, 0.12), k + 1) for k in range(8)]
    return pd.concat([tests.assign(Source=f"Mine {k}") for k, tests in enumerate(sites)], ignore_index=True)


@pytest.fixture(scope="module")
def study(literature):
    return gf.fit(site(THREE, 1.7), reference=literature)


def test_the_gradient_agrees_with_finite_differences():
    rng = np.random.default_rng(0)
    tests = SiteTests(rng.normal(size=(24, 2)), rng.uniform(0.5, 2, 24), np.arange(24) // 2, np.arange(24) // 8)
    search = Search(tests, rng.uniform(0.5, 2, (3, 2)), knots=tests.features[:6])
    assert check_grad(lambda logs: search(logs)[0], lambda logs: search(logs)[1], search.prior_mean) < 1e-3


def test_a_site_that_is_left_out_does_not_steer_the_shared_mean():
    rng = np.random.default_rng(0)
    features, sites = rng.normal(size=(40, 1)), np.arange(40) // 10
    slopes = np.where(sites == 0, -0.5, 0.5)
    pool = tuning.Pool(SiteTests(features, np.exp(slopes * features[:, 0]), np.arange(40), sites), smooth=False)
    law = pool.law(without=0)
    rise = Scale(1, law.shift).unscaled(law.mean(np.array([[-0.5], [0.5]])))
    assert rise[1] / rise[0] == pytest.approx(np.exp(0.5), rel=0.15)
    assert pool.law().coefficients[1] < 0.8 * law.coefficients[1]


def test_the_predictor_is_the_posterior_mean(study):
    model = study.model
    X = site(GRID).iloc[:, :3].to_numpy()
    assert isinstance(model.borrowed.site, Conditioned)
    assert model.estimate(X)[:, 0] == pytest.approx(
        model.borrowed.site.scale.unscaled(model.borrowed.site.marginal(model.features(X))[0]), rel=0.01
    )


def test_three_mixes_predict_the_site_and_know_their_error(study):
    truth = site(GRID, 1.7, seed=99)
    answers = study.model.predict(truth)
    assert error(study.model, truth) < 0.12
    assert truth[UCS].between(answers.lower, answers.upper).mean() >= 0.8
    assert answers.in_domain.all()
    assert 0.4 < study.scores["rmse"] / (error(study.model, truth) * truth[UCS].mean()) < 2.5


def test_only_the_users_rows_are_ever_the_nearest(study):
    far = site([*GRID, (0.9, 50)])
    named = {int(row) for rows in study.model.predict(far).nearest_rows for row in rows.split(",")}
    assert named <= set(study.data.rows)
    assert len(study.model.results) == 9


def test_it_is_monotone_in_age_and_binder_even_from_one_test(literature):
    study = gf.fit(site(THREE).tail(1), reference=literature)
    assert len(study.model.provenance.directions) == 2
    assert error(study.model, site(GRID)) < 0.25
    ratios, ages = np.meshgrid(np.linspace(0.02, 0.6, 40), np.geomspace(1, 400, 40))
    cases = np.column_stack([ratios.ravel(), np.full(ratios.size, 71), ages.ravel()])
    grid = study.model.estimate(cases).reshape(ratios.shape)
    assert min(np.diff(grid, axis=0).min(), np.diff(grid, axis=1).min()) >= -1e-12


def test_a_fall_with_age_in_the_users_tests_is_followed(literature):
    sulphide = site(THREE)
    sulphide.loc[sulphide[AGE] == 28, UCS] *= 0.25
    study = gf.fit(sulphide, reference=literature)
    assert error(study.model, sulphide) < 0.25
    assert "sense_contradicted" in [statement.code for statement in study.statements()]


@pytest.mark.parametrize(("header", "code"), [("UCS (kPa)", "reference_converted"), ("UCS", "reference_size")])
def test_another_unit_of_strength_is_said_and_costs_nothing(study, literature, header, code):
    other = gf.fit(site(THREE, 1.7), reference=literature.drop(columns=UCS).assign(**{header: 1000 * literature[UCS]}))
    assert code in codes(other)
    assert other.model.predict(site(GRID)).prediction.to_numpy() == pytest.approx(
        study.model.predict(site(GRID)).prediction.to_numpy(), rel=1e-3
    )


def test_columns_that_either_table_lacks_are_named(literature):
    study = gf.fit(site(THREE).drop(columns=SOLIDS).assign(Slag=[0] * 6 + [5] * 3), reference=literature)
    said = {finding.code: finding.message for finding in study.findings}
    assert SOLIDS in said["reference_only"]
    assert "Slag" in said["not_in_reference"]


def test_an_input_in_an_unstated_other_unit_is_not_matched(literature):
    mine = site(THREE).rename(columns={SOLIDS: "Concentration"})
    found = codes(gf.fit(mine.assign(Concentration=18 * mine.Concentration), reference=literature))
    assert "reference_mismatch" in found
    assert not found & {"reference_only", "not_in_reference"}  # their remedy is to make the headers the same


@pytest.mark.parametrize("spoil", [lambda y: np.random.default_rng(0).permutation(y), lambda y: 1 / y])
def test_a_useless_reference_is_found_out(literature, spoil):
    mine = site(GRID[::2])
    study = gf.fit(mine, reference=literature.assign(**{UCS: spoil(literature[UCS].to_numpy())}))
    assert "reference_no_help" in codes(study)
    assert error(study.model, site(GRID[1::2])) < 0.3
    assert study.scores["rmse"] < mine[UCS].mean()
    assert not study.model.predict(site([(0.3, 73)])).in_domain.any()


def test_three_mixes_without_help_claim_no_more_than_three_can(literature):
    study = gf.fit(site(THREE), reference=literature.rename(columns={RATIO: "a", SOLIDS: "b"}).drop(columns=AGE))
    assert "reference_no_help" in codes(study)
    assert study.model.level(None) == 0.87


def test_a_frozen_site_is_not_taken_by_a_logarithm(literature):
    warm = literature.assign(Temperature=np.resize(np.repeat([10, 20, 50], 3), len(literature)))
    model = gf.fit(site(THREE[:1]).assign(Temperature=-5), reference=warm).model
    assert np.abs(model.borrowed.site.features).max() < 4
    assert error(model, site(GRID).assign(Temperature=-5)) < 0.25


def test_a_reference_without_sites_helps_and_says_what_it_cannot_show():
    study = gf.fit(site(THREE, 1.7), reference=site(GRID, power=1.2, seed=5))
    assert error(study.model, site(GRID, 1.7)) < 0.15
    assert "reference_unrehearsed" in [statement.code for statement in study.statements()]


def test_the_users_own_rows_in_the_reference_are_left_out(literature):
    mine = literature[literature.Source == "Mine 0"].head(9).drop(columns="Source")
    assert "reference_twins" in codes(gf.fit(mine, reference=literature))


def test_it_saves_loads_and_is_updated_with_its_reference(study, tmp_path):
    study.model.save(tmp_path / "m.groundfit")
    model = gf.load(tmp_path / "m.groundfit")
    pd.testing.assert_frame_equal(model.predict(site(GRID)), study.model.predict(site(GRID)))
    result = gf.check(model, site([(0.17, 70)], 1.7, seed=3), update=True)
    assert result.holds
    assert (len(result.updated.model.rows), result.updated.borrowing.used) == (12, True)


def test_a_design_within_wider_bounds_passes_in_truth(study):
    problem = {"constraints": ["ucs >= 4"], "fixed": {"age": 28}, "minimize": {"binder": "cement_tailings_ratio"}}
    problem["variables"] = {"cement_tailings_ratio": {"max": 0.3}, "concentration": {"max": 74}}
    best = gf.design(study.model, problem).front.iloc[0]
    truth = site([(best.cement_tailings_ratio, best.concentration)], 1.7, scatter=0)[UCS].iloc[-1]
    assert best.cement_tailings_ratio > 0.2
    assert 4 < truth < 5
    assert len(gf.suggest(study.model, problem, count=2)) == 2


@pytest.mark.parametrize("reference", ["backfill", "table"])
def test_a_plan_is_three_mixes_that_vary_every_factor(literature, reference):
    factors = {RATIO: [0.08, 0.125, 0.17, 0.25], SOLIDS: [70, 73, 76], AGE: [7, 28]}
    runs = gf.plan({"factors": factors, "results": [UCS]}, literature if reference == "table" else reference)
    mixes = runs[[RATIO, SOLIDS]].drop_duplicates()
    assert (len(runs), len(mixes)) == (6, 3)
    assert np.linalg.matrix_rank(mixes - mixes.mean()) == 2


def as_masses(tests):
    parts = np.column_stack([(1 + tests[RATIO]) * (100 / tests[SOLIDS] - 1), np.ones(len(tests)), tests[RATIO]])
    masses = parts / (parts @ [1 / 1000, 1 / 2700, 1 / 3150])[:, None]
    frame = pd.DataFrame(masses, columns=["Water (kg/m3)", "Tailings (kg/m3)", "Cement (kg/m3)"])
    return frame.assign(**{AGE: tests[AGE], "UCS (kPa)": 1000 * tests[UCS]})


def test_the_built_in_law_is_the_same_for_ratios_masses_and_either_basis():
    def over_solids(tests):
        return tests.assign(**{"Binder to solids (%)": 100 * tests[RATIO] / (1 + tests[RATIO])}).drop(columns=RATIO)

    mine, cases = site(THREE), site(GRID)
    plain = gf.fit(mine, reference="backfill").model
    expected = plain.predict(cases).prediction.to_numpy()
    assert error(plain, cases) < 0.25
    by_mass = gf.fit(as_masses(mine), reference="backfill").model.predict(as_masses(cases))
    assert by_mass.prediction.to_numpy() == pytest.approx(1000 * expected, rel=0.03)
    assert by_mass.in_domain.all()
    by_solids = gf.fit(over_solids(mine), reference="backfill").model.predict(over_solids(cases))
    assert by_solids.prediction.to_numpy() == pytest.approx(expected, rel=0.01)


@pytest.mark.parametrize(
    ("change", "options", "code"),
    [
        (lambda tests: tests.assign(**{RATIO: 100 * tests[RATIO]}), {}, "ambiguous_ratio"),
        (lambda tests: tests.assign(**{RATIO: 1 / tests[RATIO]}).head(3), {}, "ambiguous_ratio"),
        (lambda tests: tests.drop(columns=SOLIDS), {}, "reference_needs_mix"),
        (lambda tests: tests.assign(**{SOLIDS: 100 - tests[SOLIDS]}), {}, "not_a_backfill"),
        (lambda tests: tests.assign(**{UCS: tests[UCS] - 1}), {}, "reference_target_kind"),
        (lambda tests: tests, {"model": "rf"}, "reference_model"),
    ],
)
def test_what_cannot_be_honoured_is_refused(change, options, code):
    with pytest.raises(gf.InputError) as raised:
        gf.fit(change(site(THREE)), reference="backfill", **options)
    assert raised.value.code == code


def test_a_weak_batch_is_forecast_from_its_early_break(study):
    batch = site([(0.17, 73)], 0.6 * 1.7, scatter=0)
    (found,) = gf.forecast(study.model, batch[batch[AGE] == 7], age=28).itertuples()
    assert found.prediction == pytest.approx(batch[UCS].iloc[-1], rel=0.1)
    assert found.lower < batch[UCS].iloc[-1] < found.upper < found.from_mix_alone


def sulphide(mixes, seed=0, scatter=0.04):
    """It loses a quarter of its strength from 28 to 90 days."""
    tests = site(mixes, seed=seed, scatter=scatter)
    first = tests[AGE] == 3
    tests.loc[first, UCS] *= 0.75 * (28 / 3) ** 0.45
    tests.loc[first, AGE] = 90
    return tests


@pytest.mark.parametrize("mixes", [THREE, THREE[:1]])
def test_a_fall_beyond_the_references_ages_is_followed(literature, mixes):
    study = gf.fit(sulphide(mixes), reference=literature)
    truth = sulphide(GRID, scatter=0)
    predicted = study.model.predict(truth).prediction.to_numpy()
    assert predicted[::3] / predicted[2::3] == pytest.approx(0.75, abs=0.08)
    assert "sense_contradicted" in [statement.code for statement in study.statements()]


@pytest.mark.parametrize(
    ("tests", "mixes", "direction"),
    [
        (site, GRID[::2], {"decreasing": RATIO}),
        (site, THREE[:1], {"decreasing": RATIO}),
        (sulphide, THREE, {"increasing": AGE}),
    ],
)
def test_the_error_and_the_intervals_are_those_of_a_model_held_against_its_tests(literature, tests, mixes, direction):
    study = gf.fit(tests(mixes), reference=literature, **direction)
    truth = tests(GRID, seed=9)
    answers = study.model.predict(truth)
    assert truth[UCS].between(answers.lower, answers.upper).mean() >= 0.85
    assert study.scores["rmse"] / study.data.y.mean() > 0.6 * error(study.model, truth)
    assert ("direction_contradicted" in codes(study)) == (len(mixes) > 1)


def test_a_design_holds_although_its_model_may_not_fall():
    model = gf.fit(sulphide(THREE), reference="backfill", increasing=AGE).model
    problem = {"constraints": ["ucs >= 1"], "fixed": {"age": 90, "concentration": 74}}
    problem |= {"variables": {"cement_tailings_ratio": {}}, "minimize": {"binder": "cement_tailings_ratio"}}
    ratio = gf.design(model, problem).front.cement_tailings_ratio[0]
    assert sulphide([(ratio, 74)], scatter=0)[UCS][0] > np.exp(1.28 * 0.04)


def inverse(header, write=float):
    return lambda tests: tests.assign(**{RATIO: (1 / tests[RATIO]).map(write)}).rename(columns={RATIO: header})


RECORDINGS = {
    "tailings over cement": inverse("Tailings cement ratio"),
    "in Chinese": inverse("砂灰比"),
    "with a colon": inverse("Tailings:cement", "{:.9f}:1".format),
    "the 4 of 1:4": inverse(RATIO),
    "per cent": lambda tests: tests.assign(**{RATIO: 100 * tests[RATIO]}).rename(columns={RATIO: f"{RATIO} (%)"}),
    "a fraction": lambda tests: tests.assign(**{SOLIDS: tests[SOLIDS] / 100}).rename(columns={SOLIDS: "Concentration"}),
    "masses": lambda tests: as_masses(tests).drop(columns="UCS (kPa)").assign(**{UCS: tests[UCS]}),
}


@pytest.mark.parametrize("recording", RECORDINGS)
def test_how_either_table_records_a_mix_changes_nothing(literature, recording):
    record, mine, cases = RECORDINGS[recording], site(THREE), site(GRID[3:9])
    for reference in ("backfill", literature):
        expected = gf.fit(mine, reference=reference).model.predict(cases).prediction.to_numpy()
        answers = gf.fit(record(mine), reference=reference).model.predict(record(cases))
        assert answers.prediction.to_numpy() == pytest.approx(expected, rel=0.03)
        assert answers.in_domain.all()
    theirs = record(literature.drop(columns="Source")).assign(Source=literature.Source)
    assert gf.fit(mine, reference=theirs).model.predict(cases).prediction.to_numpy() == pytest.approx(
        expected, rel=0.03
    )


def test_any_percentage_meets_its_fraction(literature):
    slag = np.resize(np.repeat([0, 10, 20], 3), len(literature))
    mine = site(THREE).assign(Slag=slag[:9] / 100)
    study = gf.fit(mine, reference=literature.assign(**{"Slag (%)": slag}))
    assert study.model.domain.high[study.model.schema.keys.index("slag")] == pytest.approx(0.2)
    assert "reference_converted" in codes(study)


def test_an_age_in_the_results_header_sets_the_trends_and_no_other_is_answered(literature):
    early = site(THREE).query(f"`{AGE}` == 7")
    headed = early.drop(columns=AGE).rename(columns={UCS: "UCS 7d (MPa)"})
    cases = site(GRID).query(f"`{AGE}` == 7")
    for reference in ("backfill", literature):
        study = gf.fit(headed, reference=reference)
        expected = gf.fit(early, reference=reference).model.predict(cases).prediction.to_numpy()
        assert study.model.predict(cases).prediction.to_numpy() == pytest.approx(expected, rel=0.01)
        assert not codes(study) & {"reference_no_age", "reference_only", "reference_target"}
    with pytest.raises(gf.InputError) as raised:
        study.model.predict(site(GRID))
    assert raised.value.code == "one_age_only"


@pytest.mark.parametrize("recording", ["tailings over cement", "masses", "per cent"])
def test_the_domain_has_no_holes(recording):
    record, rng = RECORDINGS[recording], np.random.default_rng(0)
    model = gf.fit(record(site(THREE)), reference="backfill").model
    cases = site(rng.uniform([0.04, 67], [0.32, 81], (200, 2))).assign(**{AGE: rng.uniform(3, 90, 600)})
    assert model.predict(record(cases)).in_domain.all()


def test_only_results_of_one_site_can_conflict(literature):
    def conflicts(reference):
        return [found for found in gf.fit(site(THREE), reference=reference).findings if "conflicting" in str(found)]

    assert not conflicts(literature)
    assert len(conflicts(pd.concat([literature, literature.tail(1).assign(**{UCS: 0.5})]))) == 1


def test_one_batch_cannot_check_the_model_that_it_updated(study):
    batch = site([(0.17, 70)], 1.7, seed=3).round(3).tail(2)
    updated = gf.check(study, batch, update=True).updated
    with pytest.raises(gf.InputError) as raised:
        gf.check(updated, batch)
    assert raised.value.code == "own_tests"
    grown = pd.concat([batch, site(GRID[:2], 1.7).round(3)])
    assert len(gf.check(updated, grown).tests) == 6


def test_a_break_younger_than_every_test_gives_no_forecast(study):
    batch = site([(0.17, 73)], 1.7, scatter=0).head(1)
    young = batch.assign(**{AGE: 0.5, UCS: batch[UCS] * (0.5 / 3) ** 0.45})
    (found,) = gf.forecast(study.model, young, at_least=1).itertuples()
    assert np.isnan([found.prediction, found.chance]).all() and not found.in_domain
    with_young, without = (gf.forecast(study, table).prediction[0] for table in (pd.concat([young, batch]), batch))
    assert with_young == pytest.approx(without)
