"""What must hold of reading, fitting, predicting, comparing, explaining, curves and checks, on random tables."""

import json
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
from conftest import simulate_mixes, strength
from pytest import approx

import groundfit as gf

# Each quantity's name in English and in Chinese, and its units with the factor from the first.
QUANTITIES = {
    "date": ("Date", "日期", {"": 1}),
    "cement": ("Cement", "水泥", {"kg/m3": 1, "t/m3": 0.001}),
    "water": ("Water", "水", {"kg/m3": 1, "t/m3": 0.001}),
    "size": ("d50", "d50", {"mm": 1, "m": 0.001}),
    "binder": ("Binder type", "胶凝材料类型", {"": 1}),
    "age": ("Curing time", "养护龄期", {"d": 1}),
    "ucs": ("UCS", "抗压强度", {"MPa": 1, "kPa": 1000, "GPa": 0.001, "Pa": 1e6}),
}
FAMILIES = {
    "auto": {},
    "gp": {},
    "linear": {},
    "knn": {},
    "dt": {},
    "rf": {"n_estimators": 20},
    "extra-trees": {"n_estimators": 20},
    "boosting": {"n_estimators": 40},
    "svm": {},
    "bp": {"hidden": (2,)},
    "pso-linear": {"population": 3, "iterations": 1},
}
# Fits that search or iterate carry the rounding from a change of unit a little further.
CLOSE = {"rel": 2e-3, "abs": 1e-6, "nan_ok": True}


def draw_tests(rng, mixes=None, like=None):
    """A row for each result, under the keys of `QUANTITIES`. With `like`, it has the same columns as that table."""
    mixes = mixes or rng.integers(10, 18)
    table = pd.DataFrame(
        {"cement": rng.uniform(120, 400, mixes).round(1), "water": rng.uniform(280, 480, mixes).round(1)}
    )
    table["size"] = rng.uniform(0.02, 0.3, mixes).round(4)
    table["binder"] = rng.permutation(np.resize(["OPC", "Slag"], mixes))
    table["date"] = (pd.Timestamp("2026-01-01") + pd.to_timedelta(np.arange(mixes) // rng.integers(1, 3), "D")).astype(
        str
    )
    table["ucs"] = 4 * (table.cement / table.water) ** 1.4 * rng.lognormal(0, 0.06, mixes)
    ages = [[7, 28], [3, 7, 28]][rng.integers(2)] if like is None else sorted(set(like.age))
    table = table.merge(pd.DataFrame({"age": np.repeat(ages, rng.integers(1, 4))}), how="cross")
    table["ucs"] = (table.ucs * (table.age / 28) ** 0.4 * rng.lognormal(0, 0.04, len(table))).round(3)
    absent = [key for key in ("size", "binder", "date") if (rng.random() < 0.5 if like is None else key not in like)]
    return table[[key for key in QUANTITIES if key not in absent]]


@dataclass
class Disguise:
    """Another way to write the same table."""

    chinese: bool
    units: dict
    form: str
    seed: int | None  # of the order of rows and columns

    def header(self, key):
        name, unit = QUANTITIES[key][self.chinese], self.units[key]
        return f"{name} ({unit})" if unit else name

    def factor(self, key):
        return QUANTITIES[key][2][self.units[key]]

    def order(self, count):
        return np.arange(count) if self.seed is None else np.random.default_rng(self.seed).permutation(count)

    def write(self, table, path):
        table = table.iloc[self.order(len(table)), self.order(table.shape[1])].copy()
        for key in table:
            if self.factor(key) != 1:
                table[key] = (table[key] * self.factor(key)).round(10)
        table = table.rename(columns=self.header)
        if self.form == "frame":
            return table
        path = path.with_suffix(".xlsx" if self.form == "xlsx" else ".csv")
        if self.form == "xlsx":
            table.to_excel(path, index=False)
        else:
            table.to_csv(path, index=False, **({"sep": ";", "decimal": ","} if self.form == "semicolons" else {}))
        return path

    @property
    def reading(self):
        return {"decimal": "comma"} if self.form == "semicolons" else {}


PLAIN = Disguise(False, {key: next(iter(units)) for key, (*_, units) in QUANTITIES.items()}, "frame", None)


def draw_disguise(rng, chinese=None):
    units = {key: str(rng.choice(list(units))) for key, (*_, units) in QUANTITIES.items()}
    form = str(rng.choice(["frame", "csv", "semicolons", "xlsx"]))
    return Disguise(bool(rng.integers(2)) if chinese is None else chinese, units, form, int(rng.integers(1000)))


def draw_fit(rng):
    """Returns a function that reads and fits a table in any disguise, with one set of random options."""
    family = str(rng.choice(list(FAMILIES)))
    options = {"seed": int(rng.integers(100)), "folds": int(rng.integers(2, 5)), "repeats": int(rng.integers(1, 3))}
    rising = rng.random() < 0.4 and family not in ("knn", "svm", "bp")

    def fit(table, disguise, folder, jobs=1):
        data = gf.read(disguise.write(table, folder / "tests"), disguise.header("ucs"), **disguise.reading)
        increasing = [disguise.header("cement")] * rising
        return gf.fit(data, family, jobs=jobs, increasing=increasing, **options, **FAMILIES[family])

    return fit


def in_plain_order(values, disguise):
    return np.asarray(values)[disguise.order(len(values)).argsort()]


def by_quantity(explanation, study, disguise, column):
    keys = {own.header: own.key for own in study.data.schema.inputs}
    values = explanation.table.set_index("input")[column]
    return {key: values[keys[disguise.header(key)]] for key in QUANTITIES if disguise.header(key) in keys}


@pytest.mark.seeds(4)
def test_how_a_table_is_written_changes_no_fit_prediction_or_explanation(seed, tmp_path):
    rng = np.random.default_rng(seed)
    table, fit, disguise = draw_tests(rng), draw_fit(rng), draw_disguise(rng)
    plain, other = fit(table, PLAIN, tmp_path), fit(table, disguise, tmp_path)
    size = disguise.factor("ucs")
    assert other.scores["rmse"] / size == approx(plain.scores["rmse"], **CLOSE)
    assert other.score_errors["r2"] == approx(plain.score_errors["r2"], **CLOSE)
    assert in_plain_order(other.predictions.upper, disguise) / size == approx(plain.predictions.upper.values, **CLOSE)

    cases = draw_tests(rng, 4, like=table).drop(columns="ucs")
    asking = draw_disguise(rng, disguise.chinese)
    expected = plain.model.predict(PLAIN.write(cases, tmp_path))
    found = other.model.predict(asking.write(cases, tmp_path / "cases"), **asking.reading)
    for column in ("prediction", "lower", "upper"):
        assert in_plain_order(found[column], asking) / size == approx(expected[column].values, **CLOSE)
    assert in_plain_order(found.in_domain, asking).tolist() == expected.in_domain.tolist()

    method = str(rng.choice(["permutation", "sensitivity", "sobol", "shapley"]))
    first, second = (gf.explain(study, method=method) for study in (plain, other))
    power = {"permutation": 2, "shapley": 1}.get(method, 0)
    expected = by_quantity(first, plain, PLAIN, "importance")
    found = {key: value / size**power for key, value in by_quantity(second, other, disguise, "importance").items()}
    assert found == approx(expected, abs=2e-3 * max(map(abs, expected.values())))


@pytest.mark.seeds(1)
def test_how_a_table_is_written_and_the_workers_change_no_comparison(seed, tmp_path):
    rng = np.random.default_rng(seed)
    table, disguise = draw_tests(rng), draw_disguise(rng)
    models = {str(name): FAMILIES[name] for name in rng.choice(list(FAMILIES)[1:-1], 2, replace=False)}
    rankings = []
    for one, jobs in ((PLAIN, 1), (disguise, int(rng.integers(1, 3)))):
        data = gf.read(one.write(table, tmp_path / "tests"), one.header("ucs"), **one.reading)
        ranking = gf.compare(data, models, seed, jobs, folds=3, repeats=1).table
        rankings.append(dict(zip(ranking.model, ranking.rmse / one.factor("ucs"))))
    assert list(rankings[0]) == list(rankings[1]) and rankings[1] == approx(rankings[0], **CLOSE)


def as_wide(table):
    """A column for each age and specimen."""
    mix = [key for key in table if key not in ("age", "ucs")]
    specimen = table.groupby([*mix, "age"]).cumcount() + 1
    named = table.assign(name=[f"UCS {age}d #{k} (MPa)" for age, k in zip(table.age, specimen)])
    wide = named.pivot(index=mix, columns="name", values="ucs")[named.name.unique()].reset_index()
    return wide.rename(columns={key: PLAIN.header(key) for key in mix})


@pytest.mark.seeds(12)
def test_one_bad_cell_is_named_and_changes_no_role_and_no_other_rows_group(seed):
    rng = np.random.default_rng(seed)
    tests = draw_tests(rng)
    sheet = as_wide(tests) if rng.integers(2) else PLAIN.write(tests, None)
    numeric = [header for header in sheet if sheet[header].dtype.kind in "fi"]
    header, position = rng.choice(numeric), rng.integers(len(sheet))
    value = sheet[header].iloc[position]
    spoilt = sheet.astype({header: object})
    spoilt.loc[position, header] = [1000 * value, f"{value}x", "broken", None, "#DIV/0!", -999][rng.integers(6)]
    sound, found = gf.read(sheet), gf.read(spoilt)

    def roles(data):
        return [(column.header, verdict.role) for column, verdict in data.roles]

    def partition(data):
        return pd.factorize(data.groups[data.rows != position + 1])[0].tolist()

    assert roles(found) == roles(sound) and partition(found) == partition(sound)
    told = {str(finding) for finding in sound.findings}
    assert any(position + 1 in finding.rows and str(finding) not in told for finding in found.findings)
    assert len(sound) == len(tests) and len(sound) - len(found) in (0, 1)


@pytest.mark.seeds(2)
def test_every_output_gives_one_number_and_accounts_for_every_row(seed, tmp_path):
    rng = np.random.default_rng(seed)
    table = draw_tests(rng)
    study = draw_fit(rng)(table, PLAIN, tmp_path)
    gf.write(study, tmp_path / "out", report=False)
    workbook = pd.read_excel(tmp_path / "out" / "results.xlsx", None, engine="openpyxl")
    rmse, model = study.scores["rmse"], gf.load(tmp_path / "out" / "model.groundfit")
    assert workbook["scores"].set_index("score").value["rmse"] == approx(rmse)
    assert json.loads(json.dumps(study.to_dict()["scores"]))["rmse"] == model.provenance.scores["rmse"] == rmse
    assert f" {float(f'{rmse:.3g}'):g} MPa" in " ".join(study.summary())
    assert workbook["predictions"].row.tolist() == list(range(1, len(table) + 1))

    later, level = draw_tests(rng, 6, like=table), float(rng.choice([0.5, 0.8]))
    blank = int(rng.integers(len(later)))
    later.loc[blank, "ucs"] = np.nan
    sheet = PLAIN.write(later, None)
    predicted, checked = study.model.predict(sheet, level), gf.check(model, sheet, level)
    left_out = [row for found in checked.findings if found.code == "missing_target" for row in found.rows]
    assert left_out == [blank + 1] and sorted([*checked.tests.row, *left_out]) == list(range(1, len(later) + 1))
    assert checked.tests.lower.values == approx(predicted.lower.values[checked.tests.row - 1])
    assert checked.scores["bias"] == approx((predicted.prediction - later.ucs).mean())

    points = gf.curve(model, sheet.head(1).drop(columns=PLAIN.header("ucs")), level=level).sheets()["curves"]
    age = model.schema.age
    cases = sheet.iloc[[0] * len(points)].assign(**{PLAIN.header("age"): points[age].values})
    assert points.upper.values == approx(model.predict(cases, level).upper.values)


def draw_record(rng, like):
    """Production of a few mixes, which may have a stretch of weak or strong batches."""
    count = int(rng.integers(20, 120))
    recipes = draw_tests(rng, int(rng.integers(1, 5)), like).drop_duplicates(["cement", "age"])
    mixes = [mix for _, mix in recipes.groupby("cement")]
    start, length = rng.integers(count), rng.integers(1, 30)
    factors = rng.lognormal(0, 0.06, count)
    factors[start : start + length] *= rng.choice([0.5, 0.7, 0.85, 1, 1.3])
    dates = pd.date_range("2027-01-01", periods=count).astype(str)[np.arange(count) // rng.integers(1, 4)]
    batches = [
        mixes[rng.integers(len(mixes))].assign(date=date, ucs=lambda mix, factor=factor: (mix.ucs * factor).round(4))
        for date, factor in zip(dates, factors)
    ]
    return pd.concat(batches, ignore_index=True)


@pytest.mark.seeds(3)
def test_a_check_ignores_how_its_record_is_written_and_never_takes_back_an_alarm(seed, tmp_path):
    rng = np.random.default_rng(seed)
    table = draw_tests(rng)
    model, record = draw_fit(rng)(table, PLAIN, tmp_path).model, draw_record(rng, table)
    disguise, level = draw_disguise(rng, chinese=False), [None, 0.5, 0.8][rng.integers(3)]
    plain = gf.check(model, PLAIN.write(record, None), level)
    other = gf.check(model, disguise.write(record, tmp_path / "record"), level, **disguise.reading)
    assert other.holds == plain.holds and other.scores == approx(plain.scores, nan_ok=True)
    assert other.shifts.began.tolist() == plain.shifts.began.tolist()
    assert other.shifts.change.tolist() == approx(plain.shifts.change.tolist())

    ends = np.sort(rng.choice(record.date.unique()[1:], 4))
    holds = [gf.check(model, PLAIN.write(record[record.date <= end], None), level).holds for end in ends]
    assert [*holds, plain.holds] == sorted([*holds, plain.holds], reverse=True)


@pytest.mark.seeds(3)
def test_a_fall_that_goes_on_is_told_as_one_whatever_came_before_and_however_it_is_dated(seed):
    rng = np.random.default_rng(seed)
    model = gf.fit(simulate_mixes(30, seed=seed).drop(columns="tailings"), "gp", jobs=1, repeats=1).model
    count = int(rng.integers(120, 300))
    factors, length = np.ones(count), int(rng.integers(10, 30))
    for start in (0, rng.integers(count - 70)):
        factors[start : start + rng.integers(30)] = rng.uniform(0.55, 0.75)
    factors[-length:] = fall = rng.uniform(0.5, 0.7)
    cement = rng.choice(rng.integers(180, 300, rng.integers(1, 4)), count)
    record = pd.DataFrame({"cement": cement, "water": 380, "curing_days": 28})
    record["UCS (MPa)"] = strength(cement, 380) * factors * rng.lognormal(0, 0.06, count)
    days = pd.date_range("2026-01-01", periods=count).to_series(record.index) + pd.Timedelta(days=rng.integers(365))
    form = str(rng.choice(["%Y-%m-%d", "%m月%d日", "%d-%b", "%b %d", "%d/%m", "%d/%m/%y"]))
    record["Date"] = days.dt.strftime(form)
    shifts = gf.check(model, record[:: rng.choice([1, -1])]).shifts
    assert (shifts.change < 0).all() and not shifts.ended.iloc[-1] and not shifts.only_where.any()
    assert shifts.latest_change_pct.iloc[-1] == approx(100 * (fall - 1), abs=7)


@pytest.mark.seeds(4)
def test_each_remedy_for_how_a_table_was_read_works(seed):
    rng = np.random.default_rng(seed)
    tests = draw_tests(rng)
    sheet = as_wide(tests) if rng.integers(2) else PLAIN.write(tests, None)
    extras = {"No.": np.arange(len(sheet)) + 1, "Slump (mm)": rng.integers(150, 260, len(sheet)), "Remark": "ok"}
    for header in rng.permutation(list(extras))[: rng.integers(1, 4)]:
        sheet.insert(int(rng.integers(sheet.shape[1])), str(header), extras[header])
    inspection = gf.inspect(sheet)
    advised = [found.column for found in inspection.findings if "keep=" in str(found)]
    assert advised
    for key in advised:
        assert key in gf.read(sheet, keep=key).schema.keys


@pytest.mark.seeds(4)
def test_the_order_changes_nothing_with_gaps_bounds_sites_classes_or_a_second_target(seed):
    rng = np.random.default_rng(seed)
    tests = draw_tests(rng, 24)
    sheet, target = PLAIN.write(tests, None).astype(object), PLAIN.header("ucs")
    mix = pd.factorize(tests.cement)[0]
    reading, targets = {}, [target]
    if rng.integers(2):
        sheet.loc[mix == 3, PLAIN.header("water")] = "n/a"
    if rng.integers(2):
        sheet["Mine"] = [f"Mine {number % 8}" for number in mix]
        reading = {"group": "Mine"} if rng.integers(2) else {}
    kind = rng.choice(["plain", "bounds", "classes", "second target"])
    if kind == "bounds":
        limit = tests.ucs.quantile(0.15).round(2)
        sheet.loc[tests.ucs < limit, target] = f"<{limit}"
    elif kind == "classes":
        sheet[target] = pd.qcut(tests.ucs, 3, ["low", "medium", "high"]).astype(str)
    elif kind == "second target":
        sheet["Slump (mm)"] = (tests.water / 2 + rng.normal(0, 9, 24)[mix]).round().where(mix % 5 > 0)
        targets.append("Slump (mm)")
    family = str(rng.choice(list(FAMILIES)))

    scores = []
    for table in (sheet, sheet.iloc[rng.permutation(len(sheet)), rng.permutation(sheet.shape[1])]):
        fitted = gf.fit(gf.read(table, targets, **reading), family, seed, 1, folds=3, repeats=1, **FAMILIES[family])
        studies = list(fitted) if len(targets) > 1 else [fitted]
        found = [part for study in studies for part in (study.scores, study.score_errors, study.site_scores or {})]
        scores.append([value for part in found for value in part.values()])
    assert scores[1] == approx(scores[0], nan_ok=True)
