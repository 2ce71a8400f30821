"""The app's pages with no browser: each form must ask for what its request takes."""

import re
import tomllib
from html import unescape
from pathlib import Path

import pytest
from conftest import simulate_mixes
from pytest import approx

import groundfit as gf
from groundfit.papers import simulated
from groundfit.service.events import Order
from groundfit.service.projects.archive import import_project
from groundfit.service.projects.shelf import Shelf
from groundfit.service.projects.traced import Traced
from groundfit.service.request import fields_of
from groundfit.service.requests import REQUESTS
from groundfit.service.requests.examples import example_tables
from groundfit.web import edits, widgets
from groundfit.web.actions import Action, perform
from groundfit.web.forms.controls import Number
from groundfit.web.forms.numbers import read_list, read_number
from groundfit.web.pages import PAGES, data, examples, page_of, shared_labels
from groundfit.web.screen import Screen
from groundfit.web.tab import Tab
from groundfit.web.workbench import Workbench

# The app decides where results go and computes on this machine.
NOT_ASKED = {"out", "force", "no_report", "scheduler", "template", "excel"}
NO_PAGE = {"demo", "examples", "models"}  # the first page and the list of models stand for these
PAGE_OF = {"inspect": "data", "compare": "fit"}


class Quiet:
    def progress(self, done, total):
        pass

    def notice(self, finding):
        pass


class App:
    """A tab on one project, with its calculations in this process."""

    def __init__(self, bench, folder):
        self.tab, self.folder = Tab(bench), folder
        self.project = bench.shelf.create("Trial")

    def do(self, name, **details):
        perform(self.tab, Action(serial=1, name=name, language=self.tab.language, project=self.project.key, **details))
        return self.tab.notice

    def upload(self, name, file, content, **details):
        ticket = self.tab.bench.uploads.new()
        ticket.write_bytes(content)
        return self.do(name, file=file, value=ticket.name, **details)

    def use(self, model):
        model.save(self.folder / "m.groundfit")
        assert not self.upload("add_model", "m.groundfit", (self.folder / "m.groundfit").read_bytes())

    def fill(self, page, values):
        with self.project.changing() as contents:
            contents.forms[page] = values

    def screen(self, page):
        return Screen(self.tab.desk(self.project.key), PAGES[page], self.tab.bench.runs)

    def draft(self, name):
        page = PAGES[page_of(name)]
        return self.screen(page.name).draft(next(task for task in page.tasks if task.name == name))

    def answer(self, task, values):
        self.fill(page_of(task), values)
        draft = self.draft(task)
        for name, content in draft.inputs.items():
            (self.project.folder / name).write_bytes(content)
        return Traced(request=draft.request.build(), origin=draft.origin).answer(Quiet())

    def run(self, task, values=None):
        """In a child process, as the button does. It gives the page that shows the result."""
        if values is not None:
            self.fill(page_of(task), values)
        assert not self.do("run", value=task)
        job = self.tab.bench.runs.job(self.project, task)
        assert job, self.text(page_of(task))
        assert job.wait().kind == "finished", job.ending
        shown = self.text(page_of(task))
        assert "Out of date" not in shown
        return shown

    def start(self, example):
        assert not self.do("example", value=example)
        self.project = self.tab.bench.shelf.open(self.tab.draw()["project"])

    @property
    def last_files(self):
        return self.project.read().runs[-1].files

    def text(self, page):
        self.do("go", value=widgets.address(self.project.key, page))
        html = self.tab.draw()["html"]
        assert 'id="broken"' not in html, html
        return unescape(" ".join(re.sub("<[^>]+>", " ", html).split()))


@pytest.fixture
def app(tmp_path, monkeypatch, mixes, study):
    (tmp_path / "shelf").mkdir()
    bench = Workbench(Shelf(tmp_path / "shelf"))
    app = App(bench, tmp_path)
    data.adopt(app.project, "mixes.csv", mixes.to_csv(index=False).encode())
    app.use(study.model)
    monkeypatch.chdir(app.project.folder)
    yield app
    bench.close()


@pytest.mark.parametrize("command", sorted(set(REQUESTS) - NO_PAGE))
def test_every_field_of_a_request_has_a_control(app, command):
    word = command.split()[-1]
    pages = [page for page in PAGES.values() if word in [task.name.partition("-")[0] for task in page.tasks]]
    pages = pages or [PAGES[PAGE_OF[word]]]
    offered = {"data", "model"}  # the bar picks these
    for page in pages:
        offered |= set(app.screen(page.name).form.labels({}))
    if word in ("fit", "compare", "reproduce"):
        offered |= set(shared_labels())
    assert {field.name for field in fields_of(REQUESTS[command])} - NOT_ASKED - offered == set()


@pytest.mark.parametrize("language", ["en", "zh"])
def test_every_page_draws_for_numbers_and_for_classes(app, pipe_study, language):
    app.tab.language = language
    for _ in range(2):
        for name in (*PAGES, "project"):
            assert "Trial" in app.text(name)
        app.use(pipe_study.model)


@pytest.mark.parametrize(
    ("typed", "number"),
    [
        ("2,61", 2.61),
        ("0,005", 0.005),
        ("１２．５", 12.5),
        ("1:4", 0.25),
        ("−3e-2", -0.03),
        ("1234,567", 1234.567),
        (" ", None),
    ],
)
def test_a_number_as_people_type_it(typed, number):
    assert read_number(typed, "x", ratio=True) == number


@pytest.mark.parametrize("typed", ["1,234", "1,234.5", "1.2.3", "1 2", "5 MPa", "nan", "1e999", "1_0", "1:0", "10²"])
def test_a_doubtful_number_is_asked_about(typed):
    with pytest.raises(gf.InputError) as caught:
        read_number(typed, "x")
    assert caught.value.field == "x"


@pytest.mark.parametrize("text", ["--set a=1.5 --set kind=Cement A", "a=1.5, kind=Cement A."])
def test_pairs_are_pasted_as_a_list_or_as_a_command_gives_them(text):
    values = {}
    edits.paste_pairs(values, "fixed", text)
    assert values == {"fixed.a": "1.5", "fixed.kind": "Cement A"}


def test_every_example_is_offered_and_opens(app):
    assert {*examples.EXAMPLES, *examples.LOOK_UP} == set(example_tables())
    for name, example in examples.EXAMPLES.items():
        app.start(name)
        if example.page == "data":
            assert re.search(r"Read [\d,]+ rows", app.text("data"))
        else:
            assert app.draft(example.page).origin.cases == name


def test_a_kept_project_still_shows_its_results(app):
    kept = Path(__file__).with_name("projects") / "format-1.groundfit-project"
    app.project = import_project(app.tab.bench.shelf, kept.read_bytes())
    for page in ("fit", "design"):
        assert "Left out tailings" in app.text(page) and "Out of date" not in app.text(page)


PROBLEMS = [
    'constraints = ["ucs >= 1.5", "0.8 <= water/cement <= 2"]\nconfidence = 0.8\nextrapolate = true\n'
    "[fixed]\ncuring_days = 14\nk = 2\n[variables]\ncement = { values = [200, 300] }\nwater = { min = 300, step = 5 }\n"
    'tailings = {}\n[minimize]\ncost = "0.1*cement + 0.002*water"\nco2 = "k*cement"\n[weights]\nco2 = 2\n',
    'method = "weighted-sum"\nconfidence = "mean"\n'
    "[variables]\ncement = {}\nwater = {}\ntailings = {}\ncuring_days = {}\n"
    '[minimize]\ncost = "cement^2"\n[maximize]\nucs = "ucs"\n',
]


@pytest.mark.parametrize("text", PROBLEMS)
def test_a_problem_file_passes_through_the_form_unchanged(app, text):
    from groundfit.designs.problem import read_problem

    assert not app.upload("fill_form", "mix.toml", text.encode(), form="design")
    ((name, content),) = app.draft("design").inputs.items()
    Path(name).write_bytes(content)
    assert read_problem(name)[0].model_dump() == read_problem("mix.toml")[0].model_dump()


def test_a_design_outside_the_tests_needs_its_tick(app):
    values = {"prices.cement": "1", "limits.1.value": "1", "fixed.curing_days": "90"}
    with pytest.raises(gf.InputError) as caught:
        app.answer("design", values)
    assert app.screen("design").form.control_for(caught.value.field, values) == "fixed.curing_days"
    assert app.answer("design", values | {"extrapolate": "yes"}).problem.extrapolate
    assert len(app.answer("suggest", values | {"fixed.curing_days": "28", "count": "2"}).frame) == 2


def test_a_fit_asks_for_the_model_that_was_chosen(app):
    app.fill("fit", {"model": "bp", "search": "pso", "settings.hidden": "5,5", "settings.n_estimators": "9"})
    asked = app.draft("fit").request.build()
    assert (asked.model, asked.settings) == ("pso-bp", {"hidden": (5, 5)})
    app.fill("fit", {"mode": "compare", "models": ["bp"], "hybrids.1.model": "bp", "hybrids.1.search": "ga"})
    assert app.draft("fit").request.build().models == "bp,ga-bp"


def test_a_decimal_mark_is_inherited_only_by_a_copy_of_the_same_file(app, mixes):
    app.do("set", form="reading:mixes.csv", field="decimal", value="point")
    app.do("set", form="reading:mixes.csv", field="target", value="water")
    app.upload("add_tests", "mixes.csv", mixes.head(60).to_csv(index=False).encode())
    assert app.project.read().reading.corrections == {"decimal": "point", "target": "water"}
    app.upload("add_tests", "other.csv", mixes.head(30).to_csv(index=False).encode())
    assert app.project.read().reading.corrections == {"target": "water"}


@pytest.mark.slow
def test_a_table_that_is_edited_in_the_folder_outdates_what_came_from_it(app, mixes):
    app.run("fit", {"model": "linear", "repeats": "1"})
    assert "Out of date" not in app.text("predict")
    mixes.head(60).to_csv(app.project.folder / "mixes.csv", index=False)
    assert "Read 60 rows" in app.text("data")
    assert "Out of date" in app.text("fit") and "Out of date" in app.text("predict")


def test_a_table_that_cannot_be_read_says_why_and_shows_its_cells(app):
    app.upload("add_tests", "few.csv", b"cement;ucs\n100;1,250\n200;2,500\n300;3,125\n")
    assert "100 1,250" in app.text("data") and "“Decimal mark" in app.text("data")
    app.do("run", value="fit")
    assert "Correct this on the page “Data”" in app.text("fit") and not app.project.read().runs


def test_a_plan_from_rows(app):
    rows = {"factors.1.name": "Cement", "factors.1.min": "100", "factors.1.max": "300"}
    runs = app.answer(
        "plan", rows | {"factors.3.name": "Ratio", "factors.3.listed": "1:4; 0,5", "results": "UCS"}
    ).frame
    assert list(runs) == ["Cement", "Ratio", "UCS"]
    assert (set(runs.Cement), set(runs.Ratio)) == ({100, 200, 300}, {0.25, 0.5})


@pytest.mark.parametrize(
    ("typed", "items"),
    [
        ("7; 28", ["7", "28"]),
        ("7, 28", ["7", "28"]),
        ("0,5；0,6", ["0,5", "0,6"]),
        ("fine,coarse", ["fine", "coarse"]),
        ("UCS (MPa, wet)，Slump, mm", ["UCS (MPa, wet)", "Slump, mm"]),
    ],
)
def test_a_list_as_people_type_it(typed, items):
    assert read_list(typed, "x") == items


@pytest.mark.parametrize(
    ("name", "typed", "asked"),
    [
        ("Age (d)", "7,28", "semicolons between values"),
        ("龄期", "７，２８", "semicolons between values"),
        ("Cement", "100,200,300", "semicolons between values"),
        ("Age (d)", "7,14; 28", "could be several"),
        ("Cement (%)", "1:4; 1:6", "a number in % is needed"),
    ],
)
def test_a_doubtful_list_of_levels_is_asked_about(app, name, typed, asked):
    app.fill("plan", {"factors.1.name": name, "factors.1.listed": typed})
    app.do("run", page="plan", value="plan")
    assert asked in app.text("plan") and not app.project.read().runs


@pytest.mark.parametrize("name", ["age", "all.plug_age", "case.curing_days", "variables.龄期.min", "strengths.1.age"])
def test_a_box_for_one_age_takes_no_comma(name):
    with pytest.raises(gf.InputError, match="could be several"):
        Number(name, "").read({name: "7,28"})
    assert Number("dosage", "").read({"dosage": "7,28"}) == 7.28


def test_the_jobs_answer_as_the_library_does(app, study):
    def typed(numbers, prefix=""):
        return {prefix + name: str(number) for name, number in numbers.items()}

    sizes = {"pipe_diameter": 150, "roughness": 300, "particle_size": 0.5, "stowing_gradient": 4}
    pipe = sizes | {"volume_fraction": 56, "slurry_density": 1.9, "deviation_rate": 2.5, "velocity_ratio": 1.3}
    assert app.answer("pipeline", typed(pipe)).summary() == gf.pipeline.assess(**pipe).summary()
    jet = app.answer("jet", {"strengths.1.age": "28", "strengths.1.strength": "1,5"})
    assert jet.summary() == gf.grout.jet(study.model, {28: 1.5}).summary()
    assert app.answer("explain", {}).summary() == gf.explain(study.model).summary()

    spread = gf.fit(simulated.slurry(), "gp", jobs=1, repeats=1).model
    app.use(spread)
    mix = {"pressure": 0.3, "water_cement_ratio": 1, "aggregate_size": 5}
    spacing = app.answer("spacing", typed(mix, "case.") | {"scale": "2"})
    assert spacing.summary() == gf.grout.spacing(spread, mix, scale=2).summary()
    reach = app.answer("reach", {"distance": "90", "max_pressure": "0,4"})
    assert reach.summary() == gf.grout.reach(spread, 90, 0.4).summary()


@pytest.mark.parametrize(
    ("task", "row", "values"),
    [
        ("slope", ["A", 10, 26.565, 20, 3, 19.6, 0], {}),
        ("pipeline", ["A", 56, 1.9, 150, 300, 2.5, 4, 1.3, 0.5], {}),
        ("backfill", ["A", 30, 20, None, None, 21], {"safety_factor": "2", "age": "28", "densities.tailings": "2700"}),
    ],
)
def test_a_template_sheet_is_read_once_it_is_filled_in(app, task, row, values):
    import openpyxl

    Path("blank.xlsx").write_bytes(PAGES[task].template(app.tab.desk(app.project.key)))
    book = openpyxl.load_workbook("blank.xlsx")
    book.active.append(row)
    book.save(app.folder / "filled.xlsx")
    app.upload("add_cases", "filled.xlsx", (app.folder / "filled.xlsx").read_bytes(), form=task, field="table")
    result = app.answer(task, values | {"table": "filled.xlsx"})
    assert len(result.table) and "filled.xlsx, sheet 'cases'" in " ".join(map(str, result.findings))


@pytest.mark.parametrize(
    "path", sorted(Path(__file__).with_name("sections").glob("*.toml")), ids=lambda path: path.stem
)
def test_a_section_passes_through_the_form_unchanged(app, path):
    assert not app.upload("fill_form", path.name, path.read_bytes(), form="section")
    (content,) = app.draft("slope-section").inputs.values()
    assert gf.slope.read_section(tomllib.loads(content.decode())) == gf.slope.read_section(path)


def test_a_section_is_analysed_and_sampled(app):
    app.do("fill_example", form="section")
    values = app.project.read().forms["section"] | {"surface": "circle"}
    expected = gf.slope.analyse(tomllib.loads(gf.slope.template()), surface="circle").factor_of_safety
    assert app.answer("slope-section", values).factor_of_safety == expected
    varied = {"sample": "3", "ranges.1.name": "seismic", "ranges.1.low": "0", "ranges.1.high": "0,1"}
    assert len(app.answer("slope-sample", values | varied).frame) == 3


def test_later_tests_check_a_model_and_forecast_a_strength(app, study):
    later = simulate_mixes(6, seed=5)
    for task, table in (("check", later), ("forecast", later[later.curing_days == 7])):
        app.upload("add_cases", f"{task}.csv", table.to_csv(index=False).encode(), form=task, field="results")
    assert app.answer("check", {"results": "check.csv"}).scores == gf.check(study.model, "check.csv").scores
    forecast = app.answer("forecast", {"results": "forecast.csv", "at_least": "1,5"}).frame
    assert forecast.chance.tolist() == approx(gf.forecast(study.model, "forecast.csv", at_least=1.5).chance.tolist())
    assert app.answer("curve", {"data": "check.csv"}).summary() == gf.curve(study.model, "check.csv").summary()


def test_a_derived_input_follows_its_parts(app, mixes):
    table = mixes.assign(ratio=(mixes.water / mixes.cement).round(4)).iloc[:, [0, 1, 5, 3, 4]]
    model = gf.fit(gf.read(table), "linear", jobs=1, repeats=1).model
    app.use(model)
    app.fill("predict", {"case.cement": "200", "case.water": "300", "case.curing_days": "14"})
    shown = float(re.search(r"UCS \(MPa\) ([\d.]+) MPa", app.text("predict"))[1])
    case = {"cement": 200, "water": 300, "ratio": 1.5, "curing_days": 14}
    assert shown == approx(model.predict(case).prediction[0], rel=1e-3)


@pytest.mark.slow
def test_two_targets_are_fitted_designed_together_checked_and_updated(app, mixes):
    table = mixes.assign(**{"Slump (mm)": mixes.water / 2 + mixes.cement % 7})
    app.upload("add_tests", "both.csv", table.to_csv(index=False).encode())
    app.fill("reading:both.csv", {"target": "ucs", "targets": ["slump"]})
    app.run("fit", {"model": "gp", "repeats": "1", "figures": ["svg"], "increasing": ["cement"]})
    assert app.project.read().model == "results/1/model-ucs.groundfit" and "Figures" in app.text("fit")
    limits = {"limits": ["1", "2"], "limits.1.value": "1.5", "limits.2.quantity": "slump", "limits.2.value": "170"}
    app.run("design", limits | {"prices.cement": "1"})
    assert "slump" in app.tab.desk(app.project.key).answer(app.project.read().runs[-1]).answer["best"]
    assert "The next tests" in app.run("suggest")

    app.upload("add_cases", "later.csv", simulate_mixes(6, seed=5).to_csv(index=False).encode())
    assert "Use the new model" in app.run("check", {"results": "later.csv", "update": "yes"})
    early = simulate_mixes(6, seed=6).query("curing_days == 7")
    app.upload("add_cases", "early.csv", early.to_csv(index=False).encode())
    assert "Chance of passing" in app.run("forecast", {"results": "early.csv", "at_least": "2"})
    app.run("curve", {"data": "later.csv"})


@pytest.mark.slow
def test_a_backfill_mix_goes_on_to_its_pipeline(app):
    app.start("simulated_backfill.csv")
    app.run("fit", {"model": "gp", "repeats": "1"})
    app.upload("add_cases", "paste.csv", b"Concentration (%),Yield stress (Pa)\n74,110\n78,200\n83,420\n")
    line = {"pipe_diameter": "150", "pipe_length": "800", "pipe_drop": "400", "flow": "60", "pump_pressure": "8"}
    values = app.project.read().forms["backfill"] | line | {"yield_stress": "paste.csv", "viscosity": "0.5"}
    assert "Rate the pipeline" in app.run("backfill", values)
    assert not app.do("rate_pipeline", value="results/2/results.xlsx")
    rest = {"deviation_rate": "1", "roughness": "200", "velocity_ratio": "1.4", "particle_size": "0.1"}
    values = app.project.read().forms["pipeline"] | {f"all.{name}": text for name, text in rest.items()}
    assert "backfill 2.xlsx › pipeline" in app.run("pipeline", values)


@pytest.mark.slow
def test_the_pages_that_need_no_model_run(app):
    for name, example in examples.EXAMPLES.items():
        if example.page != "data":
            app.start(name)
            app.run(example.page)
    app.run("reproduce", {"paper": "pipeline", "splits": "2", "nested": "false"})
    assert "Cement" in app.run("plan", {"factors.1.name": "Cement", "factors.1.listed": "100; 200"})
    app.do("fill_example", form="section")
    app.run("slope-section")
    varied = {"sample": "12", "ranges.1.name": "silty clay.cohesion"}
    app.run("slope-sample", app.project.read().forms["section"] | varied | {"ranges.1.low": "5", "ranges.1.high": "30"})
    assert not app.do("learn_from", value=app.last_files[0])
    assert "Read 12 rows" in app.text("data")


@pytest.mark.slow
def test_one_mix_and_a_reference_make_a_model_that_every_page_takes(app):
    table = "Binder ratio,Concentration (%),Age (d),UCS (MPa)\n0.125,72,7,0.5\n0.125,72,14,0.8\n0.125,72,28,1.2\n"
    app.upload("add_tests", "mine.csv", table.encode())
    assert "Reference backfill" in app.run("fit", {"reference": "backfill"})
    assert "MPa" in app.text("predict") and all(map(app.text, PAGES))
    factors = {"factors.1.name": "Binder ratio", "factors.1.min": "0.1", "factors.1.max": "0.25"}
    factors |= {"factors.2.name": "Concentration (%)", "factors.2.min": "68", "factors.2.max": "76"}
    assert "Reference backfill" in app.run("plan", factors | {"reference": "backfill", "runs": "3"})


@pytest.mark.slow
def test_a_comparison_for_a_paper_in_the_users_style(app):
    app.upload("add_settings", "style.toml", b'[labels]\ncement = "Binder dose"\n', form="fit", field="style")
    asked = {"mode": "compare", "models": ["linear", "knn"], "repeats": "1", "for_paper": "yes"}
    assert "Word document" in app.run("fit", app.project.read().forms["fit"] | asked)
    assert "Binder dose" in (app.project.folder / "results/1/report.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("page", "name", "value", "said"),
    [
        ("backfill", "binder_basis", "solids", "“The table's ratio is: Binder over all solids”"),
        ("backfill", "densities", "tailings=2700", "“Particle densities › Tailings: 2700”"),
        ("backfill", "prices", "cement=VALUE", "“Prices › Cement”"),
        ("fit", "keep", "ucs", "“Data › Use although left out: UCS (MPa)”"),
        ("data", "ignore", "water,ucs", "“Leave out: water, UCS (MPa)”"),
        ("data", "decimal", "comma", "“Decimal mark: Comma: 1,5”"),
        ("explain", "model", "linear", "“Fit › Model: Linear model (linear)”"),
        ("forecast", "at_least", "1.5", "“Strength needed: 1.5”"),
    ],
)
def test_a_remedy_is_worded_as_its_control_shows_it(app, page, name, value, said):
    asked = Order(request=app.draft("fit").request, voice=app.screen(page).voice, parent=0)
    in_the_child = Order.model_validate_json(asked.model_dump_json())
    assert in_the_child.voice.option(name, value) == said


def test_a_users_column_named_row_is_shown_as_theirs(app, mixes):
    cases = mixes.iloc[:2, :-1].assign(row=["north", "south"])
    app.upload("add_cases", "holes.csv", cases.to_csv(index=False).encode())
    assert "south" in app.run("predict", {"data": "holes.csv"})


def test_forecasts_show_their_unit_and_their_chance_or_why_there_is_none(app, mixes):
    early = mixes.query("curing_days == 7").head(2).assign(**{"UCS (MPa)": ["1.5", "<0.2"]})
    app.upload("add_cases", "early.csv", early.to_csv(index=False).encode())
    shown = app.run("forecast", {"results": "early.csv", "at_least": "0.2"})
    assert "Prediction (MPa)" in shown and ">99%" in shown
    assert " 3 no no forecast" in shown


def test_a_remedy_names_a_models_input_by_its_header(app, mixes):
    app.use(gf.fit(mixes.rename(columns={"curing_days": "Age (d)"}), "linear", jobs=1, repeats=1).model)
    assert app.screen("sheet").voice.option("free", "age") == "“Fit › May fall with: Age (d)”"
