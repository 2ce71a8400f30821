import pandas as pd
import pytest
from conftest import codes

import groundfit as gf
from groundfit.core.files import BUNDLED
from groundfit.engineering.pipeline.criteria import KEYS
from groundfit.engineering.pipeline.rating import bundled_model

FIELD = BUNDLED / "pipeline_risk_field.csv"
SAFE = dict(zip(KEYS, (28, 1.45, 215, 0.54, 85, 5.3, 1.6, 0.19)))


def level(case):
    return gf.pipeline.assess(**case).table.level[0]


def test_grades_and_field_levels(pipes):
    assert [gf.pipeline.grade(key, x) for key, x in zip(KEYS, pipes.X[0])] == [1, 1, 3, 3, 2, 3, 3, 3]
    risk = gf.pipeline.assess(FIELD).table
    assert risk.level.tolist() == [1, 3, 2, 2, 4, 3, 1, 2, 1] and "outside" in risk.reason[0]
    assert risk.name[0] == "Gacun Xinyuan mine" and risk.stated_level[1] == 4
    with pytest.raises(gf.InputError, match="slurry density"):
        level(SAFE | {"slurry_density": 1980})


def test_the_bundled_forest_is_of_the_bundled_cases(pipes):
    model = bundled_model()
    assert model.name == "rf" and (model.domain.tests == pipes.X).all()


@pytest.mark.parametrize("ratio", [0.9, 1])
def test_a_line_that_settles_is_level_1_and_is_told_to_speed_up(ratio):
    assert level(SAFE) == 4
    risk = gf.pipeline.assess(**SAFE | {"velocity_ratio": ratio})
    assert risk.table.level[0] == 1 and "critical velocity" in risk.summary()[0]
    assert risk.tables()["changes"].factor.tolist() == ["velocity_ratio"]


def test_the_changes_raise_the_level():
    result, mines = gf.pipeline.assess(FIELD), pd.read_csv(FIELD, index_col=0).iloc[:, :8].set_axis(KEYS, axis=1)
    tables, before = result.tables(), result.table.set_index("name").level
    assert "particle_size" in tables["worst_factors"].query("name == 'Gacun Xinyuan mine'").factor.tolist()
    assert tables["changes"].name.nunique() >= 3
    for name, changes in tables["changes"].groupby("name"):
        moves = dict(zip(changes.factor, changes.for_example))
        assert level(dict(mines.loc[name]) | moves) == changes.new_level.iloc[0] > before[name]


def test_a_wider_pipe_takes_the_velocity_ratio_down_with_it():
    changes = gf.pipeline.assess(FIELD).tables()["changes"].query("name == 'Yinchanggou Copper mine'")
    new = dict(zip(changes.factor, changes.for_example))
    flow = 1 + changes.flow_rise_pct.iloc[0] / 100
    assert new["velocity_ratio"] == pytest.approx(2.15 * flow * (90 / new["pipe_diameter"]) ** 2.5, abs=0.01)


def test_a_line_too_slow_for_any_small_change_is_told_what_flow_it_needs():
    risk = gf.pipeline.assess(**SAFE | {"velocity_ratio": 0.5})
    assert risk.tables()["changes"].empty and "120% more flow" in str(risk.findings)


def test_the_summary_of_a_table_leads_with_the_most_dangerous_line():
    table = pd.DataFrame([SAFE, SAFE | {"velocity_ratio": 0.9}]).assign(Line=["North", "South"])
    summary = gf.pipeline.assess(table).summary()
    assert summary[0].endswith("level is 1, on a scale from 1 (most dangerous) to 4: South.")
    assert "flows by gravity" in summary[-1]


@pytest.mark.parametrize(
    ("header", "cells"),
    [("Transport", ["Gravity", "Pumped"]), ("输送方式", ["自流", "泵送"]), ("Fluid", ["Paste fill", "Water"])],
)
def test_a_line_outside_the_assumptions_is_not_rated(header, cells):
    risk = gf.pipeline.assess(pd.DataFrame([SAFE, SAFE]).assign(**{header: cells})).table
    assert risk.level.notna().tolist() == [True, False] and cells[1] in risk.not_analysed[1]


def test_a_table_with_a_bad_row_and_a_missing_factor():
    table = pd.DataFrame([SAFE, SAFE | {"pipe_diameter": -5}]).drop(columns="roughness").assign(Line=["N", "S"])
    risk = gf.pipeline.assess(table, roughness=85)
    assert risk.table.level[0] == 4 and pd.isna(risk.table.level[1]) and "not_analysed" in codes(risk)
    assert risk.tables()["inputs"]["roughness (µm)"].tolist() == [85, 85]
