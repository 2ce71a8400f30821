"""What must hold of every slope, on random sections and uniform slopes with random options."""

import json
import math
import re
from dataclasses import replace
from html import unescape

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from sections.generated import random_section, rock_face, scaled
from typer.testing import CliRunner

import groundfit as gf
from groundfit.cli.commands import build_commands
from groundfit.engineering.slope.parameters import parameters_of
from groundfit.engineering.slope.profile import mirrored, soils_of
from groundfit.engineering.slope.section import Load
from groundfit.engineering.slope.uniform_section import as_section
from groundfit.report.figures.slope import slip_surface
from groundfit.report.page import render_page
from groundfit.report.sheets import to_workbook

SEARCH = 0.01  # two searches of like sections may end this far apart
MARGIN = 0.03  # another method's or shape's slide governs only if it is this much lower, so a factor can jump by it
CHOICES = [
    {},
    {},
    {"method": "bishop"},
    {"method": "morgenstern-price"},
    {"surface": "circle"},
]


def drawn(seed):
    """A section's content, options for its analysis, and a generator for further draws."""
    rng = np.random.default_rng([seed, 1])
    content = rock_face(seed)[0] if rng.random() < 0.25 else random_section(seed)
    section = gf.slope.read_section(content)
    if rng.random() < 0.3:  # a load anywhere, even on the face or at the toe
        start = rng.uniform(*section.ground[[0, -1], 0] * 0.7)
        content["load"].append({"x": [start, start + rng.uniform(2, 15)], "pressure": rng.uniform(5, 100)})
    return content, CHOICES[rng.integers(len(CHOICES))], rng


def factor(section, **options):
    return gf.slope.analyse(section, **options).factor_of_safety


def given_factor(section, points):
    """Infinite for a surface that the search of shapes would not admit."""
    try:
        found = gf.slope.analyse(section, surface={"points": points})
    except gf.InputError:
        return math.inf
    return found.factor_of_safety if found.slide.solution.ratio >= 0 else math.inf


def command(*words):
    return CliRunner().invoke(build_commands(), ["slope", *map(str, words)], catch_exceptions=False).stdout


def as_words(options):
    return [word for key, value in options.items() for word in (f"--{key.replace('_', '-')}", value)]


@pytest.mark.seeds(3)
def test_a_mirror_image_or_survey_coordinates_change_nothing(seed):
    content, options, rng = drawn(seed)
    found = gf.slope.analyse(content, **options)
    moved = scaled(content, 1, rng.uniform((-6e5, -500), (6e5, 4500)).round(1))
    for other in (mirrored(found.section), moved):
        again = gf.slope.analyse(other, **options)
        assert again.factor_of_safety == approx(found.factor_of_safety, rel=SEARCH)
        assert (again.bearing_factor or 0) == approx(found.bearing_factor or 0, rel=MARGIN)


@pytest.mark.seeds(2)
def test_every_format_and_output_gives_one_number(seed, tmp_path):
    content, options, rng = drawn(seed)
    section = gf.slope.read_section(scaled(content, 1, (0, rng.uniform(0, 3000))))
    found = gf.slope.analyse(section, **options)
    (tmp_path / "a.toml").write_text(section.to_toml())
    (tmp_path / "a.xlsx").write_bytes(to_workbook(gf.slope.section_to_tables(section)))
    answer = json.loads(command(tmp_path / "a.toml", *as_words(options), "--json", "--out", tmp_path, "--no-report"))
    assert answer["factor_of_safety"] == found.factor_of_safety
    for name in ("a.xlsx", "results.xlsx"):
        assert factor(tmp_path / name, **options) == approx(found.factor_of_safety, rel=SEARCH)
    headline = pd.read_excel(tmp_path / "results.xlsx").iloc[0, 0]
    for text in (answer["summary"][0], headline, slip_surface(found).axes[0].get_title("left")):
        assert f"{found.factor_of_safety:.3f}" in text
    assert factor(section, method=answer["method"], surface=answer["surface"]) == approx(
        found.factor_of_safety, rel=3e-3
    )
    assert "The method assumes" in answer["summary"][-1]


@pytest.mark.seeds(3)
def test_the_report_prints_every_input(seed):
    content, options, rng = drawn(seed)
    found = gf.slope.analyse(scaled(content, 1, rng.uniform(0, (6e5, 3000))), **options)
    cells = np.array(re.findall(r">(-?[\d.]+(?:e-?\d+)?)</td>", unescape(render_page(found, []).decode())), float)
    for table in gf.slope.section_to_tables(found.section).values():
        for value in table.to_numpy().ravel():
            if isinstance(value, float) and math.isfinite(value):
                assert np.isclose(cells, value, rtol=1e-10, atol=0).any()


@pytest.mark.seeds(2)
def test_other_units_change_nothing(seed):
    content, options, _ = drawn(seed)
    section = gf.slope.read_section(content)
    tables = gf.slope.section_to_tables(section)
    for name, frame in tables.items():
        for old, new, size in (("(m)", "(ft)", 0.3048), ("(kPa)", "(MPa)", 1000)):
            for header in [header for header in frame if header.endswith(old)]:
                frame = frame.assign(**{header: frame[header] / size}).rename(
                    columns={header: header.replace(old, new)}
                )
        tables[name] = frame
    converted = gf.slope.section_from_tables(tables)
    assert factor(converted, **options) == approx(factor(section, **options), rel=SEARCH)


@pytest.mark.seeds(6)
def test_the_search_is_no_worse_than_a_plane_along_a_seam(seed):
    content, plane = rock_face(seed)
    options = CHOICES[seed % len(CHOICES)]
    section = gf.slope.read_section(content)
    found = gf.slope.analyse(mirrored(section) if seed % 2 else section, **options)
    allowed = MARGIN if found.critical.prefers_circles else 0.003
    assert (1 - allowed) * found.factor_of_safety <= given_factor(section, plane)


@pytest.mark.seeds(6)
def test_the_search_is_no_worse_than_a_block_on_a_seam_that_stops_short_of_the_crest(seed):
    content, plane = rock_face(seed)
    rng = np.random.default_rng([seed, 2])
    share, (right, height) = rng.uniform(0.3, 0.8), content["layer"][0]["top"][-1]
    content["layer"][0]["cohesion"] *= 0.3
    for layer in content["layer"][1:]:
        start, end = np.array(layer["top"][2:4])
        x, y = start + share * (end - start)
        layer["top"][3:] = [[x, y], [right, y]]
    found = gf.slope.analyse(content)
    along = np.subtract(plane[1], plane[0])
    dip = math.atan2(along[1], along[0])
    for _ in range(10):
        x, y = plane[0] + rng.uniform(0.3, 0.98) * share * along
        back = rng.uniform(dip, dip + math.radians(40))
        if back < math.radians(80):
            block = [plane[0], [x, y], [x + (height - y) / math.tan(back), height]]
            assert found.upper_bound or (1 - MARGIN) * found.factor_of_safety <= given_factor(content, block)


@pytest.mark.seeds(4)
def test_the_search_is_no_worse_than_random_wedges(seed):
    """From one point of the ground to another, straight or with a run along a layer's top."""
    content, _, rng = drawn(seed)
    section = gf.slope.read_section(content)
    found = gf.slope.analyse(section)
    ends = found.slide.outline[[0, -1], 0]
    for _ in range(40):
        x = np.sort(ends + rng.normal(0, 0.3 * max(np.ptp(ends), section.height), 2))
        points = np.column_stack([x, np.interp(x, *section.ground.T)])
        if np.ptp(points[:, 1]) < 0.1 * section.height:  # it could be a bearing failure
            continue
        top = np.array(section.layers[rng.integers(len(section.layers))].top)
        inner = x[0] + np.ptp(x) * rng.uniform((0.1, 0.6), (0.3, 0.8))
        along = np.column_stack([inner, np.interp(inner, *top.T) + 1e-4 * section.height])
        for surface in (points, np.vstack([points[0], along, points[1]])):
            bends = np.degrees(np.diff(np.arctan2(*np.diff(surface, axis=0).T[::-1])))
            if ((bends >= 0) & (bends < 45)).all():  # sharper ones would lock
                wedge = given_factor(section, surface.tolist())
                assert found.upper_bound or (1 - SEARCH) * found.factor_of_safety <= wedge


@pytest.mark.seeds(3)
def test_more_load_water_or_shaking_and_less_strength_never_raise_the_factor(seed):
    content, options, rng = drawn(seed)
    section = gf.slope.read_section(content)
    found = gf.slope.analyse(section, **options)
    entry = found.slide.outline[-1, 0]
    span = sorted((entry, entry - 0.05 * np.ptp(found.slide.outline[:, 0]) * found.slide.direction))
    index = rng.integers(len(section.layers))
    layer = section.layers[index]
    changed = [replace(layer, cohesion=0.7 * layer.cohesion, friction_angle=0.8 * layer.friction_angle)]
    if not section.water:
        changed.append(replace(layer, ru=(layer.ru or 0) + 0.1))
    worse = [replace(section, layers=(*section.layers[:index], new, *section.layers[index + 1 :])) for new in changed]
    worse.append(replace(section, seismic=section.seismic + rng.uniform(0.01, 0.1)))
    if found.factor_of_safety > 1 and found.slide.slices["sine"][-1] > 0.7:  # a load drives only a steep base
        worse.append(replace(section, loads=(*section.loads, Load(tuple(span), (30.0, 30.0)))))
    for other in worse:
        again = gf.slope.analyse(other, **options)
        assert again.upper_bound or (1 - MARGIN - SEARCH) * again.factor_of_safety <= found.factor_of_safety


@pytest.mark.seeds(2)
def test_the_steepest_cut_passes_and_agrees_with_the_verdict(seed):
    content, options, rng = drawn(seed)
    target = factor(content, **options) * rng.uniform(0.85, 1.2)
    found = gf.slope.analyse(content, **options, target=target, steepest=True)
    face = found.steepest_face
    if face.angle is None:
        assert not found.meets_target
        return
    cut = gf.slope.analyse(face.section.to_dict(), **options, target=target)
    assert bool(cut.meets_target) == (face.other is None)
    assert face.other is None or cut.factor_of_safety == approx(face.other.factor, rel=SEARCH)
    assert face.angle >= face.present_angle - 0.11 if found.meets_target else face.angle <= face.present_angle


@pytest.mark.seeds(2)
def test_each_face_of_an_embankment_is_cut_in_turn(seed):
    rng = np.random.default_rng([seed, 3])
    height, (left, right) = rng.uniform(4, 15), rng.uniform(1.2, 2, 2)
    x = np.cumsum([0, 3, left, rng.uniform(2, 4), right, 3]) * height
    top = np.column_stack([x, np.array([0, 0, 1, 1, 0, 0]) * height]).tolist()
    soil = {"top": top, "unit_weight": 20, "cohesion": rng.uniform(0.2, 1) * height, "friction_angle": 28}
    content, options = {"base": -0.5 * height, "layer": [soil]}, CHOICES[rng.integers(len(CHOICES))]
    options = options | {"target": 1.6 * factor(content, **options), "steepest": True}
    first = gf.slope.analyse(content, **options).steepest_face
    assert [first.other.toe, first.other.crest] == approx(x[[4, 3]] if left < right else x[[1, 2]])
    second = gf.slope.analyse(first.section, **options).steepest_face
    assert second.other is None and second.angle == approx(first.angle, abs=0.3)


def test_a_face_that_only_just_passes_does_not_flatten_the_other():
    test_each_face_of_an_embankment_is_cut_in_turn(13014)


@pytest.mark.seeds(3)
def test_a_distant_slope_or_a_slight_fall_does_not_change_the_bearing_factor(seed):
    rng = np.random.default_rng([seed, 4])
    height, width, options = rng.uniform(2, 40), rng.uniform(1, 8), CHOICES[rng.integers(len(CHOICES))]
    cohesion, friction = [(rng.uniform(15, 60), 0), (0, rng.uniform(28, 38)), rng.uniform(5, 30, 2)][seed % 3]
    soil = {"unit_weight": 18, "cohesion": cohesion, "friction_angle": friction}
    start = 5 * height + 8 * width
    load, end = {"x": [start, start + width], "pressure": rng.uniform(50, 300)}, start + 9 * width

    def bearing(top):
        section = {"base": -height - 3 * width, "layer": [soil | {"top": top}], "load": [load]}
        return gf.slope.analyse(section, **options).bearing_factor

    level = bearing([[0, 0], [end, 0]])
    assert bearing([[-2 * height, -height], [0, -height], [2 * height, 0], [end, 0]]) == approx(level, rel=SEARCH)
    assert bearing([[0, -0.001 * end], [end, 0]]) == approx(level, rel=MARGIN)


@pytest.mark.seeds(3)
def test_the_methods_agree_on_a_seam_with_a_flooded_crack(seed):
    """The slide is nearly a rigid wedge, so no choice of interslice forces may move its factor far."""
    content, plane = rock_face(seed)
    depth = np.random.default_rng([seed, 5]).uniform(0.1, 0.4) * (plane[1][1] - plane[0][1])
    content |= {"crack": {"depth": depth, "water": depth}}
    found = gf.slope.analyse(content)
    other = gf.slope.analyse(content, "morgenstern-price")
    spencer, price = (max(own.factor_of_safety, 0.5) for own in (found, other))  # far below 1, the water lifts it off
    assert found.upper_bound or other.upper_bound or spencer == approx(price, rel=MARGIN)


@pytest.mark.parametrize("once_missed", [9511, 12016])
def test_neither_method_misses_a_wedge_behind_a_flooded_crack(once_missed):
    test_the_methods_agree_on_a_seam_with_a_flooded_crack(once_missed)


@pytest.mark.seeds(1)
def test_the_yield_coefficient_and_back_analysis_give_one(seed):
    content, options, rng = drawn(seed)
    layer = content["layer"][rng.integers(len(content["layer"]))]
    found = gf.slope.analyse(content, **options, yield_seismic=True, back_analyse=layer["name"])
    shaking = found.section.seismic
    assert (found.yield_seismic > shaking) == (found.factor_of_safety > 1)
    typed = [content | {"seismic": found.yield_seismic}] if 0 < found.yield_seismic < 1 else []
    back = found.back_analysis
    strengths = [(back.cohesion, layer["friction_angle"]), (layer["cohesion"], back.friction_angle), *back.pairs[:2]]
    for cohesion, angle in strengths:
        if cohesion is not None and angle is not None:
            changed = layer | {"cohesion": cohesion, "friction_angle": angle}
            typed.append(content | {"layer": [changed if own is layer else own for own in content["layer"]]})
    for section in typed:
        again = gf.slope.analyse(section, **options)
        assert again.upper_bound or again.factor_of_safety == approx(1, abs=MARGIN + SEARCH)


@pytest.mark.seeds(3)
def test_a_draw_and_a_sampled_case_have_the_factor_of_their_own_section(seed):
    content, options, rng = drawn(seed)
    found = gf.slope.analyse(content, **options)
    assert found.critical.with_soils(soils_of(found.section)) == approx(found.factor_of_safety, rel=MARGIN + SEARCH)
    strengths = [own for own in parameters_of(found.section) if own.kind in ("cohesion", "friction_angle")]
    varied = [own for own in strengths if own.value(found.section)]
    ranges = {own.name: (0.6 * own.value(found.section), 1.3 * own.value(found.section)) for own in varied}
    *values, sampled = gf.slope.sample(content, 1, ranges, **options, seed=int(rng.integers(99))).iloc[0]
    changed = found.section
    for parameter, value in zip(varied, values):
        changed = parameter.set(changed, value)
    assert sampled == factor(changed, **options)
    draw = found.critical.with_soils(soils_of(changed))
    assert (1 - MARGIN - SEARCH) * draw <= sampled or gf.slope.analyse(changed, **options).upper_bound


def uniform_slope(rng):
    case = {
        "unit_weight": rng.uniform(16, 24),
        "cohesion": rng.choice([0, rng.uniform(0.5, 5), rng.uniform(5, 60)], p=[0.1, 0.3, 0.6]),
        "friction_angle": rng.uniform(5, 40),
        "slope_angle": rng.uniform(12, 70),
        "height": np.exp(rng.uniform(0.7, 4.5)),
    }
    extras = {"seismic": (0.02, 0.2), "surcharge": (5, 250), "base_depth": (0, 20)}
    extras |= {"ru": (0, 0.35)} if rng.random() < 0.5 else {"water_depth": (1, 15)}
    case |= {key: rng.uniform(*span) for key, span in extras.items() if rng.random() < 0.45}
    return {"ru": 0.0} | {key: round(float(value), 2) for key, value in case.items()}


def row_of(case, target=1.3):
    return gf.slope.audit(pd.DataFrame([case]), target).table.iloc[0]


def least_of(case):
    """The factor or its bound, and whether it is only a bound."""
    row = row_of(case)
    return (row.at_most, True) if "at_most" in row else (row.bishop, False)


@pytest.mark.seeds(3)
def test_a_uniform_slopes_advice_passes_and_agrees_with_its_verdict(seed):
    rng = np.random.default_rng(seed)
    case, target = uniform_slope(rng), rng.choice([1.1, 1.3, 1.5])
    row = gf.slope.assess(target, **case).table.iloc[0]
    assert row_of(case, target).meets_target == row.meets_target
    for key, limit in (("slope_angle", row.steepest_angle_deg), ("height", row.greatest_height_m)):
        assert (limit is not None and limit >= case[key]) == bool(row.meets_target)
        if limit is not None:
            assert row_of(case | {key: min(limit, 1e4)}, target).meets_target


@pytest.mark.seeds(4)
def test_a_higher_steeper_wetter_or_more_loaded_uniform_slope_is_never_safer(seed):
    case = uniform_slope(np.random.default_rng(seed))
    own, _ = least_of(case)
    worse = [{"slope_angle": case["slope_angle"] + 5}, {"seismic": case.get("seismic", 0) + 0.05}]
    if "water_depth" in case:
        worse.append({"water_depth": 0.7 * case["water_depth"]})
    else:
        worse.append({"ru": case["ru"] + 0.05})
    if own > 1:  # a failing slope may gain friction from a load, and a low one feels the load most
        worse.append({"surcharge": case.get("surcharge", 0) + 30})
    if case["height"] * case["unit_weight"] > case.get("surcharge", 0):
        worse.append({"height": 3 * case["height"]})
    for change in worse:
        other, is_bound = least_of(case | change)
        assert is_bound or (1 - SEARCH) * other <= max(own, 0.0005), change  # less than that is shown as 0.000


@pytest.mark.seeds(6)
def test_a_uniform_slope_is_the_same_as_a_section_with_other_sides(seed):
    case = uniform_slope(np.random.default_rng(seed)) | {"base_depth": 4}
    content = as_section(case).to_dict() | {"load": []}
    for line in (content["layer"][0]["top"], content.get("water")):
        if line:
            line[0][0], line[-1][0] = 0.8 * line[0][0], 1.3 * line[-1][0]
    if "surcharge" in case:
        content["load"] = [{"x": [x for x, _ in content["layer"][0]["top"][2:]], "pressure": case["surcharge"]}]
    own, is_bound = least_of(case)
    found = gf.slope.analyse(mirrored(gf.slope.read_section(content)), "bishop")
    assert is_bound or found.upper_bound or found.factor_of_safety == approx(own, rel=SEARCH, abs=0.005)


@pytest.mark.seeds(3)
def test_every_row_of_a_table_is_accounted_for_in_any_order(seed):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame([{"name": f"S{i}"} | uniform_slope(rng) for i in range(6)]).assign(notes="")
    spoilt = [("friction_angle", 95), ("height", "n/a"), ("slope_angle", "1:2"), ("notes", "soil nailed")]
    column, cell = spoilt[rng.integers(len(spoilt))]
    table = table.astype({column: object})
    table.loc[2, column] = cell
    result = gf.slope.audit(table)
    rows = result.table.set_index("name")
    assert list(rows.index) == list(table.name) and rows.not_analysed["S2"] and pd.isna(rows.meets_target["S2"])
    summary = " ".join(result.summary())
    assert summary.startswith(f"{rows.meets_target.eq(True).sum()} of ") and "The method assumes" in summary
    assert all((name in summary) != (verdict is True) for name, verdict in rows.meets_target.items())
    shuffled = gf.slope.audit(table.sample(frac=1, random_state=seed).iloc[:, rng.permutation(table.shape[1])]).table
    assert shuffled.set_index("name").bishop[rows.index].tolist() == approx(rows.bishop.tolist(), nan_ok=True)
