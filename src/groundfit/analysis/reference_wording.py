"""What a reference did for a model, in plain words."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from groundfit.analysis.wording import error_in_words
from groundfit.core.direction import Direction
from groundfit.core.findings import Finding
from groundfit.core.schema import Column, Schema, show_number
from groundfit.learn.metrics import Scores
from groundfit.messages import Message, Option, count
from groundfit.model.model import Model
from groundfit.reference.link import Link
from groundfit.tables.dataset import Dataset
from groundfit.tables.site_map import FEWEST_SITES
from groundfit.validation.reference_domain import named_ranges, own_range
from groundfit.validation.reference_preset import PRIOR


class Borrowing(NamedTuple):
    name: str
    built_in: bool
    used: bool
    sites: int
    sites_held_out: int
    own_mixes: int
    own_share: float  # the weight of the user's own held-out errors in the score and the intervals


def no_help(link: Link) -> Finding:
    if link.helps:
        return Finding(
            "reference_no_help",
            "The reference does not help: your tests follow other trends than its sites do. The model rests on your "
            "tests alone.",
            "Check that it is of the same kind of material, and that each column means the same in both.",
            field="reference",
        )
    if link.mixes < PRIOR.fewest_mixes:
        return Finding(
            "reference_no_help",
            "The reference does not help: it has {mixes}, and at least {fewest} are needed to learn a trend. The model "
            "rests on your tests alone.",
            "Give a larger reference, or add those tests to your own table if they are of your material.",
            field="reference",
            mixes=count(link.mixes, "mix"),
            fewest=PRIOR.fewest_mixes,
        )
    if not link.law.basis.width:
        return Finding(
            "reference_no_help",
            "The reference does not help: it does not share your result and an input that it varies. The model rests "
            "on your tests alone.",
            "Give the same quantity the same header and unit in both tables.",
            field="reference",
        )
    return Finding(
        "reference_no_help",
        "The reference does not help: it shows no trend in the inputs that it shares with your table. The model rests "
        "on your tests alone.",
        "Check that the headers agree, and that each of its results is in the right row.",
        field="reference",
    )


def own_model_wins(target: Column, without: float, with_it: float) -> Finding:
    return Finding(
        "reference_no_help",
        "The reference does not help: on the same folds the error is {without} without it, and {with_it} with it. The "
        "model rests on your tests alone.",
        warning=False,
        without=target.show(float(f"{without:.3g}")),
        with_it=target.show(float(f"{with_it:.3g}")),
    )


def against_the_tests(schema: Schema, direction: Direction) -> Finding:
    field = "increasing" if direction.sign > 0 else "decreasing"
    return Finding(
        "direction_contradicted",
        "Your tests run against the direction that was asked for '{header}'. The model holds it, so its error and its "
        "intervals are larger.",
        "To follow the tests, take {key} out of {named}.",
        field=field,
        header=schema.inputs[direction.position].header,
        key=direction.key,
        named=Option(field),
    )


def unlike_in_size(target: Column, factor: float) -> Finding:
    return Finding(
        "reference_size",
        "For like mixes, your '{header}' is about {factor} times the reference's, so the units or the materials "
        "differ. Only its trends are borrowed: the level is that of your own tests.",
        header=target.header,
        factor=show_number(float(f"{factor:.2g}")),
    )


def site_error_in_words(data: Dataset, scores: Scores, errors: Scores, baseline: Scores) -> Message:
    """One mix has no others to average, so it has no baseline."""
    if math.isfinite(baseline["rmse"]):
        return error_in_words(data, scores, errors, baseline)
    target = data.schema.target
    return Message(
        "typical_error",
        "For {question}, the typical error (RMSE) in {target} is {rmse} (give or take {error}).",
        question=data.question,
        target=target.header,
        rmse=f"{show_number(scores['rmse'], 3)} {target.unit}".rstrip(),
        error=show_number(errors["rmse"], 2),
    )


def _source(borrowing: Borrowing) -> Message:
    mixes, sites = count(borrowing.own_mixes, "mix"), count(borrowing.sites, "site")
    if borrowing.built_in:
        return Message(
            "reference_used",
            "The model is of your site. It joins your {mixes} to the built-in backfill law, which was derived from Ye "
            "Hui's compilation of {sites}.",
            mixes=mixes,
            sites=sites,
        )
    return Message(
        "reference_used",
        "The model is of your site. It joins your {mixes} to the trends of the reference's {sites}.",
        mixes=mixes,
        sites=sites,
    )


def _basis(borrowing: Borrowing) -> Message:
    if borrowing.sites_held_out >= FEWEST_SITES:
        return Message(
            "reference_rehearsed",
            "The error and the intervals come from treating {sites} of the reference in turn as yours, with as few "
            "tests. Your own held-out errors have {share:.0%} of the weight, and gain more with each mix.",
            sites=count(borrowing.sites_held_out, "site"),
            share=borrowing.own_share,
        )
    return Message(
        "reference_unrehearsed",
        "The reference has too few sites to show how much one differs from another, so the error and the intervals "
        "are partly supposed, and made wider. Your own held-out errors have {share:.0%} of the weight.",
        "If it holds several sources, name them in a column headed 'Source'.",
        share=borrowing.own_share,
    )


def in_words(borrowing: Borrowing, model: Model) -> Iterator[Message]:
    if not borrowing.used:
        yield Message(
            "reference_unused",
            "The reference was set aside, so this rests on your {mixes} alone, and its error is only a rough guess.",
            "Test more mixes before you rely on it.",
            mixes=count(borrowing.own_mixes, "mix"),
        )
        return
    yield _source(borrowing)
    yield _basis(borrowing)
    columns, domain = model.schema.inputs, model.domain
    shown = [j for j, column in enumerate(columns) if domain.low[j] < domain.high[j] and not column.levels]
    if shown:
        yield Message(
            "reference_domain",
            "Your own tests cover {own}. With the reference, the model answers for {supported}. Away from your own "
            "mixes the intervals widen, and nothing shows that a mix can be made or pumped.",
            own=named_ranges(columns, shown, *own_range(domain)),
            supported=named_ranges(columns, shown, domain.low, domain.high),
        )


def method_in_words(borrowing: Borrowing) -> list[Message]:
    if not borrowing.used:
        return [Message("methods_reference", "A Gaussian process was fitted to a shifted logarithm of the results.")]
    model = Message(
        "methods_reference",
        "A hierarchical Gaussian process was fitted to a shifted logarithm of the results, with a mean that all sites "
        "share, and a level, slopes, curvature and scatter of each site's own.",
    )
    return [model, _source(borrowing), _basis(borrowing)]
