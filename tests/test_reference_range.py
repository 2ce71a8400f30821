"""A site's own tests against what a reference lends it: their ranges, and curves that the reference lacks."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from test_reference import AGE, GRID, RATIO, SOLIDS, THREE, UCS, site

import groundfit as gf
from groundfit.designs.template import template
from groundfit.reference.adapting import _curve_root, _log_gain
from groundfit.validation.reference_law import bump
from groundfit.web.pages.shared import inputs

OPTIMUM = Path(__file__).parent / "faults" / "optimum_6_mixes.csv"


@pytest.fixture(scope="module")
def study():
    return gf.fit(site(THREE), reference="backfill")


def least_binder(model, strength, ratio=None, concentration=None):
    problem = {"constraints": [f"ucs >= {strength}"], "fixed": {"age": 28}}
    problem["variables"] = {"cement_tailings_ratio": ratio or {}, "concentration": concentration or {}}
    return gf.design(model, problem | {"minimize": {"binder": "cement_tailings_ratio"}})


def test_a_design_keeps_to_the_users_own_tests(study):
    best = least_binder(study.model, 0.3).best
    assert best.cement_tailings_ratio == pytest.approx(0.1)
    assert 72 <= best.concentration <= 76


def test_wider_bounds_are_used_and_the_design_says_what_it_rests_on(study):
    design = least_binder(study.model, 0.3, ratio={"min": 0.05})
    assert design.best.cement_tailings_ratio < 0.09
    (said,) = (str(found) for found in design.findings if found.code == "borrowed_range")
    assert "cement_tailings_ratio 0.1 to 0.2" in said and "concentration" not in said


def test_one_bound_beyond_every_test_opens_the_other(study):
    assert least_binder(study.model, 0.3, concentration={"min": 77}).best.concentration >= 77


def test_an_input_that_was_never_varied_takes_the_references_range():
    model = gf.fit(site([(0.1, 74), (0.15, 74), (0.2, 74)]), reference="backfill").model
    assert least_binder(model, 0.3, ratio={"min": 0.1}, concentration={"max": 73}).feasible
    assert "concentration = {}" in template(model)


def test_the_remedy_for_a_design_beyond_the_tests_works(study):
    blocked = least_binder(study.model, 2.1)
    assert not blocked.feasible
    (advice,) = (line for line in blocked.lines if line.code == "beyond_own_tests")
    key, value = advice.parameters["values"].items[0].split(" = ")
    wider = {"ratio" if key == "cement_tailings_ratio" else key: {"max": 1.01 * float(value)}}
    assert least_binder(study.model, 2.1, **wider).feasible


def test_a_bound_that_the_user_set_is_still_called_theirs(study):
    blocked = least_binder(study.model, 1.2, ratio={"max": 0.11})
    assert "own_bound" in [line.code for line in blocked.lines]


def test_every_output_tells_the_own_range_from_the_borrowed_one(study):
    model, both = study.model, "Tested 72 to 76 %; with the reference, 66 to 82 %"
    assert inputs.tested_range(model, 1) == both
    assert both in template(model)
    assert "concentration 72 to 76 %" in str(study)
    for solids, is_borrowed in ((76, False), (79, True)):
        findings = model.predict(site([(0.15, solids)])).attrs["findings"]
        assert ("borrowed_range" in [found.code for found in findings]) == is_borrowed


def test_an_optimum_in_six_mixes_is_followed():
    """The true strength at the second mix is 1.2 MPa, where the reference's trend gives 3.6."""
    model = gf.fit(OPTIMUM, reference="backfill").model
    assert least_binder(model, 1.5).best.concentration < 74
    cases = pd.DataFrame({RATIO: 0.19, SOLIDS: [72, 76], AGE: 28})
    answers = model.predict(cases)
    assert answers.prediction[1] < answers.prediction[0]
    assert answers.lower[1] < 1.2


def test_some_curve_is_allowed_however_well_the_tests_agree(study):
    assert (study.model.borrowed.site.law.curves[:, 2] > 0).all()


def test_a_curves_evidence_is_that_of_its_whole_covariance():
    rng = np.random.default_rng(0)
    values, errors, variances = rng.uniform(0, 1, 30), rng.normal(0, 0.3, 30), rng.uniform(0.05, 0.1, 30)

    def log_density(covariance):
        return -(errors @ np.linalg.solve(covariance, errors) + np.linalg.slogdet(covariance)[1]) / 2

    exact = log_density(np.diag(variances) + 0.15 * bump(values, values, 2.5)) - log_density(np.diag(variances))
    assert _log_gain(_curve_root(values, 2.5, 0.15), errors, variances[None]) == pytest.approx([exact], abs=0.01)


def test_the_baseline_is_of_the_users_own_rows(study):
    results = site(THREE)[UCS].to_numpy().reshape(3, 3)
    others = (results.sum() - results.sum(axis=1, keepdims=True)) / 6
    assert study.baseline_scores["rmse"] == pytest.approx(np.sqrt(np.mean((results - others) ** 2)))
    alone = gf.fit(site(THREE[:1]), reference="backfill").summary()[0]
    assert "average" not in alone and "nan" not in alone


def test_a_reference_of_three_mixes_is_called_too_small():
    (said,) = (f for f in gf.fit(site(THREE), reference=site(GRID[::4])).findings if f.code == "reference_no_help")
    assert "3 mixes" in said.message and "no trend" not in said.message


def test_a_grouting_pressure_keeps_to_the_users_own_tests():
    def holes(pressures, size):
        return pd.DataFrame({"Pressure (MPa)": pressures, "Diffusion distance (m)": size * np.sqrt(pressures)})

    pressures = np.array([0.5, 1, 2, 3, 4])
    others = pd.concat([holes(pressures, 0.8 + k / 10).assign(Source=f"Dam {k}") for k in range(6)])
    model = gf.fit(holes(np.array([1.5, 2, 2.5]), 1.05), reference=others).model
    assert model.domain.low[0] < 1.5
    assert gf.grout.reach(model, 0.3, 4).table.pressure[0] == pytest.approx(1.5)
