from pathlib import Path

import pandas as pd
import pytest

from groundfit.core import units
from groundfit.core.errors import InputError
from groundfit.engineering.assumptions import Assumption
from groundfit.engineering.cases import read_cases
from groundfit.engineering.quantities import Quantity, Range
from groundfit.messages import phrase

SHEETS = Path(__file__).parent / "sheets"
FAULTS = Path(__file__).parent / "faults"
COHESION = Quantity("cohesion", "kPa", "c|黏聚力", Range(least=0))
HEIGHT = Quantity("height", "m", "h", Range(above=0))
SLOPE = (
    COHESION,
    HEIGHT,
    Quantity("unit_weight", "kN/m3"),
    Quantity("friction_angle", "°"),
    Quantity("slope_angle", "°"),
    Quantity("ru"),
    Quantity("base_depth", "m"),
)


@pytest.mark.parametrize(
    ("source", "wanted", "factor"),  # NIST Special Publication 811
    [
        ("lb/ft2", "Pa", 47.88026),
        ("pcf", "kN/m3", 0.1570875),
        ("t/m³", "kN/m3", 9.80665),
        ("Mg/m3", "kg/m3", 1000),
        ("kN/m3", "t/m3", 0.1019716),
        ("lb/yd3", "kg/m3", 0.5932764),
        ("gpm", "L/s", 0.0630902),
        ("yd3", "m3", 0.7645549),
        ("kg/cm2", "kPa", 98.0665),
        ("mPa s", "Pa·s", 0.001),
    ],
)
def test_conversions(source, wanted, factor):
    assert units.factor(units.recognise(source), wanted) == pytest.approx(factor, rel=1e-6)


@pytest.mark.parametrize("name", ["lb_ft2", "pcf", "t_m3", "units_without_brackets"])
def test_sheets_in_other_units_give_the_same_case(name):
    first = read_cases(SHEETS / f"slope_{name}.xlsx", SLOPE).rows[0]
    assert first.name == "ACADS"
    assert list(first.values.values()) == pytest.approx([3, 10, 20, 19.6, 26.565, 0, 5], rel=1e-3)


@pytest.mark.parametrize(
    "header", ["Cohesion, ksf", "黏聚力/ksf", "cohesion_ksf", "Cohesion in kip/ft²", "Cohesion c [ksf]", "c' (ksf)"]
)
@pytest.mark.parametrize("mapped", [False, True])
def test_a_unit_is_converted_however_it_is_written(header, mapped):
    cases = read_cases({header: 1}, [COHESION], columns={"cohesion": header} if mapped else {})
    assert cases.rows[0].values["cohesion"] == pytest.approx(47.88026)


@pytest.mark.parametrize("header", ["Cohesion (ton/ft2)", "Cohesion ton/ft2", "Cohesion stones", "Su kN/m", "Su (m)"])
def test_an_unknown_or_wrong_unit_is_refused_even_when_mapped(header):
    for columns in ({}, {"cohesion": header}):
        with pytest.raises(InputError):
            read_cases({header: 1}, [COHESION], columns=columns)


def test_a_mapping_may_state_the_unit():
    cases = read_cases({"Cohesion peak": 2}, [COHESION], columns={"cohesion": "Cohesion peak (MPa)"})
    assert cases.rows[0].values == {"cohesion": 2000}


def test_an_unused_measurement_stops_the_job_until_it_is_ignored():
    with pytest.raises(InputError, match=r"'kh', 'Surcharge .kPa.', 'Water table depth"):
        read_cases(SHEETS / "slope_loaded.csv", SLOPE)
    cases = read_cases(SHEETS / "slope_loaded.csv", SLOPE, ignore=["kh", "surcharge", "water_table_depth"])
    assert list(cases.inputs().columns[[1, 2, -1]]) == ["name", "cohesion (kPa)", "Water table depth (m) (not used)"]
    with pytest.raises(InputError, match="Undercut"):
        read_cases({"Height": 3, "Undercut": "yes"}, [HEIGHT])
    assert read_cases({"Stope": 101, "Level": 900, "Height": 3, "Notes": "new"}, [HEIGHT]).rows[0].name == "101"


def test_an_option_supplies_a_column_but_never_overrides_one():
    cases = read_cases(SHEETS / "slope_dry.xlsx", SLOPE, optional=["base_depth"], given={"ru": 0.1})
    assert {case.values["ru"] for case in cases.rows} == {0.1}
    with pytest.raises(InputError, match="Both"):
        read_cases({"Height": 3}, [HEIGHT], given={"height": 4})
    assert read_cases({"Height": 3}, [HEIGHT], given={"height": 4}, ignore=["height"]).rows[0].values == {"height": 4}


def test_bad_rows_are_not_analysed_and_the_rest_are():
    table = pd.DataFrame({"Zone": list("ABCDE"), "Height": [3, None, -1, 4, 5], "c": [1, 2, 3, "about 4", None]})
    cases = read_cases(table, [HEIGHT, COHESION], optional=["cohesion"])
    assert [case.name for case in cases.sound] == ["A", "E"]
    results = cases.results({case: {"passes": True} for case in cases.sound})
    assert results.passes.isna().tolist() == (results.not_analysed != "").tolist() == [False, True, True, True, False]
    assert [finding.row for finding in cases.findings if finding.code == "not_analysed"] == [2, 3, 4]
    with pytest.raises(InputError, match=r"row 1: height .m. must be a number above 0"):
        read_cases({"Height": -1}, [HEIGHT])


def test_a_question_mark_never_takes_an_optional_default():
    table = pd.DataFrame({"h": 5, "c": [3, "-", "?"]})
    cases = read_cases(table, [HEIGHT, COHESION], optional=["cohesion"])
    assert [case.fault and case.fault.parameters["cell"] for case in cases.rows] == [None, None, "?"]


def test_a_row_of_totals_is_no_case():
    cases = read_cases(pd.DataFrame({"Stope": ["A", "B", "Total"], "Height": [3, 4, 7]}), [HEIGHT])
    assert [case.name for case in cases.sound] == ["A", "B"]


ONE_WALL = Assumption(
    phrase("one side wall is exposed"),
    "under ?cut|both walls|下向",
    topic="exposure|暴露方式",
    inside="side ?wall|侧|^1$",
)
STILL = Assumption(phrase("nothing shakes it"), "seismic", allowed=lambda values: values["height"] > 3)


@pytest.mark.parametrize(
    ("header", "sound", "stopped"),
    [
        ("Exposure", ["Side wall", "sidewall", "", "not undercut"], ["Undercut", "Roof", "Side wall, under-cut", "?"]),
        ("暴露方式", ["单侧暴露"], ["下向进路", "顶板"]),
        ("Undercut?", ["no", "N", "否", "-", False], ["yes", "是", "partly", True]),
        ("Undercut", [0], [1]),
        ("Exposure", [1], [2]),
        ("Notes", ["new", "no undercut", "非下向", "Undercut: no", "Thundercutter"], ["Will be UNDERCUT in May"]),
    ],
)
def test_text_that_puts_a_case_outside_the_assumptions_stops_its_row(header, sound, stopped):
    table = pd.DataFrame({header: pd.Series([*sound, *stopped], dtype=object), "Height": 3})
    cases = read_cases(table, [HEIGHT], assumptions=[ONE_WALL])
    assert [case.fault is None for case in cases.rows] == [True] * len(sound) + [False] * len(stopped)
    assert "assumes that one side wall is exposed" in cases.results({}).not_analysed.iloc[-1]
    assert not any(case.name for case in cases.rows)
    column = cases.rows[-1].fault.parameters["key"]
    assert len(read_cases(table, [HEIGHT], assumptions=[ONE_WALL], ignore=[column]).sound) == len(table)


def test_a_rows_own_numbers_may_allow_for_what_its_text_says():
    cases = read_cases(pd.DataFrame({"Notes": "Seismic", "Height": [3, 4]}), [HEIGHT], assumptions=[STILL])
    assert [case.fault is None for case in cases.rows] == [False, True]


def test_a_measurement_on_an_assumptions_subject_still_stops_the_job():
    with pytest.raises(InputError, match="cannot allow for 'Undercut span"):
        read_cases({"Height": 3, "Undercut span (m)": 1}, [HEIGHT], assumptions=[ONE_WALL])


def test_a_case_is_named_by_its_stope_and_not_by_its_zone():
    cases = read_cases(FAULTS / "stopes_zone.xlsx", [HEIGHT], ignore=["length", "unit_weight"])
    assert [case.name for case in cases.rows] == ["N-101", "N-102", "N-103"]
    assert cases.inputs().Zone.tolist() == ["North"] * 3


@pytest.mark.parametrize(
    ("columns", "labels"),
    [
        ({"Zone": ["N", "S"], "Stope": [101, 102]}, ["101", "102"]),
        ({"Zone": ["N"], "Stope": ["A"]}, ["A"]),
        ({"Mine name": ["M", "M"], "Drive": ["D1", "D2"], "Notes": ["a", "b"]}, ["D1", "D2"]),
        ({"分区": ["北", "北"], "采场": ["一", "二"], "序号": [1, 2]}, ["一", "二"]),
        ({"No.": [1, 2], "Zone": ["N", "S"]}, ["N", "S"]),
        ({"Zone": list("NNS"), "Stope": list("ABA")}, ["A / N", "B / N", "A / S"]),
        ({"Stope": list("AAB")}, ["A (row 1)", "A (row 2)", "B"]),
    ],
)
def test_cases_are_named_by_what_tells_them_apart_in_any_order_of_columns(columns, labels):
    table = pd.DataFrame(columns).assign(Height=3)
    for ordered in (table, table.iloc[:, ::-1]):
        assert [str(case.label) for case in read_cases(ordered, [HEIGHT]).rows] == labels


def test_a_total_may_stand_under_the_zone():
    table = pd.DataFrame({"Zone": ["N", "N", "Total"], "Stope": ["A", "B", None], "Height": [3, 4, 7]})
    assert [case.name for case in read_cases(table, [HEIGHT]).sound] == ["A", "B"]
