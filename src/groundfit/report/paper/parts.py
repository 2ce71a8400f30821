"""Everything that a paper adds to a result's report."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from pandas import DataFrame

from groundfit.analysis.fit import Study
from groundfit.core.errors import InputError
from groundfit.core.result import Result
from groundfit.messages import Listing, phrase
from groundfit.papers.manuscript import Chapter, Source, chapters
from groundfit.report.exhibits import exhibits
from groundfit.report.exhibits.attribution import of_class
from groundfit.report.exhibits.exhibit import Exhibit
from groundfit.report.figures.dependence import pair_of, partial_dependence_of
from groundfit.report.figures.models import parity_panels
from groundfit.report.methods import methods
from groundfit.report.paper.refusal import refuse_paper_with_reference
from groundfit.report.paper.tables import Table, tables_of
from groundfit.report.references import Bibliography
from groundfit.report.styling import name_of


class Paper(NamedTuple):
    tables: list[Table]
    exhibits: list[Exhibit]
    sheets: dict[str, DataFrame]  # the tables, and any too long for a page
    methods: Listing
    references: list[str]


def require_source(result: Result) -> Source:
    if not isinstance(result, Source):
        raise InputError(
            "no_paper",
            "A paper is written from the result of {command.fit}, {command.compare} or {command.reproduce}.",
            field="paper",
        )
    if isinstance(result, Study) and result.model.borrowed:
        refuse_paper_with_reference()
    return result


def _panels(chapter: Chapter) -> Exhibit:
    predictions = {name: entry.predictions for name, entry in chapter.entries.items()}
    scores = {name: entry.held_out for name, entry in chapter.entries.items()}
    if chapter.single_split:
        caption = phrase("Each model on the test rows of the single split.")
    else:
        caption = phrase("Each model's out-of-fold predictions in the first repeat, with its scores over all repeats.")
    draw = partial(parity_panels, chapter.data.schema.target, chapter.held_out, predictions, scores)
    return Exhibit("parity_panels", draw, caption)


def _insights(chapter: Chapter) -> Iterator[Exhibit]:
    schema, sample, insight = chapter.data.schema, chapter.data.sample, chapter.insight
    yield from exhibits(insight.shapley)
    if insight.dependence:
        caption = phrase(
            "Partial dependence, with single rows' curves. The band shows how rows differ, and is no confidence "
            "interval. Ticks mark tested values."
        )
        caption = of_class(caption, schema.target.levels)
        yield Exhibit("partial_dependence", partial(partial_dependence_of, schema, sample, insight.dependence), caption)
    if insight.surface:
        caption = phrase("Partial dependence on the strongest pair of inputs. Away from the tests it is a guess.")
        caption = of_class(caption, schema.target.levels)
        yield Exhibit("strongest_pair", partial(pair_of, schema, sample, insight.pairs[0], insight.surface), caption)


def _exhibits(chapter: Chapter) -> Iterator[Exhibit]:
    if not chapter.held_out.classes:  # classes have their confusion matrices
        yield _panels(chapter)
    for exhibit in _insights(chapter):
        caption = phrase("{model}: {caption}", model=next(iter(chapter.entries)), caption=exhibit.caption)
        yield exhibit._replace(caption=caption)


def prepare(result: Result, jobs: int | None) -> Paper:
    each = chapters(require_source(result), jobs)
    tables, pictures, long = [], [], {}
    for number, chapter in enumerate(each, 1):
        # Numbered, since a sheet's name has no room for a target's.
        suffix = f"_{number}" if len(each) > 1 else ""
        target = name_of(chapter.data.schema.target)
        parts: list[Table | Exhibit] = [*tables_of(chapter), *_exhibits(chapter)]
        for part in parts:
            caption = phrase("{target}: {caption}", target=target, caption=part.caption) if suffix else part.caption
            if isinstance(part, Table):
                tables.append(part._replace(name=part.name + suffix, caption=caption))
            else:
                pictures.append(part._replace(name=part.name + suffix, caption=caption))
        long[f"shapley_values{suffix}"] = chapter.insight.shapley.sheets()["shapley_values"]
    cited = Bibliography()
    paragraph = methods(result, cited, explained=True)
    return Paper(tables, pictures, {table.name: table.frame for table in tables} | long, paragraph, cited.references())
