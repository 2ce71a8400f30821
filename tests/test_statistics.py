"""Checks that need many fits."""

import numpy as np
import pytest
from conftest import simulate_mixes, strength
from scipy.special import ndtr
from test_design import PROBLEM

import groundfit as gf
from groundfit.papers.protocols import PROTOCOLS

pytestmark = pytest.mark.slow


def test_intervals_errors_and_designs_hold_over_many_programmes():
    new, covered, stated, true, passing = simulate_mixes(300, seed=1000), [], [], [], []
    for seed in range(25):
        study = gf.fit(simulate_mixes(30, seed), repeats=2)
        answer, best = study.model.predict(new), gf.design(study.model, PROBLEM).best
        covered.append(new["UCS (MPa)"].between(answer.lower, answer.upper).mean())
        stated.append(study.scores["mse"])
        true.append(((answer.prediction - new["UCS (MPa)"]) ** 2).mean())
        passing.append(ndtr(np.log(strength(best.cement, best.water) / 2) / 0.08))
    assert 0.88 < np.mean(covered) < 0.96
    assert 0.85 < np.sqrt(np.mean(stated) / np.mean(true)) < 1.25
    assert np.mean(passing) > 0.88


@pytest.mark.parametrize("paper", PROTOCOLS)
def test_each_protocol_in_full_beats_the_baseline_and_reports(paper, tmp_path):
    result, score = gf.reproduce(paper), PROTOCOLS[paper].scores[0]
    scores = result.table[result.table.score == score].set_index("model").paper_split
    assert (scores.iloc[0] < scores["baseline"]) == (score in ("mape", "mse"))
    gf.write(result, tmp_path)
    assert ("Simulated data" in (tmp_path / "report.html").read_text("utf-8")) == result.simulated
