"""Honestly validated models, and designs that hold, from small engineering test tables.

Names load on first use, so that `groundfit --help` and `predict` never pay for the fitting libraries.
"""

from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "0.4.0"

if TYPE_CHECKING:
    from groundfit.analysis.check import check as check
    from groundfit.analysis.compare import compare as compare
    from groundfit.analysis.curve import curve as curve
    from groundfit.analysis.explain import explain as explain
    from groundfit.analysis.fit import fit as fit
    from groundfit.analysis.forecast import forecast as forecast
    from groundfit.analysis.inspect import inspect as inspect
    from groundfit.core.errors import InputError as InputError
    from groundfit.designs.solve import design as design
    from groundfit.designs.suggest import suggest as suggest
    from groundfit.engineering import backfill as backfill
    from groundfit.engineering import grout as grout
    from groundfit.engineering import pipeline as pipeline
    from groundfit.engineering import slope as slope
    from groundfit.learn.optimisers.driver import minimize as minimize
    from groundfit.learn.scikit import estimator as estimator
    from groundfit.model.model import load as load
    from groundfit.papers.reproduce import reproduce as reproduce
    from groundfit.reference.plan import plan as plan
    from groundfit.report import figures as figures
    from groundfit.report.export import export_excel as export_excel
    from groundfit.report.output import write as write
    from groundfit.tables.read import read as read

_OBJECTS = {
    "InputError": "core.errors",
    "check": "analysis.check",
    "compare": "analysis.compare",
    "curve": "analysis.curve",
    "design": "designs.solve",
    "estimator": "learn.scikit",
    "explain": "analysis.explain",
    "fit": "analysis.fit",
    "forecast": "analysis.forecast",
    "inspect": "analysis.inspect",
    "export_excel": "report.export",
    "load": "model.model",
    "minimize": "learn.optimisers.driver",
    "plan": "reference.plan",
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


def __getattr__(name: str) -> object:
    if name in _OBJECTS:
        return getattr(import_module(f"groundfit.{_OBJECTS[name]}"), name)
    if name in _MODULES:
        return import_module(f"groundfit.{_MODULES[name]}.{name}")
    raise AttributeError(f"module 'groundfit' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted(__all__)
