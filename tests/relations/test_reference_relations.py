"""What must hold of any fit with a reference."""

import numpy as np
import pytest
from test_reference import RECORDINGS, UCS, site

import groundfit as gf
from groundfit.designs.template import starting_problem


def draw_tests(rng):
    mixes = rng.uniform([0.06, 68], [0.25, 78], (rng.integers(2, 8), 2)).round(3)
    return site(mixes, rng.lognormal(), rng.uniform(1, 1.6), int(rng.integers(1000)), rng.uniform(0.03, 0.2))


@pytest.mark.seeds(3)
def test_a_design_with_no_bounds_stays_within_the_users_own_tests(seed):
    rng = np.random.default_rng(seed)
    tests = RECORDINGS[rng.choice(["tailings over cement", "per cent", "a fraction", "masses"])](draw_tests(rng))
    model = gf.fit(tests, reference="backfill").model
    problem = starting_problem(model, {}).model_dump(exclude_defaults=True)
    design = gf.design(model, problem | {"constraints": [f"ucs >= {tests[UCS].quantile(0.3)}"]})
    assert design.feasible
    for key, tested in zip(model.schema.keys, model.domain.tests.T):
        if key != model.schema.age:
            assert tested.min() - 1e-9 <= design.best[key] <= tested.max() + 1e-9


@pytest.mark.seeds(3)
def test_neither_the_order_of_rows_nor_the_scale_of_results_matters(seed):
    rng = np.random.default_rng(seed)
    tests, cases, factor = draw_tests(rng), draw_tests(rng), rng.uniform(0.1, 10)
    changed = tests.sample(frac=1, random_state=seed).assign(**{UCS: lambda rows: factor * rows[UCS]})
    first, second = (
        gf.fit(table, reference="backfill").model.predict(cases)[["prediction", "lower", "upper"]].to_numpy()
        for table in (tests, changed)
    )
    assert second == pytest.approx(factor * first, rel=1e-4)
