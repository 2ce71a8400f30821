"""The slope job."""

import tomllib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated

import groundfit as gf
from groundfit.core.errors import InputError
from groundfit.core.findings import Finding
from groundfit.core.result import Result
from groundfit.messages import phrase
from groundfit.service.inputs import Columns, Ignored, Opening, Seed
from groundfit.service.outputs import Plain, Rows, ToFolder, template, write_files
from groundfit.service.request import About, Listener, Value

_UNIFORM = (
    *("unit_weight", "cohesion", "friction_angle", "slope_angle", "height", "ru", "base_depth"),
    *("seismic", "surcharge", "water_depth", "cohesion_sd", "friction_sd"),
)
_STUDIES = ("draws", "sensitivity", "yield_seismic", "back_analyse", "steepest")
_FOR_SECTIONS = ("method", "surface", *_STUDIES, "sample", "ranges")
_FOR_TABLES = ("ignore", "sheet", "encoding", "decimal")


@dataclass(frozen=True, kw_only=True)
class Slope(Opening, ToFolder):
    """The factor of safety of a section, of a uniform slope, or of a table of uniform slopes."""

    command = "slope"

    table: Annotated[
        Path | None,
        About("A section (TOML or a workbook), or a table of uniform slopes.", metavar="FILE", positional=True),
    ] = None
    unit_weight: Annotated[float | None, About("kN/m3")] = None
    cohesion: Annotated[float | None, About("kPa")] = None
    friction_angle: Annotated[float | None, About("Degrees")] = None
    slope_angle: Annotated[float | str | None, About("Degrees from the horizontal, or a ratio such as 1V:2H")] = None
    height: Annotated[float | None, About("m")] = None
    ru: Annotated[float | None, About("The pore pressure ratio. For one slope, by default 0: dry.")] = None
    base_depth: Annotated[float | None, About("m from the toe down to a firm base. By default, none.")] = None
    seismic: Annotated[float | None, About("The horizontal seismic coefficient.")] = None
    surcharge: Annotated[float | None, About("kPa on the whole crest.")] = None
    water_depth: Annotated[float | None, About("m from the ground down to a water table that follows it.")] = None
    target_factor: Annotated[float, About("The factor of safety to meet.")] = 1.3
    cohesion_sd: Annotated[float | None, About("Its standard deviation, kPa, for the probability of failure.")] = None
    friction_sd: Annotated[float | None, About("Its standard deviation, degrees.")] = None
    model: Annotated[Path | None, About("A fitted model of the factor of safety, to set beside Bishop's.")] = None
    columns: Columns = field(default_factory=dict)
    ignore: Ignored = ()

    template: Annotated[bool, About("Start a section, in the .toml or .xlsx file that is named.")] = False
    method: Annotated[str | None, About("For a section: spencer (the default), morgenstern-price or bishop.")] = None
    surface: Annotated[
        str | None, About("Search circle, or any shape too (the default); or give a surface as JSON.")
    ] = None
    draws: Annotated[int | None, About("For a section's probability of failure. 1,000 if a layer has scatter.")] = None
    sensitivity: Annotated[bool, About("Find which of a section's parameters matters.")] = False
    yield_seismic: Annotated[bool, About("Find the seismic coefficient at which a section fails.")] = False
    back_analyse: Annotated[
        str | None, About("Find the strength of this layer at which a section fails.", metavar="LAYER")
    ] = None
    steepest: Annotated[bool, About("Find the steepest cut of a section's face that meets the target.")] = False
    sample: Annotated[int | None, About("Compute this many cases of a section, as a table to fit.", metavar="N")] = None
    ranges: Annotated[
        dict[str, Value], About("What a sample varies, such as clay.cohesion=10,40.", "vary", "NAME=LOW,HIGH")
    ] = field(default_factory=dict)
    seed: Seed = 0

    @property
    def _method(self) -> str:
        return self.method or "spencer"

    @property
    def _sample_file(self) -> Path:
        """`out` may name the file itself, or a folder for it."""
        if self.out and self.out.suffix.lower() in (".csv", ".xlsx"):
            return self.out
        return (self.out or Path()) / "cases.csv"

    def check(self) -> None:
        from groundfit.report.sheets import check_free

        if self.sample is not None:
            check_free(self._sample_file, self.force)
        elif not self.template:
            super().check()

    def answer(self, listener: Listener) -> Result:
        if self.template:
            return self._template(self.table or self.out)
        if self.table and not self.sheet and gf.slope.is_section_file(self.table):
            return self._section(self.table, listener)
        unused = [name for name in _FOR_SECTIONS if getattr(self, name) not in ("bishop", "circle")]
        self.refuse(unused, phrase("A uniform slope, unlike a section,"))
        case = {name: getattr(self, name) for name in _UNIFORM}
        if self.table:
            return gf.slope.audit(
                self.open(self.table), self.target_factor, self.model, self.columns, ignore=self.ignore, **case
            )
        self.refuse(_FOR_TABLES, phrase("One slope, unlike a table,"))
        return gf.slope.assess(self.target_factor, model=self.model, columns=self.columns, **case)

    def _template(self, path: Path | None) -> Result:
        from groundfit.report.sheets import to_workbook

        text = gf.slope.template()
        if path is None or path.suffix.lower() == ".toml":
            return template(text, path, self.force)
        if path.suffix.lower() != ".xlsx":
            raise InputError(
                "template_format",
                "A section is started as a .toml or an .xlsx file, not as {path}.",
                field="table",
                path=path,
            )
        tables = gf.slope.section_to_tables(gf.slope.read_section(tomllib.loads(text)))
        return Plain("", {}, write_files({path: to_workbook(tables)}, self.force))

    def _section(self, path: Path, listener: Listener) -> Result:
        self.refuse(
            (*_UNIFORM, *_FOR_TABLES, "model", "columns"), phrase("A section, whose inputs are all in its file,")
        )
        if self.sample is None:
            self.refuse(["ranges"], phrase("Without {option.sample}, the analysis"))
            studies = {name: getattr(self, name) for name in _STUDIES}
            return gf.slope.analyse(
                path,
                self._method,
                self.surface or None,
                target=self.target_factor,
                seed=self.seed,
                progress=listener.progress,
                **studies,
            )
        return self._sample(path, self.sample, listener)

    def _sample(self, path: Path, count: int, listener: Listener) -> Result:
        from groundfit.engineering.slope.assumptions import of_section
        from groundfit.engineering.slope.slide import METHOD_TITLES, METHODS

        self.refuse(_STUDIES, phrase("A sample"))
        section = gf.slope.read_section(path)
        cases = gf.slope.sample(
            section, count, self.ranges, self._method, self.surface or None, seed=self.seed, progress=listener.progress
        )
        then = Finding(
            "next_step",
            "These cases are computed, not observed. Train a model on them with {command.fit}.",
            warning=False,
        )
        how = Finding(
            "assumptions",
            "Each factor is that of the governing slide, searched by {method}. {assumptions}",
            warning=False,
            method=METHOD_TITLES[METHODS[self._method]],
            assumptions=of_section(section, {name.rpartition(".")[2] for name in self.ranges}),
        )
        return Rows("cases", cases, [*gf.slope.section_findings(section), how, then])

    def save(self, result: Result) -> list[Path]:
        from groundfit.report.sheets import write_table

        if isinstance(result, Rows):
            write_table(self._sample_file, result.title, result.frame)
            return [self._sample_file]
        return [] if isinstance(result, Plain) else super().save(result)
