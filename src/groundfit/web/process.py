"""One groundfit command in a process of its own, so that the page stays live and cancelling really stops it."""

import json
import os
import re
import shlex
import subprocess
import sys
import threading
from pathlib import Path
from typing import Any

from groundfit.cli.console import PROGRESS_VARIABLE


def command_line(arguments: list[str]) -> str:
    return (subprocess.list2cmdline if os.name == "nt" else shlex.join)(["groundfit", *arguments])


class Command:
    def __init__(self, arguments: list[str], folder: Path, out: str) -> None:
        self.arguments, self.out = [*arguments, "--out", out], folder / out
        self.progress: tuple[int, int] | None = None
        self.answer: dict[str, Any] = {}
        self.error, self.cancelled, self.done = "", False, False
        # -P keeps the folder of uploads off the import path.
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", "groundfit", *self.arguments, "--json"],
            cwd=folder,
            env={**os.environ, PROGRESS_VARIABLE: "1"},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
        )
        threading.Thread(target=self._follow, daemon=True).start()

    def _follow(self) -> None:
        last = ""
        with self.process:
            for line in self.process.stdout or ():
                if counted := re.fullmatch(r"\w+: (\d+) of (\d+)\n", line):
                    self.progress = int(counted[1]), int(counted[2])
                elif line.startswith("{") and line.endswith("}\n"):
                    self.answer = json.loads(line)
                elif line.strip():
                    last = line.strip().removeprefix("Error: ")
        self.error = (
            self.answer.get("error", "") if self.answer or self.cancelled else last or "It stopped unexpectedly."
        )
        self.done = True

    def cancel(self) -> None:
        """Its workers notice that it has gone, and leave too."""
        self.cancelled = True
        self.process.kill()
        self.process.wait()
