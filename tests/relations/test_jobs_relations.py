"""What must always be true of pipeline and grout, on random tables and options."""

import json
import math
import re
from functools import partial

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import groundfit as gf
from groundfit.core.schema import round_down
from groundfit.engineering.pipeline.criteria import KEYS
from groundfit.messages import Voice, speaking

# For each column: headers that it may go by, each with the size of our unit in that header's.
PIPE_HEADERS = {
    "volume_fraction": {"Volume fraction (%)": 1, "体积分数": 1, "Cv (fraction)": 0.01},
    "slurry_density": {"Slurry density (t/m3)": 1, "料浆密度 (kg/m3)": 1000},
    "pipe_diameter": {"Pipe diameter (mm)": 1, "管径/m": 0.001, "Diameter (in)": 1 / 25.4},
    "deviation_rate": {"Deviation rate (%)": 1, "偏斜率": 1},
    "roughness": {"Roughness (µm)": 1, "粗糙度 (mm)": 0.001},
    "stowing_gradient": {"Stowing gradient": 1, "充填倍线": 1},
    "velocity_ratio": {"Velocity ratio": 1, "流速比": 1},
    "particle_size": {"Particle size (mm)": 1, "粒径 (µm)": 1000},
    "Line": {"Line": None, "管线": None},
}
ZONE_HEADERS = {
    "pressure": {"Pressure (MPa)": 1, "Pressure (kPa)": 1000, "Pressure bar": 10},
    "water_cement_ratio": {"Water cement ratio": 1},
    "grain": {"Grain (mm)": 1, "Grain (cm)": 0.1},
    "Hole": {"Hole": None, "孔号": None},
}
BAD_CELLS = ["", "?", "about 3", "1:0", "<5", "#REF!"]


def pick(rng, options):
    return list(options)[rng.integers(len(options))]


def restated(rng, table, headers, folder):
    """The same cases in another order, language, units and format, beside a zone that they share."""
    columns = {"Zone": "North"}
    for key, cells in table.items():
        header = pick(rng, headers[key])
        size = headers[key][header]
        columns[header] = cells if size is None else (cells * size).round(12)
    other = pd.DataFrame(columns).sample(frac=1, random_state=rng).sample(frac=1, axis=1, random_state=rng)
    path = folder / pick(rng, ["cases.csv", "cases.xlsx"])
    other.to_csv(path, index=False) if path.suffix == ".csv" else other.to_excel(path, index=False)
    return path


def spoiled(rng, table, keys, outside):
    """The table with one bad cell and one row outside the assumptions, and those rows' positions."""
    bad, out = rng.permutation(len(table))[:2]
    table = table.astype(object).assign(Notes="")
    table.loc[bad, pick(rng, keys)] = pick(rng, BAD_CELLS)
    table.loc[out, "Notes"] = pick(rng, outside)
    return table, bad, out


def in_chinese(job):
    with speaking(Voice(language="zh")):
        result = job()
        assert not re.search(r"\b(the|of|is|and)\b", " ".join([*result.summary(), *map(str, result.findings)]))
        return result


def numbers_by_name(table):
    return table.set_index("name").drop(columns="row").select_dtypes("number").sort_index()


def random_lines(rng, count):
    fraction = rng.integers(22, 68, count)
    columns = (
        fraction,
        (1 + fraction / 100 * rng.uniform(1, 2, count)).round(2),
        rng.choice([70, 80, 100, 125, 150, 180, 200, 250], count),
        rng.uniform(0.3, 6, count).round(1),
        rng.choice([50, 100, 200, 300, 450, 500, 550], count),
        rng.uniform(0.8, 9, count).round(1),
        rng.choice([0.7, 0.9, 1, 1.05, 1.2, 1.3, 1.5, 1.7, 2.5], count),
        rng.choice([0.05, 0.2, 0.3, 0.5, 0.7, 2.6], count),
    )
    return pd.DataFrame(dict(zip(KEYS, columns))).assign(Line=[f"L{number}" for number in range(count)])


@pytest.mark.seeds(3)
def test_a_pipelines_changes_can_be_made_and_hold_when_typed_back(seed):
    lines = random_lines(np.random.default_rng(seed), 30).set_index("Line")
    risk = gf.pipeline.assess(lines.reset_index())
    levels, changed = risk.table.set_index("name").level, lines.astype(float)
    changes = risk.tables()["changes"]
    for change in changes.itertuples():
        changed.loc[change.name, change.factor] = change.for_example
    again = gf.pipeline.assess(changed.reset_index()).table.set_index("name").level
    assert set(changes.factor).isdisjoint({"deviation_rate", "stowing_gradient", "particle_size"})
    for name, own in changes.groupby("name"):
        old, new = lines.loc[name], changed.loc[name]
        assert again[name] == own.new_level.iloc[0] > levels[name]
        assert 0 <= old.volume_fraction - new.volume_fraction <= 5 and new.pipe_diameter <= 1.35 * old.pipe_diameter
        solids = 1 + (old.slurry_density - 1) / old.volume_fraction * 100
        assert new.slurry_density == approx(1 + (solids - 1) * new.volume_fraction / 100, abs=0.0051)
        flows = []
        for line in (old, new):
            density = 1 + (solids - 1) * line.volume_fraction / 100
            critical = math.sqrt(line.pipe_diameter * (solids - density) / density)
            flows.append(line.velocity_ratio * critical * line.pipe_diameter**2)
        assert flows[1] / flows[0] == approx(1 + own.flow_rise_pct.iloc[0] / 100, rel=0.012)
    unhelped = {row for finding in risk.findings if finding.code == "no_change_helps" for row in finding.rows}
    assert set(risk.table.query("level < 4").row) == unhelped ^ set(changes.row)


@pytest.mark.seeds(3)
def test_a_pipelines_level_depends_on_its_factors_alone(seed, tmp_path):
    rng = np.random.default_rng(seed)
    lines = random_lines(rng, rng.integers(3, 9))
    risk, path = gf.pipeline.assess(lines), restated(rng, lines, PIPE_HEADERS, tmp_path)
    other = in_chinese(lambda: gf.pipeline.assess(path))
    pd.testing.assert_frame_equal(numbers_by_name(other.table), numbers_by_name(risk.table))
    advice = [
        sorted((row["name"], row["factor"], round(row["for_example"], 6)) for row in result.to_dict()["changes"])
        for result in (risk, other)
    ]
    assert advice[0] == advice[1]
    worst = risk.table.level.idxmin()
    alone = gf.pipeline.assess(**lines.loc[worst, KEYS])
    assert f"level is {risk.table.level[worst]}," in alone.summary()[0]
    assert f"level is {risk.table.level[worst]}," in risk.summary()[0] and lines.Line[worst] in risk.summary()[0]


@pytest.mark.seeds(3)
def test_every_pipeline_is_accounted_for(seed):
    rng = np.random.default_rng(seed)
    lines = random_lines(rng, rng.integers(3, 9))
    table, bad, out = spoiled(rng, lines, KEYS, ["Pumped", "泵送", "return water"])
    risk, sound = gf.pipeline.assess(table), gf.pipeline.assess(lines).table
    assert risk.table.name.tolist() == lines.Line.tolist()
    assert set(np.flatnonzero(risk.table.level.isna())) == set(np.flatnonzero(risk.table.not_analysed)) == {bad, out}
    assert risk.table.level.dropna().tolist() == sound.level.drop([bad, out]).tolist()
    assert f"Of {len(lines) - 2} pipeline" in risk.summary()[1]
    assert "ignore='notes'" in risk.table.not_analysed[out]
    assert gf.pipeline.assess(table, ignore="notes").table.level[out] == sound.level[out]


def random_zones(rng, count):
    columns = {
        "pressure": rng.choice([0.1, 0.2, 0.3, 0.4, 0.5], count),
        "water_cement_ratio": rng.choice([0.6, 1, 1.5, 2], count),
        "grain": rng.choice([1, 3, 6, 9], count),
    }
    return pd.DataFrame(columns).assign(Hole=[f"H{number}" for number in range(count)])


def fitted(rng, tests):
    return gf.fit(gf.read(tests), pick(rng, ["linear", "gp"]), jobs=1, repeats=1).model


def spread_model(rng):
    tests = random_zones(rng, rng.integers(40, 60)).drop(columns="Hole")
    distance = 90 * tests.pressure**0.5 * tests.water_cement_ratio**0.4 * tests.grain**0.3
    tests["Distance (cm)"] = (distance * rng.lognormal(0, rng.uniform(0.02, 0.1), len(tests))).round(1)
    return fitted(rng, tests.rename(columns={"pressure": "Pressure (MPa)", "grain": "Grain (mm)"}))


@pytest.mark.seeds(2)
def test_hole_spacings(seed, tmp_path):
    rng = np.random.default_rng(seed)
    model = spread_model(rng)
    zones = model.tests(rng.permutation(40)[:6]).iloc[:, :3].reset_index(drop=True).assign(Hole=list("ABCDEF"))
    options = {"scale": rng.uniform(0.5, 4), "wall": pick(rng, [None, 0.3, 2]), "confidence": rng.uniform(0.6, 0.9)}
    plans = gf.grout.spacing(model, zones, **options)
    table = plans.table

    # The summary's spacings leave no gap in any zone, and are those of the table and the JSON.
    radius, square, staggered, gap = (float(x) for x in re.findall(r"([\d.]+) m\b", " ".join(plans.summary()[:2]))[:4])
    assert radius == round_down(table.radius_m.min()) and plans.summary()[0].startswith(table.name[plans.governing])
    assert square / math.sqrt(2) <= table.radius_m.min()
    assert (gap**2 + staggered**2 / 4) / (2 * gap) <= table.radius_m.min()
    assert json.dumps([row["radius_m"] for row in plans.to_dict()["spacing"]]) == json.dumps(table.radius_m.tolist())
    alone = gf.grout.spacing(model, None, case=dict(zones.iloc[plans.governing, :3]), **options)
    assert alone.summary()[1] == plans.summary()[1]

    path = restated(rng, zones, ZONE_HEADERS, tmp_path)
    other = in_chinese(lambda: gf.grout.spacing(model, path, **options))
    pd.testing.assert_frame_equal(numbers_by_name(other.table), numbers_by_name(table))

    surer = gf.grout.spacing(model, zones, **options | {"confidence": options["confidence"] + 0.04}).table
    assert not (surer.square_spacing_m > table.square_spacing_m).any()

    worse, bad, out = spoiled(rng, zones, zones.columns[:3], ["karst", "扇形布孔", "flowing water"])
    partial = gf.grout.spacing(model, worse, **options).table
    assert partial.name.tolist() == list("ABCDEF") and partial.not_analysed[[bad, out]].all()
    expected = table.radius_m.mask(table.index.isin([bad, out]))
    assert partial.radius_m.tolist() == approx(expected.tolist(), nan_ok=True)


@pytest.mark.seeds(2)
def test_least_pressures(seed):
    rng = np.random.default_rng(seed)
    model = spread_model(rng)
    fixed = pick(rng, [{}, {"grain": 6}, {"water_cement_ratio": "3:2"}, {"grain": 9, "water_cement_ratio": 1}])
    asked = {
        "distance": rng.uniform(50, 120),
        "max_pressure": rng.uniform(0.1, 0.6),
        "confidence": rng.uniform(0.6, 0.9),
    }
    reach = gf.grout.reach(model, fixed=fixed, **asked)
    assert reach.feasible == bool(len(reach.table)) and "assumes" in reach.summary()[-1]
    assert in_chinese(lambda: gf.grout.reach(model, fixed=fixed, **asked)).table.equals(reach.table)

    free = [key for key in ("water_cement_ratio", "grain") if key not in fixed]
    least = {tuple(row[free]): row.pressure for _, row in reach.table.iterrows()}
    for name, factor in {"distance": 1.05, "max_pressure": rng.uniform(0.7, 1), "confidence": 1.04}.items():
        tighter = gf.grout.reach(model, fixed=fixed, **asked | {name: max(asked[name] * factor, 0.1)})
        assert all(row.pressure >= least.get(tuple(row[free]), math.inf) for _, row in tighter.table.iterrows())
    if not reach.feasible:
        return
    shown = float(re.search(r"is ([\d.]+) MPa", reach.summary()[0])[1])
    assert shown == min(least.values()) and max(least.values()) <= asked["max_pressure"]
    assert gf.grout.reach(model, fixed=fixed, **asked | {"max_pressure": shown}).table.pressure[0] == shown


@pytest.mark.seeds(1)
def test_the_least_pressure_gives_that_radius(seed):
    rng = np.random.default_rng(seed)
    model, distance, confidence = spread_model(rng), rng.uniform(50, 90), rng.uniform(0.6, 0.9)
    cases = gf.grout.reach(model, distance, 0.5, confidence=confidence).table.iloc[:, :3]
    assert (100 * gf.grout.spacing(model, cases, scale=1, confidence=confidence).table.radius_m >= distance).all()


def jet_problem(rng):
    mixes = pd.MultiIndex.from_product([["A", "B", "C"], [0.4, 0.6, 0.8, 1, 1.2], [1, 7, 28]]).to_frame(index=False)
    kind, ratio, age = (mixes[column] for column in mixes)
    strength = kind.map(dict(zip("ABC", rng.uniform(4, 9, 3)))) / (0.5 + ratio) * age / (age + 2)
    tests = mixes.set_axis(["Grout", "Soil ratio", "Age (d)"], axis=1)
    model = fitted(rng, tests.assign(**{"UCS (MPa)": (strength * rng.lognormal(0, 0.06, len(age))).round(2)}))
    needs = {
        age: rng.uniform(2, 7) * age / (age + 2) for age in rng.permutation([1, 7, 28])[: rng.integers(1, 4)].tolist()
    }
    options = {"fixed": pick(rng, [{}, {"grout": "B"}, {"soil_ratio": 0.6}]), "confidence": rng.uniform(0.6, 0.88)}
    return model, needs, options


@pytest.mark.seeds(2)
def test_jet_grout_mixes(seed):
    model, needs, options = jet_problem(np.random.default_rng(seed))
    free = [key for key in ("grout", "soil_ratio") if key not in options["fixed"]]

    def passing(result):
        return set(result.table[free].itertuples(index=False))

    jet = gf.grout.jet(model, needs, **options)
    assert jet.feasible == bool(passing(jet)) and "assumes" in jet.summary()[-1]
    reordered = in_chinese(lambda: gf.grout.jet(model, dict(reversed(needs.items())), **options))
    assert reordered.table.reserve.tolist() == approx(jet.table.reserve.tolist())
    assert passing(gf.grout.jet(model, {age: 1.1 * need for age, need in needs.items()}, **options)) <= passing(jet)
    assert passing(gf.grout.jet(model, needs, **options | {"confidence": 0.9})) <= passing(jet)


@pytest.mark.seeds(1)
def test_a_jet_grout_mix_that_is_listed_passes_alone(seed):
    model, needs, options = jet_problem(np.random.default_rng(seed))
    for _, mix in gf.grout.jet(model, needs, **options).table.tail(2).iterrows():
        fixed = options["fixed"] | dict(mix.filter(["grout", "soil_ratio"]))
        assert gf.grout.jet(model, needs, **options | {"fixed": fixed}).feasible


@pytest.mark.seeds(1)
def test_a_note_is_repeated_in_every_job(seed):
    rng = np.random.default_rng(seed)
    note = pick(rng, ["ask the planner", "见附图"])
    slopes = pd.DataFrame(
        {"Height": [8, 12], "Slope angle": 30, "Unit weight": 20, "Cohesion": 9, "Friction angle": 25}
    )
    jobs = [
        (gf.pipeline.assess, random_lines(rng, 3)),
        (partial(gf.grout.spacing, spread_model(rng), scale=1), random_zones(rng, 3)),
        (partial(gf.slope.audit, ru=0), slopes),
    ]
    for job, table in jobs:
        before, noted = job(table), job(table.assign(Notes=note))
        (warning,) = set(noted.findings) - set(before.findings)
        assert warning.warning and note in str(warning) and "assumes" in str(warning)
        assert noted.summary() == before.summary()
