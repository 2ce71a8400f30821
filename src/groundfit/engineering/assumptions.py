"""What a job assumes of every case, and the words by which a table says that a case lies outside it."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

from groundfit.core.schema import Column
from groundfit.messages import Message, listing
from groundfit.tables.cells import Cells, Kind, holds_numbers, read_cell, tidy

_NO = re.compile(r"no?|none|nil|not|false|0|absent|[×✗否]|[无無]|不是|没有|不考虑")
_BEFORE = r"(\b(no|not|non|without|never)( an?| any)?|[无無非不未]是?|没有|不考虑|不存在) ?"
_AFTER = r" ?(free\b|[:=?] ?(no\b|none\b|否|无))"
_DENIED_BEFORE, _DENIED_AFTER = re.compile(f"{_BEFORE}$"), re.compile(_AFTER)
# 'Not undercut yet' says that it will be.
_FOR_NOW = re.compile(
    r"\b(yet|until|till|before|so far|for now|at present|currently|will be|later)\b|[尚暂还][未不无没]|目前"
)
# Whole words only, so that 'wet' is not found in 'Wetherby'. Chinese has no spaces, and so no such ends.
_WORDS = "(?<![a-z])(?:{})(?![a-z])"


@dataclass(frozen=True)
class Assumption:
    """The patterns are for text in lower case, with a space in place of each hyphen or underscore."""

    statement: Message  # it completes "The method assumes that ..."
    outside: str = ""  # words that deny it, in any cell or as the header of a column of yes and no
    topic: str = ""  # the whole header of a column that describes it, such as 'exposure'
    inside: str = ""  # words that confirm it. Anything else in a column on its topic stops the row.
    allowed: Callable[[Mapping[str, float]], bool] | None = None  # whether a row's own numbers allow for it after all

    def is_subject_of(self, column: Column, cells: Cells) -> bool:
        """Whether a column is there to say if this holds. One of measurements is not, but 'Exposed faces' is."""
        if not holds_numbers(cells):
            return self._is_headed(column)
        is_yes_or_no = {tidy(cell) for cell in cells} <= {"0", "1", ""}
        is_count = bool(re.fullmatch(self.topic, _plain(column.key))) and _mentions(self.inside, "1")
        return not column.unit and (is_count or (is_yes_or_no and self._is_headed(column)))

    def is_broken_by(self, column: Column, cell: str) -> bool:
        text = _plain(cell)
        if read_cell(cell).kind is Kind.GAP and not text.startswith(("?", "#")):
            return False
        if _mentions(self.outside, text) or (_FOR_NOW.search(text) and _has(self.outside, text)):
            return True
        if not self._is_headed(column):
            return False
        return not (self.is_upheld_by(column, cell) or _has(self.outside, text))  # as in 'no undercut planned'

    def is_upheld_by(self, column: Column, cell: str) -> bool:
        """Whether the cell says that this holds. A denial counts only if the cell says nothing more."""
        text = _plain(cell)
        if self._is_headed(column) and _NO.fullmatch(text):
            return True
        if re.fullmatch(self.topic, _plain(column.key)) and _mentions(self.inside, text):
            return True
        denial = f"{_BEFORE}(?:{self.outside})|(?:{self.outside}){_AFTER}"
        return bool(self.outside and re.fullmatch(denial, text.rstrip(".。")))

    def _is_headed(self, column: Column) -> bool:
        header = _plain(column.key)
        return bool(re.fullmatch(self.topic, header)) or _mentions(self.outside, header)


def _plain(text: str) -> str:
    return " ".join(re.sub("[-_]", " ", unicodedata.normalize("NFKC", text).lower()).split())


def _has(pattern: str, text: str) -> bool:
    return bool(pattern and re.search(_WORDS.format(pattern), text))


def _mentions(pattern: str, text: str) -> bool:
    """Whether the text has one of these words, and does not deny it as 'no undercut' does."""
    matches = re.finditer(_WORDS.format(pattern), text) if pattern else ()
    return any(
        not _DENIED_BEFORE.search(text[: match.start()]) and not _DENIED_AFTER.match(text, match.end())
        for match in matches
    )


def state(assumptions: Iterable[Assumption]) -> Message:
    """The sentence for a summary, a report or a batch sheet."""
    statements = listing((assumption.statement for assumption in assumptions), separator="; ")
    return Message("assumptions", "The method assumes that {statements}.", statements=statements)


def breach(assumptions: Iterable[Assumption], column: Column, cell: str, values: Mapping[str, float]) -> Message | None:
    """Why this cell stops its row, if it does. `values` are the row's numbers."""
    for assumption in assumptions:
        if assumption.is_broken_by(column, cell) and not (assumption.allowed and assumption.allowed(values)):
            return Message(
                "outside_assumptions",
                "'{header}' says '{cell}', but the method assumes that {statement}.",
                "If that does hold here, change the cell, or leave out the column with {option.ignore:{key}}.",
                header=column.header,
                cell=cell[:60],
                statement=assumption.statement,
                key=column.key,
            )
    return None
