"""The controls that hold one value."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import KW_ONLY, dataclass, field

from htmltools import Tag, TagAttrs, TagChild, tags

from groundfit.core.errors import InputError
from groundfit.core.schema import Column
from groundfit.engineering.ratios import angle_of, read_ratio
from groundfit.messages import Option, tr
from groundfit.service.projects.contents import Values
from groundfit.tables.names import Name, is_named
from groundfit.web.forms.numbers import read_number, refuse_list, reinterpreted
from groundfit.web.forms.state import FormState, list_of, text_of
from groundfit.web.widgets import button, upload_button


@dataclass(frozen=True)
class Control:
    """`name` is the field of a request, or a dotted path inside one. `read` gives None if nothing was entered."""

    name: str
    label: str
    unit: str = ""
    _: KW_ONLY
    help: str = ""
    default: str = ""  # what it holds until the user changes it
    hint: str = ""  # shown while it is empty
    required: bool = False
    wide: bool = False

    @property
    def id(self) -> str:
        return f"field-{self.name}"

    def typed(self, values: Values) -> str:
        return text_of(values, self.name, self.default)

    def read(self, values: Values) -> object:
        return self.typed(values).strip() or None

    def parts(self, values: Values) -> Iterator["Control"]:
        """The controls inside it."""
        yield from ()

    def with_parts(self, values: Values) -> Iterator["Control"]:
        yield self
        for part in self.parts(values):
            yield from part.with_parts(values)

    def attributes(self, state: FormState) -> TagAttrs:
        wrong = self.name in state.errors
        return {
            "id": self.id,
            "data-field": self.name,
            "aria-label": f"{self.label} ({self.unit})" if self.unit else self.label,
            "aria-invalid": "true" if wrong else None,
            "aria-required": "true" if self.required else None,
            "aria-describedby": f"error-{self.name}" if wrong else f"help-{self.name}" if self.help else None,
        }

    def widget(self, state: FormState) -> TagChild:
        typed = self.typed(state.values)
        return tags.input(self.attributes(state), type="text", value=typed, placeholder=self.hint or None)

    def caption(self) -> TagChild:
        unit = tags.span(self.unit, class_="unit") if self.unit else None
        return tags.label(self.label, unit, for_=self.id, class_="required" if self.required else None)

    def error(self, state: FormState) -> TagChild:
        message = state.errors.get(self.name)
        return tags.p(message, id=f"error-{self.name}", class_="error", role="alert") if message else None

    def draw(self, state: FormState) -> Tag:
        return tags.div(
            self.caption(),
            self.widget(state),
            self.error(state),
            tags.p(self.help, id=f"help-{self.name}", class_="help") if self.help else None,
            id=f"box-{self.name}",
            class_="field wide" if self.wide else "field",
        )


class Text(Control):
    pass


@dataclass(frozen=True)
class Number(Control):
    _: KW_ONLY
    ratio: bool = False  # 1:4 may be typed for 0.25

    def number(self, typed: str) -> float | None:
        key = self.name.removesuffix(".min").removesuffix(".max").rpartition(".")[2]
        if is_named(Column(key, key), Name.AGE):
            refuse_list(typed, self.name)
        return read_number(typed, self.name, self.unit, ratio=self.ratio)

    def read(self, values: Values) -> float | None:
        return self.number(self.typed(values))

    def widget(self, state: FormState) -> TagChild:
        typed = self.typed(state.values)
        try:
            understood = reinterpreted(typed, self.number(typed))
        except InputError:
            understood = ""
        box = tags.input(
            self.attributes(state), type="text", inputmode="decimal", value=typed, placeholder=self.hint or self.default
        )
        echo = tags.span(f"= {understood}", class_="echo") if understood else None
        return tags.span(box, echo, id=f"number-{self.name}", class_="number")


class Inclination(Number):
    """A slope's angle in degrees, which may be typed as 1V:2H."""

    def number(self, typed: str) -> float | None:
        angle = angle_of(typed, field=self.name)
        return super().number(typed) if angle is None else angle


class NumberOrRatio(Number):
    """A ratio is handed on as text, for a page that knows only from another box whether one is wanted."""

    def number(self, typed: str) -> float | None:
        return None if read_ratio(typed) else super().number(typed)

    def read(self, values: Values) -> float | str | None:  # type: ignore[override]
        typed = self.typed(values).strip()
        return typed if read_ratio(typed) else self.number(typed)


class Whole(Number):
    def read(self, values: Values) -> int | None:
        number = super().read(values)
        if number is not None and (not number.is_integer() or abs(number) >= 2**53):
            raise InputError("not_whole", "{name} must be a whole number.", name=Option(self.name))
        return None if number is None else int(number)


class Percent(Number):
    """Typed as 90, and read as 0.9. No level of use is as low as 1%, so 0.9 is taken as it is meant."""

    def read(self, values: Values) -> float | None:
        number = read_number(self.typed(values).strip().removesuffix("%"), self.name, "%")
        if number is not None and not 0 < number < 100:
            raise InputError("not_a_percentage", "{name} must be above 0 and below 100.", name=Option(self.name))
        return number if number is None or number < 1 else round(number / 100, 12)


@dataclass(frozen=True)
class Lines(Control):
    _: KW_ONLY
    wide: bool = True

    def widget(self, state: FormState) -> TagChild:
        typed = self.typed(state.values)
        rows = min(max(typed.count("\n") + 1, 2), 12)
        # A browser drops the line break that follows the opening tag.
        return tags.textarea(self.attributes(state), "\n" + typed, rows=rows, placeholder=self.hint, spellcheck="false")


@dataclass(frozen=True)
class Tick(Control):
    _: KW_ONLY
    wide: bool = True

    def read(self, values: Values) -> bool:
        return bool(self.typed(values))

    def caption(self) -> TagChild:
        return None

    def widget(self, state: FormState) -> TagChild:
        box = tags.input(self.attributes(state), type="checkbox", checked=self.read(state.values))
        return tags.label(box, tags.span(self.label), class_="tick")


@dataclass(frozen=True)
class Choice(Control):
    """`options` are labels by value, and each of `headings` starts a group at its value.

    A choice that is no longer offered is never passed over in silence.
    """

    _: KW_ONLY
    options: Mapping[str, str] = field(default_factory=dict)
    headings: Mapping[str, str] = field(default_factory=dict)

    def typed(self, values: Values) -> str:
        return text_of(values, self.name, self.default or next(iter(self.options), ""))

    def read(self, values: Values) -> object:
        typed = self.typed(values)
        if typed and typed not in self.options:
            raise InputError(
                "choice_gone", "'{value}' is no longer available.", "Choose again.", field=self.name, value=typed
            )
        return typed or None

    def widget(self, state: FormState) -> TagChild:
        typed = self.typed(state.values)
        offered = {**self.options} if typed in self.options else {typed: typed, **self.options}
        select = group = tags.select(self.attributes(state))
        for value, label in offered.items():
            if value in self.headings:
                group = tags.optgroup(label=self.headings[value])
                select.append(group)
            group.append(tags.option(label, value=value, selected=value == typed))
        return select


class ColumnChoice(Choice):
    """A column that is not there now stays saved, for when the user returns to its sheet or model."""

    def typed(self, values: Values) -> str:
        typed = super().typed(values)
        return typed if typed in self.options else super().typed({})


@dataclass(frozen=True)
class File(Choice):
    """One of the project's files, or a new one. `kind` says what an upload is taken for."""

    _: KW_ONLY
    kind: str = "cases"
    wide: bool = True

    def widget(self, state: FormState) -> TagChild:
        add = upload_button(tr("Add…"), f"add_{self.kind}", field=self.name)
        clear = button(tr("Remove"), "set", field=self.name) if self.typed(state.values) else None
        return tags.div(super().widget(state), add, clear, id=f"file-{self.name}", class_="file")


@dataclass(frozen=True)
class Several(Control):
    """A list to tick. `headings` puts a heading before some of its values."""

    _: KW_ONLY
    options: Mapping[str, str] = field(default_factory=dict)
    headings: Mapping[str, str] = field(default_factory=dict)
    ticked: tuple[str, ...] = ()  # at first

    def read(self, values: Values) -> list[str] | None:
        """Ticks that are not offered now stay saved, for when the user returns to another sheet or model."""
        chosen = list_of(values, self.name, self.ticked)
        return [value for value in self.options if value in chosen] or None

    def widget(self, state: FormState) -> TagChild:
        chosen = self.read(state.values) or []
        items: list[Tag] = []
        for value, label in self.options.items():
            if value in self.headings:
                items.append(tags.p(self.headings[value], class_="heading"))
            box = tags.input(type="checkbox", value=value, checked=value in chosen, data_item=self.name)
            items.append(tags.label(box, tags.span(label), class_="tick"))
        shown = ", ".join(self.options[value] for value in chosen) or self.hint or tr("None")
        return tags.details(
            tags.summary(shown, id=self.id, aria_label=f"{self.label}: {shown}"),
            tags.div(*items, role="group", aria_label=self.label, data_start=json.dumps(self.ticked)),
            id=f"list-{self.name}",
            class_="several",
        )
