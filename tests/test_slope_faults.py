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
    found = gf.slope.analyse({"base": -2, "layer": [clay], "load": [{"x": [70, 72], "pressure": 200}]}, "bishop")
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


def test_a_bearing_failure_beside_a_slope_is_searched_with_every_shape():
    found = gf.slope.analyse(FAULTS / "distant_load.toml")
    assert found.bearing_factor == approx(1.185, abs=2e-3)
    assert "the load from x = 85 to 89 " in " ".join(map(str, found.findings))


def test_a_footing_on_a_slight_fall_is_one_bearing_failure():
    found = gf.slope.analyse(FAULTS / "slight_fall.toml")
    assert found.factor_of_safety == found.bearing_factor == approx(0.87, abs=0.01) and found.bearing is None
    with pytest.raises(gf.InputError, match="not on a face"):
        gf.slope.analyse(FAULTS / "slight_fall.toml", steepest=True)


@pytest.mark.parametrize("method", ["spencer", "morgenstern-price"])
@pytest.mark.parametrize(("cohesion", "friction", "wedge"), [(70, 30, 1.456), (20, 25, 0.578)])
def test_a_sliver_does_not_take_the_thrust_of_a_flooded_crack(method, cohesion, friction, wedge):
    section = tomllib.loads((FAULTS / "flooded_crack.toml").read_text("utf-8"))
    section["layer"][1] |= {"cohesion": cohesion, "friction_angle": friction}
    assert 0.975 * wedge < gf.slope.analyse(section, method).factor_of_safety <= wedge


def test_the_steepest_cut_names_the_other_face_that_misses():
    found = gf.slope.analyse(FAULTS / "two_faces.toml", target=1.4, steepest=True)
    assert found.steepest_face.angle == approx(30.2, abs=0.2) and found.to_dict()["other_face_misses"]
    assert "the face from x = 20 to 32.5 has a factor of 1.3" in " ".join(found.summary())


def test_notes_that_deny_an_assumption_stop_their_rows():
    outside = ["weak bentonite seam at 4 m", "clay seam", "fill over soft clay", "cracks at crest", "spring at toe"]
    outside += ["existing slip surface", "two benches", "house near the crest"]
    outside += ["上部填土，下部淤泥", "坡顶有裂缝", "坡脚渗水", "地下水位高", "坡顶有建筑物", "老滑坡"]
    inside = ["no weak seam", "no tension crack", "Bench 3", "cut in spring", "无软弱夹层", "坡顶无建筑物", "二级边坡"]
    table = pd.DataFrame([ACADS | {"slope_angle": 20, "Notes": note} for note in outside + inside])
    result = gf.slope.audit(table)
    assert table.Notes[result.table.bishop.notna()].tolist() == inside
    assert any("could not interpret" in str(own) and "'Bench 3'" in str(own) for own in result.findings)


def test_an_angle_that_may_be_a_ratio_and_a_height_with_no_limit():
    result = gf.slope.assess(**ACADS, slope_angle=1.5)
    assert "1V:1.5H" in str(result.findings[0]) and result.table.greatest_height_m[0] == math.inf
    assert result.table.any_height[0] and not gf.slope.assess(**ACADS, slope_angle="1V:20H").findings
