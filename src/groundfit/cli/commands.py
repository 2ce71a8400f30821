"""The tree of commands."""

from typing import Annotated, Any

from typer import Exit, Option, Typer

from groundfit import __version__
from groundfit.cli import jobs, modelling, using
from groundfit.cli.options import bundled

# Plain help keeps Rich, which takes a tenth of a second to import, out of start-up.
_PLAIN: dict[str, Any] = {
    "rich_markup_mode": None,
    "add_completion": False,
    "pretty_exceptions_enable": False,
    "no_args_is_help": True,
}


def _print_version(asked: bool) -> None:
    if asked:
        print(f"groundfit {__version__}")
        raise Exit


def _root(
    version: Annotated[
        bool, Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Honestly validated models, and designs that hold, from a spreadsheet of tests."""


def build_commands() -> Typer:
    root = Typer(callback=_root, **_PLAIN)
    grout = Typer(help="Grout hole spacing, pressure, and jet-grout mixes.", **_PLAIN)
    starting = modelling.demo, modelling.examples, modelling.inspect
    fitting = modelling.fit, modelling.compare, modelling.models, modelling.reproduce
    applying = using.predict, using.explain, using.export, using.design, using.suggest, using.plan
    for command in (*starting, *fitting, *applying, jobs.slope, jobs.backfill, jobs.pipeline):
        root.command()(bundled(command))
    for job in (jobs.spacing, jobs.reach, jobs.jet):
        grout.command()(bundled(job))
    root.add_typer(grout, name="grout")
    return root
