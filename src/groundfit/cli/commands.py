"""The tree of commands, made from the table of requests."""

from collections.abc import Callable
from inspect import Parameter, Signature
from typing import Annotated, cast, get_args, get_origin

from typer import Argument, Exit, Option, Typer

from groundfit import __version__
from groundfit.cli import console
from groundfit.core.errors import InputError, unknown
from groundfit.messages import Voice, speaking
from groundfit.messages.voice import Language
from groundfit.service.pairs import read_pairs
from groundfit.service.request import Field, Request, fields_of
from groundfit.service.requests import REQUESTS
from groundfit.service.runner import run

MISTAKE, INFEASIBLE = 2, 3
_GROUPS = {"grout": "Grout hole spacing, pressure, and jet-grout mixes."}
_ON_EVERY_COMMAND = (
    Parameter(
        "as_json",
        Parameter.KEYWORD_ONLY,
        default=False,
        annotation=Annotated[bool, Option("--json", help="Print one JSON object and nothing else.")],
    ),
    Parameter(
        "lang",
        Parameter.KEYWORD_ONLY,
        default="en",
        annotation=Annotated[str, Option(help="The language of messages, reports and figures: en or zh.")],
    ),
)


def command_voice(kind: type[Request] | None = None, language: Language = "en") -> Voice:
    """A message may name another command's option, so every flag is known; this command's own come last."""
    options = {
        field.name: field.flag
        for other in REQUESTS.values()
        for field in fields_of(other)
        if not field.about.positional
    }
    options |= {field.name: field.flag for field in fields_of(kind or Request)}
    return Voice("command", language, options, {command.split()[-1]: command for command in REQUESTS})


def _repeats(field: Field) -> bool:
    return get_origin(field.kind) is dict or ... in get_args(field.kind)


def _number_or_text(text: str) -> float | str:
    try:
        return float(text)
    except ValueError:
        return text


def _parameter(field: Field) -> Parameter:
    about = field.about
    kind, default = field.kind, field.default
    if _repeats(field):
        kind, default = list[str] | None, None
    parser = None
    if kind == float | str | None:
        kind, parser = str | None, _number_or_text
    if about.positional:
        described = Argument(help=about.help, metavar=about.metavar)
    elif kind == bool | None:
        described = Option(help=about.help)  # it also gets a flag that begins with --no-
    else:
        described = Option(field.flag, help=about.help, metavar=about.metavar or (parser and "VALUE"), parser=parser)
    return Parameter(
        field.name,
        Parameter.KEYWORD_ONLY,
        default=Parameter.empty if field.required else default,
        annotation=Annotated[kind, described],
    )


def _build(kind: type[Request], given: dict[str, object]) -> Request:
    for field in filter(_repeats, fields_of(kind)):
        texts = cast(list[str], given[field.name] or [])
        if get_origin(field.kind) is dict:
            given[field.name] = read_pairs(field, texts)
        else:
            given[field.name] = tuple(map(get_args(field.kind)[0], texts))
    return kind(**given)


def _command(kind: type[Request]) -> Callable[..., None]:
    def command(as_json: bool, lang: Language, **given: object) -> None:
        if lang not in get_args(Language):
            raise unknown("language", lang, get_args(Language), "lang")
        with speaking(command_voice(kind, lang)):
            try:
                with console.Terminal() as terminal:
                    outcome = run(_build(kind, given), terminal)
                console.show(outcome, as_json)
            except InputError as error:
                console.show_error(error, as_json)
                raise Exit(MISTAKE) from None
        if not outcome.feasible:
            raise Exit(INFEASIBLE)

    parameters = [*map(_parameter, fields_of(kind)), *_ON_EVERY_COMMAND]
    command.__signature__ = Signature(parameters)  # type: ignore[attr-defined]
    command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    command.__doc__ = kind.__doc__
    return command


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


def _group(help_text: str | None = None) -> Typer:
    # Plain help keeps Rich, which takes a tenth of a second to import, out of start-up.
    return Typer(
        help=help_text,
        rich_markup_mode=None,
        add_completion=False,
        pretty_exceptions_enable=False,
        no_args_is_help=True,
    )


def build_commands() -> Typer:
    root = _group()
    root.callback()(_root)
    groups = {name: _group(help_text) for name, help_text in _GROUPS.items()}
    for words, kind in REQUESTS.items():
        group, _, name = words.rpartition(" ")
        groups.get(group, root).command(name)(_command(kind))
    for name, commands in groups.items():
        root.add_typer(commands, name=name)
    return root
