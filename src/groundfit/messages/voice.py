"""Who is reading: their language, and what they call an option. Each interface sets this once."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Literal

Language = Literal["en", "zh"]
Interface = Literal["python", "command", "app"]
_STAND_IN = re.compile(r"\b(COLUMN|YOUR_HEADER|VALUE|INPUTS)\b")  # a control shows for itself what it takes
_SWITCHES = {"field_radii", "force", "keep_slips", "nested", "update"}


@dataclass(frozen=True)
class Voice:
    interface: Interface = "python"
    language: Language = "en"
    # Where an interface has its own name for an option or a command: a flag, a keyword, or a control's label.
    options: Mapping[str, str] = field(default_factory=dict)
    commands: Mapping[str, str] = field(default_factory=dict)

    def option(self, name: str, value: str = "") -> str:
        """An option as this reader would give it: `--sheet 2`, `sheet=2` or “Sheet: 2”."""
        if self.interface == "command":
            flag = self.options.get(name, f"--{name.replace('_', '-')}")
            return f'{flag} "{value}"' if " " in value else f"{flag} {value}".rstrip()  # a shell splits at a space
        if self.interface == "app":
            label = self.options.get(name, name.replace("_", " ").capitalize())
            return f"“{label}: {value}”" if value and not _STAND_IN.search(value) else f"“{label}”"
        return f"{self.options.get(name, name)}={'True' if name in _SWITCHES else _as_python(value)}"

    def command(self, name: str) -> str:
        """A command as this reader would run it: `groundfit suggest`, `gf.suggest` or “Suggest”."""
        if self.interface == "command":
            return f"`groundfit {self.commands.get(name, name)}`"
        if self.interface == "app":
            return f"“{self.commands.get(name, name.capitalize())}”"
        return f"`gf.{self.commands.get(name, name)}`"


def _as_python(value: str) -> str:
    if "=" in value:
        key, _, item = value.partition("=")
        return f"{{{key!r}: {_as_python(item)}}}"
    return value if re.fullmatch(r"(-?\d+(\.\d+)?)?", value) else repr(value)


_PYTHON = Voice(
    options={"out": "folder", "target_factor": "target"},
    commands={name: f"grout.{name}" for name in ("spacing", "reach", "jet")},
)
_voice = ContextVar("voice", default=_PYTHON)


def current_voice() -> Voice:
    return _voice.get()


@contextmanager
def speaking(voice: Voice) -> Iterator[None]:
    """Inside, every message becomes a sentence for this reader."""
    token = _voice.set(voice)
    try:
        yield
    finally:
        _voice.reset(token)
