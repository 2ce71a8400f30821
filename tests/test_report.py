import csv
import io
import shutil
import subprocess
from html.parser import HTMLParser

import numpy as np
import openpyxl
import pandas as pd
import pytest
from pytest import approx

import groundfit as gf
from groundfit.report.sheets import to_csv

HOSTILE = ["<script>alert(1)</script>", "=1+1", "cost $/m3 $", "养护时间（d）", "φ 强度 (MPa)"]


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.figures, self.links, self.words = set(), [], [], []
        self.feed(path.read_text("utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.figures += [dict(attributes)["id"]] if tag == "figure" else []
        self.links += [
            value
            for name, value in attributes
            if name.endswith(("href", "src")) and not value.startswith(("#", "data:"))
        ]

    def handle_data(self, data):
        self.words.append(data)


def test_a_users_text_stays_text_in_every_output(mixes, tmp_path):
    study = gf.fit(mixes.set_axis(HOSTILE, axis=1), "bas-knn", jobs=1, repeats=1, iterations=3)
    gf.write(study, tmp_path)
    page = Page(tmp_path / "report.html")
    assert "script" not in page.tags and not page.links and set(HOSTILE) <= set(page.words)
    assert set(page.figures) == {
        "parity",
        "importance",
        "series",
        "effects",
        "fold_errors",
        "contour",
        "convergence",
        "histograms",
        "violins",
        "correlations",
        "pairs",
    }
    book = openpyxl.load_workbook(tmp_path / "results.xlsx")
    assert book.sheetnames == ["summary", "scores", "importance", "predictions", "findings"]
    assert not [cell for sheet in book for row in sheet for cell in row if cell.data_type == "f" or cell.hyperlink]
    assert pd.read_excel(tmp_path / "results.xlsx", "predictions").prediction.tolist() == approx(
        study.out_of_fold.predictions[0, :, 0]
    )
    assert list(csv.reader(io.StringIO(to_csv(pd.DataFrame({"=1+1": ["@x", "-2.5", -3]}))))) == [
        ["'=1+1"],
        ["'@x"],
        ["-2.5"],
        ["-3"],
    ]
    assert "<script" not in study._repr_html_()


def test_a_comparison_of_classes_and_its_figure_files(pipes, tmp_path):
    gf.write(gf.compare(pipes, ["rf", "knn", "random-dt"], jobs=1, repeats=1), tmp_path, figures=["svg"])
    figures = Page(tmp_path / "report.html").figures
    assert {"ranking", "confusion", "roc", "taylor", "radar", "convergence"} <= set(figures)
    assert {path.name for path in (tmp_path / "figures").iterdir()} == {
        f"{name}.{kind}" for name in figures for kind in ("svg", "csv")
    }


def test_a_figure_is_at_column_width_with_its_numbers(study):
    from PIL import Image

    figure = gf.figures.parity(study)
    assert Image.open(io.BytesIO(figure.render("png"))).width == 3.5 * 300 and figure.render("pdf").startswith(b"%PDF")
    assert np.array_equal(figure.numbers.prediction, study.out_of_fold.predictions[0, :, 0])


@pytest.mark.skipif(not shutil.which("soffice"), reason="LibreOffice is not installed")
def test_exported_formulas_match_predict(mixes, tmp_path):
    table = mixes.assign(kind=["=a", "b*"] * 45, grade=np.digitize(mixes["UCS (MPa)"], [1, 2.5]))
    cases, models = table.head(6).assign(water=[300, 350, 400, 420, 440, 999]), {}
    for name, settings in (("linear", {}), ("bp", {"hidden": (4, 3), "epochs": 20})):
        for target, other in (("ucs", "grade"), ("grade", "ucs")):
            models[f"{name}-{target}.xlsx"] = gf.fit(
                gf.read(table, target, ignore=other), name, jobs=1, folds=2, repeats=1, **settings
            ).model
    for name, model in models.items():
        gf.export_excel(model, tmp_path / name)
        book = openpyxl.load_workbook(tmp_path / name)
        for (i, j), value in np.ndenumerate(cases[model.schema.keys].to_numpy()):
            book["Predict"].cell(5 + i, 1 + j, value).data_type = "s" if isinstance(value, str) else "n"
        book.save(tmp_path / name)
    command = [
        "soffice",
        f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}",
        "--headless",
        "--convert-to",
        "xlsx",
        "--outdir",
        "done",
        *models,
    ]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True, timeout=120)
    for name, model in models.items():
        sheet, expected = pd.read_excel(tmp_path / "done" / name, header=3, nrows=6), model.predict(cases)
        chances = [column for column in expected if column.startswith("p_")]
        assert sheet[[model.schema.target.header, *chances]].to_numpy() == approx(
            expected[["prediction", *chances]].to_numpy(), abs=1e-9
        )
        assert sheet.Check.tolist() == ["in range"] * 5 + ["OUTSIDE THE TESTED RANGE"]


def test_other_models_are_not_exported(study, tmp_path):
    with pytest.raises(gf.InputError, match="bp or linear"):
        gf.export_excel(study.model, tmp_path / "m.xlsx")
