import math
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from conftest import codes
from pytest import approx

import groundfit as gf
from groundfit.core.schema import round_down
from groundfit.papers import simulated


@pytest.fixture(scope="module")
def spread():
    return gf.fit(simulated.slurry(), "gp", jobs=1, repeats=1).model


@pytest.fixture(scope="module")
def grouts():
    return gf.fit(simulated.jet_grout(), "boosting", jobs=1, repeats=1).model


def test_hole_spacing_uses_the_lower_bound_and_needs_a_scale(spread):
    case = {"pressure": 0.3, "water_cement_ratio": 1, "aggregate_size": 5}
    plan = gf.grout.spacing(spread, case, scale=2, wall=1).table.iloc[0]
    assert 1.3 < plan.radius_m < plan.expected_radius_m == approx(1.6, rel=0.05)
    assert (plan.square_spacing_m, plan.staggered_spacing_m, plan.staggered_row_gap_m) == approx(
        plan.radius_m * np.sqrt([2, 3, 2.25])
    )
    assert 2 * math.sqrt(plan.radius_m**2 - plan.single_row_spacing_m**2 / 4) == approx(1)
    with pytest.raises(gf.InputError, match="not a field radius"):
        gf.grout.spacing(spread, case)
    with pytest.raises(gf.InputError, match="outside the tested"):
        gf.grout.spacing(spread, case | {"pressure": 2}, field_radii=True)


def test_least_pressure_and_jet_grout(spread, grouts):
    mixes = gf.grout.reach(spread, 90, 0.4, fixed={"aggregate_size": 6.5}).table
    assert mixes.water_cement_ratio[0] == 2 and mixes.pressure.max() <= 0.4 and (mixes.distance_lower >= 90).all()
    beyond = gf.grout.reach(spread, 500, 2)
    assert not beyond.feasible and "No pressure above 0.5 MPa" in str(beyond.findings[0])
    jet = gf.grout.jet(grouts, {1: 3.5, 28: 7}).table
    assert jet.grout_type[0] == "Chemical C" and not jet.grout_type.str.startswith("Cement").any()


def test_a_model_with_no_skill_is_said_to_have_none():
    model = gf.fit(
        simulated.slurry().assign(**{"Distance (cm)": np.random.default_rng(0).uniform(90, 99, 25)}), "knn", jobs=1
    ).model
    assert "no_skill" in codes(gf.grout.reach(model, 10, 0.4)) & codes(
        gf.grout.spacing(model, model.tests([0]), scale=1)
    )


def test_zones_keep_their_names_and_a_bad_one_stops_no_other(spread):
    zones = pd.DataFrame({"Zone": ["A", "B", "C"], "Pressure kPa": [2000, 300, None], "water_cement_ratio": 1})
    plans = gf.grout.spacing(spread, zones, scale=2, case={"aggregate_size": 5})
    assert plans.table.radius_m.notna().tolist() == [False, True, False] and plans.summary()[0].startswith("B needs")
    assert plans.table.expected_radius_m[1] == approx(1.6, rel=0.05) and gf.figures.hole_plan(plans)
    with pytest.raises(gf.InputError, match="Depth"):
        gf.grout.spacing(spread, zones.assign(**{"Depth (m)": 3}), scale=2, case={"aggregate_size": 5})


def test_the_closest_spacing_leads_the_summary_and_is_drawn(spread):
    plans = gf.grout.spacing(spread, Path(__file__).parent / "faults" / "zones.xlsx", scale=2)
    closest = f"{round_down(plans.table.square_spacing_m.min()):.3g} m"
    assert plans.summary()[0].startswith("Fine needs") and f"at most {closest}" in plans.summary()[1]
    assert gf.figures.hole_plan(plans).axes[0].get_title() == f"Square, {closest}"


def test_a_zone_outside_the_assumptions_or_with_a_ratio_for_a_pressure_gets_no_spacing(spread):
    grounds = ["Gravel", "Karst", "有动水", "地下水流速大", "Sand"]
    zones = pd.DataFrame({"Ground": grounds, "pressure": [0.3, 0.3, 0.3, 0.3, "1:4"]})
    plans = gf.grout.spacing(spread, zones, scale=2, case={"aggregate_size": 5, "water_cement_ratio": "1:1"}).table
    assert plans.radius_m.notna().tolist() == [True, False, False, False, False]
    with pytest.raises(gf.InputError, match="1:4 is a ratio, but a number in mm"):
        gf.grout.reach(spread, 50, 0.4, fixed={"aggregate_size": "1:4"})


def test_a_note_that_is_not_understood_is_repeated(spread):
    zones = pd.DataFrame({"Zone": ["A", "B"], "pressure": [0.3, 0.4], "Notes": ["old brick culvert", ""]})
    result = gf.grout.spacing(spread, zones, scale=2, case={"aggregate_size": 5, "water_cement_ratio": 1})
    assert any("'old brick culvert'" in str(finding) for finding in result.findings)


def test_a_decimal_comma_is_not_two_values(spread):
    with pytest.raises(gf.InputError, match="decimal point"):
        gf.grout.spacing(
            spread, None, scale=2, case={"pressure": 0.3, "water_cement_ratio": 1, "aggregate_size": (3, 5)}
        )
    with pytest.raises(gf.InputError, match="decimal point"):
        gf.grout.reach(spread, 90, 0.4, fixed={"aggregate_size": "3,5"})


def test_a_grout_is_not_passed_at_an_age_at_which_its_kind_was_never_tested(grouts):
    early = gf.grout.jet(grouts, {0.167: 0.1})
    assert early.table.grout_type.str.startswith("Chemical").all() and "Cement A" in str(early.findings[0])
    assert early.table.reserve.tolist() == approx((early.table.filter(like="_lower").iloc[:, 0] / 0.1).tolist())
    assert not gf.grout.jet(grouts, {0.167: 0.1}, fixed={"grout_type": "Cement C"}).feasible


def test_one_chosen_mix_is_checked(grouts):
    mix = {"grout_type": "Cement B", "coal_grout_ratio": 0.4}  # 7.2 MPa at 28 days
    passes, fails = (gf.grout.jet(grouts, {28: least}, fixed=mix) for least in (5, 7.5))
    assert passes.feasible and not fails.feasible and len(fails.table) == 1 and fails.table.reserve[0] < 1
