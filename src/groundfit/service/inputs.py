"""Fields that several requests share: what to read, and where to compute."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from groundfit.service.request import About, Listener, Request

if TYPE_CHECKING:
    from groundfit.tables.dataset import Dataset
    from groundfit.tables.table import Table
    from groundfit.validation.reference_site import Reference

Data = Annotated[Path, About("A table of tests: CSV, xlsx, xls, ods, mat or ags.", positional=True)]
Cases = Annotated[Path | None, About("A table of cases, in place of the options for one.", positional=True)]
ModelFile = Annotated[Path, About("A model file, from fit.", positional=True)]
ReferenceFile = Annotated[
    Path | None, About("Other sites' tests to borrow from; or backfill, for the built-in law.", metavar="TABLE")
]
Seed = Annotated[int, About("The same seed gives the same numbers.")]
Confidence = Annotated[float, About("The chance that a new test meets each limit.")]
Level = Annotated[float | None, About("The intervals' level. By default 0.9, if the tests support it.")]
Ignored = Annotated[tuple[str, ...], About("Columns that do not bear on the answer, with commas between.")]
Columns = Annotated[dict[str, str], About("Which column holds a quantity.", "map", "NAME=HEADER")]
Fixed = Annotated[dict[str, int | float | str], About("The value of another input of the model.", "set", "NAME=VALUE")]


@dataclass(frozen=True, kw_only=True)
class Opening(Request):
    """How a table was saved."""

    sheet: Annotated[str | None, About("A workbook's sheet, by name or from 1; an AGS4 group; MATLAB matrices.")] = None
    encoding: Annotated[str | None, About("A text file's encoding, such as cp1251.")] = None
    decimal: Annotated[str | None, About("The decimal mark, where it is ambiguous: point or comma.")] = None

    def open(self, path: Path, tests: bool = False) -> "Table":
        from groundfit.tables.table import open_table

        return open_table(path, self.sheet, self.encoding, self.decimal, tests=tests)


@dataclass(frozen=True, kw_only=True)
class Reading(Opening):
    """What a table's columns are for. These are the keywords of `read`."""

    target: Annotated[str | None, About("The result to predict; for fit, several with commas between.")] = None
    task: Annotated[str | None, About("regression or classification.")] = None
    group: Annotated[tuple[str, ...], About("A column, such as a site, whose rows are held out as one.")] = ()
    site: Annotated[str | None, About("The column of sites or sources, or none.", metavar="COLUMN")] = None
    age: Annotated[str | None, About("The column of specimen ages, or none.")] = None
    ignore: Annotated[tuple[str, ...], About("Columns to leave out, with commas between.")] = ()
    keep: Annotated[tuple[str, ...], About("Columns to use although they look like results, names or serials.")] = ()
    category: Annotated[tuple[str, ...], About("Numbered columns that are categories.")] = ()
    blank: Annotated[str | None, About("What a blank input means: zero or unknown. By default, zero in a dose.")] = None

    def read(self, path: Path, listener: Listener, sets_aside: bool = False) -> "Dataset":
        """The findings are told at once, so that a misread table need not be fitted to the end.

        If the work `sets_aside` typing slips, what is said of far-out values waits for its answer.
        """
        from groundfit.analysis.slips import PROVISIONAL
        from groundfit.tables.read import read

        data = read(path, **{field.name: getattr(self, field.name) for field in fields(Reading)})
        for finding in data.every_finding:
            if not (sets_aside and finding.code in PROVISIONAL):
                listener.notice(finding)
        return data

    def read_with(self, path: Path, reference: Path) -> tuple["Dataset", "Reference"]:
        """These options are for the user's table. What they leave open, the reference's columns help to settle."""
        from groundfit.reference.reading import read_both
        from groundfit.tables.read import read

        options = {field.name: getattr(self, field.name) for field in fields(Reading)}

        def reader(table: "Table", target: str | None, keep: Sequence[str], age: str | None) -> "Dataset":
            options.update(target=target, keep=(*self.keep, *keep), age=self.age or age)
            return read(table, **options)

        return read_both(self.open(path, tests=True), reference, reader, self.target)


@dataclass(frozen=True, kw_only=True)
class Computing(Request):
    seed: Seed = 0
    jobs: Annotated[int | None, About("Cores to use. By default, all.")] = None
    scheduler: Annotated[str | None, About("Run on this Dask scheduler.", metavar="ADDRESS")] = None

    def start_workers(self) -> None:
        """For a job that is sure to be long enough: a few workers load their libraries while this process does."""
        from groundfit.parallel.processes import count_cores, head_start

        if not self.scheduler:
            head_start(["groundfit.validation.crossval", "scipy.optimize"], min(count_cores(self.jobs) - 1, 3))


@dataclass(frozen=True, kw_only=True)
class Validating(Computing):
    folds: Annotated[int | None, About("Outer folds. By default 5, or 10 up to 50 rows.")] = None
    repeats: Annotated[int | None, About("Repeats of the folds. By default, more on small tables.")] = None


@dataclass(frozen=True, kw_only=True)
class Shaping(Request):
    """Which way the model must run."""

    increasing: Annotated[tuple[str, ...], About("Inputs with which the prediction never falls.")] = ()
    decreasing: Annotated[tuple[str, ...], About("Inputs with which the prediction never rises.")] = ()
    free: Annotated[tuple[str, ...], About("Let strength fall with these ages or binders, or with all.")] = ()
