"""MATLAB files, up to version 7: one matrix as the table, or one of inputs and one of outputs."""

import io
import re
from dataclasses import dataclass, replace

import numpy as np

from groundfit.core.errors import InputError
from groundfit.core.findings import Finding
from groundfit.core.sample import Array
from groundfit.core.schema import name_columns
from groundfit.messages import listing
from groundfit.tables.formats.grid import Grid, ReadOptions, Stated, check_size, choose_sheet

_INPUTS = re.compile(r"(.*_|train|test)?(x|p|in|inputs?|features?|shuru)(_.*|train|test|data|\d)?", re.I)
_OUTPUTS = re.compile(r"(.*_|train|test)?(y|t|out|outputs?|targets?|labels?|shuchu)(_.*|train|test|data|\d)?", re.I)
_NUMERIC = re.compile(r"double|single|logical|sparse|u?int\d+")
_MASK = re.compile(r".*(idx|index|mask|train|test|valid|keep).*", re.I)  # it picks rows, and is no result


@dataclass(frozen=True)
class _Matrix:
    name: str
    shape: tuple[int, int]
    file: io.BytesIO

    def load(self) -> Array:
        from scipy.io import loadmat
        from scipy.sparse import issparse

        values = loadmat(self.file, variable_names=[self.name])[self.name]
        values = values.toarray() if issparse(values) else values
        if np.iscomplexobj(values):
            raise InputError("complex_matrix", "The matrix '{name}' is complex.", "Save real numbers.", name=self.name)
        return np.asarray(values, float)

    def width(self, tests: int) -> int:
        return self.shape[0] * self.shape[1] // tests

    def upright(self, tests: int) -> Array:
        return self.load() if self.shape[0] == tests else self.load().T


def _list_variables(content: bytes) -> tuple[dict[str, _Matrix], bool]:
    """The matrices of numbers, and whether any other variable could hold results, as a list of labels does."""
    from scipy.io import matlab, whosmat

    files, has_objects = [io.BytesIO(content)], False
    if matlab.matfile_version(files[0])[0] == 1:
        # An object, such as a table, has no name at this level, and SciPy cannot list a file that holds one.
        variables = matlab.varmats_from_mat(files[0])
        files = [file for name, file in variables if name not in ("None", "")]
        has_objects = len(files) < len(variables)
    listed: list[tuple[str, tuple[int, int], str, io.BytesIO]] = [
        (name, shape, kind, file) for file in files for name, shape, kind in whosmat(file)
    ]
    matrices = {
        name: _Matrix(name, shape, file)
        for name, shape, kind, file in listed
        if len(shape) == 2 and _NUMERIC.fullmatch(kind) and max(shape) > 1 and min(shape)
        if not (kind == "logical" and _MASK.fullmatch(name) and not _OUTPUTS.fullmatch(name))
    }
    lengths = {max(matrix.shape) for matrix in matrices.values()}
    has_labels = any(kind in ("cell", "char") and lengths & set(shape) for _, shape, kind, _ in listed)
    return matrices, has_objects or has_labels


def _shared_length(first: _Matrix, second: _Matrix) -> int:
    return max(set(first.shape) & set(second.shape) - {1}, default=0)


def _find_pair(matrices: list[_Matrix]) -> list[_Matrix]:
    """The inputs and the outputs, where names or shapes leave no doubt."""
    inputs = [matrix for matrix in matrices if _INPUTS.fullmatch(matrix.name)]
    outputs = [matrix for matrix in matrices if _OUTPUTS.fullmatch(matrix.name)]
    if len(inputs) == len(outputs) == 1 and inputs != outputs and _shared_length(inputs[0], outputs[0]):
        return inputs + outputs
    if len(matrices) == 2 and len(inputs) < 2 and len(outputs) < 2:
        tests = _shared_length(*matrices)
        wide, narrow = sorted(matrices, key=lambda matrix: -min(matrix.shape))
        if tests > min(wide.shape) > min(narrow.shape):
            return [wide, narrow]
    return []


def _find_split(matrices: list[_Matrix]) -> list[_Matrix]:
    """The inputs and outputs for training, then those for testing, if the two pairs have the same columns."""
    train, test = (_find_pair([m for m in matrices if part in m.name.lower()]) for part in ("train", "test"))
    if not train or not test:
        return []
    trained, tested = _shared_length(*train), _shared_length(*test)
    alike = all(first.width(trained) == second.width(tested) for first, second in zip(train, test))
    return train + test if alike else []


def _choose(matrices: dict[str, _Matrix], wanted: str | int | None) -> list[_Matrix]:
    if not matrices:
        raise InputError(
            "no_matrix",
            "The file holds no plain matrix of numbers; tables, structures and cell arrays are not read.",
            "In MATLAB, save a table as xlsx with writetable, or save a matrix.",
        )
    if wanted is not None:
        names = str(wanted).split(",", 1)
        return [matrices[choose_sheet(dict.fromkeys(matrices, 1), name.strip())[0]] for name in names]
    every = list(matrices.values())
    chosen = every if len(every) == 1 else _find_pair(every) or _find_split(every)
    if not chosen:
        raise InputError(
            "several_matrices",
            "The file holds {number} matrices ({names}).",
            "Name the inputs and the outputs, as in {option.sheet:INPUTS,OUTPUTS}, or one matrix that holds both.",
            number=len(matrices),
            names=listing((f"{name} {m.shape[0]}×{m.shape[1]}" for name, m in matrices.items()), 20),
        )
    return chosen


def _join(inputs: _Matrix, outputs: _Matrix, names: list[str]) -> Stated:
    tests = _shared_length(inputs, outputs)
    if not tests:
        raise InputError(
            "matrices_differ",
            "'{inputs}' and '{outputs}' do not hold the same number of tests.",
            "Name another pair with {option.sheet}.",
            inputs=inputs.name,
            outputs=outputs.name,
        )
    width, results = inputs.width(tests), outputs.width(tests)
    check_size(tests, width + results)
    # The inputs are named as in any file without a header, so that such a file can be predicted.
    headers = [outputs.name] if results == 1 else [f"{outputs.name}{k}" for k in range(1, results + 1)]
    columns = name_columns([""] * width + headers)
    finding = Finding(
        "two_matrices",
        "Read {tests} tests, with the inputs from '{inputs}' and the results from '{outputs}'.",
        "Choose others as in {option.sheet:INPUTS,OUTPUTS}.",
        warning=False,
        tests=tests,
        inputs=inputs.name,
        outputs=outputs.name,
    )
    cells = [*inputs.upright(tests).T, *outputs.upright(tests).T]
    groups = {column.key: "Input" if j < width else "Output" for j, column in enumerate(columns)}
    return Stated(columns, list(cells), list(range(1, tests + 1)), names, [finding], groups)


def _join_split(chosen: list[_Matrix], names: list[str]) -> Stated:
    """Every fit makes folds of its own, so the file's split is not kept."""
    train, test = _join(chosen[0], chosen[1], names), _join(chosen[2], chosen[3], names)
    tests = len(train.rows) + len(test.rows)
    check_size(tests, len(train.columns))
    finding = Finding(
        "two_matrices",
        "Read {tests} tests as one table: {trained} from {train}, then {tested} from {test}.",
        "To keep the test set apart, read one pair, as in {option.sheet:INPUTS,OUTPUTS}.",
        tests=tests,
        trained=len(train.rows),
        train=listing(repr(matrix.name) for matrix in chosen[:2]),
        tested=len(test.rows),
        test=listing(repr(matrix.name) for matrix in chosen[2:]),
    )
    cells = [np.concatenate([upper, lower]) for upper, lower in zip(train.cells, test.cells)]
    return replace(train, cells=list(cells), rows=list(range(1, tests + 1)), findings=[finding])


def _alone(matrix: _Matrix, matrices: dict[str, _Matrix], has_others: bool) -> Grid:
    check_size(*matrix.shape)
    values = matrix.load()
    cells = values.astype(object)
    cells[np.isnan(values)] = "NaN"  # unknown, where an empty cell might mean none
    grid = Grid(cells.tolist(), sheets=list(matrices))
    pair = _find_pair(list(matrices.values()))
    if pair and pair[0] is matrix:
        grid.findings.append(
            Finding(
                "outputs_not_read",
                "Only '{inputs}' is read, while '{outputs}' seems to hold its results.",
                "Read both with {option.sheet:{inputs},{outputs}}.",
                inputs=matrix.name,
                outputs=pair[1].name,
            )
        )
    elif has_others:
        grid.findings.append(
            Finding(
                "outputs_not_read",
                "Only '{inputs}' is read. The file also holds text, a table or categories, which cannot be read.",
                "If those are the results, number them in MATLAB with grp2idx, and save the file again.",
                inputs=matrix.name,
            )
        )
    return grid


def read_matlab(content: bytes, options: ReadOptions) -> Grid | Stated:
    try:
        matrices, has_others = _list_variables(content)
        chosen = _choose(matrices, options.sheet)
        if len(chosen) == 4:
            return _join_split(chosen, list(matrices))
        return (
            _alone(chosen[0], matrices, has_others) if len(chosen) == 1 else _join(chosen[0], chosen[1], list(matrices))
        )
    except InputError:
        raise
    except Exception as error:
        raise InputError(
            "damaged_matlab",
            "This MATLAB file cannot be read ({cause}).",
            "Save it with save(name, '-v7').",
            cause=str(error),
        ) from None
