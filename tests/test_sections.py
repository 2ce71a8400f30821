import csv
import json
import math
import tomllib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from conftest import codes
from pytest import approx
from sections.generated import KINDS, random_section, scaled
from typer.testing import CliRunner

import groundfit as gf
from groundfit.cli.commands import build_commands
from groundfit.engineering.slope.compiled.circles import circle_factors
from groundfit.engineering.slope.compiled.records import BISHOP, Rules
from groundfit.engineering.slope.profile import mirrored, soils_of
from groundfit.report.sheets import to_workbook

FOLDER = Path(__file__).with_name("sections")
PUBLISHED = [
    case
    for name in ("expected.csv", "further.csv")
    for case in csv.DictReader((FOLDER / name).read_text("utf-8").splitlines())
]
SOIL = {
    "name": "soil",
    "top": [[0, 0], [30, 0], [50, 10], [90, 10]],
    "unit_weight": 20,
    "cohesion": 10,
    "friction_angle": 25,
}
WALL = [[0, 0], [20, 0], [20, 6], [50, 6]]


def slope(soil=(), **others):
    return {"base": -10, "layer": [SOIL | dict(soil)]} | others


def factor(section, method="spencer", surface="circle"):
    return gf.slope.analyse(section, method, surface).factor_of_safety


def published(name):
    return tomllib.loads((FOLDER / f"{name}.toml").read_text("utf-8"))


@pytest.mark.parametrize("case", PUBLISHED, ids=lambda case: f"{case['case']}-{case['method']}-{case['surface'][:3]}")
def test_published_factors(case):
    found = gf.slope.analyse(FOLDER / f"{case['case']}.toml", case["method"], case["surface"])
    ratio = (found.circle_factor if case["surface"] == "circle" else found.factor_of_safety) / float(case["published"])
    if case["surface"] == "circle":  # of these, only Chen and Shao's section has a seam that circles escape
        assert found.slide.is_circle == (case["case"] != "chen_shao_1988")
    assert (0.97 if case["surface"] == "any" else 0.99) < ratio < 1.01


@pytest.mark.parametrize("method", ["spencer", "morgenstern-price"])
def test_a_planar_wedge_with_a_flooded_crack_an_earthquake_and_a_load(method):
    section = slope(
        {"top": WALL}, crack={"depth": 2, "water": 1.5}, seismic=0.1, load=[{"x": [21, 23], "pressure": 15}]
    )
    weight, angle = 20 * (6 + 2) / 2 * 5, math.atan2(4, 5)
    down, out = weight + 30, 0.1 * weight + 9.81 * 1.5**2 / 2
    normal, driving = down * math.cos(angle) - out * math.sin(angle), down * math.sin(angle) + out * math.cos(angle)
    expected = (10 * math.hypot(4, 5) + normal * math.tan(math.radians(25))) / driving
    assert factor(section, method, {"points": [[20, 0], [27.5, 6]]}) == approx(expected, rel=1e-3)


@pytest.mark.parametrize("top", [SOIL["top"], WALL, [[0, 0], [20, 0], [26, 3], [26, 6], [50, 8]]])
def test_a_drowned_slope_is_a_dry_one_with_buoyant_weight(top):
    drowned = slope({"top": top}, water=[[0, 25], [90, 25]])
    assert factor(drowned, "bishop") == approx(factor(slope({"top": top, "unit_weight": 10.19}), "bishop"), rel=3e-3)


def test_closed_forms():
    sand = gf.slope.analyse(slope({"cohesion": 0}), surface="any")
    assert sand.factor_of_safety == approx(2 * math.tan(math.radians(25)), rel=2e-3)
    assert factor(slope({"top": WALL, "friction_angle": 0}), "bishop") == approx(3.83 * 10 / 120, rel=3e-3)
    footing = slope({"top": [[0, 0], [40, 0]], "friction_angle": 0}, load=[{"x": [18, 22], "pressure": 40}])
    assert factor(footing, "bishop") == approx(5.52 * 10 / 40, rel=0.01)
    assert 0.88 < factor(footing, surface="any") / ((2 + math.pi) * 10 / 40) < 1.02  # Prandtl


@pytest.mark.parametrize("method", ["spencer", "morgenstern-price"])
def test_a_checker_can_balance_the_slices(method):
    result = gf.slope.analyse(FOLDER / "usace_4_2.toml", method, {"circle": [-31.09, 49.682, 52.73]})
    rows = result.slices
    angle = np.radians(rows.base_angle_deg)
    length = rows.width_m / np.cos(angle)
    normal = (rows.effective_normal_kpa + rows.pore_pressure_kpa) * length
    shear = rows.shear_strength_kpa * length / result.factor_of_safety
    upward = normal * np.cos(angle) + shear * np.sin(angle) - rows.weight_kn_m - rows.top_load_kn_m
    inward = shear * np.cos(angle) - normal * np.sin(angle) - rows.horizontal_load_kn_m
    assert upward.cumsum().tolist() == approx(rows.interslice_shear_kn_m.tolist(), abs=0.01)
    assert inward.cumsum().tolist() == approx(rows.interslice_normal_kn_m.tolist(), abs=0.01)


@pytest.mark.parametrize("seed", range(len(KINDS)), ids=KINDS)
def test_mirroring_scaling_and_giving_the_surface_back(seed):
    section = random_section(seed)
    found = gf.slope.analyse(section, surface="any")
    assert factor(mirrored(found.section), surface="any") == approx(found.factor_of_safety, rel=1e-3)
    assert factor(scaled(section, 3.7), surface="any") == approx(found.factor_of_safety, rel=5e-3)
    assert factor(section, surface=json.dumps(found.surface)) == approx(found.factor_of_safety, rel=1e-3)


@pytest.mark.parametrize("seed", range(100, 100 + len(KINDS)))
def test_no_random_circle_is_lower_than_the_search(seed):
    found = gf.slope.analyse(random_section(seed), "bishop")
    for face in found.critical.faces:
        length = face.profile.path[-1, 0]
        trials = np.random.default_rng(0).uniform(0, (length, length, 1, 0), (20_000, 4))
        factors = np.empty(len(trials))
        circle_factors(face.profile, Rules(BISHOP, 30), trials, factors)
        assert found.factor_of_safety < 1.003 * factors.min()


def test_a_seam_of_two_centimetres_is_found():
    seam, rock = [[0, -4], [90, 2]], [[0, -4.02], [90, 1.98]]
    layers = [SOIL, SOIL | {"name": "seam", "top": seam, "cohesion": 0, "friction_angle": 8}]
    section = slope(layer=[*layers, SOIL | {"name": "rock", "top": rock, "cohesion": 500}])
    by_hand = factor(section, surface={"points": [[26, 0], [30, -2.01], [46, -0.943], [55, 10]]})
    found = gf.slope.analyse(section, surface="any")
    assert 0.9 * by_hand < found.factor_of_safety <= by_hand < 0.8 * found.circle_factor
    assert found.slices.groupby("layer").width_m.sum()["seam"] > 10


@pytest.mark.parametrize("surface", ["circle", "any"])
def test_limits_are_kept(surface):
    limits = {"entry": [68, 75], "exit": [10, 25], "least_depth": 14}
    found = gf.slope.analyse(slope(limits=limits), surface=surface)
    (exit_x, _), (entry_x, _) = found.slide.outline[[0, -1]].round(6)
    assert 10 <= exit_x <= 25 and 68 <= entry_x <= 75 and found.slide.depth > 13.8
    assert "at_a_limit" in codes(found)


def test_a_circle_that_only_bishop_can_solve_decides_the_verdict():
    found = gf.slope.analyse(random_section(298), surface="circle", target=1.1)
    assert (
        found.circle_factor > 1.1 > found.factor_of_safety
        and found.meets_target is False
        and "lower_by_bishop" in codes(found)
    )


def test_a_section_that_is_too_narrow_says_so():
    assert "at_the_edge" in codes(
        gf.slope.analyse(slope({"top": [[28, 0], [30, 0], [50, 10], [51, 10]], "friction_angle": 0}))
    )


@pytest.mark.parametrize(
    ("surface", "code"),
    [
        ({"circle": [40, 60, 5]}, "surface_misses"),
        ({"circle": [40, 15, 30]}, "surface_below_base"),
        ({"circle": [42, 8, 12]}, "surface_overhangs"),
        ({"points": [[30, 0], [40, -2], [50, 4]]}, "surface_misses"),
        ({"points": [[30, 0], [31, -9], [55, 10]]}, "inadmissible"),
        ("wedge", "unknown_surface"),
    ],
)
def test_surfaces_that_have_no_factor(surface, code):
    with pytest.raises(gf.InputError) as caught:
        factor(slope(), surface=surface)
    assert caught.value.code == code


@pytest.mark.parametrize(
    ("section", "words"),
    [
        (slope(water=[[10, 0], [90, 5]]), "water line runs from x = 10"),
        (slope({"unit_weight": 1.9}), "layer 'soil': unit_weight is 1.9, which looks like t/m3"),
        (slope({"unit_weight": 120}), "lb/ft3"),
        (slope({"cohesoin": 1}), "Did you mean 'cohesion'"),
        (slope({"top": [[0, 0], [30, 0], [28, 5], [90, 5]]}), "turns back from x = 30"),
        (slope({"top": [[0, 0], [30e3, 0], [50e3, 10e3]]}), "millimetres"),
        (slope(seismic=15), "seismic"),
        (slope(base=12), "not below the ground"),
        (slope(layer=[SOIL | {"name": "clay", "top": [[0, -3], [90, -3]]}, SOIL]), "'clay' is nowhere"),
        (slope(layer=[SOIL, SOIL | {"name": "far", "top": [[95, 3], [99, 3]]}]), "between x = 90 and x = 95"),
        (slope(load=[{"x": [100, 110], "pressure": 5}]), "load 1"),
        (slope({"top": [[0, 0], [90, 0]]}), "nothing drives"),
    ],
)
def test_mistakes_are_named(section, words):
    with pytest.raises(gf.InputError, match=words):
        factor(section)


def test_crossed_layers_and_odd_values_are_named():
    clay = SOIL | {"name": "clay", "top": [[0, -5], [90, -5]], "cohesion": 0.02, "friction_angle": 0.4}
    found = gf.slope.analyse(slope(layer=[SOIL, clay, SOIL | {"name": "sand", "top": [[0, -8], [90, -2]]}]))
    assert {"crossed_layers", "like_radians", "like_megapascals"} <= codes(found)
    assert "'sand' crosses above that of 'clay' between x = 45 and 90" in str(found.findings[0])


def test_a_section_survives_toml_tables_and_a_workbook(tmp_path):
    extras = {"title": "A-A", "crack": {"depth": 1, "water": 0.5}, "limits": {"exit": [20, 30], "least_depth": 2}}
    content = (
        published("duncan_wright_14_20b")
        | extras
        | {"load": [{"x": [2, 9], "pressure": [5, 9]}], "water": [[0, 9], [50, 8]]}
    )
    for section in map(gf.slope.read_section, (content, slope())):
        tables = gf.slope.section_to_tables(section)
        (tmp_path / "a.xlsx").write_bytes(to_workbook(tables))
        assert gf.slope.read_section(tomllib.loads(section.to_toml())) == section
        assert gf.slope.section_from_tables(tables) == section == gf.slope.read_section(tmp_path / "a.xlsx")


def test_tables_are_converted_and_checked():
    tables = gf.slope.section_to_tables(gf.slope.read_section(slope()))
    layers = pd.DataFrame(
        {"Name": ["Soil"], "Unit weight (pcf)": ["120"], "Cohesion (MPa)": [0.01], "Friction angle": [25]}
    )
    layer = gf.slope.section_from_tables(tables | {"layers": layers}).layers[0]
    assert (layer.unit_weight, layer.cohesion) == approx((18.85, 10), abs=0.01)
    for changed, words in (
        ({"layers": layers.assign(Suction=5.0)}, "layers: .*Suction"),
        ({"lines": tables["lines"].assign(line="sool")}, "lines: row 1: .*sool"),
        ({"lines": tables["lines"].assign(**{"y (m)": [0, "?x", 10, 10]})}, "lines: row 2"),
        ({"settings": pd.DataFrame({"setting": ["base (m)", "quake"], "value": [-10, 0.1]})}, "settings: .*quake"),
    ):
        with pytest.raises(gf.InputError, match=words):
            gf.slope.section_from_tables(tables | changed)


def test_the_probability_of_failure_of_undrained_clay_is_log_normal():
    section = slope({"cohesion": 42, "friction_angle": 0, "cohesion_sd": 10})
    found = gf.slope.analyse(section, "bishop", draws=200)
    spread = math.sqrt(math.log1p((10 / 42) ** 2))
    score = (math.log(found.factor_of_safety) - spread**2 / 2) / spread
    assert found.probability.failure_probability == approx(math.erfc(score / math.sqrt(2)) / 2, abs=0.006)


def test_a_draw_is_searched_as_well_as_a_section_of_its_own():
    section = published("acads_3")
    critical = gf.slope.analyse(section, surface="any").critical
    for friction in (5, 30):  # in the seam, and clear of it
        section["layer"][1] |= {"friction_angle": friction, "cohesion": friction}
        changed = gf.slope.read_section(section)
        assert critical.with_soils(soils_of(changed)) == approx(factor(changed, surface="any"), rel=0.01)


def test_each_threshold_gives_its_factor_when_analysed_again():
    found = gf.slope.analyse(
        slope(), surface="circle", target=1.4, sensitivity=True, yield_seismic=True, back_analyse="soil", steepest=True
    )
    assert factor(slope(seismic=found.yield_seismic)) == approx(1, abs=2e-3)
    assert len(found.back_analysis.pairs) == 6
    for cohesion, angle in [*found.back_analysis.pairs, (10, found.back_analysis.friction_angle)]:
        assert factor(slope({"cohesion": cohesion, "friction_angle": angle})) == approx(1, abs=2e-3)
    run = 10 / math.tan(math.radians(found.steepest_face.angle))
    assert 1.399 < factor(slope({"top": [[0, 0], [30, 0], [30 + run, 10], [90, 10]]})) < 1.41
    assert found.sensitivity[0].parameter.name == "soil.friction_angle"
    assert found.sensitivity[0].factor_at_low == approx(factor(slope({"friction_angle": 22.5})))


@pytest.mark.parametrize("seed", [1, 2, 3, 4, 6])
def test_a_face_that_misses_is_cut_back_and_keeps_its_height(seed):
    section = gf.slope.read_section(random_section(seed))
    target = 1.1 * factor(section)
    face = gf.slope.analyse(section, surface="circle", target=target, steepest=True).steepest_face
    assert face.angle < face.present_angle and face.section.height == approx(section.height)
    assert factor(face.section) >= 0.999 * target


def test_a_sample_holds_the_factor_of_each_case():
    cases = gf.slope.sample(slope(), 6, {"soil.cohesion": (5, 20), "seismic": (0, 0.2)}, surface="circle")
    assert list(cases) == ["soil.cohesion (kPa)", "seismic", "factor_of_safety"]
    cohesion, seismic, computed = cases.iloc[3]
    assert computed == approx(factor(slope({"cohesion": cohesion}, seismic=seismic)))
    with pytest.raises(gf.InputError, match="friction_angle"):
        gf.slope.sample(slope(), 6, {"friction_angle": (20, 95)})


def test_the_command(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(*words):
        return CliRunner().invoke(build_commands(), ["slope", *words], catch_exceptions=False).stdout

    run("--template", "cut.xlsx")
    answer = json.loads(run("cut.xlsx", "--json", "--out", "cut"))
    assert "points" in answer["surface"] and answer["factor_of_safety"] < answer["methods"][1]["factor_of_safety"]
    assert factor("cut/results.xlsx", surface="any") == approx(answer["factor_of_safety"])
    page = Path("cut/report.html").read_text("utf-8")
    assert all(words in page for words in ("weak seam", "Interslice shear force (kN/m)", "Checked by"))


def test_a_layer_drawn_on_through_the_face_is_refused():
    clay = SOIL | {"name": "clay", "top": [[0, 4], [90, 4]]}
    with pytest.raises(gf.InputError, match=r"'clay' crosses above .* 4 m between x = 0 and 38"):
        factor(slope(layer=[SOIL, clay]))
    for top in ([[0, 0], [30, 0], [38, 4], [90, 4]], [[0, 0], [30, 0], [37.9, 4], [90, 4]]):
        assert factor(slope(layer=[SOIL, clay | {"top": top}])) == approx(factor(slope()), rel=2e-3)


def test_a_base_above_the_toe_is_named():
    assert "base_above_toe" in codes(gf.slope.analyse(slope(base=3))) - codes(gf.slope.analyse(slope(base=0)))


@pytest.mark.parametrize("side", [[], [[52, -10]]])
def test_a_slide_cut_short_by_the_side_does_not_meet_the_target(side):
    clay = {"cohesion": 40, "friction_angle": 0}
    narrow = slope(clay | {"top": [[28, 0], [30, 0], [50, 10], [52, 10], *side]})
    found = gf.slope.analyse(narrow, surface="circle", target=1.4)
    true = factor(slope(clay))
    assert true < 1.4 < found.factor_of_safety and found.meets_target is None
    assert found.findings[-1].parameters["factor"] == approx(true, rel=2e-3)


def test_a_surface_on_the_foot_of_a_seam_does_not_meet_the_target():
    seam = SOIL | {"name": "seam", "top": [[0, -2], [90, -2]], "cohesion": 0, "friction_angle": 10}
    section = slope(layer=[SOIL, seam, SOIL | {"name": "rock", "top": [[0, -2.5], [90, -2.5]], "cohesion": 100}])
    on, inside = (
        gf.slope.analyse(section, surface={"points": [[25, 0], [30, y], [44, y], [55, 10]]}) for y in (-2.5, -2.4)
    )
    assert inside.factor_of_safety < 1.3 < on.factor_of_safety and on.meets_target is None
    assert "lower_if_raised" in codes(on) - codes(inside)


def test_a_draw_searches_the_far_face_when_that_can_govern():
    near = SOIL | {"top": [[0, 0], [30, 0], [50, 10], [90, 10], [130, 0], [160, 0]]}
    far = SOIL | {"name": "far", "top": [[80, 10], [90, 10], [130, 0], [160, 0]]}
    critical = gf.slope.analyse(slope(layer=[near, far]), surface="circle").critical
    for strength in (9, 1):
        drawn = gf.slope.read_section(slope(layer=[near, far | {"cohesion": strength, "friction_angle": 2 * strength}]))
        assert critical.with_soils(soils_of(drawn)) == approx(factor(drawn), rel=1e-3)


@pytest.mark.parametrize("method", ["spencer", "bishop"])
def test_circles_alone_do_not_pass_a_slope_that_slides_on_a_seam(method):
    def layer(top, cohesion, friction):
        return {"top": top, "unit_weight": 19, "cohesion": cohesion, "friction_angle": friction}

    ground = [[0, 0], [20, 0], [40, 10], [70, 10]]
    layers = [layer(ground, 15, 26), layer([[0, -2], [70, -0.5]], 5, 14), layer([[0, -2.4], [70, -0.9]], 0, 36)]
    section = {"base": -6, "layer": layers}
    least = gf.slope.analyse(section, surface="any").factor_of_safety
    circles = gf.slope.analyse(section, method, "circle", target=1.03 * least)
    assert circles.circle_factor > circles.target and circles.meets_target is False
    assert f"is {least:.3f} by Spencer's method, which does not meet" in circles.summary()[0]
    assert gf.slope.analyse(section, method, "circle", target=0.97 * least).meets_target
