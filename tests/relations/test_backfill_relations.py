"""What must always be true of a backfill design, on random models, stopes and options."""

import html
import json
import re
from functools import cache

import numpy as np
import pandas as pd
import pytest
from backfill_draws import DENSITIES, MASSES, RATIOS, YIELDS, draw
from pytest import approx

import groundfit as gf
from groundfit.cli.commands import build_commands
from groundfit.messages import Voice, speaking
from groundfit.report.backfill_sheet import render_batch_sheet

pytestmark = pytest.mark.seeds(2)
YEARLY = "cement_t_per_year"


def redo(seed, stopes=None, **changes):
    lab, own, options, _ = draw(seed)
    return gf.backfill.design_fill(lab.model, own if stopes is None else stopes, **options | changes)


def mixes(fill):
    return {(batch.pour.stope.name, batch.pour.part): dict(batch.dry) for batch in fill.batches}


def said(fill, *codes):
    return [line for line in fill.lines if line.code in codes]


def own_row(fill, table, pour):
    rows = fill.tables()[table]
    rows = rows[rows.row == pour.stope.row]
    return rows[rows.pour == pour.part] if "pour" in rows else rows


def yearly(fill, column=YEARLY):
    savings = fill.tables().get("savings", {})
    return savings[column].sum() if column in savings else None


def pages(fill):
    sections = render_batch_sheet(fill).decode().split("<section>")[1:]
    return [" ".join(html.unescape(re.sub("<.*?>", " ", section)).split()) for section in sections]


@cache
def typed_back(seed):
    """The first design's savings against itself, given as the summary prints it and as the table of mixes holds it."""
    lab, stopes, options, fill = draw(seed)
    if not fill.batches:
        return []
    batch, savings = fill.batches[0], []
    own = {key: value for key, value in options["fixed"].items() if key != "specific_gravity"}
    as_printed = {name: round(mass) / MASSES.get(lab.form, 1) for name, mass in batch.dry.items()}
    row = own_row(fill, "mixes", batch.pour).iloc[0]
    as_tabled = {key: row[key] for key in lab.recorded(0.1, 0.7)} | ({"slag": row.slag} if lab.has_slag else {})
    for mix in (as_printed, as_tabled):
        again = redo(seed, stopes[stopes.Stope == batch.pour.stope.name], current=own | mix)
        savings.append(again.tables()["savings"].iloc[int(batch.pour.part == "main")])
    return savings


def test_a_design_against_itself_saves_nothing(seed):
    for saved in typed_back(seed):
        assert saved.cement_kg_per_m3 == saved.co2_saved_kg_per_m3 == saved.get("money_per_m3", 0) == 0


def test_a_design_passes_at_its_own_confidence(seed):
    for saved in typed_back(seed):
        assert saved.current_chance >= draw(seed)[2]["confidence"]


def tighter(rng, options):
    """One limit made harder to meet."""
    low, high = options.get("concentration", (70, 78))
    choices = [
        {"safety_factor": options["safety_factor"] * 1.4},
        {"field_factor": options.get("field_factor", 1) * 0.6},
        {"min_strength": options.get("min_strength", 100) + 500},
        {"concentration": (low, high - 1.5)},
        {"confidence": options["confidence"] + 0.04},
    ]
    if "flow" in options:
        choices += [{"pipe_length": 1600}, {"min_yield_stress": 200}]
    if "moisture" in options:
        choices += [{"moisture": options["moisture"] + 4}]
    return choices[rng.integers(len(choices))]


def test_a_tighter_limit_never_lowers_the_cost_or_raises_a_saving(seed):
    _, _, options, loose = draw(seed)
    tight, prices = redo(seed, **tighter(np.random.default_rng(seed), options)), options.get("prices", {"cement": 1})
    before, after = mixes(loose), mixes(tight)
    assert after.keys() <= before.keys()
    for pour, kg in after.items():
        assert sum((kg[name] - before[pour][name]) * price for name, price in prices.items()) >= -1e-9
    column = "money_per_year" if "prices" in options else YEARLY
    if yearly(tight, column) is not None:
        assert yearly(tight, column) <= yearly(loose, column) + 1e-6
    if "current" in options and "current_chance" in tight.tables()["savings"]:
        assert (tight.tables()["savings"].current_chance <= loose.tables()["savings"].current_chance).all()


def test_a_pour_that_fails_is_no_success(seed):
    _, stopes, _, before = draw(seed)
    plug = {"Plug height (m)": 3, "Plug strength (kPa)": 20_000, "Plug age (d)": 3}
    hopeless = pd.DataFrame([stopes.iloc[0].to_dict() | plug | {"Stope": "Hopeless"}])
    fill = redo(seed, pd.concat([stopes, hopeless], ignore_index=True))
    assert not fill.feasible and yearly(fill) is None and not said(fill, "saving", "mixed_saving", "no_saving")
    assert mixes(before).items() <= mixes(fill).items() and ("Hopeless", "plug") not in mixes(fill)
    assert not fill.batches or "Hopeless, plug has no mix" in " ".join(pages(fill))
    for chance in said(fill, "current_chance"):
        assert chance.parameters["chance"].parameters["share"] < 0.1


def test_units_order_and_language_change_nothing(seed):
    _, stopes, _, fill = draw(seed)
    rng = np.random.default_rng(seed)
    others = {
        "Stope": [("采场", None), ("Stope ID", None)],
        "Height (m)": [("Height (ft)", 1 / 0.3048), ("采场高度/m", 1), ("H (cm)", 100)],
        "Length (m)": [("Exposed length, ft", 1 / 0.3048), ("暴露长度（m）", 1)],
        "Width (m)": [("宽度 (m)", 1), ("Width (mm)", 1000)],
        "Plug height (m)": [("打底层高度 (m)", 1)],
        "Plug strength (kPa)": [("Plug strength (MPa)", 0.001), ("打底层强度 (kPa)", 1)],
        "Plug age (d)": [("Plug age (h)", 24), ("打底层龄期 (d)", 1)],
    }
    table = {}
    for header in rng.permutation(stopes.columns):
        other, factor = others[header][rng.integers(len(others[header]))]
        table[other] = stopes[header] * factor if factor else stopes[header]
    with speaking(Voice(language="zh")):
        again = redo(seed, pd.DataFrame(table).iloc[::-1])
    assert mixes(again) == mixes(fill) and yearly(again) == approx(yearly(fill))
    assert sorted(line.code for line in again.lines) == sorted(line.code for line in fill.lines)


def test_the_masses_fill_the_volume_and_meet_every_limit(seed):
    lab, _, options, fill = draw(seed)
    densities = DENSITIES | {"tailings": 1000 * lab.gravity}
    low, high = options.get("concentration", (0, 100))
    for batch in fill.batches:
        weighed, row = batch.as_delivered(batch.moisture), own_row(fill, "mixes", batch.pour).iloc[0]
        assert sum(mass / densities[name] for name, mass in batch.dry.items()) == approx(1)
        assert sum(weighed.values()) == approx(sum(batch.dry.values())) and min(weighed.values()) > -1e-6
        assert low - 1e-6 <= batch.concentration <= high + 1e-6
        assert row.required_kpa >= options.get("min_strength", 100)
        assert row.ucs_lower * (1000 if lab.model.schema.target.unit == "MPa" else 1) >= row.laboratory_kpa - 1e-3
        if flow := batch.pumping:
            assert flow.loss <= flow.head + options["pump_pressure"] + 1e-6


def as_words(options, folder):
    flags = {"fixed": "set", "prices": "price", "densities": "density"}
    for name, value in options.items():
        flag = f"--{flags.get(name, name).replace('_', '-')}"
        if isinstance(value, dict):
            yield from (word for key, item in value.items() for word in (flag, f"{key}={item}"))
        elif isinstance(value, pd.DataFrame):
            value.to_csv(folder / f"{name}.csv", index=False)
            yield from (flag, str(folder / f"{name}.csv"))
        else:
            yield from (flag, *map(str, value if isinstance(value, tuple) else [value]))


def test_every_interface_gives_one_number(seed, tmp_path, capsys):
    lab, stopes, options, fill = draw(seed)
    lab.model.save(tmp_path / "ucs.groundfit")
    stopes.to_excel(tmp_path / "stopes.xlsx", index=False)
    words = [tmp_path / "ucs.groundfit", tmp_path / "stopes.xlsx", "--out", tmp_path / "fill", "--no-report", "--json"]
    code = build_commands()(["backfill", *map(str, words), *as_words(options, tmp_path)], standalone_mode=False)
    answer, book = (
        json.loads(capsys.readouterr().out),
        pd.read_excel(tmp_path / "fill" / "results.xlsx", None, engine="calamine"),
    )
    assert answer["feasible"] == fill.feasible == (not code)
    summary = " ".join(answer["summary"])
    assert "Mitchell" in summary and book["summary"].iloc[:, 0].tolist() == answer["summary"]
    if not fill.batches:
        return
    masses = fill.table.kg_per_m3.dropna().tolist()
    assert [row["kg_per_m3"] for row in answer["batch_sheet"] if row["material"]] == approx(masses)
    assert book["batch_sheet"]["Dry basis (kg/m3)"].dropna().tolist() == approx(masses)
    for batch, page in zip(fill.batches, pages(fill)):
        kg, row = batch.dry["cement"], own_row(fill, "mixes", batch.pour).iloc[0]
        binder = options["fixed"].get("binder_type")
        assert (row.cement_kg if lab.form in RATIOS else row.cement * MASSES[lab.form]) == approx(kg)
        assert f"{binder or 'cement'} {kg:.0f} kg" in summary and f"{binder or 'Cement'} {kg:,.0f} " in page
        assert page.startswith(f"Batch sheet: {batch.pour.label} ") and "Mitchell" in page
    if abs(yearly(fill) or 0) >= 100:
        assert f" {abs(yearly(fill)):,.0f} t of" in summary
        assert book["savings"]["Fill (m3/year)"].sum() == approx(options["annual_volume"])


def test_one_bad_cell_harms_only_its_row_and_every_row_is_accounted_for(seed):
    _, stopes, _, before = draw(seed)
    rng = np.random.default_rng(seed)
    faults = [("Height (m)", cell) for cell in ("?", None, -30, "abc", "#REF!", "1:2", 5000)]
    faults += [("Exposure", "Undercut"), ("Notes", "下向进路"), ("Plug strength (kPa)", 0.5), ("Width (m)", 0)]
    header, cell = faults[rng.integers(len(faults))]
    rows = stopes.to_dict("records")
    rows.insert(rng.integers(len(rows) + 1), rows[0] | {"Stope": "Bad", header: cell})
    fill = redo(seed, pd.DataFrame(rows))
    assert mixes(fill) == mixes(before) and yearly(fill) is None
    listed = fill.tables()["mixes"]
    assert listed.drop_duplicates("row").name.tolist() == [row["Stope"] for row in rows]
    assert listed[listed.not_analysed != ""].name.tolist() == ["Bad"] and "Bad" in " ".join(fill.summary())
    if fill.batches:
        assert set(fill.table.name) == set(listed.name) and "Bad has no mix" in pages(fill)[-1]


def test_the_pump_that_is_advised_carries_the_pour(seed):
    line = {"yield_stress": YIELDS, "pipe_diameter": 150, "pipe_length": 1200, "flow": 70, "pipe_drop": seed % 7 * 30}
    one = draw(seed)[1].iloc[:1, :3]
    for advice in said(redo(seed, one, **line, pump_pressure=0), "pump_needed"):
        assert redo(seed, one, **line, pump_pressure=advice.parameters["needed"]).feasible


def test_the_thinner_mix_that_is_quoted_is_the_one_that_is_then_designed(seed):
    lab, stopes, options, _ = draw(seed)
    free = {key: value for key, value in options.items() if not re.match("concen|pipe|pump|flow|yield", key)}
    for advice in said(gf.backfill.design_fill(lab.model, stopes, **free), "thinner_mix"):
        facts = advice.parameters
        fill = gf.backfill.design_fill(lab.model, stopes, **free, concentration=(facts["low"], facts["usual"]))
        assert [batch.dry["cement"] for batch in fill.batches if batch.pour.label == facts["pour"]] == [facts["cement"]]


def test_the_unit_weight_that_is_advised_ends_the_warning(seed):
    one = draw(seed)[1].iloc[:1, :3]
    for warning in (finding for finding in redo(seed, one, unit_weight=15).findings if finding.code == "heavier"):
        again = redo(seed, one, unit_weight=warning.parameters["advised"])
        assert "heavier" not in {finding.code for finding in again.findings}


def test_a_note_changes_no_mix_and_is_on_its_own_sheet_alone(seed):
    _, stopes, _, before = draw(seed)
    noted = stopes.Stope[np.random.default_rng(seed).integers(len(stopes))]
    fill = redo(seed, stopes.assign(Remarks=stopes.Stope.map({noted: "ask the planner"})))
    assert mixes(fill) == mixes(before) and sum("ask the planner" in str(found) for found in fill.findings) == 1
    for batch, page in zip(fill.batches, pages(fill)):
        assert ("ask the planner" in page) == (batch.pour.stope.name == noted)


def test_a_design_as_the_mix_in_use_meets_the_limits_on_pumping(seed):
    _, stopes, options, fill = draw(seed)
    for batch in fill.batches[:1]:
        own = {key: value for key, value in options["fixed"].items() if key != "specific_gravity"}
        masses = {name: mass / MASSES.get(draw(seed)[0].form, 1) for name, mass in batch.dry.items()}
        again = redo(seed, stopes[stopes.Stope == batch.pour.stope.name], current=own | masses)
        assert not said(again, "current_will_not_flow", "current_misses", "current_flow_unknown")
