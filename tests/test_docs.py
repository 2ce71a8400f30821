"""Runs each page's examples in order. A toml or csv block is saved under the name in its first line."""

import re
import shlex
from pathlib import Path

import pytest
from typer.testing import CliRunner

from groundfit.cli.commands import build_commands
from groundfit.designs.template import template

ROOT = Path(__file__).parents[1]
PAGES = sorted((ROOT / "docs").glob("*.md"))


def run(line):
    program, *words = shlex.split(line)
    done = CliRunner().invoke(build_commands(), words, catch_exceptions=False)
    assert (program, done.exit_code) == ("groundfit", 0), f"{line}\n{done.output}"
    return done.output


def follow(page):
    names = {}
    for kind, body in re.findall(r"```(\w+)\n(.*?)```", page.read_text("utf-8"), re.S):
        if kind in ("toml", "csv"):
            name, _, content = body.partition("\n")
            Path(name.removeprefix("# ")).write_text(content, "utf-8")
        elif kind == "console":
            assert all(map(run, body.splitlines()))
        elif kind == "python":
            exec(body, names)


@pytest.mark.parametrize("page", [p for p in PAGES if "```console" in p.read_text("utf-8")], ids=lambda page: page.stem)
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    follow(page)


def test_the_readme_on_a_users_own_files(mixes, study, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    mixes.to_excel("tests.xlsx", index=False)
    mixes.iloc[:3, :-1].to_excel("new.xlsx", index=False)
    Path("mix.toml").write_text(template(study.model), "utf-8")
    follow(ROOT / "README.md")
    assert sorted(path.parent.name for path in tmp_path.glob("*/report.html")) == ["groundfit-1", "ucs"]


def test_the_demo(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    error = re.search(r"\(RMSE\) in Strength \(MPa\) is ([\d.]+) MPa", run("groundfit demo"))
    assert 4.5 < float(error[1]) < 6.5 and (tmp_path / "groundfit-1" / "report.html").stat().st_size < 3e6


def test_links_lead_somewhere():
    for page in (ROOT / "README.md", *PAGES):
        for path, anchor in re.findall(r"\]\(([^)#]+)#?([^)]*)\)", page.read_text("utf-8")):
            assert (page.parent / path).exists(), (page, path)
            assert not anchor or f"# {anchor.replace('-', ' ')}\n" in (page.parent / path).read_text("utf-8").lower(), (
                page,
                anchor,
            )
