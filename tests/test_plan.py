"""A plan says where it is not what was asked for."""

import groundfit as gf

DOSE = {"min": 1, "max": 2, "levels": 5, "step": 0.5}


def findings(runs):
    return {finding.code: str(finding) for finding in runs.attrs["findings"]}


def test_levels_that_a_step_merges_are_named_and_no_run_repeats():
    pressure, ratio = {"min": 0.5, "max": 2, "levels": 4, "step": 0.2}, {"min": 0.6, "max": 1.5}
    runs = gf.plan({"factors": {"Pressure (MPa)": pressure, "w/c": ratio, "Dose (%)": DOSE}})
    assert list(findings(runs)) == ["levels_merged"] and "only 3 of the 5 levels" in findings(runs)["levels_merged"]
    assert len(runs) == 16 and not runs.duplicated().any()


def test_repeated_runs_and_another_number_of_runs_are_said():
    factors = {"Dose (%)": DOSE | {"levels": 3}, "Sand": ["fine", "coarse"]}
    assert "of the 20 runs differ" in findings(gf.plan({"factors": factors, "method": "latin"}))["runs_repeat"]
    assert list(findings(gf.plan({"factors": factors, "method": "factorial", "runs": 4}))) == ["runs_differ"]
    assert not findings(gf.plan({"factors": factors, "replicates": 3}))
