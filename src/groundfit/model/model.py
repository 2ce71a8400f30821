"""A finished model: the only thing that is saved, explained or designed against."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Protocol, TypeAlias, TypeVar

import numpy as np

from groundfit.core.errors import InputError
from groundfit.core.files import PathLike
from groundfit.core.findings import Finding, Findings
from groundfit.core.sample import Array, Sample
from groundfit.core.schema import Label, Schema
from groundfit.core.slip import slip_cautions
from groundfit.learn.predictors.base import Predictor
from groundfit.messages import Message, count, phrase, tr
from groundfit.model.cases import match_cases, unused_factors
from groundfit.model.disagreement import prediction_findings, source_findings
from groundfit.model.file import read_model, write_model
from groundfit.model.new_site import new_site_finding, no_bound
from groundfit.model.provenance import Provenance, still_biased
from groundfit.parallel.threads import in_threads
from groundfit.tables.dataset import Dataset, decode, to_frame, to_sample
from groundfit.tables.simulated import simulated_findings
from groundfit.tables.site_map import SiteMap
from groundfit.tables.stack import with_ages
from groundfit.tables.table import Table, TableSource, open_table
from groundfit.validation.calibration import ClassCalibration
from groundfit.validation.domain import Domain, Placement
from groundfit.validation.levels import USUAL_LEVEL, check_level, highest_level
from groundfit.validation.predictive.assessing import Evidence, by_mix
from groundfit.validation.predictive.calibration import Calibration
from groundfit.validation.predictive.distribution import Distribution, distribute
from groundfit.validation.predictive.posterior import Posterior
from groundfit.validation.predictive.preset import PRESET
from groundfit.validation.predictive.process import Points, Process
from groundfit.validation.reference_domain import borrowed_range_findings
from groundfit.validation.reference_site import Reference, SitePosterior
from groundfit.validation.sources import Sources

if TYPE_CHECKING:
    from pandas import DataFrame

Value = TypeVar("Value", bound=Label)


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """Made by `fit`, or opened by `load`. `provenance` says how it was made and how well it did."""

    schema: Schema
    predictor: Predictor
    calibration: Calibration | ClassCalibration
    domain: Domain
    # The tests behind the model; their inputs are `domain.tests`.
    results: Array
    groups: Array
    rows: Array
    provenance: Provenance
    site_map: SiteMap | None = None  # None if the tests are from one site
    site_calibration: Calibration | ClassCalibration | None = None  # for a new site; None if there were too few
    censored: Array | None = None  # as in `Sample`
    held_out: Array | None = None  # each test's out-of-fold prediction, for a quantity; not in format 1
    process: Process | None = None  # the prior of a number's distribution
    reference: Reference | None = None  # what it was fitted with, whether or not that helped
    borrowed: SitePosterior | None = None  # from a fit with a reference, which is then the prior

    def __post_init__(self) -> None:
        age = self.schema.keys.index(self.schema.age) if self.schema.age else None
        site_inputs = self.site_map.inputs if self.site_map else ()
        if (self.domain.age, self.domain.site_inputs) != (age, site_inputs):
            object.__setattr__(self, "domain", replace(self.domain, age=age, site_inputs=site_inputs))

    @property
    def name(self) -> str:
        return self.provenance.model

    @property
    def task(self) -> str:
        return self.schema.task

    @property
    def sample(self) -> Sample:
        return to_sample(self.schema, self.domain.tests, self.results, self.groups, self.censored)

    @cached_property
    def posterior(self) -> Posterior:
        """How well the tests fix a numeric target at each mix."""
        if self.borrowed:
            return self.borrowed.site.posterior
        assert self.process
        sample = by_mix(self.sample, self.provenance.question, self.domain.age) or self.sample
        return Evidence(self.process, sample, self.sites).posterior

    def features(self, X: Array) -> Array:
        """Cases as the posterior sees them."""
        prior = self.borrowed or self.process
        assert prior
        return prior.features(X)

    @property
    def numeric_calibration(self) -> Calibration:
        assert isinstance(self.calibration, Calibration)
        return self.calibration

    @property
    def cautions(self) -> list[Finding]:
        """What anyone who builds on this model must be told."""
        changes = [self.provenance.drift.finding()] if self.provenance.drift else []
        changes += slip_cautions(self.provenance.slips)
        changes += simulated_findings(self.domain.tests, self.results)
        if self.provenance.later_bias is not None:
            changes.append(still_biased(self.provenance.later_bias, self.schema.target))
        if self.provenance.beats_baseline:
            return changes
        return [
            *changes,
            Finding(
                "no_skill",
                "The model of {target} did not clearly beat the baseline.",
                "Do not rely on it.",
                target=self.schema.target.header,
            ),
        ]

    def __repr__(self) -> str:
        return f"<Model {self.name} of {self.schema.target.header}, from {len(self.results)} rows>"

    def estimate(self, X: Array) -> Array:
        """(rows, 1) estimates or calibrated probabilities, for rows already in the schema's order and codes."""
        raw = in_threads(self.predictor.predict, X)
        return self.calibration.probabilities(raw) if isinstance(self.calibration, ClassCalibration) else raw

    @property
    def _prior_groups(self) -> int:
        return 0 if self.schema.target.levels else PRESET.level_groups

    @property
    def highest_level(self) -> float:
        """The highest level that the tests support, in whole per cent."""
        return highest_level(self.calibration.groups + self._prior_groups)

    def level(self, asked: float | None) -> float:
        if asked is None:
            return min(USUAL_LEVEL, self.highest_level)
        return check_level(asked, self.calibration.groups, "level", self._prior_groups)

    @property
    def sites(self) -> Array | None:
        """Each test's site, numbered from 0, or None if the tests are from one site."""
        return self.site_map.codes if self.site_map else None

    def for_site(self, values: Mapping[str, Value]) -> tuple[Model, dict[str, Value]]:
        """If `values` name a source that is no input: a copy that stands at that site, and the other values."""
        for name, value in values.items():
            if self.site_map and self.site_map.is_source(name):
                rest = {other: values[other] for other in values if other != name}
                return replace(self, site_map=self.site_map.at(value)), rest
        return self, dict(values)

    def sources_in(self, table: Table, mapping: Mapping[str, str] | None = None) -> Array | None:
        """The `source` that the methods below take, from a table of cases."""
        return self.site_map.sources_in(table, mapping or {}) if self.site_map else None

    def new_site(self, X: Array, source: Array | None = None) -> Array:
        return self.site_map.is_new(X, source) if self.site_map else np.zeros(len(X), bool)

    @cached_property
    def _sources(self) -> Sources | None:
        if self.site_map is None or self.site_map.source is None or self.borrowed:
            return None
        return Sources(self.site_map.source, self.site_map.marks[:, -1], self.domain)

    def _named(self, X: Array, source: Array | None) -> Array:
        assert self.site_map
        return np.full(len(X), self.site_map.named) if source is None else source

    def place(self, X: Array, source: Array | None = None) -> Placement:
        """Where cases stand against the tests, and against those of the source that each names."""
        placed = self.domain.place(X)
        return self._sources.place(placed, X, self._named(X, source)) if self._sources else placed

    def reasons(self, X: Array, outside: Array, source: Array | None = None) -> Array:
        """Why `place` put each of these cases outside the domain."""
        reasons = np.array(self.domain.reasons(self.schema.inputs, X, outside), object)
        if self._sources:
            by_source = self.domain.place(X).inside
            named = self._named(X, source)[by_source]
            reasons[by_source] = self._sources.reasons(self.schema.inputs, X[by_source], named)
        return reasons

    def site_findings(self, X: Array, source: Array | None = None, found: Distribution | None = None) -> list[Finding]:
        """What must be said of these cases: a new site, a borrowed range, or a prediction that the tests dispute.

        `found` is their distribution, if it is at hand.
        """
        findings = borrowed_range_findings(self.domain, self.schema.inputs, X)
        if self.process:
            found = self.distribution(X, source) if found is None else found
            by_source = source_findings(self._sources.column, self._named(X, source), found) if self._sources else []
            findings += by_source or prediction_findings(self.schema.target, found)
        cases = int(self.new_site(X, source).sum())
        if self.site_map and cases:
            findings.append(new_site_finding(self.site_map, cases, calibrated=self.site_calibration is not None))
        return findings

    def distribution(self, X: Array, source: Array | None = None, estimate: Array | None = None) -> Distribution:
        """Of a new test of each case, for a numeric target. Giving the model's `estimate` saves computing it again."""
        sites = self.site_map.site_of(X, source) if self.site_map else np.zeros(len(X), int)
        points, tested = Points(self.features(X), sites), self.numeric_calibration
        new_site = self.site_calibration if isinstance(self.site_calibration, Calibration) else tested
        estimate = self.estimate(X)[:, 0] if estimate is None else estimate
        return distribute(self.posterior, points, self.posterior.marginal(points), estimate, tested, new_site)

    def to_decide_by(self, X: Array, source: Array | None = None, estimate: Array | None = None) -> Distribution:
        """As `distribution`, but a new site is refused if too few sites were tested to judge one."""
        distribution = self.distribution(X, source, estimate)
        if self.site_map and self.site_calibration is None and distribution.new_site.any():
            raise no_bound(self.site_map)
        return distribution

    def answer(
        self, X: Array, level: float | None = None, source: Array | None = None, found: Distribution | None = None
    ) -> dict[str, Array]:
        """The columns of `predict`, for rows in the schema's order and codes. `found` is as for `site_findings`."""
        level = self.level(level)
        placed = self.place(X, source)
        new = self.new_site(X, source)
        unclaimed = new & (self.site_calibration is None)
        inside = placed.inside & ~unclaimed
        if isinstance(self.calibration, Calibration):
            found = self.distribution(X, source) if found is None else found
            lower, upper = np.where(unclaimed, np.nan, found.interval(level))
            columns = {"prediction": found.estimate, "lower": lower, "upper": upper}
        else:
            labels, estimates = self.schema.target.levels, self.estimate(X)
            columns = {"prediction": decode(self.schema.target, estimates.argmax(axis=1))}
            columns |= {f"p_{label}": chances for label, chances in zip(labels, estimates.T, strict=True)}
            # Outside the domain the calibration says nothing, so no class can be ruled out.
            possible = self.calibration.plausible(estimates, level) | ~inside[:, None]
            if isinstance(self.site_calibration, ClassCalibration):
                possible |= self.site_calibration.plausible(estimates, level) & new[:, None]
            columns["plausible"] = _label_sets(labels, possible)
        columns |= {"in_domain": inside, **self._whereabouts(X, placed, source), "new_site": new}
        columns["reason"][unclaimed & placed.inside] = tr("a new site, and too few sites were tested to judge one")
        return columns

    @cached_property
    def _row_names(self) -> Array:
        return self.rows.astype(str).astype(object)

    def _whereabouts(self, X: Array, placed: Placement, source: Array | None) -> dict[str, Array]:
        """Each row's nearest test; for one outside the domain, the nearest three and the reason."""
        reasons = np.full(len(X), "", object)
        neighbours = self._row_names[placed.neighbour]
        strays = np.flatnonzero(~placed.inside)
        if len(strays):
            _, nearest = self.domain.nearest_tests(X[strays], 3)
            reasons[strays] = self.reasons(
                X[strays], placed.outside[strays], None if source is None else source[strays]
            )
            for stray, positions in zip(strays, nearest):
                neighbours[stray] = ", ".join(dict.fromkeys(self._row_names[positions]))
        return {"reason": reasons, "nearest_rows": neighbours}

    def predict(
        self,
        table: Dataset | TableSource,
        level: float | None = None,
        *,
        columns: Mapping[str, str] | None = None,
        sheet: str | int | None = None,
        encoding: str | None = None,
        decimal: str | None = None,
    ) -> DataFrame:
        """Predict new cases, each with its interval or its plausible classes.

        Parameters
        ----------
        table
            A DataFrame, a file, or one case as a dict. Columns are matched by name, and a unit in a header is
            converted to the model's. If the model came from a sheet with a column for each age, a case with no age
            gets a row for each of those ages. An input that the tests compute from others may be left out.
        level
            The chance, between 0 and 1, that a new test falls in its interval. By default 0.9, or the most that the
            model's tests support.
        columns
            Maps a model's input to another header in `table`.
        sheet, encoding, decimal
            How to read a file, as for `read`.

        Returns
        -------
        DataFrame
            `prediction`, `lower` and `upper` in the target's unit; or `prediction`, each class's probability and
            `plausible`. Then `in_domain`, `reason`, `nearest_rows` and `new_site`. At a new site the interval is wider,
            or NaN if too few sites were tested. `attrs` holds the `level` and the `findings`.

        Examples
        --------
        >>> model.predict({"cement": 250, "water": 380, "curing_days": 28}, level=0.8)  # doctest: +SKIP
        """
        import pandas as pd

        given = open_table(table.inputs if isinstance(table, Dataset) else table, sheet, encoding, decimal)
        source = with_ages(given, self.schema, columns)
        sources = self.sources_in(source, columns)
        matched = match_cases(source, self.schema, self.domain, self.for_site(columns or {})[1])
        used_level = self.level(level)
        found = None if self.schema.target.levels else self.distribution(matched.X, sources)
        answer = self.answer(matched.X, level, sources, found)

        findings = [*source.findings, *matched.findings, *self.site_findings(matched.X, sources, found)]
        findings += unused_factors(source, self.schema, columns, self.site_map, self.provenance.ignored)
        if level is None and used_level < USUAL_LEVEL:
            findings.append(
                Finding(
                    "level",
                    "The level is {level:g}: {groups} independent tests support no more.",
                    level=used_level,
                    groups=self.calibration.groups,
                )
            )
        strays = np.unique(source.rows[~answer["in_domain"]]).tolist()
        if strays:
            findings.append(
                Finding(
                    "out_of_domain",
                    "{number} outside the tested data ({rows}): the error there is unknown.",
                    rows=strays,
                    number=count(len(strays), "row"),
                )
            )
        findings += self.cautions

        index = table.index if isinstance(table, pd.DataFrame) else pd.RangeIndex(len(given.rows))
        if len(source.columns) > len(given.columns):
            index = index.repeat(len(source.rows) // max(len(given.rows), 1))
            answer = {source.columns[-1].key: np.asarray(source.cells[-1]), **answer}
        frame = pd.DataFrame(answer, index=index, copy=False)
        frame.attrs = {"level": used_level, "findings": Findings(findings)}
        return frame

    def tests(self, positions: Array) -> DataFrame:
        """Some of the tests behind the model, by position from 0, as a DataFrame indexed by spreadsheet row."""
        values = np.column_stack([self.domain.tests[positions], self.results[positions]])
        frame = to_frame([*self.schema.inputs, self.schema.target], values)
        return frame.set_index(self.rows[positions]).rename_axis("row")

    def save(self, path: PathLike) -> None:
        """Write the model to a file that every later groundfit will open. The file contains the training rows,
        and those of any reference.

        Parameters
        ----------
        path
            By convention it ends in '.groundfit'. A file of that name is replaced whole, or not at all.

        Examples
        --------
        >>> gf.fit("tests.xlsx").model.save("ucs.groundfit")  # doctest: +SKIP
        """
        write_model(path, self)


def _label_sets(labels: tuple[Label, ...], marked: Array) -> Array:
    """Each row's marked labels as a tuple. Rows share a few patterns, so each is built once, from its bit mask."""
    masks = marked @ (1 << np.arange(len(labels)))
    patterns, pattern_of_row = np.unique(masks, return_inverse=True)
    sets = np.empty(len(patterns), object)
    for i, pattern in enumerate(patterns):
        sets[i] = tuple(label for bit, label in enumerate(labels) if (pattern >> bit) & 1)
    return sets[pattern_of_row]


def _check_whole(model: Model) -> None:
    """Raises some error for a model whose parts, each sound alone, do not work together."""
    schema, domain = model.schema, model.domain
    trial = replace(model, site_map=None).answer(domain.high[None] + 1)
    model.answer(domain.high[None] + 1)
    same_rows = len(model.results) == len(model.groups) == len(model.rows) == len(domain.tests)
    same_task = isinstance(model.calibration, ClassCalibration) == bool(model.sample.classes)
    same_inputs = len(schema.inputs) == len(domain.low) == len(model.provenance.shuffle_loss)
    if not (same_rows and same_task and same_inputs):
        raise ValueError(phrase("its parts do not fit together"))
    for column, values in zip((*schema.inputs, schema.target), (*domain.tests.T, model.results), strict=True):
        if column.levels and not np.isin(values[~np.isnan(values)], range(len(column.levels))).all():
            raise ValueError(phrase("a test has a category that its column lacks"))
    if not all(np.isfinite(column).all() for column in trial.values() if column.dtype.kind == "f"):
        raise ValueError(phrase("it gives numbers that are not finite"))


def load(path: PathLike) -> Model:
    """Open a model file. It is checked whole, and no code in it is run.

    Parameters
    ----------
    path
        A file that this groundfit or any earlier one saved, of up to 2,000 MB unpacked.

    Returns
    -------
    Model
        It predicts as it did when it was saved, in the units of the table that it was fitted on. A file from before
        version 0.4.0 gets today's intervals, from the tests that it holds.

    Examples
    --------
    >>> gf.load("ucs.groundfit").predict("new mixes.xlsx")  # doctest: +SKIP
    """
    try:
        model = read_model(path, Model)
        if model.calibration is None:  # an earlier format, whose bounds the migration dropped
            from groundfit.model.upgrading import with_distribution

            model = with_distribution(model)
        _check_whole(model)
    except InputError:
        raise
    except Exception as error:
        raise InputError(
            "damaged_model",
            "{path} is not a groundfit model file, or is damaged or altered ({cause}).",
            "Copy it again, or fit it again.",
            path=path,
            cause=next((part for part in error.args if isinstance(part, Message)), str(error)),
        ) from None
    return model


class HasModel(Protocol):
    @property
    def model(self) -> Model: ...


ModelSource: TypeAlias = Model | HasModel | PathLike


def as_model(source: ModelSource) -> Model:
    """A model, from itself, from the study that made it, or from its file."""
    if isinstance(source, Model):
        return source
    if hasattr(source, "model"):
        return source.model
    return load(source)
