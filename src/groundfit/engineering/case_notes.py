"""Repeats the notes that a job could not interpret. No list of words knows every way to deny an assumption."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from groundfit.core.findings import Finding
from groundfit.core.schema import Column
from groundfit.engineering.assumptions import Assumption, state
from groundfit.messages import Message, listing, phrase
from groundfit.tables.cells import Kind, read_cell

Remarks = Mapping[Column, str]  # one case's cells
_MOST_REPEATED, _LONGEST = 50, 200  # the table of inputs holds every note in full


def is_remark(assumptions: Iterable[Assumption], column: Column, cell: str) -> bool:
    """Whether a cell holds words, and is not known to agree with the assumptions."""
    has_words = read_cell(cell).kind is Kind.TEXT
    return has_words and not any(assumption.is_upheld_by(column, cell) for assumption in assumptions)


def quote(column: Column, cell: str) -> Message:
    shown = cell if len(cell) <= _LONGEST else f"{cell[:_LONGEST]}…"
    return phrase("'{header}' says '{cell}'", header=column.header, cell=shown)


def repeat(cases: Iterable[tuple[int, Message | str, Remarks]], assumptions: Sequence[Assumption]) -> Iterator[Finding]:
    """One warning for all cases, each of which is given by its row, its label and its remarks."""
    labels: dict[tuple[Column, str], list[Message | str]] = {}
    rows = []
    for row, label, remarks in cases:
        for remark in remarks.items():
            labels.setdefault(remark, []).append(label)
            rows.append(row)
    if not labels:
        return
    notes = (phrase("{note} ({cases})", note=quote(*remark), cases=listing(own, 6)) for remark, own in labels.items())
    yield Finding(
        "notes_not_read",
        "This job could not interpret these notes, so its answers do not allow for them: {notes}. {assumptions}",
        "Check each note against that.",
        rows=rows,
        notes=listing(notes, _MOST_REPEATED, "; "),
        assumptions=state(assumptions),
    )
