"""Slopes that once had a wrong answer, with the right one."""

import math
import re
import tomllib
from pathlib import Path

import pandas as pd
import pytest
from conftest import codes
from pytest import approx
from sections.generated import rock_face, scaled

import groundfit as gf
from groundfit.report.page import render_page
from groundfit.report.sheets import show_column

FAULTS = Path(__file__).with_name("faults")
MANUAL = (Path(__file__).parents[1] / "docs" / "slope.md").read_text("utf-8")
CUT = tomllib.loads(re.search(r"```toml\n(.*?)```", MANUAL, re.S)[1])
ROAD = tomllib.loads((FAULTS / "road.toml").read_text("utf-8"))
ACADS = {"unit_weight": 20, "cohesion": 3, "friction_angle": 19.6, "height": 10, "ru": 0}


@pytest.mark.parametrize("options", [{}, {"method": "bishop"}, {"surface": "circle"}])
def test_a_seam_that_dips_out_of_the_face_governs(options):
    assert gf.slope.analyse(FAULTS / "seam_missed.toml", **options).factor_of_safety == approx(0.518, abs=1e-3)


def test_a_slide_runs_just_under_the_top_of_a_weak_last_layer():
    section = tomllib.loads((FAULTS / "seam_missed.toml").read_text("utf-8"))
    found = gf.slope.analyse(section | {"layer": section["layer"][:2]})
    assert min(slide.factor for slide in found.critical.faces[0].on_tops) == approx(0.518, abs=0.02)


def test_a_plane_with_a_slight_kink_has_a_factor_in_an_earthquake():
    section, (start, end) = rock_face(2)
    kink = [(start[0] + end[0]) / 2, (start[1] + end[1]) / 2 - 0.01]
    plane, kinked = (gf.slope.analyse(section, surface={"points": line}) for line in ([start, end], [start, kink, end]))
    assert section["seismic"] and kinked.factor_of_safety == approx(plane.factor_of_safety, rel=1e-3)


@pytest.mark.parametrize("ru", [0.1, 0.5])
def test_water_that_lifts_a_wedge_off_a_steep_seam_lowers_its_factor(ru):
    section, _ = rock_face(1014)
    section["layer"][1]["ru"] = 0
    dry = gf.slope.analyse(section).factor_of_safety
    section["layer"][1]["ru"] = ru
    wet = gf.slope.analyse(section)
    assert wet.factor_of_safety < dry < 1 and "fails" in render_page(wet, []).decode()


def test_bishops_studies_use_the_slide_that_decides_the_verdict():
    found = gf.slope.analyse(CUT, "bishop", steepest=True, yield_seismic=True)
    assert (found.factor_of_safety, found.circle_factor) == approx((1.267, 1.444), abs=2e-3)
    assert found.steepest_face.angle == approx(24, abs=0.3) and found.yield_seismic == approx(0.10, abs=0.005)


def test_a_circle_is_only_a_bound_where_a_shape_just_misses_the_target():
    found = gf.slope.analyse(FAULTS.with_name("sections") / "acads_1c.toml", surface="circle", target=1.365)
    assert found.slide.is_circle and found.meets_target is None and "lower_if_not_circular" in codes(found)


def test_the_factor_and_the_slices_are_those_of_the_verdict():
    found = gf.slope.analyse(FAULTS / "steep_json.toml")
    assert found.to_dict()["factor_of_safety"] == approx(1.595, abs=1e-3) and found.method == "bishop"
    assert found.slices.x_m.between(24, 31.4).all()


@pytest.mark.parametrize(("cohesion", "surcharge"), [(5, 200), (1, 50)])
def test_a_loaded_edge_fails_alike_at_any_height(cohesion, surcharge):
    case = ACADS | {"cohesion": cohesion, "friction_angle": 38, "slope_angle": 30, "surcharge": surcharge}
    factors = gf.slope.audit(pd.DataFrame([case | {"height": height} for height in (10, 30, 1000)])).table.bishop
    assert factors.tolist() == approx([factors[0]] * 3, rel=0.01) and factors[0] < 1
    result = gf.slope.assess(**case)
    assert "At this angle, no height meets it." in result.summary() and "loaded_edge" in codes(result)


@pytest.mark.parametrize("crossfall", [0, 0.04])
@pytest.mark.parametrize("x", [[30, 40], [2, 7]], ids=["crest", "toe"])
def test_a_sliver_at_the_edge_of_a_load_is_not_the_slopes_failure(crossfall, x):
    top = [[0, -10 * crossfall], [10, 0], [25, 6], [55, 6 + 30 * crossfall]]
    road = ROAD | {"layer": [ROAD["layer"][0] | {"top": top}], "load": [{"x": x, "pressure": 20}]}
    found = gf.slope.analyse(road)
    assert found.factor_of_safety == approx(math.tan(math.radians(36)) / 0.4, rel=3e-3) and found.bearing_factor > 1.3


def test_a_bearing_failure_is_stated_apart():
    assert gf.slope.analyse(FAULTS / "crane.toml").factor_of_safety > 1.3
    clay = {"top": [[0, 0], [10, 0], [25, 3], [90, 3]], "unit_weight": 18, "cohesion": 30, "friction_angle": 0}
    found = gf.slope.analyse({"base": -2, "layer": [clay], "load": [{"x": [70, 72], "pressure": 200}]})
    assert found.meets_target and found.bearing_factor == approx(5.52 * 30 / 200, rel=0.02)
    assert "weak_bearing" in codes(found) and "bearing failure" in " ".join(found.summary())


def test_the_report_prints_inputs_as_typed():
    page = render_page(gf.slope.analyse(scaled(CUT, 1, (500_000.25, 1250.4))), []).decode()
    assert all(f">{number}<" in page for number in ("1248.4", "1248", "1249.9", "1244.4", "500042.25"))
    assert show_column("any", [1250.45, 7.0]) == ["1250.45", "7"]
    assert show_column("any", [1250.45, 1 / 3]) == ["1250", "0.3333"]


def test_a_slope_typed_as_a_ratio(cli):
    words = [word for key, value in ACADS.items() for word in (f"--{key.replace('_', '-')}", value)]
    assert "is 0.985 by" in cli("slope", *words, "--slope-angle", "1V:2H").stdout
    with pytest.raises(gf.InputError, match="1V:2H"):
        gf.slope.assess(**ACADS, slope_angle="1:2")
    assert gf.slope.bishop(**ACADS, slope_angle="2H:1V").factor_of_safety == approx(0.985, abs=1e-3)
    assert gf.slope.audit(pd.DataFrame([ACADS | {"坡比": "1:2"}])).table.bishop[0] == approx(0.985, abs=1e-3)


def test_a_row_outside_the_assumptions_is_stopped_until_its_remedy_is_followed():
    table = pd.DataFrame([ACADS | {"slope_angle": 20, "Failure mode": mode} for mode in ("circular", "wedge")])
    result = gf.slope.audit(table)
    assert result.table.bishop.isna().tolist() == [False, True] and "slides on a circle" in result.table.not_analysed[1]
    assert gf.slope.audit(table, ignore=["failure_mode"]).table.bishop.notna().all()


def test_the_remedies_for_a_loaded_edge_work():
    at_the_edge = ROAD | {"load": [{"x": [25, 40], "pressure": 20}]}
    assert "loaded_edge" in codes(gf.slope.analyse(at_the_edge))
    for remedy in (ROAD, at_the_edge | {"limits": {"least_depth": 1}}):
        found = gf.slope.analyse(remedy)
        assert found.meets_target and "loaded_edge" not in codes(found)
