"""Sets up `.venv` from the lock file if needed, then runs groundfit or its tests there.

python run.py demo      any groundfit command
python run.py test      the tests; further words go to pytest
python run.py check     ruff, mypy and import-linter
"""

import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
HOME = ROOT / ".venv"
PROGRAMS = HOME / ("Scripts" if os.name == "nt" else "bin")


def call(program, *words, folder=ROOT):
    try:
        if code := subprocess.call([PROGRAMS / program, *words], cwd=folder):
            sys.exit(code)
    except KeyboardInterrupt:
        sys.exit(130)


def set_up(lock):
    stamp = HOME / f"{lock}.installed"
    wanted = hashlib.sha256((ROOT / lock).read_bytes() + (ROOT / "pyproject.toml").read_bytes()).hexdigest()
    if stamp.exists() and stamp.read_text() == wanted:
        return
    print("Installing into .venv. This happens once.", file=sys.stderr)
    if not PROGRAMS.exists():
        venv.create(HOME, with_pip=True)
    call("python", "-m", "pip", "install", "--quiet", "--no-deps", "--requirement", lock, "--editable", ".")
    stamp.write_text(wanted)


if __name__ == "__main__":
    if sys.version_info < (3, 11):  # noqa: UP036  (this script is what an older Python would run)
        sys.exit("groundfit needs Python 3.11 or later.")
    first, *rest = sys.argv[1:] or ["--help"]
    set_up("requirements-dev.lock" if first in ("test", "check") else "requirements.lock")
    if first == "test":
        call("pytest", "--numprocesses", "2", "--dist", "loadfile", *rest)
    elif first == "check":
        for check in ("ruff check .", "ruff format --check .", "mypy", "lint-imports"):
            call(*check.split())
    else:
        call("groundfit", first, *rest, folder=None)
