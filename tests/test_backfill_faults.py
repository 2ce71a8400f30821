"""Wrong answers that the backfill job once gave, each kept with its right value."""

import html
import re
from pathlib import Path

import pandas as pd
import pytest
from conftest import codes
from pytest import approx

import groundfit as gf
from groundfit.messages import Voice, speaking
from groundfit.report.backfill_sheet import render_batch_sheet

FAULTS = Path(__file__).parent / "faults"
GIVEN = {"age": 28, "safety_factor": 1.5, "binder_basis": "tailings", "fixed": {"specific_gravity": 2.8}}
STOPE = GIVEN | {"unit_weight": 20, "height": 60, "length": 30}  # it needs 600 kPa


@pytest.fixture(scope="module")
def lab():
    """Of the cement in % of the tailings, the concentration in %, and the age."""
    return gf.fit(FAULTS / "lab_pct.xlsx", "gp", jobs=1, repeats=1).model


def pages(fill):
    """The text of each page of the batch sheet."""
    sections = render_batch_sheet(fill).decode().split("<section>")[1:]
    return [" ".join(html.unescape(re.sub("<.*?>", " ", section)).split()) for section in sections]


def said(fill, code):
    return next(line for line in fill.lines if line.code == code)


def test_an_undercut_stope_is_not_designed_and_the_formula_is_named(lab):
    fill = gf.backfill.design_fill(lab, FAULTS / "under.csv", **GIVEN, unit_weight=20)
    mixes = fill.tables()["mixes"].set_index("name")
    assert [batch.pour.label for batch in fill.batches] == ["S1"] and mixes.required_kpa["S1"] == approx(360)
    assert "'Undercut'" in mixes.not_analysed["U1"] and "'Both walls'" in mixes.not_analysed["P1"]
    for text in (" ".join(fill.summary()), pages(fill)[0]):
        assert "Mitchell" in text and "H / (1 + H/L)" in text and "is not undercut" in text


@pytest.mark.parametrize(
    ("header", "inside", "outside"),
    [
        ("Exposure type", ["One side", "East wall", "vertical", None], ["Base", "Roof", "2 sides", "Side + undercut"]),
        ("Type of exposure", ["Sidewall", "single face"], ["Horizontal", "Two walls", "?"]),
        ("暴露方式", ["单侧暴露", "侧壁", "一侧"], ["底部暴露", "两侧", "顶板", "下向"]),
        ("Undercut?", ["No", "N", None], ["Yes", "Y"]),
        ("是否下向", ["否"], ["是"]),
        ("Mining method", ["Longhole", "Overhand cut and fill"], ["Underhand cut and fill", "under-cut"]),
        ("采矿方法", ["上向分层", "空场嗣后"], ["下向进路"]),
        ("Notes", ["no undercut", "wet"], ["to be mined beneath in May", "sill mat", "surcharge from the road"]),
    ],
)
def test_words_that_put_a_stope_outside_the_formula_stop_only_its_row(lab, header, inside, outside):
    words = inside + outside
    stopes = pd.DataFrame({"Stope": [f"S{number}" for number in range(len(words))], header: words, "Height": 30})
    fill = gf.backfill.design_fill(lab, stopes, **GIVEN, unit_weight=20, length=20)
    assert [words[int(batch.pour.label[1:])] for batch in fill.batches] == inside


def test_each_batch_sheet_is_titled_with_its_stope(lab):
    first, second, *_ = pages(gf.backfill.design_fill(lab, FAULTS / "stopes_zone.xlsx", **GIVEN))
    assert first.startswith("Batch sheet: N-101") and second.startswith("Batch sheet: N-102")


@pytest.mark.parametrize(("least", "needed"), [(None, 100), (0, 90), (95, 95), (150, 150)])
def test_the_floor_against_liquefaction(lab, least, needed):
    fill = gf.backfill.design_fill(lab, **STOPE | {"height": 6, "length": 6}, min_strength=least, field_factor=0.5)
    mix = fill.tables()["mixes"].iloc[0]
    assert (mix.required_kpa, mix.laboratory_kpa) == approx((needed, 2 * needed))
    for text in (" ".join(fill.summary()), pages(fill)[0]):
        assert ("100 kPa against liquefaction" in text) == (least is None)


LINE = {"yield_stress": FAULTS / "ys.csv", "pipe_diameter": 150, "pipe_length": 1500, "flow": 80}


def test_a_line_with_spare_head_will_not_run_full(lab):
    fill = gf.backfill.design_fill(lab, **STOPE | {"height": 10}, **LINE, pipe_drop=1100)
    assert fill.tables()["pumping"].spare_head_mpa[0] == approx(14.4, abs=0.1)
    for text in (" ".join(fill.summary()), pages(fill)[0]):
        assert "will not run full, because 14.4" in text and "flows by gravity" not in text
    balanced = gf.backfill.design_fill(lab, **STOPE | {"height": 10}, **LINE, pipe_drop=305)
    assert said(balanced, "flows_by_gravity")
