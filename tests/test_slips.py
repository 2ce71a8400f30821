import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from openpyxl import load_workbook

import groundfit as gf
from groundfit.core.slip import slips_in
from groundfit.report.methods import methods

FAULTS = Path(__file__).parent / "faults"
UCS = "UCS (MPa)"
QUICK = {"jobs": 1, "folds": 3, "repeats": 1}


@pytest.fixture
def clean():
    return pd.read_csv(FAULTS / "slip_unsafe_corrected.csv")


def widen(table):
    wide = table.pivot(index=list(table.columns[:2]), columns="Age (d)", values=UCS)
    return wide.rename(columns="UCS {}d (MPa)".format).reset_index()


def cells(slips):
    return [(slip.row, slip.column.header, slip.kept) for slip in slips]


@pytest.mark.parametrize(
    ("slipped", "right", "row", "likely"),
    [("slip_unsafe", "slip_unsafe_corrected", 15, 1.16), ("slip_up", "slip_clean", 34, 1.229)],
)
def test_a_slip_does_not_steer_a_design(slipped, right, row, likely):
    studies = [gf.fit(FAULTS / f"{name}.csv", "gp", jobs=1, repeats=1) for name in (slipped, right)]
    assert [[(slip.row, slip.likely) for slip in one.model.provenance.slips] for one in studies] == [
        [(row, likely)],
        [],
    ]
    found, wanted = (gf.design(study, FAULTS / "mix.toml") for study in studies)
    assert found.best.cement_tailings_ratio == pytest.approx(wanted.best.cement_tailings_ratio, abs=0.0051)  # one step
    assert "fitted_without_slips" in [finding.code for finding in found.findings]
    assert f"row {row}" in str(methods(studies[0]))


def test_a_slip_is_named_by_its_own_column_in_a_wide_sheet(clean):
    wide = widen(clean)
    wide.loc[2, "UCS 28d (MPa)"] = np.nan
    wide.loc[5, "UCS 7d (MPa)"] *= 10
    study = gf.fit(wide, "linear", **QUICK)
    assert cells(study.model.provenance.slips) == [(6, "UCS 7d (MPa)", False)]
    assert len(study.data) == 46


def test_a_slip_in_one_target_leaves_the_other_whole(clean):
    clean["Slump (mm)"] = (900 - 9 * clean["Concentration (%)"] + np.arange(48) % 5).round()
    clean.loc[9, "Slump (mm)"] *= 10
    strength, slump = studies = gf.fit(gf.read(clean, [UCS, "Slump (mm)"]), "linear", **QUICK)
    assert (len(strength.data), len(slump.data)) == (48, 47)
    assert studies.tables()["slips"][["target", "row"]].to_numpy().tolist() == [["slump", 10]]


def test_a_comparison_sets_a_slip_aside_unless_told_to_keep_it():
    for keep in (False, True):
        compared = gf.compare(FAULTS / "slip_up.csv", "linear,knn", keep_slips=keep, **QUICK)
        assert cells(compared.model.provenance.slips) == [(34, UCS, keep)]
        assert len(compared.model.results) == 47 + keep
        assert compared.to_dict()["slips"][0]["likely"] == 1.229


@pytest.mark.parametrize("keep", [False, True])
def test_a_refit_sets_a_later_slip_aside_and_remembers_the_earlier_one(clean, keep):
    earlier, later = clean[:36].copy(), widen(clean[36:])
    earlier.loc[35, UCS] *= 10
    later.loc[3, "UCS 28d (MPa)"] *= 100
    model = gf.fit(earlier, "gp", keep_slips=keep, **QUICK).model
    result = gf.check(model, later, update=True, jobs=1)
    updated = result.updated.model
    assert cells(slips_in(result.findings)) == [(4, "UCS 28d (MPa)", False)]
    assert updated.provenance.later_bias is None
    assert cells(updated.provenance.slips) == [(36, UCS, keep), (4, "UCS 28d (MPa)", False)]
    assert len(updated.results) == 46 + keep


def test_a_bound_is_no_slip(clean):
    table = clean.astype({UCS: object})
    table.loc[9, UCS] = f">{clean[UCS][9] / 10}"
    assert not slips_in(gf.inspect(table).findings)


def test_nothing_says_that_a_slip_is_used_as_it_stands(clean, cli, tmp_path):
    clean.loc[9, UCS] *= 10
    assert "slipped_decimal" in [finding.code for finding in gf.read(clean).findings]
    clean.to_csv(tmp_path / "tests.csv", index=False)
    assert "as it stands" not in cli("inspect", "tests.csv").stderr
    fit = ("fit", "tests.csv", "--model", "linear", "--jobs", 1, "--no-report", "--json")
    told = cli(*fit)
    assert "as it stands" not in told.stderr + told.stdout
    assert "--keep-slips" in told.stderr
    assert json.loads(cli(*fit, "--keep-slips").stdout)["rows"] == 48


@pytest.mark.parametrize(
    ("name", "reference", "row", "likely"),
    [("slip_6_1_0", None, 7, 1.96), ("slip_3_2_0", "backfill", 7, 0.59), ("slip8", None, 9, 0.44)],
)
def test_a_high_strength_among_few_results_is_set_aside(name, reference, row, likely):
    (slip,) = gf.fit(FAULTS / f"{name}.csv", "gp", reference=reference, jobs=1).model.provenance.slips
    assert (slip.row, slip.likely, slip.kept) == (row, likely, False)


def test_a_slip_is_kept_if_the_rest_could_not_be_validated():
    table = pd.read_csv(FAULTS / "slip8.csv")[3:]
    assert cells(gf.fit(table, "linear", jobs=1).model.provenance.slips) == [(5, UCS, True)]


def test_a_baseline_that_one_wild_result_drags_is_not_beaten():
    assert not gf.fit(FAULTS / "slip_6_1_0.csv", keep_slips=True, jobs=1).model.provenance.beats_baseline


@pytest.mark.parametrize(("name", "named"), [("real_adm_0", 1), ("real_sulf_0", 1), ("real_sulf_5", 2)])
def test_a_weak_result_that_nothing_contradicts_is_named_and_kept(name, named):
    study = gf.fit(FAULTS / f"{name}.csv", "linear", **QUICK)
    assert [slip.kept for slip in study.model.provenance.slips] == [True] * named
    assert len(study.data) == len(pd.read_csv(FAULTS / f"{name}.csv"))


def test_the_only_accelerated_mix_keeps_its_early_strength():
    table = pd.read_csv(FAULTS / "real_adm_0.csv").rename(columns={"Retarder (%)": "Accelerator (%)"})
    table.loc[0, UCS] = 9.5
    assert [slip.kept for slip in slips_in(gf.inspect(table).findings)] == [True]


@pytest.mark.parametrize("keep", [False, True])
def test_explanations_and_the_calculator_repeat_a_slip(keep, tmp_path):
    model = gf.fit(FAULTS / "slip_up.csv", "linear", keep_slips=keep, **QUICK).model
    for options in ({}, {"method": "shapley"}, {"row": 3}):
        assert any("row 34" in finding.message for finding in gf.explain(model, **options).findings)
    gf.export_excel(model, tmp_path / "calculator.xlsx")
    front = load_workbook(tmp_path / "calculator.xlsx")["Predict"]
    assert "row 34" in front["A2"].value
