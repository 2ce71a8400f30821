"""A ratio is a number only where a ratio is wanted, and a slope only if it says which side is which."""

import datetime

import openpyxl
import pandas as pd
import pytest

import groundfit as gf
from groundfit.engineering.cases import read_cases
from groundfit.engineering.quantities import Quantity, Range
from groundfit.web.forms.controls import Inclination, Number, Percent

ANGLE = Quantity("slope_angle", "°", "angle|坡角", Range(least=0.5, most=90), inclination=True)
FLAT, STEEP = 26.565, 63.435


def in_workbook(folder, header, cell):
    book = openpyxl.Workbook()
    for row in (["Name", header, "Height (m)"], ["A", "1V:1H", 5], ["B", cell, 6]):
        book.active.append(row)
    book.save(folder / "slopes.xlsx")
    return read_cases(folder / "slopes.xlsx", [ANGLE, Quantity("height", "m")]).rows[1]


@pytest.mark.parametrize(
    ("typed", "degrees"),
    [
        *(
            (text, FLAT)
            for text in ("1V:2H", "2H:1V", "2h : 1v", "１Ｖ：２Ｈ", "V1:H2", "1:2 (V:H)", "坡比1:2", "1V on 2H")
        ),
        ("1H:2V", STEEP),
        ("0,5H:1V", STEEP),
        ("1:1", 45),
    ],
)
def test_a_slope_that_says_which_side_is_which(typed, degrees):
    assert ANGLE.check(typed) == pytest.approx(degrees, abs=1e-3)
    assert Inclination("angle", "").read({"angle": typed}) == ANGLE.check(typed)


@pytest.mark.parametrize("typed", ["1:2", "1：2", "1/2", "1 in 2", "1V:2V"])
def test_a_typed_slope_that_does_not_say_is_asked_about(typed):
    for read in (ANGLE.check, lambda text: Inclination("slope_angle", "").read({"slope_angle": text})):
        with pytest.raises(gf.InputError, match=r"26.6° .* 63.4° .* Write 1V:2H or 1H:2V") as caught:
            read(typed)
        assert caught.value.field == "slope_angle"


@pytest.mark.parametrize(
    ("header", "cell", "degrees"),
    [
        ("坡比", "1:2", FLAT),
        ("坡率", datetime.time(1, 2), FLAT),
        ("坡比", datetime.time(0, 1, 1, 500_000), 33.690),  # as Excel keeps 1:1.5
        ("坡比", datetime.time(0, 1, 0, 750_000), 53.130),
        ("坡率 (1:m)", 2, FLAT),
        ("Slope (V:H)", "1:2", FLAT),
        ("Slope (H:V)", datetime.time(2, 1), FLAT),
        ("Slope angle (H:V)", "1:2", STEEP),
        ("Slope (H:V)", 2, FLAT),
        ("Slope (1V:nH)", 2, FLAT),
        ("Slope ratio", "2H:1V", FLAT),
        ("Slope angle (°)", "2H:1V", FLAT),
        ("Slope angle", 30, 30),
    ],
)
def test_a_header_or_a_cell_says_which_side_is_which(tmp_path, header, cell, degrees):
    assert in_workbook(tmp_path, header, cell).values["slope_angle"] == pytest.approx(degrees, abs=1e-3)


@pytest.mark.parametrize(
    ("header", "cell"),
    [
        *(("Slope angle", cell) for cell in ("1:2", "1/2", "01:02", "1:02:00 AM", datetime.time(1, 2))),
        ("坡角", "1:2"),
        ("Slope ratio", "3:2"),
        ("Slope ratio", 2),
        ("坡比", 1.5),
    ],
)
def test_a_row_that_does_not_say_is_not_analysed(tmp_path, header, cell):
    case = in_workbook(tmp_path, header, cell)
    assert "1V:2H" in str(case.fault) or "3V:2H" in str(case.fault)
    assert "slope_angle" not in case.values


@pytest.mark.parametrize("quantity", [Quantity("x", "m"), Quantity("x", "%"), Quantity("x", "°"), Quantity("x")])
def test_a_ratio_is_no_number_for_any_other_quantity(quantity):
    cases = read_cases(pd.DataFrame({"x": [3, "1:4", datetime.time(1, 4)]}), [quantity])
    assert [case.fault and case.fault.code for case in cases.rows] == [None, "ratio_for_number", "ratio_for_number"]
    assert "ratio" not in {note.code for note in cases.notes}
    for control in (Number("x", "", quantity.unit), Percent("x", "")):
        with pytest.raises(gf.InputError, match="1:4 is a ratio"):
            control.read({"x": "1:4"})


def test_a_fraction_is_a_length_but_no_percentage():
    table = pd.DataFrame({"Bore (in)": ["1/2", "1/2"], "Skew": [1, "1/100"]})
    cases = read_cases(table, [Quantity("bore", "mm"), Quantity("skew", "%")])
    assert [case.values for case in cases.sound] == [{"bore": pytest.approx(12.7), "skew": 1}]


def test_a_ratio_is_read_where_one_is_wanted():
    assert read_cases({"Binder ratio": "1:4"}, [Quantity("binder_ratio")]).rows[0].values == {"binder_ratio": 0.25}
    assert Number("x", "", ratio=True).read({"x": "1:4"}) == 0.25
