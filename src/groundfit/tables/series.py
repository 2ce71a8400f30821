"""Finds one result that is spread over several columns: its ages, its specimens, and their means and deviations."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from itertools import pairwise, permutations

import numpy as np

from groundfit.core.sample import Array
from groundfit.tables.columns import Columns, Contents
from groundfit.tables.names import Name, names_in, split_header
from groundfit.tables.roles import USUAL_AGES
from groundfit.tables.table import Table

RESULT_NAMES = (Name.STRENGTH, Name.RESULT, Name.OUTCOME)
_PLAIN_STRENGTH = ("ucs", "strength", "compressive_strength", "强度", "抗压强度")  # one sheet may use two of these
_MOST_SPECIMENS = 12
_SAMPLED = 60  # rows enough to show that one column is computed from others
_NO_QUANTITY = re.compile(
    r"(?<![a-z])(mean|average|avg|ave|value|specimen|sample|replicate|repeat|rep|test|trial|reading|result|no|of)s?(?![a-z])"
    r"|平均值?|均值|代表值|试[件样块]|平行样?|测定?值|第|[号次]"
)
_NUMBERED = re.compile(r"(.*?)_?(?<!\d)(\d{1,3})|(.*_|)([a-f]|i{1,3})|(.*[^\x00-\x7f])([a-f一二三四五六])")
_NUMBERED_FIRST = re.compile(r"(\d)(?:st|nd|rd|th)?_?(\D.*)")


@dataclass(frozen=True)
class Member:
    position: int
    stem: str  # the quantity's plain name; '' if the header gives only an age or a specimen
    days: float | None
    mark: str  # a specimen's number or letter


@dataclass(eq=False)
class Series:
    stem: str
    members: list[Member]  # the columns of measurements
    summaries: list[int] = field(default_factory=list)  # the columns computed from those

    @property
    def positions(self) -> list[int]:
        return [member.position for member in self.members]

    @property
    def ages(self) -> list[float]:
        return sorted({member.days for member in self.members if member.days is not None})

    def without(self, positions: Collection[int]) -> "Series":
        """Less some of its columns, unless they are all that it has."""
        left = [member for member in self.members if member.position not in positions]
        return replace(self, members=left) if 0 < len(left) < len(self.members) else self

    @property
    def is_result(self) -> bool:
        """Whether its name, or its lack of one, shows that the product itself was tested."""
        return not self.stem or not names_in(self.stem).isdisjoint((Name.STRENGTH, Name.RESULT))


def stem_of(header: str) -> str:
    """The quantity in a header, less any age, statistic or word for a specimen."""
    return "_".join(filter(None, _NO_QUANTITY.sub("_", split_header(header).name).split("_")))


def read_member(position: int, header: str) -> Member:
    stem, mark = stem_of(header), ""
    if found := _NUMBERED.fullmatch(stem):
        stem, mark = (part for part in found.groups() if part is not None)
    elif found := _NUMBERED_FIRST.fullmatch(stem):
        mark, stem = found.groups()
    days = split_header(header).days
    aged = re.fullmatch(r"(.*?\D)_?(\d+)", stem.strip("_"))
    if days is None and aged and int(aged[2]) in USUAL_AGES and Name.STRENGTH in names_in(aged[1]):
        stem, days = aged[1], float(aged[2])  # 'UCS28_1'
    if stem.strip("_") in ("cube", "cylinder", "core", "prism") or (stem == "s" and mark and days is not None):
        stem = ""
    return Member(position, stem.strip("_"), days, mark)


def alike(first: Contents, second: Contents) -> bool:
    """Whether two columns could be specimens of the same mixes."""
    a, b = first.values[:_SAMPLED], second.values[:_SAMPLED]
    both = ~np.isnan(a + b)
    if not both.any():
        return False
    a, b = a[both], b[both]
    # The rows that differ most are left out, so that a mistyped cell cannot part a column from its fellows.
    usual = np.argsort(np.abs(a - b), kind="stable")[: len(a) - (len(a) + 7) // 10]
    a, b = a[usual], b[usual]
    size = np.abs(a + b).sum() / 2
    return bool(abs(a.sum() - b.sum()) <= 0.2 * size and np.abs(a - b).sum() <= 0.45 * size)


def _equals(stated: Array, computed: Array) -> bool:
    """Whether a column is the computed one to the digits shown. Standards let a few rows discard an outlier."""
    known = ~np.isnan(stated + computed)
    if known.sum() < 3:
        return False
    stated, computed = stated[known], computed[known]
    errors = np.abs(stated - computed)
    if (errors > 1.01 + 1e-3 * np.abs(stated)).mean() > 0.2:  # beyond the coarsest rounding
        return False
    digits = next((d for d in range(5) if np.abs(stated - stated.round(d)).max() < 1e-9), 5)
    allowed = np.maximum(1.01 * 10.0**-digits, 1e-3 * np.abs(stated))
    return bool((errors <= allowed).mean() >= 0.8 and stated.std() > 2 * 10.0**-digits)


def _statistics(specimens: list[Contents]) -> Iterator[Array]:
    """The mean first, then the other summaries that laboratories give."""
    block = np.column_stack([contents.values[:_SAMPLED] for contents in specimens])
    block[np.isnan(block).any(axis=1)] = np.nan
    mean = block.mean(axis=1)
    yield mean
    for deviation in (block.std(axis=1, ddof=1), block.std(axis=1)):
        relative = deviation / np.where(mean == 0, np.nan, mean)
        yield from (deviation, relative, 100 * relative)
    yield from (np.ptp(block, axis=1), np.median(block, axis=1), block.min(axis=1), block.max(axis=1))


def _averaged(numeric: Columns) -> Iterator[tuple[list[int], int]]:
    """Runs of columns whose mean stands beside them, with its place. One row screens them, as most tables have none."""
    order = list(numeric)
    if len(order) < 4:
        return
    top = np.column_stack([contents.values[:_SAMPLED] for contents in numeric.values()])
    rows = top[np.argsort(np.isnan(top).sum(axis=1), kind="stable")[:3]].T.tolist()
    for at, means in enumerate(rows):
        for size in range(min(_MOST_SPECIMENS, len(order) - 2), 1, -1):
            for start in (at - size, at + 1):
                run = rows[start : start + size]
                if start < 0 or len(run) < size:
                    continue
                near = (abs(sum(cells) / size - mean) <= 0.03 * abs(mean) for cells, mean in zip(zip(*run), means))
                if sum(near) < 2:
                    continue
                specimens, stated = [numeric[j] for j in order[start : start + size]], numeric[order[at]]
                if all(alike(specimen, stated) for specimen in specimens) and _equals(
                    stated.values[:_SAMPLED], next(_statistics(specimens))
                ):
                    yield order[start : start + size], order[at]


def _numbers_are_ages(members: list[Member], numeric: Columns) -> bool:
    """As in `UCS7, UCS28` and `R3, R7, R28`; not `D10, D30, D60` nor `x1, x2, x3`."""
    if not all(member.mark.isdecimal() and member.days is None for member in members):
        return False
    numbers = sorted({int(member.mark) for member in members})
    usual = len(numbers) > 1 and set(numbers) <= set(USUAL_AGES) and bool({7, 14, 28, 56} & set(numbers))
    grain_sizes = members[0].stem == "d" and 28 not in numbers
    return usual and not grain_sizes and not numeric[members[0].position].named(Name.INGREDIENT)


def _by_name(table: Table, numeric: Columns) -> Iterator[Series]:
    families: dict[str, list[Member]] = defaultdict(list)
    before = None
    for j, contents in numeric.items():
        if contents.named(Name.DEVIATION, Name.PREDICTED):
            continue
        member = read_member(j, contents.column.header)
        above = read_member(j, table.group_header(j))
        if not member.stem and not names_in(above.stem).isdisjoint(RESULT_NAMES):
            member = replace(member, stem=above.stem)
        if member.days is None and above.days is not None:
            member = replace(member, days=above.days)
        if not member.stem and before and before.days is not None and member.days is not None:
            member = replace(member, stem=before.stem)  # 'UCS 7 d', '28 d'
        if member.days is not None and member.stem in _PLAIN_STRENGTH:
            member = replace(member, stem=next((stem for stem in families if stem in _PLAIN_STRENGTH), member.stem))
        before = member
        bare_letter = contents.column.key.isascii() and contents.column.key == member.mark
        if member.stem or member.days is not None or (member.mark and not bare_letter):
            families[member.stem].append(member)
    for stem, members in families.items():
        if len(members) > 1 and (series := _series_of(stem, members, numeric)):
            yield series


def _series_of(stem: str, members: list[Member], numeric: Columns) -> Series | None:
    if _numbers_are_ages(members, numeric):
        members = [replace(member, days=float(member.mark), mark="") for member in members]
    if any(member.days is not None for member in members):
        members = [member for member in members if member.days is not None]
    series = Series(stem, [])
    for days in dict.fromkeys(member.days for member in members):
        same_age = [member for member in members if member.days == days]
        singles = [member for member in same_age if not numeric[member.position].named(Name.MEAN)] or same_age
        singles = [member for member in singles if member.mark] or singles
        first = numeric[singles[0].position]
        specimens = [member for member in singles if member is singles[0] or alike(first, numeric[member.position])]
        if days is None and len(specimens) < len(singles):
            return None
        series.members += specimens
        series.summaries += [member.position for member in same_age if member not in specimens]
    if len(series.ages) > 1:
        return series
    known = not names_in(stem).isdisjoint(RESULT_NAMES) or bool(series.ages)
    # Bare numbers, as a DataFrame's columns have by default, do not say that they number specimens.
    numbered = not stem and not any(numeric[j].column.header.isdecimal() for j in series.positions)
    return series if len(series.members) > 1 and (known or numbered) else None


def _add_summaries(series: Series, numeric: Columns, taken: set[int]) -> None:
    """The columns after each age's specimens that are named as, or are equal to, a statistic of them."""
    for days in dict.fromkeys(member.days for member in series.members):
        positions = [member.position for member in series.members if member.days == days]
        specimens = [numeric[j] for j in positions]
        for j in (j for j in numeric if j > positions[-1] and j not in series.summaries):
            contents = numeric[j]
            if j in taken:
                break
            named = contents.named(Name.DEVIATION) or (contents.named(Name.MEAN) and alike(specimens[0], contents))
            stated = contents.values[:_SAMPLED]
            if not named and not (len(specimens) > 1 and any(_equals(stated, own) for own in _statistics(specimens))):
                break
            series.summaries.append(j)


def _add_gains(series: Series, numeric: Columns, taken: set[int]) -> None:
    """The columns after the last age that compare two of them."""
    results = [numeric[j].values[:_SAMPLED] for j in (*series.positions, *series.summaries)][-6:]
    results = [np.where(values == 0, np.nan, values) for values in results]
    later = [j for j in numeric if j > series.positions[-1] and j not in taken and j not in series.summaries]
    for j in later[:3]:
        gains = (gain for a, b in permutations(results, 2) for gain in (a / b, 100 * a / b, 100 * (a / b - 1), a - b))
        if not numeric[j].named(*RESULT_NAMES) and any(_equals(numeric[j].values[:_SAMPLED], gain) for gain in gains):
            series.summaries.append(j)


def _may_be_a_result(contents: Contents) -> bool:
    """A late age may have one result so far, and an early one nothing but '<0.5'."""
    return len(contents.distinct) > 1 or split_header(contents.column.header).days is not None


def find_series(table: Table, columns: Columns) -> list[Series]:
    """From left to right. A series may be inputs too, as rainfall over 3, 7 and 30 days is."""
    numeric = {j: contents for j, contents in columns.items() if contents.numeric and _may_be_a_result(contents)}
    found = list(_by_name(table, numeric))
    taken = {j for series in found for j in series.positions}
    averaged: dict[str, Series] = {}
    for run, mean in _averaged({j: contents for j, contents in numeric.items() if j not in taken}):
        if taken.isdisjoint([*run, mean]):
            header = numeric[mean].column.header
            stem, days = stem_of(header), split_header(header).days
            series = averaged.setdefault(stem, Series(stem, []))
            series.members += [Member(j, stem, days, "") for j in run]
            series.summaries.append(mean)
            taken.update([*run, mean])
    found += averaged.values()
    for series in found:
        _add_summaries(series, numeric, taken)
        if len(series.ages) > 1:
            _add_gains(series, numeric, taken)
    return sorted(found, key=lambda series: series.positions[0])


def grows_with_age(series: Series, columns: Columns) -> bool:
    by_age = {member.days or 0: np.median(columns[member.position].known) for member in series.members}
    return len(by_age) > 1 and all(by_age[early] < by_age[late] for early, late in pairwise(sorted(by_age)))
