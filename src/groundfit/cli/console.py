"""What the terminal shows. Results go to stdout; progress and findings go to stderr."""

import json
import math
import os
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

PROGRESS_VARIABLE = "GROUNDFIT_PROGRESS"  # when set, progress is printed as lines that a program can read
_MOST_ROWS = 40


def tell(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def tell_findings(findings: Iterable[Any]) -> None:
    for finding in findings:
        tell(f"{'Warning' if finding.warning else 'Note'}: {finding.message}")


def _jsonable(value: Any) -> Any:
    if isinstance(value, dict):
        return {str(key): _jsonable(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_jsonable(item) for item in value]
    if hasattr(value, "tolist"):
        return _jsonable(value.tolist())
    return None if isinstance(value, float) and not math.isfinite(value) else value


def print_json(content: dict[str, Any]) -> None:
    print(json.dumps(_jsonable(content), ensure_ascii=False, allow_nan=False, default=str))


def print_table(name: str, frame: Any, most: int = _MOST_ROWS) -> None:
    """Too wide for the terminal, a table is printed in blocks of columns, or turned on its side if it is short."""
    from rich.cells import cell_len
    from rich.console import Console

    from groundfit.report.sheets import show_cell

    width = Console().width if sys.stdout.isatty() else 120
    columns = [[str(header), *map(show_cell, values.head(most).tolist())] for header, values in frame.items()]
    numeric = [dtype.kind in "fi" for dtype in frame.dtypes]
    if len(frame) == 1 and sum(max(map(cell_len, column)) + 2 for column in columns) > width:
        columns, numeric = [list(side) for side in zip(*columns)], [False, False]
    padded = []
    for cells, right in zip(columns, numeric):
        gaps = [" " * (max(map(cell_len, cells)) - cell_len(cell)) for cell in cells]
        padded.append([gap + cell if right else cell + gap for cell, gap in zip(cells, gaps)])
    blocks = [[padded[0]]]
    for column in padded[1:]:
        if len(blocks[-1]) > 1 and sum(cell_len(c[0]) + 2 for c in (*blocks[-1], column)) > width + 2:
            blocks.append([padded[0]])
        blocks[-1].append(column)
    print(f"\n{name.replace('_', ' ').capitalize()}")
    print("\n\n".join("\n".join("  ".join(row).rstrip() for row in zip(*block)) for block in blocks))
    if len(frame) > most:
        print(f"... and {len(frame) - most:,} more rows; --json or --out gives them all.")


def show(result: Any, as_json: bool, written: Iterable[Any] = ()) -> None:
    files = [str(path) for path in written]
    if as_json:
        print_json({**result.to_dict(), "files": files})
    else:
        print("\n".join(result.summary()))
        for name, frame in result.tables().items():
            if len(frame):
                print_table(name, frame, 10 if name == "front" else _MOST_ROWS)
    if files:
        tell(f"Wrote {', '.join(files[:3])}{f' and {len(files) - 3} more files' * (len(files) > 3)}.")


def show_sheet(name: str, frame: Any, out: Any, as_json: bool, **facts: Any) -> None:
    """To a file if one is named; else a table on a terminal, and CSV into a pipe."""
    from groundfit.report.sheets import to_csv, write_table

    if out:
        write_table(out, name, frame)
        tell(f"Wrote {out}.")
    if as_json:
        print_json({name: [dict(zip(frame.columns, row)) for row in frame.itertuples(index=False)], **facts})
    elif not out and sys.stdout.isatty():
        print_table(name, frame, 200)
    elif not out:
        sys.stdout.write(to_csv(frame))


@contextmanager
def progress_bar(title: str) -> Iterator[Callable[[int, int], None]]:
    if sys.stderr.isatty():
        from rich.console import Console
        from rich.progress import Progress

        with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
            task = bar.add_task(title, total=None)
            yield lambda done, total: bar.update(task, completed=done, total=total)
        return
    pause, last = 0.1 if os.environ.get(PROGRESS_VARIABLE) else 10, time.monotonic()

    def report(done: int, total: int) -> None:
        nonlocal last
        if time.monotonic() - last >= pause:
            last = time.monotonic()
            tell(f"{title}: {done} of {total}")

    yield report
