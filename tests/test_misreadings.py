"""Files that were once read wrongly without a word. The tables are made up."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from conftest import codes, simulate_mixes
from pytest import approx
from scipy.io import savemat
from scipy.sparse import csc_array

import groundfit as gf
from groundfit.papers import simulated
from groundfit.tables.formats.number_format import shows_percent
from groundfit.tables.table import open_table

FAULTS = Path(__file__).parent / "faults"


def ags(tmp_path, group, headings, rows):
    lines = [["GROUP", group], ["HEADING", *headings], *(["DATA", *row] for row in rows)]
    (tmp_path / "site.ags").write_text("\n".join(",".join(f'"{cell}"' for cell in line) for line in lines))
    return open_table(tmp_path / "site.ags")


@pytest.mark.parametrize(
    ("value", "report", "read"),
    [
        ("", "50/205", (50, 1)),
        ("", "25/75, 50/205mm", (50, 1)),
        ("", "N=50 (25 for 75mm/50 for 205mm)", (50, 1)),
        ("", "N>100", (100, 1)),
        ("50", "50 (6,8/50 for 280mm)", (50, 1)),
        ("50/30", "", (50, 1)),
        ("73", "50/205", (73, 0)),
        ("50", "N=50 (20,25/12,12,13,13)", (50, 0)),
        ("", "1/450", (np.nan, 0)),
    ],
)
def test_a_refusal_is_a_bound(tmp_path, value, report, read):
    rows = [["BH1", 1.5, 12, "N=12", 60, 12], ["BH1", 3, value, report, 72, ""]]
    table = ags(tmp_path, "ISPT", ["LOCA_ID", "ISPT_TOP", "ISPT_NVAL", "ISPT_REP", "ISPT_ERAT", "ISPT_N60"], rows)
    numbers = table.numbers(2)
    assert (numbers.values[1], numbers.bound[1]) == approx(read, nan_ok=True)
    if read[1]:
        assert "spt_refusal" in codes(table) and table.numbers(5).values[1] == 1.2 * read[0]


def test_an_assumed_value_is_used_and_named(tmp_path):
    table = ags(tmp_path, "CMPG", ["LOCA_ID", "CMPG_PDEN"], [["#1", "2.70"], ["#2", "#2.65"]])
    assert table.numbers(1).values.tolist() == [2.7, 2.65] and list(table.cells[0]) == ["#1", "#2"]
    assert [found.rows for found in table.findings] == [(4,)]


@pytest.mark.parametrize("stored", [np.asarray, csc_array])
def test_a_logical_output_gives_classes(tmp_path, stored):
    X = np.random.default_rng(0).random((30, 3))
    savemat(tmp_path / "pair.mat", {"A": X, "stable": stored(X[:, :1] > 0.5), "isTrain": X[:, 1:2] > 0.5})
    data = gf.read(tmp_path / "pair.mat")
    assert data.task == "classification" and data.X.shape == (30, 3) and data.y.sum() == (X[:, 0] > 0.5).sum()


def test_outputs_that_are_text_are_not_passed_over_in_silence(tmp_path):
    labels = np.array(["stable", "failed"] * 15, object)[:, None]
    savemat(tmp_path / "pair.mat", {"X": np.random.default_rng(0).random((30, 3)), "y": labels})
    assert "outputs_not_read" in codes(gf.read(tmp_path / "pair.mat"))


@pytest.mark.parametrize("name", ["shown.xlsx", "shown_inline.xlsx", "shown.xls", "shown.ods"])
def test_raised_digits_and_conditional_formats_are_read_as_shown(name):
    table = open_table(FAULTS / name)
    count, solids, fines, slag = (table.numbers(j).values.tolist() for j in range(4))
    assert count == approx([1000, 0.002, 50_000, 100, 100_000])
    assert solids == fines == [72, 74, 70.5, 68, 76] and slag == [10, 20, 30, 40, 50]


@pytest.mark.parametrize(
    ("number_format", "shown"),
    [
        ("0%", [-2, 0, 0.5, 72]),
        ("0%;-0", [0, 0.5, 72]),
        ('[Red]0%;-0%;"-;%"', [-2, 0.5, 72]),
        ("[>1]0;[<0]0;0%", [0, 0.5]),
    ],
)
def test_each_section_of_a_format_takes_its_own_values(number_format, shown):
    assert [value for value in (-2, 0, 0.5, 72) if shows_percent(number_format, value)] == shown


@pytest.mark.parametrize(("header", "cell"), [("Binder (%)", "1:6"), ("Binder (%)", "1/6"), ("Angle (°)", "1:2")])
def test_a_proportion_is_no_amount_in_a_unit(header, cell):
    numbers = open_table({header: ["12", cell, "14"]}).numbers(0)
    assert np.isnan(numbers.values[1]) and codes(numbers) == {"unreadable"}


def test_a_slipped_cell_is_named_and_costs_no_column():
    data = gf.read(FAULTS / "21-slip-drops-specimens.xlsx")
    slips = [(found.column, found.rows) for found in data.findings if found.code == "slipped_decimal"]
    assert len(data) == 216 and slips == [("ucs_28d_1", (6,))]


@pytest.mark.parametrize("family", ["xgboost", "lightgbm"])
@pytest.mark.parametrize(("target", "inputs"), [(1e-5, 1), (1e40, 1e40), (1, 1e-45)])
def test_the_boosters_score_alike_at_any_scale(family, target, inputs):
    pytest.importorskip(family)
    table = simulate_mixes(12)
    scaled = table * [inputs, inputs, inputs, 1, target]
    plain, found = (gf.fit(one, family, jobs=1, folds=2, repeats=1, n_estimators=40) for one in (table, scaled))
    assert found.scores["r2"] == approx(plain.scores["r2"], abs=1e-3) and plain.scores["r2"] > 0.2


@pytest.mark.parametrize("make", [simulated.slurry, simulated.jet_grout, simulated.backfill])
def test_an_example_is_known_by_its_values(make):
    table = make()
    assert "simulated_data" in codes(gf.read(table[1:][::-1]))
    table.iloc[:, -1] = (table.iloc[:, -1] * 1.07).round(1)
    assert "simulated_data" not in codes(gf.read(table))


def test_every_output_of_an_example_says_that_it_is_simulated(tmp_path):
    docx = pytest.importorskip("docx")
    gf.write(gf.fit(simulated.slurry(), "linear", jobs=1, repeats=1), tmp_path, paper=True, jobs=1)
    text = " ".join(paragraph.text for paragraph in docx.Document(tmp_path / "paper.docx").paragraphs)
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "The data are simulated, not measured." in text and "The data are simulated" in page
    assert "simulated_data" in pd.read_excel(tmp_path / "results.xlsx", "findings", engine="calamine").code.tolist()
