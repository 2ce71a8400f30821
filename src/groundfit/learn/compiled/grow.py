"""Exact CART trees.

Each column is sorted once for a whole forest. A tree keeps, for every column, its rows in that order, and a split
divides those lists without disturbing them, so no node ever sorts. An entry packs a value's rank above its row.
Random cuts need no order, so their trees keep a single list.
"""

from typing import NamedTuple

import numpy as np

from groundfit.core.compile import inline_kernel, kernel, vector_kernel
from groundfit.core.sample import Array

# Unsigned indices spare the check for negative ones in the inner loops.
ROW, SHIFT = np.uint64(0xFFFFFFFF), np.uint64(32)
ZERO, ONE = np.uint64(0), np.uint64(1)
PLACE = np.uint64(0xFFFFFF)  # the bits of a place in a list
NO_GAIN = -1.0  # of a column that allows no cut


class Rules(NamedTuple):
    max_features: int
    min_leaf: int
    min_split: int
    max_depth: int
    random_cuts: bool  # extra trees draw each column's cut instead of searching for it
    bootstrap: bool
    subsample: float  # the share of rows that a tree sees, where there is no bootstrap
    learning_rate: float  # above 0, each tree fits what the earlier ones left over
    shrinkage: float  # rows' worth of zero added to each leaf of a boosted tree


class Nodes(NamedTuple):
    """A row goes to `child + (x[feature] > threshold)`. A leaf is its own child, with an infinite threshold."""

    feature: Array
    threshold: Array
    child: Array
    value: Array


class Rows(NamedTuple):
    """The training rows, as the tree that is growing sees them."""

    y: Array
    label: Array  # the class, or 0 in regression
    weight: Array  # how often the tree sees the row
    weighted: Array  # what the row adds to a node's value
    classes: int


class Gathered(NamedTuple):
    """One node's rows side by side, so that a random cut is totalled on vectors."""

    values: Array
    masses: Array
    excesses: Array  # the weighted target, less the node's mean


class Workspace(NamedTuple):
    """Arrays that every tree reuses."""

    lists: Array
    spare: Array  # the right side, while a list is partitioned
    goes_left: Array
    left: Array  # the left side's total of each class
    deck: Array  # the columns, in the order of drawing
    state: Array  # the tree's random stream
    stack: Array  # the branches that wait
    masses: Array  # and their masses
    signs: Array  # 1 for a column along which the tree may not fall, -1 if it may not rise, else 0
    means: Array  # of each node of this tree


class Branch(NamedTuple):
    """A node whose rows are the entries from `start` to `stop` of each list. Its value is still their total."""

    node: np.uint64
    start: np.uint64
    stop: np.uint64
    depth: np.uint64
    mass: float


class Cut(NamedTuple):
    gain: float
    column: np.uint64
    position: np.uint64  # the first entry on the right
    level: float


def list_rows(columns: Array, rules: Rules) -> Array:
    """The lists that each tree starts from."""
    if rules.random_cuts:
        return np.arange(columns.shape[1], dtype=np.uint64)[None]
    order = np.argsort(columns, axis=1)
    ordered = np.take_along_axis(columns, order, axis=1)
    entries = np.zeros(columns.shape, np.uint64)
    np.cumsum(ordered[:, 1:] != ordered[:, :-1], axis=1, out=entries[:, 1:])
    entries <<= SHIFT
    entries |= order.view(np.uint64)
    entries.sort(axis=1)  # equal values in the order of their rows, sooner than a stable sort gives them
    return entries


@kernel
def _draw(state: Array) -> float:
    """Uniform on [0, 1), by SplitMix64."""
    state[0] += np.uint64(0x9E3779B97F4A7C15)
    z = state[0]
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.int64((z ^ (z >> np.uint64(31))) >> np.uint64(11)) * 2.0**-53


@kernel
def draw_rows(seed: int, tree: int, rules: Rules, state: Array, weight: Array) -> None:
    """Start a tree's own random stream, and set how often it sees each row."""
    state[0] = np.uint64(seed) ^ (np.uint64(tree + 1) * np.uint64(0xD1342543DE82EF95))
    rows = len(weight)
    for row in range(rows):
        weight[row] = 0.0 if rules.bootstrap else 1.0
    if rules.bootstrap:
        for _ in range(rows):
            weight[int(_draw(state) * rows)] += 1.0
    elif rules.subsample < 1:
        for row in range(rows):
            weight[row] = _draw(state) < rules.subsample
        weight[int(_draw(state) * rows)] = 1.0


@vector_kernel
def _total_up_to(
    level: float, values: Array, masses: Array, excesses: Array, start: np.uint64, stop: np.uint64
) -> tuple[np.uint64, float, float]:
    """Where the right side would begin, and the left side's mass and excess."""
    cut, mass, excess = start, 0.0, 0.0
    for j in range(start, stop):
        inside = values[j] <= level
        cut += np.uint64(inside)
        mass += inside * masses[j]
        excess += inside * excesses[j]
    return cut, mass, excess


@inline_kernel
def _list_drawn_rows(entries: Array, weight: Array, lists: Array) -> np.uint64:
    """Copy each list without the rows that this tree does not see, and return its length."""
    size = ZERO
    for column in range(len(entries)):
        size = ZERO
        for i in range(len(weight)):
            entry = entries[column, i]
            lists[column, size] = entry
            size += np.uint64(weight[entry & ROW] > 0)
    return size


@inline_kernel
def _clear(value: Array, node: np.uint64) -> None:
    for k in range(value.shape[1]):
        value[node, k] = 0.0


@inline_kernel
def _total_root(rows: Rows, value: Array, root: np.uint64) -> float:
    """Weigh the rows, total them in the root's value, and return their mass."""
    _clear(value, root)
    mass = 0.0
    for row in range(len(rows.y)):
        rows.weighted[row] = rows.weight[row] if rows.classes else rows.weight[row] * rows.y[row]
        value[root, rows.label[row]] += rows.weighted[row]
        mass += rows.weight[row]
    return mass


@inline_kernel
def _push(stack: Array, masses: Array, place: int, branch: Branch) -> None:
    stack[place, 0] = branch.node
    stack[place, 1] = branch.start
    stack[place, 2] = branch.stop
    stack[place, 3] = branch.depth
    masses[place] = branch.mass


@inline_kernel
def _may_split(branch: Branch, rules: Rules) -> bool:
    fewest = np.uint64(max(rules.min_split, 2 * rules.min_leaf))
    return bool(branch.stop - branch.start >= fewest and branch.depth < rules.max_depth)


@inline_kernel
def _is_constant(lists: Array, column: np.uint64, branch: Branch) -> bool:
    return lists[column, branch.start] >> SHIFT == lists[column, branch.stop - ONE] >> SHIFT


@inline_kernel
def _sum_squares(value: Array, node: np.uint64) -> float:
    squares = 0.0
    for k in range(value.shape[1]):
        squares += value[node, k] ** 2
    return squares


@inline_kernel
def _draw_column(deck: Array, drawn: int, state: Array) -> np.uint64:
    """One step of a Fisher-Yates shuffle."""
    pick = drawn + int(_draw(state) * (len(deck) - drawn))
    column = deck[pick]
    deck[pick] = deck[drawn]
    deck[drawn] = column
    return column


@inline_kernel
def _best_gini_cut(
    lists: Array, column: np.uint64, rows: Rows, branch: Branch, value: Array, left: Array, min_leaf: np.uint64
) -> Cut:
    """Move the rows to the left one at a time, keeping each side's sum of squared class totals."""
    for k in range(len(left)):
        left[k] = 0.0
    left_mass, left_squares, right_squares = 0.0, 0.0, _sum_squares(value, branch.node)
    best_gain, position = NO_GAIN, ZERO
    for j in range(branch.start, branch.stop - min_leaf):
        entry = lists[column, j]
        weight, label = rows.weight[entry & ROW], rows.label[entry & ROW]
        left_squares += weight * (2 * left[label] + weight)
        right_squares -= weight * (2 * (value[branch.node, label] - left[label]) - weight)
        left[label] += weight
        left_mass += weight
        right_mass = branch.mass - left_mass
        gain = (left_squares * right_mass + right_squares * left_mass) / (left_mass * right_mass)
        allowed = (entry >> SHIFT != lists[column, j + ONE] >> SHIFT) & (j + ONE >= branch.start + min_leaf)
        if (gain > best_gain) & allowed:
            best_gain, position = gain, j + ONE
    return Cut(best_gain, column, position, 0.0)


@inline_kernel
def _best_variance_cut(
    lists: Array, column: np.uint64, rows: Rows, branch: Branch, mean: float, min_leaf: np.uint64, sign: float
) -> Cut:
    """Move the rows to the left one at a time, keeping their excess over the node's mean."""
    left_mass, excess, best = 0.0, 0.0, ZERO
    following = lists[column, branch.start]
    for j in range(branch.start, branch.stop - min_leaf):
        entry, following = following, lists[column, j + ONE]
        weight = rows.weight[entry & ROW]
        left_mass += weight
        excess += rows.weighted[entry & ROW] - mean * weight
        gain = excess * excess / (left_mass * (branch.mass - left_mass))
        allowed = ((entry ^ following) > ROW) & (j + ONE >= branch.start + min_leaf) & (excess * sign <= 0)
        # A gain's bits sort as it does. With the place in the last of them, one maximum keeps both, and has no branch.
        packed = (np.float64(gain).view(np.uint64) | PLACE) - j
        best = max(best, packed * np.uint64(allowed))
    if not best:
        return Cut(NO_GAIN, column, ZERO, 0.0)
    return Cut(np.uint64(best & ~PLACE).view(np.float64), column, PLACE - (best & PLACE) + ONE, 0.0)


@inline_kernel
def _padded_stop(branch: Branch) -> np.uint64:
    """Whole vectors of eight leave no tail to branch on."""
    return branch.stop + ((branch.start - branch.stop) & np.uint64(7))


@inline_kernel
def _gather_targets(lists: Array, rows: Rows, branch: Branch, mean: float, gathered: Gathered) -> None:
    for j in range(branch.start, branch.stop):
        row = lists[0, j]
        gathered.masses[j] = rows.weight[row]
        gathered.excesses[j] = rows.weighted[row] - mean * rows.weight[row]
    for j in range(branch.stop, _padded_stop(branch)):
        gathered.values[j] = np.inf


@inline_kernel
def _gather_column(
    columns: Array, column: np.uint64, lists: Array, branch: Branch, values: Array
) -> tuple[float, float]:
    """Return the least and the greatest of the values."""
    least, most = np.inf, -np.inf
    for j in range(branch.start, branch.stop):
        x = columns[column, lists[0, j]]
        values[j] = x
        least = x if x < least else least
        most = x if x > most else most
    return least, most


@inline_kernel
def _draw_level(least: float, most: float, state: Array) -> float:
    level = least + _draw(state) * (most - least)
    return level if level < most else least


@inline_kernel
def _score_level(
    level: float,
    lists: Array,
    rows: Rows,
    branch: Branch,
    gathered: Gathered,
    value: Array,
    left: Array,
    min_leaf: np.uint64,
    sign: float,
) -> tuple[float, np.uint64]:
    """The gain and the position of a cut through the gathered column."""
    values, masses, excesses = gathered
    position, left_mass, excess = _total_up_to(level, values, masses, excesses, branch.start, _padded_stop(branch))
    right_mass = branch.mass - left_mass
    if not branch.start + min_leaf <= position <= branch.stop - min_leaf or excess * sign > 0:
        return NO_GAIN, position
    if not rows.classes:
        return excess * excess / (left_mass * right_mass), position

    for k in range(rows.classes):
        left[k] = 0.0
    for j in range(branch.start, branch.stop):
        left[rows.label[lists[0, j]]] += (values[j] <= level) * masses[j]
    gain = 0.0
    for k in range(rows.classes):
        gain += left[k] ** 2 / left_mass + (value[branch.node, k] - left[k]) ** 2 / right_mass
    return gain, position


@inline_kernel
def _find_cut(
    columns: Array,
    lists: Array,
    rows: Rows,
    branch: Branch,
    value: Array,
    rules: Rules,
    gathered: Gathered,
    left: Array,
    deck: Array,
    state: Array,
    signs: Array,
) -> Cut:
    """The best cut among `max_features` columns that vary in this node."""
    best = Cut(NO_GAIN, ZERO, ZERO, 0.0)
    if not _may_split(branch, rules):
        return best
    mean, min_leaf = value[branch.node, 0] / branch.mass, np.uint64(rules.min_leaf)
    if rules.random_cuts:
        _gather_targets(lists, rows, branch, mean, gathered)

    tried = 0
    for drawn in range(len(deck)):
        column = _draw_column(deck, drawn, state)
        if rules.random_cuts:
            least, most = _gather_column(columns, column, lists, branch, gathered.values)
            if least == most:
                continue
            level = _draw_level(least, most, state)
            gain, position = _score_level(level, lists, rows, branch, gathered, value, left, min_leaf, signs[column])
            cut = Cut(gain, column, position, level)
        elif _is_constant(lists, column, branch):
            continue
        elif rows.classes:
            cut = _best_gini_cut(lists, column, rows, branch, value, left, min_leaf)
        else:
            cut = _best_variance_cut(lists, column, rows, branch, mean, min_leaf, signs[column])
        if cut.gain > best.gain + 1e-8 * abs(best.gain):  # a tie goes to the column drawn first, not to rounding
            best = cut
        tried += 1
        if tried == rules.max_features or branch.stop - branch.start == 2:  # any cut of two rows is perfect
            break
    return best


@inline_kernel
def _make_leaf(nodes: Nodes, branch: Branch, shrinkage: float) -> None:
    nodes.feature[branch.node] = 0
    nodes.threshold[branch.node] = np.inf
    nodes.child[branch.node] = branch.node
    for k in range(nodes.value.shape[1]):
        nodes.value[branch.node, k] /= branch.mass + shrinkage


@inline_kernel
def _midpoint(columns: Array, lists: Array, cut: Cut) -> float:
    """The threshold between the values on either side of a sorted cut."""
    below = columns[cut.column, lists[cut.column, cut.position - ONE] & ROW]
    above = columns[cut.column, lists[cut.column, cut.position] & ROW]
    # A little past the middle, so that a case just halfway goes the same way in any unit.
    middle = below / 2 + above / 2 + (above / 2 - below / 2) * 1e-9
    return middle if middle < above else below


@inline_kernel
def _impurity_decrease(cut: Cut, branch: Branch, value: Array, classes: int) -> float:
    if classes:
        return cut.gain - _sum_squares(value, branch.node) / branch.mass
    return cut.gain * branch.mass


@inline_kernel
def _partition_by_level(columns: Array, lists: Array, branch: Branch, cut: Cut, spare: Array) -> None:
    """Bring the left side to the front of the single list. Writing each row to both sides spares a branch."""
    kept, moved = branch.start, ZERO
    for j in range(branch.start, branch.stop):
        row = lists[0, j]
        stays = np.uint64(columns[cut.column, row] <= cut.level)
        lists[0, kept] = row
        spare[moved] = row
        kept += stays
        moved += ONE - stays
    for j in range(moved):
        lists[0, kept + j] = spare[j]


@inline_kernel
def _partition_other_lists(lists: Array, divided: np.uint64, branch: Branch, goes_left: Array, spare: Array) -> None:
    """The same, in order, for every list but `divided`. One that is constant here is never read below this node."""
    for column in range(np.uint64(len(lists))):
        if column == divided or _is_constant(lists, np.uint64(column), branch):
            continue
        kept, moved = branch.start, ZERO
        for j in range(branch.start, branch.stop):
            entry = lists[column, j]
            stays = np.uint64(goes_left[entry & ROW])
            lists[column, kept] = entry
            spare[moved] = entry
            kept += stays
            moved += ONE - stays
        for j in range(moved):
            lists[column, kept + j] = spare[j]


@inline_kernel
def _total_side(
    lists: Array,
    divided: np.uint64,
    start: np.uint64,
    stop: np.uint64,
    is_left: bool,
    rows: Rows,
    goes_left: Array,
    value: Array,
    node: np.uint64,
) -> tuple[float, bool]:
    """Mark one side's rows and total them in its node's value. Return their mass, and whether their targets differ."""
    _clear(value, node)
    mass, total, mixed = 0.0, 0.0, False
    first_target = rows.y[lists[divided, start] & ROW]
    for j in range(start, stop):
        row = lists[divided, j] & ROW
        goes_left[row] = is_left
        mass += rows.weight[row]
        mixed |= rows.y[row] != first_target
        if rows.classes:
            value[node, rows.label[row]] += rows.weight[row]
        else:
            total += rows.weighted[row]
    value[node, 0] += total
    return mass, mixed


@kernel
def _bound_leaves(nodes: Nodes, root: np.int64, stop: np.int64, signs: Array, means: Array) -> None:
    """Make a tree monotone: under a cut of a signed column, the two sides keep to either side of one value."""
    low, high = np.full(stop - root, -np.inf), np.full(stop - root, np.inf)
    for own in range(stop - root):
        left = nodes.child[root + own] - root
        if left == own:
            nodes.value[root + own, 0] = min(max(nodes.value[root + own, 0], low[own]), high[own])
            continue
        low[left] = low[left + 1] = low[own]
        high[left] = high[left + 1] = high[own]
        between = min(max((means[left] + means[left + 1]) / 2, low[own]), high[own])
        sign = signs[nodes.feature[root + own]]
        if sign > 0:
            high[left] = low[left + 1] = between
        elif sign < 0:
            low[left] = high[left + 1] = between


@inline_kernel
def _subtract_tree(
    columns: Array, nodes: Nodes, root: np.uint64, depth: np.uint64, rate: float, y: Array, reached: Array
) -> None:
    """Leave the residuals in `y`. All rows descend a level together, which leaves the processor nothing to guess."""
    for row in range(len(y)):
        reached[row] = root
    for _ in range(depth):
        for row in range(len(y)):
            node = reached[row]
            reached[row] = nodes.child[node] + (columns[np.uint64(nodes.feature[node]), row] > nodes.threshold[node])
    for row in range(len(y)):
        y[row] -= rate * nodes.value[reached[row], 0]


@inline_kernel
def _grow_tree(
    columns: Array,
    rows: Rows,
    root: Branch,
    rules: Rules,
    nodes: Nodes,
    decrease: Array,
    gathered: Gathered,
    workspace: Workspace,
) -> tuple[np.uint64, np.uint64]:
    """Split depth first. Return the next free node, and the tree's depth."""
    lists, spare, goes_left, left, deck, state, stack, masses, signs, means = workspace
    _push(stack, masses, 0, root)
    pending, free, deepest = 1, root.node + ONE, ZERO
    while pending:
        pending -= 1
        branch = Branch(stack[pending, 0], stack[pending, 1], stack[pending, 2], stack[pending, 3], masses[pending])
        cut = _find_cut(columns, lists, rows, branch, nodes.value, rules, gathered, left, deck, state, signs)
        if cut.gain < 0:
            _make_leaf(nodes, branch, rules.shrinkage)
            continue

        # `divided` is the list in which the left side comes first.
        if rules.random_cuts:
            _partition_by_level(columns, lists, branch, cut, spare)
            divided, level = ZERO, cut.level
        else:
            divided, level = cut.column, _midpoint(columns, lists, cut)
        nodes.feature[branch.node] = cut.column
        nodes.threshold[branch.node] = level
        nodes.child[branch.node] = free
        decrease[cut.column] += _impurity_decrease(cut, branch, nodes.value, rows.classes)
        _clear(nodes.value, branch.node)
        deepest = max(deepest, branch.depth + ONE)

        pending_before = pending
        for side in range(2):
            is_left = side == 0
            start, stop = (branch.start, cut.position) if is_left else (cut.position, branch.stop)
            mass, mixed = _total_side(lists, divided, start, stop, is_left, rows, goes_left, nodes.value, free)
            means[free - root.node] = nodes.value[free, 0] / (mass + rules.shrinkage)
            child = Branch(free, start, stop, branch.depth + ONE, mass)
            if mixed and _may_split(child, rules):
                _push(stack, masses, pending, child)
                pending += 1
            else:
                _make_leaf(nodes, child, rules.shrinkage)
            free += ONE
        if pending > pending_before:
            _partition_other_lists(lists, divided, branch, goes_left, spare)
    return free, deepest


@kernel
def grow(
    columns: Array,
    entries: Array,
    y: Array,
    classes: int,
    trees: int,
    seed: int,
    rules: Rules,
    signs: Array,
    nodes: Nodes,
) -> tuple[Array, Array, int]:
    """Fill `nodes`, and return each tree's root, each column's impurity decrease and the number of nodes.

    A boosted fit leaves its residuals in `y`.
    """
    width, count = columns.shape
    rows = Rows(y, np.empty(count, np.uint64), np.zeros(count), np.zeros(count), classes)
    for row in range(count):
        rows.label[row] = np.uint64(y[row]) if classes else ZERO
    gathered = Gathered(np.zeros(count + 8), np.zeros(count + 8), np.zeros(count + 8))
    workspace = Workspace(
        lists=np.empty((len(entries), count + 1), np.uint64),
        spare=np.empty(count + 1, np.uint64),
        goes_left=np.empty(count, np.uint8),
        left=np.zeros(classes),
        deck=np.empty(width, np.uint64),
        state=np.empty(1, np.uint64),
        stack=np.empty((count + 2, 4), np.uint64),
        masses=np.zeros(count + 2),
        signs=signs,
        means=np.zeros(2 * count + 2),
    )
    roots, decrease, free = np.empty(trees, np.int32), np.zeros(width), ZERO
    monotone = signs.any()
    for tree in range(trees):
        draw_rows(seed, tree, rules, workspace.state, rows.weight)
        for column in range(width):
            workspace.deck[column] = column
        size = _list_drawn_rows(entries, rows.weight, workspace.lists)
        root = Branch(free, ZERO, size, ZERO, _total_root(rows, nodes.value, free))
        roots[tree] = root.node
        free, depth = _grow_tree(columns, rows, root, rules, nodes, decrease, gathered, workspace)
        if monotone:
            _bound_leaves(nodes, np.int64(root.node), np.int64(free), signs, workspace.means)
        if rules.learning_rate > 0:
            _subtract_tree(columns, nodes, root.node, depth, rules.learning_rate, y, workspace.spare)
    return roots, decrease, int(free)
