"""The order of a table's rows and columns changes no result."""

from pathlib import Path

import numpy as np
import pandas as pd
from conftest import codes
from pytest import approx

import groundfit as gf

LOG = Path(__file__).parent / "faults" / "newest_first.csv"


def test_a_dated_log_fits_alike_newest_first_oldest_first_and_shuffled():
    log = pd.read_csv(LOG)
    studies = [gf.fit(table, "rf", jobs=1, repeats=1) for table in (LOG, log[::-1], log.sample(frac=1, random_state=0))]
    for study in studies:
        assert "drift" in codes(study)
        assert study.scores == approx(studies[0].scores) and study.score_errors == approx(studies[0].score_errors)
        assert study.model.predict(log).lower.tolist() == approx(studies[0].model.predict(log).lower.tolist())


def test_the_factors_of_a_factorial_design_may_change_places():
    table = pd.DataFrame(np.indices((3, 3, 3)).reshape(3, -1).T + 1.0, columns=["a", "b", "c"])
    table["ucs"] = table.a * table.b + table.c**2 + np.random.default_rng(0).random(27)
    first, second = (gf.fit(table[[*order, "ucs"]], "boosting", jobs=1, repeats=1) for order in ("abc", "cab"))
    assert first.scores == approx(second.scores)
    by_input = [gf.explain(study, method="impurity").table.set_index("input").importance for study in (first, second)]
    assert by_input[0].to_dict() == approx(by_input[1].to_dict())
