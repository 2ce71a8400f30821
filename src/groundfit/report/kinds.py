"""Tells the kinds of result apart. A kind's module is imported only for a result that comes from it, so a small job's
report does not pay for the fitting libraries."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from groundfit.model.model import Model
    from groundfit.tables.dataset import Dataset


def comes_from(result: object, home: str) -> bool:
    """Whether the result's class, or one that it extends, is defined in this module or folder of the package."""
    return any(f"{kind.__module__}.".startswith(f"groundfit.{home}.") for kind in type(result).__mro__)


def fitted_model(result: object) -> Model | None:
    """The model that a result made, to be saved with it."""
    if comes_from(result, "analysis.fit"):
        from groundfit.analysis.fit import Study

        if isinstance(result, Study):
            return result.model
    if comes_from(result, "analysis.compare"):
        from groundfit.analysis.compare import Comparison

        if isinstance(result, Comparison):
            return result.model
    if comes_from(result, "analysis.check"):
        from groundfit.analysis.check import Check

        if isinstance(result, Check) and result.updated:
            return result.updated.model
    return None


def fitted_table(result: object) -> Dataset | None:
    """The table that a result fitted its own models to."""
    if comes_from(result, "analysis"):
        from groundfit.analysis.compare import Comparison
        from groundfit.analysis.fit import Study

        if isinstance(result, Study | Comparison):
            return result.data
    if comes_from(result, "papers"):
        from groundfit.papers.reproduce import Reproduction

        if isinstance(result, Reproduction):
            return result.run.data
    return None


def rests_on_simulated_data(result: object) -> bool:
    table = fitted_table(result)
    findings = [*getattr(result, "findings", ()), *(table.findings if table else ())]
    return any(finding.code == "simulated_data" for finding in findings)
