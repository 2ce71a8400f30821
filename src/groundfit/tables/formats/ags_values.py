"""Two conventions for values in an AGS4 file: an assumed value, and a penetration test that met refusal."""

import re
from collections.abc import Iterator, Sequence

from groundfit.core.findings import Finding

_ASSUMED = re.compile(r"#\s*(-?\d*\.?\d+)")
_NUMBER = re.compile(r"\d+(\.\d+)?")
# As in '50/205' or '50 for 205mm', but not the 25/12 of '20,25/12,14,14,15', where the seating blows end.
_SHORT_DRIVE = re.compile(r"(\d+)\s*(?:blows\s*)?(?:/|for)\s*(\d+)(?!\d|\s*(?:for|/)|\s*,\s*\d+\s*(?:[,)]|for))", re.I)
_MORE_THAN = re.compile(r"(?:>=?|≥)\s*(\d+)|(\d+)\s*\+")
_TEST_DRIVE, _WHOLE_DRIVE = 300, 450  # mm
_FEWEST_BLOWS = 25  # a drive is not given up sooner

Row = dict[str, str]  # by heading


def _number(row: Row, heading: str) -> float | None:
    return float(row[heading]) if _NUMBER.fullmatch(row.get(heading, "")) else None


def _blows_at_refusal(row: Row) -> float | None:
    """The blows after which the test was stopped short, or None if it was not."""
    report = f"{row.get('ISPT_REP', '')} ; {row['ISPT_NVAL']}"
    counts = [float(blows) for blows, depth in _SHORT_DRIVE.findall(report) if int(depth) < _TEST_DRIVE]
    counts += [float(before or after) for before, after in _MORE_THAN.findall(report)]
    if (_number(row, "ISPT_NPEN") or _WHOLE_DRIVE) < _WHOLE_DRIVE:
        counts.append(_number(row, "ISPT_MAIN") or 0)
    blows = max(counts, default=0)
    return blows if blows >= _FEWEST_BLOWS else None


def mark_refusals(rows: Sequence[Row], numbers: Sequence[int]) -> Iterator[Finding]:
    """Writes each refusal's N as a bound. Left out, the hardest ground would be missing from the table."""
    marked = []
    for row, number in zip(rows, numbers):
        blows = _blows_at_refusal(row) if "ISPT_NVAL" in row else None
        if blows is None or _number(row, "ISPT_NVAL") not in (None, blows):  # another N was extrapolated
            continue
        row["ISPT_NVAL"] = f">={blows:g}"
        energy = _number(row, "ISPT_ERAT")
        corrected = _number(row, "ISPT_N60") or (energy and blows * energy / 60)
        if corrected and "ISPT_N60" in row:
            row["ISPT_N60"] = f">={corrected:.0f}"
        marked.append(number)
    if marked:
        yield Finding(
            "spt_refusal",
            "The test met refusal in {rows}, so its N value is read as at least the blows that were counted.",
            column="ispt_nval",
            rows=marked,
            warning=False,
        )


def read_assumed(rows: Sequence[Row], numbers: Sequence[int], heading: str) -> Iterator[Finding]:
    """Takes off the # that marks a value as assumed."""
    marked = []
    for row, number in zip(rows, numbers):
        if assumed := _ASSUMED.fullmatch(row[heading]):
            row[heading] = assumed[1]
            marked.append(number)
    if marked:
        yield Finding(
            "assumed_values",
            "'{header}' is marked with # in {rows}, so it was assumed and not measured. The assumed value is used.",
            column=heading.lower(),
            rows=marked,
            header=heading,
        )
