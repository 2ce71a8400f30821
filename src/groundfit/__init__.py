"""Honestly validated models, and designs that hold, from small engineering test tables.

Names load on first use, so that `groundfit --help` and `predict` never pay for the fitting libraries.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.2.0"

if TYPE_CHECKING:
    from groundfit.comparison import compare as compare
    from groundfit.designs.plan import plan as plan
    from groundfit.designs.solve import design as design
    from groundfit.designs.suggest import suggest as suggest
    from groundfit.engineering import backfill as backfill
    from groundfit.engineering import grout as grout
    from groundfit.engineering import pipeline as pipeline
    from groundfit.engineering import slope as slope
    from groundfit.errors import InputError as InputError
    from groundfit.estimators.scikit import estimator as estimator
    from groundfit.explanations.explain import explain as explain
    from groundfit.inspection import inspect as inspect
    from groundfit.model import load as load
    from groundfit.optimize.driver import minimize as minimize
    from groundfit.papers.reproduce import reproduce as reproduce
    from groundfit.report import figures as figures
    from groundfit.report.export import export_excel as export_excel
    from groundfit.report.output import write as write
    from groundfit.study import fit as fit
    from groundfit.tables.read import read as read

_OBJECTS = {
    "InputError": "errors",
    "compare": "comparison",
    "design": "designs.solve",
    "estimator": "estimators.scikit",
    "explain": "explanations.explain",
    "fit": "study",
    "inspect": "inspection",
    "export_excel": "report.export",
    "load": "model",
    "minimize": "optimize.driver",
    "plan": "designs.plan",
    "read": "tables.read",
    "reproduce": "papers.reproduce",
    "suggest": "designs.suggest",
    "write": "report.output",
}
_MODULES = {
    "backfill": "engineering",
    "grout": "engineering",
    "pipeline": "engineering",
    "slope": "engineering",
    "figures": "report",
}
__all__ = [*_OBJECTS, *_MODULES]


def __getattr__(name: str) -> Any:
    if name in _OBJECTS:
        return getattr(import_module(f"groundfit.{_OBJECTS[name]}"), name)
    if name in _MODULES:
        return import_module(f"groundfit.{_MODULES[name]}.{name}")
    raise AttributeError(f"module 'groundfit' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted(__all__)
