"""Wrong answers that the backfill job once gave, each kept with its right value."""

import html
import re
import shlex
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from conftest import codes
from pytest import approx
from test_web_forms import App

import groundfit as gf
from groundfit.messages import Voice, phrase, speaking
from groundfit.papers import simulated
from groundfit.report.backfill_sheet import render_batch_sheet
from groundfit.service.projects.shelf import Shelf
from groundfit.web.workbench import Workbench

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


def saved(fill):
    return fill.tables()["savings"].iloc[0]


@pytest.fixture(scope="module")
def two_binders():
    """Simulated, with a slag blend that is half as strong again as OPC."""
    rows = list(product(["OPC", "Slag blend"], [0.083, 0.1, 0.125, 0.167, 0.25], [70, 72, 74, 76]))
    tests = pd.DataFrame(rows, columns=["Binder", "Binder tailings ratio", "Concentration (%)"])
    law = 7 * tests.iloc[:, 1] ** 1.3 * np.exp(0.09 * (tests.iloc[:, 2] - 72)) * np.where(tests.Binder == "OPC", 1, 1.5)
    tests["UCS (MPa)"] = law * np.random.default_rng(0).lognormal(0, 0.05, len(tests))
    return gf.fit(tests, "gp", jobs=1, repeats=1).model


SLAG = STOPE | {"fixed": {"specific_gravity": 2.8, "binder": "slag BLEND"}}
IN_USE = {"binder_ratio": "1:8", "concentration": 72}  # 0.47 MPa with OPC, and 0.70 with the blend


def test_the_mix_in_use_keeps_its_own_binder(two_binders):
    with pytest.raises(gf.InputError, match=r"Binder = Slag blend.*current=\{'binder'"):
        gf.backfill.design_fill(two_binders, **SLAG, current=IN_USE)
    opc, slag = (
        gf.backfill.design_fill(two_binders, **SLAG, current=IN_USE | {"Binder": name})
        for name in ("opc", "Slag blend")
    )
    assert saved(opc).current_chance < 0.1 and saved(slag).current_chance > 0.9
    assert "kg/m3 of OPC" in str(said(opc, "current_mix")) and "Slag blend" in opc.summary()[0]
    assert "Slag blend" in pages(opc)[0] and "Cement" not in pages(opc)[0]
    assert opc.table.binder_name.dropna().tolist() == ["Slag blend"]


def test_each_binder_has_its_own_price_density_and_emissions(two_binders):
    given = SLAG | {"current": IN_USE | {"binder": "OPC"}}
    alike = gf.backfill.design_fill(two_binders, **given, prices={"cement": 0.1})
    assert said(alike, "one_price_for_two").parameters["key"] == "opc" and said(alike, "one_emission_for_two")
    own = {"prices": {"cement": 0.3, "opc": 0.1}, "emissions": {"Slag blend": 0.3}, "densities": {"slag_blend": 2900}}
    fill = gf.backfill.design_fill(two_binders, **given, **own)
    kg, opc = fill.batches[0].dry, 1 / (9 * (1 / 0.72 - 1) / 1000 + 8 / 2800 + 1 / 3150)
    assert kg["water"] / 1000 + kg["tailings"] / 2800 + kg["cement"] / 2900 == approx(1)
    assert saved(fill).money_per_m3 == approx(0.1 * opc - 0.3 * kg["cement"])
    assert saved(fill).co2_saved_kg_per_m3 == approx(0.81 * opc - 0.3 * kg["cement"])
    assert said(fill, "mixed_saving") and not [line for line in fill.lines if line.code.endswith("for_two")]


def test_a_column_of_binders_is_not_taken_for_their_amount(two_binders):
    problem = {
        "mix": {"binder_basis": "tailings", "tailings_density": 2800},
        "fixed": {"binder": "OPC"},
        "variables": {"binder_tailings_ratio": {}, "concentration": {}},
        "minimize": {"least": "cement_kg"},
    }
    assert gf.design(two_binders, problem).feasible


@pytest.mark.parametrize(
    ("basis", "written", "share"),
    [
        *(("tailings", written, 1 / 6) for written in ("1:6", "6:1", "1：6", "1/6", 100 / 6, "16.66667%")),
        ("solids", "1:6", 1 / 6),
        ("solids", 20, 1 / 4),
    ],
)
def test_a_ratio_in_use_is_put_on_the_scale_of_the_tests(lab, basis, written, share):
    current = {"cement": written, "concentration": "72%"}
    fill = gf.backfill.design_fill(lab, **STOPE | {"binder_basis": basis}, current=current)
    assert said(fill, "current_mix").parameters["share"] == approx(share)


def test_a_fraction_is_not_taken_for_a_percentage(lab):
    with pytest.raises(gf.InputError, match=r"give current=\{'cement': 16.7\}"):
        gf.backfill.design_fill(lab, **STOPE, current={"cement": 0.167, "concentration": 72})


def test_the_examples_design_saves_nothing_against_itself():
    model = gf.fit(simulated.backfill(), "gp", jobs=1, folds=3, repeats=1).model
    grading = {"specific_gravity": 2.61, "d10_mm": 0.005, "d50_mm": 0.083, "cu": 27.43, "cc": 0.87}
    given = {"height": 60, "length": 40, "unit_weight": 21, "safety_factor": 2, "age": 28, "field_factor": 0.7}
    given |= {"concentration": (76, 82), "prices": {"cement": 0.12}, "fixed": grading}
    fill = gf.backfill.design_fill(model, **given)
    kg, mix = fill.batches[0].dry, fill.tables()["mixes"].iloc[0]
    assert "masses_scaled" in codes(fill) and {name: mix[f"{name}_kg_m3"] for name in kg} == approx(kg)
    as_tested = {name: fill.designs[0].best[f"{name}_kg_m3"] for name in kg}
    for masses in (kg, as_tested):
        current = {name: round(mass) for name, mass in masses.items()}
        again = gf.backfill.design_fill(model, **given, current=current, annual_volume=2e5)
        assert saved(again).money_per_year == 0 and saved(again).current_chance >= 0.9
        assert "saves nothing" in str(said(again, "no_saving")) and "cu = 27.43" in str(said(again, "current_shares"))


def test_a_plug_with_no_mix_is_no_success(lab):
    given = STOPE | LINE | {"pipe_drop": 400, "plug_height": 6, "plug_strength": 520, "plug_age": 3, "width": 10}
    given |= {"current": {"cement": "1:6", "concentration": 72}, "annual_volume": 2e5}
    pumped, by_gravity = (gf.backfill.design_fill(lab, **given, pump_pressure=pump) for pump in (20, 0))
    assert pumped.feasible and "cement_t_per_year" in saved(pumped)
    assert not by_gravity.feasible and "cement_t_per_year" not in saved(by_gravity)
    assert said(by_gravity, "current_chance") == said(pumped, "current_chance")
    assert "The plug" in str(said(by_gravity, "saving_unknown")) and "paste_" not in " ".join(by_gravity.summary())
    assert "The plug has no mix" in pages(by_gravity)[0] and by_gravity.table.no_mix.notna().sum() == 1
    with speaking(Voice(language="zh")):
        assert "充填塞没有配比" in pages(by_gravity)[0]


def test_with_no_limit_on_pumping_the_price_of_a_thinner_mix_is_given(lab):
    fill = gf.backfill.design_fill(lab, **STOPE, current={"cement": "1:6", "concentration": 72})
    limited = gf.backfill.design_fill(lab, **STOPE, concentration=(70, 72))
    assert said(fill, "thinner_mix").parameters["cement"] == limited.batches[0].dry["cement"]
    assert "may not flow" in pages(fill)[0] and "may not flow" not in " ".join(limited.summary())


def test_a_reference_takes_the_search_beyond_the_tests_on_request(lab):
    tests = pd.read_excel(FAULTS / "lab_pct.xlsx", engine="calamine")
    few = tests[tests.iloc[:, 0].between(12, 17) & tests.iloc[:, 1].isin([72, 74])]
    model = gf.fit(few, reference="backfill").model
    fill = gf.backfill.design_fill(model, **STOPE | {"height": 10}, beyond_tests=True)
    assert fill.tables()["mixes"].cement[0] < few.iloc[:, 0].min()
    with pytest.raises(gf.InputError, match="fitted with a reference"):
        gf.backfill.design_fill(lab, **STOPE, beyond_tests=True)


def test_a_ratio_in_use_reaches_the_job_from_the_app_as_it_was_typed(lab, tmp_path, monkeypatch, request):
    (tmp_path / "shelf").mkdir()
    bench = Workbench(Shelf(tmp_path / "shelf"))
    request.addfinalizer(bench.close)
    app = App(bench, tmp_path)
    monkeypatch.chdir(app.project.folder)
    app.use(lab)
    values = {"height": "60", "length": "30", "unit_weight": "20", "safety_factor": "1.5", "age": "28"}
    values |= {"binder_basis": "tailings"}
    masses = {"current.cement_kg": "188", "current.tailings": "1128", "current.water": "490"}
    for current in (
        masses,
        *({"current.cement": typed, "current.solids_concentration": "72"} for typed in ("1：6", "16,6667")),
    ):
        fill = app.answer("backfill", values | current)
        assert said(fill, "current_mix").parameters["share"] == approx(1 / 6, rel=1e-4)


def test_a_bad_row_of_yield_stresses_is_not_taken_for_a_stope(lab):
    paste = pd.read_csv(FAULTS / "ys.csv").astype(object)
    paste.iloc[1, 1] = "?"
    fill = gf.backfill.design_fill(lab, **STOPE, **LINE | {"yield_stress": paste}, pipe_drop=1100)
    assert "not_analysed" not in codes(fill) and "is left out" in pages(fill)[0]


def test_a_cement_content_in_kilograms_is_a_mass(mixes):
    tests = mixes.rename(columns={"cement": "Cement content (kg/m3)"})
    given = STOPE | {"fixed": {"specific_gravity": 2.7}}
    assert gf.backfill.design_fill(gf.fit(tests, "gp", jobs=1, repeats=1), **given).feasible
    unnamed = gf.fit(mixes.rename(columns={"cement": "Powder"}), "linear", jobs=1, repeats=1)
    with pytest.raises(gf.InputError, match=r"columns=\{'cement'"):
        gf.backfill.design_fill(unnamed, **given)


def test_a_remedy_with_a_space_in_its_value_can_be_pasted_into_a_shell():
    remedy = phrase("{option.fixed:{key}={value}}", key="binder", value="Slag blend")
    with speaking(Voice(interface="command", options={"fixed": "--set"})):
        assert shlex.split(str(remedy)) == ["--set", "binder=Slag blend"]


DENIALS = [
    *("U/C", "UC", "Not undercut yet, will be in 2027", "exposed north and east", "corner exposure"),
    *("stope below to be mined", "drift driven through fill", "loader will tram on fill", "working floor for LHD"),
    *("waste rock dumped on top", "顶板为充填体，人员在其下作业", "底部需回采", "底柱后期回收", "下部采场后续开采"),
    *("三面临空", "假底", "充填体上行走铲运机", "上部堆废石", "不掏底，但双面暴露", "暂不掏底"),
]


def test_a_note_stops_its_stope_or_is_repeated(lab):
    understood, unknown = (
        ["no undercut", "Undercut: no", "无掏底", None],
        ["ask Jo about the 920", "exposed north", "一步骤"],
    )
    notes = [*DENIALS, *understood, *unknown]
    stopes = pd.DataFrame({"Stope": [f"S{row}" for row in range(len(notes))], "Zone": "East", "Notes": notes})
    fill = gf.backfill.design_fill(lab, stopes, **STOPE)
    assert [notes[int(batch.pour.label[1:])] for batch in fill.batches] == understood + unknown
    (warning,) = (finding for finding in fill.findings if finding.code == "notes_not_read")
    assert warning.warning and len(warning.rows) == len(unknown) and "is not undercut" in str(warning)
    for note, page in zip(unknown, pages(fill)[len(understood) :]):
        assert note in str(warning) and [other for other in unknown if other in page] == [note]
    assert "notes_not_read" not in codes(gf.backfill.design_fill(lab, stopes, **STOPE, ignore=["Notes"]))


@pytest.mark.parametrize("water", [{}, {"water": 0.001}])
@pytest.mark.parametrize(("priced", "unpriced"), [("OPC", "Slag blend"), ("Slag blend", "OPC")])
def test_a_binder_with_no_price_is_not_free(two_binders, priced, unpriced, water):
    given = SLAG | {"current": IN_USE | {"binder": "OPC"}, "annual_volume": 3e5}
    fill = gf.backfill.design_fill(two_binders, **given, prices={priced: 0.12} | water)
    (warning,) = (finding for finding in fill.findings if finding.code == "binder_unpriced")
    assert warning.warning and str(warning).startswith(f"{unpriced} has no price")
    assert "money_per_m3" not in saved(fill) and "money_per_year" not in saved(fill)
    mended = gf.backfill.design_fill(two_binders, **given, prices={priced: 0.12, warning.parameters["key"]: 0.1})
    assert "money_per_year" in saved(mended) and "binder_unpriced" not in codes(mended)


@pytest.mark.parametrize("header", ["Binder", "Cement type", "胶凝材料", "Product"])
def test_a_column_of_binders_is_used(two_binders, header):
    stopes = pd.DataFrame({"Stope": ["A", "B", "C"], header: ["OPC", "Slag blend", None]})
    fill = gf.backfill.design_fill(two_binders, stopes, **SLAG)
    assert [batch.pour.label for batch in fill.batches] == ["B", "C"] and "notes_not_read" not in codes(fill)
    assert "fixed={'binder': 'OPC'}" in fill.tables()["mixes"].not_analysed[0]
    with pytest.raises(gf.InputError, match="not the same for every stope"):
        gf.backfill.design_fill(two_binders, stopes, **STOPE)
    assert gf.backfill.design_fill(two_binders, stopes[:1], **STOPE).batches[0].binder == "OPC"
    assert len(gf.backfill.design_fill(two_binders, stopes, **SLAG, ignore=[header]).batches) == 3


def test_suggested_mixes_are_kept_apart_when_some_inputs_have_steps(two_binders):
    problem = {
        "constraints": ["ucs >= 0.6"],
        "mix": {"binder_basis": "tailings", "tailings_density": 2800},
        "variables": {"binder": {}, "binder_tailings_ratio": {}, "concentration": {"min": 70, "max": 73, "step": 0.5}},
        "minimize": {"least": "cement_kg"},
    }
    tests = gf.suggest(two_binders, problem)
    for _, alike in tests.groupby(["Binder", "Concentration (%)"]):
        assert (np.diff(np.sort(alike["Binder tailings ratio"])) > 0.1 * (0.25 - 0.083)).all()


@pytest.mark.parametrize("headers", [["UCS 7d (MPa)", "UCS 28d (MPa)"], ["UCS 1 (MPa)", "UCS 2 (MPa)"]])
def test_rows_in_a_second_layout_are_not_lost(headers):
    wide = pd.DataFrame(product([5, 8, 11, 14], [70, 72, 74]), columns=["Cement (%)", "Solids (%)"])
    for factor, header in zip((1, 1.1), headers):
        wide[header] = factor * wide.iloc[:, 0] * (wide.iloc[:, 1] - 60) / 100
    added = pd.DataFrame({"Cement (%)": [9.5], "Solids (%)": 73, "Age (d)": 28, "UCS (MPa)": 1.3})
    with pytest.raises(gf.InputError, match=r"results of row 13 are under 'UCS \(MPa\)'"):
        gf.read(pd.concat([wide, added], ignore_index=True))


def test_the_mix_in_use_is_held_to_the_line(lab):
    def judged(solids, **more):
        current = {"cement": "1:6", "concentration": solids}
        fill = gf.backfill.design_fill(lab, **STOPE | {"height": 10}, **LINE, pipe_drop=400, current=current, **more)
        return {line.code: line for line in fill.lines if line.code.startswith("current_")}

    stuck = judged(76)["current_will_not_flow"].parameters
    assert stuck["loss"] > stuck["given"]
    assert judged(76, pump_pressure=stuck["loss"]).keys() == {"current_mix", "current_chance"}
    assert "current_flow_unknown" in judged(85)
    assert "concentration range" in str(judged(76, pump_pressure=40, concentration=(70, 73))["current_misses"])


def test_every_pour_with_the_least_chance_is_named(lab):
    stopes = pd.DataFrame(
        {"Stope": ["Huge", "A", "B", "Small"], "Height": [900, 60, 60, 6], "Length": [900, 30, 30, 6]}
    )
    fill = gf.backfill.design_fill(lab, stopes, **GIVEN, unit_weight=20, current={"cement": "1:8", "concentration": 72})
    assert str(said(fill, "current_chance")).endswith("(Huge).") and said(fill, "design_chance")
    assert str(said(fill, "current_chance_designed")).endswith("(A; B).")


def test_a_plugs_sheet_gives_its_height_and_its_strength_in_place(lab):
    plug = {"plug_height": 6, "plug_strength": 150, "plug_age": 3, "field_factor": 0.8}
    first, second = pages(gf.backfill.design_fill(lab, **STOPE, **plug))
    assert "lowest 6 m" in first and "150 kPa in place at an age of 3" in first and "above the plug of 6 m" in second


def test_the_mix_in_use_may_name_its_binder_as_the_batch_sheet_does(two_binders):
    kg = {"water": 500, "Tailings": 1285}
    for more in ({}, {"binder": "opc"}):
        fill = gf.backfill.design_fill(two_binders, **SLAG, current=kg | {"OPC": 129} | more, prices={"cement": 0.1})
        assert "129 kg/m3 of OPC" in str(said(fill, "current_mix"))
    assert re.search(r"\) costs \d+\.\d\d for each m3", " ".join(fill.summary()))
    for wrong, said_of_it in (
        (kg | {"OPC": 129, "binder": "Slag blend"}, "two values"),
        (kg | {"OPC": 129, "cement": 100}, "two values"),
        ({"OPC": 129}, r"Add current=\{'water'"),
        ({"xyz": 129}, "water, tailings, cement, OPC, Slag blend"),
    ):
        with pytest.raises(gf.InputError, match=said_of_it):
            gf.backfill.design_fill(two_binders, **SLAG, current=wrong)
