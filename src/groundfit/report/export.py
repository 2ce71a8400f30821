"""A network or a linear model as a workbook of live formulas, for a site office with no Python."""

import io
from collections.abc import Callable, Sequence

import numpy as np
from xlsxwriter import Workbook
from xlsxwriter.format import Format
from xlsxwriter.utility import xl_rowcol_to_cell
from xlsxwriter.worksheet import Worksheet

from groundfit.analysis.importance import find_part, require_part
from groundfit.core.errors import InputError
from groundfit.core.files import PathLike, write_atomically
from groundfit.core.sample import Array
from groundfit.core.schema import Column
from groundfit.learn.predictors.base import Predictor
from groundfit.learn.predictors.encoding import Encoder
from groundfit.learn.predictors.linear import Linear
from groundfit.learn.predictors.network import Network
from groundfit.learn.predictors.outputs import Bounded, NeverNegative, Probabilities, Rescaled
from groundfit.messages import tr
from groundfit.model.model import Model
from groundfit.report.sheets import new_workbook, put
from groundfit.tables.dataset import decode
from groundfit.validation.calibration import ClassCalibration

CASES, _FIRST = 100, 4  # rows that carry formulas, and the first of them
_WARNING_COLUMNS, _LINE_LETTERS, _LINE_HEIGHT = 6, 70, 16


class _Working:
    """The sheet of intermediate values. Formulas are written once, with @ for the row number."""

    def __init__(self, book: Workbook) -> None:
        self.sheet = book.add_worksheet("Working")
        self.weights = book.add_worksheet("Weights")
        self.used = 0
        self.weight_rows = 0

    def add(self, title: str, formulas: list[str]) -> list[str]:
        cells = []
        for k, formula in enumerate(formulas):
            put(self.sheet, _FIRST - 1, self.used, f"{title} {k + 1}")
            _fill(self.sheet, self.used, formula)
            cells.append(f"Working!{_column(self.used)}@")
            self.used += 1
        return cells

    def layer(self, inputs: list[str], matrix: Array, biases: Array, shape: Callable[[str], str]) -> list[str]:
        formulas = []
        for weights, bias in zip(matrix, biases):
            self.weights.write_row(self.weight_rows, 0, [bias, *weights])
            first, last = (xl_rowcol_to_cell(self.weight_rows, j, True, True) for j in (1, len(weights)))
            self.weight_rows += 1
            formulas.append(shape(f"Weights!$A${self.weight_rows}+SUMPRODUCT({_span(inputs)},Weights!{first}:{last})"))
        return self.add(tr("Neuron"), formulas)


def _column(index: int) -> str:
    return xl_rowcol_to_cell(0, index)[:-1]


def _span(cells: list[str]) -> str:
    return f"{cells[0]}:{cells[-1].partition('!')[2]}"


def _fill(sheet: Worksheet, column: int, formula: str) -> None:
    for row in range(_FIRST, _FIRST + CASES):
        sheet.write_formula(row, column, "=" + formula.replace("@", str(row + 1)), None, "")


def _number(value: float) -> str:
    return f"({float(value)!r})".upper()


def _layers(predictor: Predictor) -> Sequence[tuple[Array, Array]]:
    """Weights and biases. A linear model is a network of one layer."""
    network = find_part(predictor, Network)
    if network:
        return network.layers
    line = require_part(predictor, Linear)
    return [(line.slopes.T, line.intercept)]


def _outputs(model: Model, working: _Working, features: list[str]) -> list[str]:
    predictor, cells = model.predictor, features
    layers = _layers(predictor)
    for depth, (matrix, biases) in enumerate(layers, 1):
        cells = working.layer(cells, matrix, biases, (lambda total: f"TANH({total})") if depth < len(layers) else str)
    if scaled := find_part(predictor, Rescaled):
        cells = working.add(
            tr("Output"), [f"{_number(scaled.centre)}+{_number(scaled.spread)}*{cell}" for cell in cells]
        )
    if bounded := find_part(predictor, Bounded):
        cells = [f"MIN(MAX({cells[0]},{_number(bounded.low)}),{_number(bounded.high)})"]
    odds = model.calibration
    if not isinstance(odds, ClassCalibration):
        return [f"MAX({cells[0]},0)" if isinstance(predictor, NeverNegative) else cells[0]]
    if require_part(predictor, Probabilities).log_odds:
        raw = working.add(tr("Odds"), [f"EXP({cell}-MAX({_span(cells)}))" for cell in cells])
    else:
        raw = working.add(tr("Odds"), [f"MAX(20*{cell},0)+LN(1+EXP(-ABS(MAX(20*{cell},-30))))" for cell in cells])
    tempered = working.add(
        tr("Calibrated"),
        [f"({cell}/SUM({_span(raw)})+{_number(odds.doubt)})^{_number(odds.sharpness)}" for cell in raw],
    )
    return [f"{cell}/SUM({_span(tempered)})" for cell in tempered]


def _input(j: int) -> str:
    return f"Predict!{_column(j)}@"


def _text(words: str) -> str:
    """As a constant in a formula."""
    return '"' + words.replace('"', '""') + '"'


def _list_labels(sheet: Worksheet, columns: Sequence[Column]) -> list[str]:
    """Write each column's categories, and return the range that holds them."""
    ranges = []
    for j, column in enumerate(columns):
        for code, level in enumerate(column.levels):
            put(sheet, code, j, level)
        ranges.append(f"Labels!${_column(j)}$1:${_column(j)}${len(column.levels) or 1}")
    return ranges


def _lay_out_inputs(front: Worksheet, model: Model, labels: list[str], entry: Format) -> None:
    """Shaded cells to type in, with the first test as an example."""
    domain = model.domain
    for j, column in enumerate(model.schema.inputs):
        for row in range(_FIRST, _FIRST + CASES):
            front.write_blank(row, j, None, entry)
        put(front, _FIRST, j, decode(column, np.nan_to_num(domain.tests[:1, j], nan=domain.low[j]))[0], entry)
        if column.levels:
            front.data_validation(_FIRST, j, _FIRST + CASES - 1, j, {"validate": "list", "source": f"={labels[j]}"})
        else:
            put(front, _FIRST - 2, j, tr("{low:g} to {high:g}", low=domain.low[j], high=domain.high[j]))


def _features(model: Model, labels: list[str]) -> list[str]:
    encoder, features = require_part(model.predictor, Encoder), []
    for j, level, centre, scale in zip(encoder.source, encoder.level, encoder.centre, encoder.scale):
        value = f"N({_input(j)})" if level < 0 else f"IF({_input(j)}=INDEX({labels[j]},{level + 1}),1,0)"
        features.append(f"({value}-{_number(centre)})*{_number(scale)}")
    return features


def _is_complete(model: Model, labels: list[str]) -> str:
    readable = [
        f"SUMPRODUCT(--({labels[j]}={_input(j)}))>0" if column.levels else f"ISNUMBER({_input(j)})"
        for j, column in enumerate(model.schema.inputs)
    ]
    return f"AND({','.join(readable)})"


def _verdict(model: Model, working: _Working, complete: str) -> str:
    inputs, domain = model.schema.inputs, model.domain
    inside = [
        f"AND({_input(j)}>={_number(domain.low[j])},{_input(j)}<={_number(domain.high[j])})"
        for j, column in enumerate(inputs)
        if not column.levels
    ]
    checks = working.add(tr("In range"), inside or ["TRUE"])
    in_range, outside = _text(tr("in range")), _text(tr("OUTSIDE THE TESTED RANGE"))
    incomplete = _text(tr("an input is missing or unknown"))
    verdict = f"IF({complete},IF(AND({_span(checks)}),{in_range},{outside}),{incomplete})"
    return f'IF(COUNTA(A@:{_column(len(inputs) - 1)}@)=0,"",{verdict})'


def _warn(book: Workbook, front: Worksheet, model: Model) -> None:
    """Whoever is handed the workbook never saw the fit, so its cautions stand above the cases."""
    if not model.cautions:
        return
    warning = book.add_format({"bold": True, "font_color": "#B00020", "text_wrap": True, "valign": "top"})
    lines = [str(caution) for caution in model.cautions]
    front.merge_range(1, 0, 1, _WARNING_COLUMNS - 1, "", warning)
    put(front, 1, 0, "\n".join(lines), warning)
    # Excel does not fit a merged row to its text. A Chinese character is as wide as two letters.
    widths = [len(line.encode("gb18030")) for line in lines]
    front.set_row(1, _LINE_HEIGHT * sum(1 + width // _LINE_LETTERS for width in widths))


def _fill_workbook(book: Workbook, model: Model) -> None:
    inputs, target = model.schema.inputs, model.schema.target
    front = book.add_worksheet("Predict")
    labels = _list_labels(book.add_worksheet("Labels"), (*inputs, target))
    working = _Working(book)

    guide = tr(
        "{target} by {model}. Type one case in each shaded row. The check covers each input's range, not their "
        "combination.",
        target=target.header,
        model=model.name,
    )
    put(front, 0, 0, guide)
    _warn(book, front, model)
    bold = book.add_format({"bold": True, "text_wrap": True, "bottom": 1})
    headers = [
        *(column.header for column in (*inputs, target)),
        *(f"p_{level}" for level in target.levels),
        tr("Check"),
    ]
    for j, header in enumerate(headers):
        put(front, _FIRST - 1, j, header, bold)
    last = len(headers) - 1
    front.set_column(0, last - 1, 16)
    front.set_column(last, last, 32)
    front.freeze_panes(_FIRST, 0)
    _lay_out_inputs(front, model, labels, book.add_format({"bg_color": "#FFF8DC"}))

    features = working.add(tr("Input"), _features(model, labels))
    results = working.add(tr("Result"), _outputs(model, working, features))
    (complete,) = working.add(tr("Complete"), [_is_complete(model, labels)])
    if target.levels:
        chances = _span(results)
        results.insert(0, f"INDEX({labels[-1]},MATCH(MAX({chances}),{chances},0))")
    for j, formula in enumerate(results, len(inputs)):
        _fill(front, j, f'IF({complete},{formula},"")')
    _fill(front, last, _verdict(model, working, complete))


def export_excel(model: Model, path: PathLike) -> None:
    """Write a network or a linear model as a workbook of live formulas, for 100 cases in the table's own units.

    Args:
        model: A fitted `linear` or `bp` model, with or without an optimiser.
        path: The .xlsx file to write.

    Example:
        gf.export_excel(gf.fit("mixes.xlsx", "bp").model, "calculator.xlsx")
    """
    if model.name.rpartition("-")[2] not in ("bp", "linear"):
        raise InputError(
            "not_exportable",
            "Only networks and linear models fit into formulas, and this is {name}.",
            "Fit with {option.model:bp} or {option.model:linear}.",
            name=model.name,
        )
    content = io.BytesIO()
    with new_workbook(content) as book:
        _fill_workbook(book, model)
    write_atomically(path, content.getvalue())
