"""Building a program, and what a command costs. That needs GNU time."""

import json
import os
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


@dataclass
class Cost:
    """What a command and its children took."""

    cpu_seconds: float
    seconds: float
    peak_megabytes: float


def built(*arguments: str) -> Path:
    """The last program that a cargo command builds."""
    command = ["cargo", *arguments, "--quiet", "--message-format=json"]
    messages = subprocess.run(command, cwd=ROOT, check=True, stdout=subprocess.PIPE).stdout.splitlines()
    return Path([path for message in messages if (path := json.loads(message).get("executable"))][-1])


def measure(*command: object, folder: Path | None = None, status: int = 0) -> Cost:
    """Runs a command that must exit with `status`, by default in an empty folder."""
    with tempfile.TemporaryDirectory() as empty, tempfile.NamedTemporaryFile("r") as peak:
        # A child of this process would inherit its peak memory.
        words = ["time", "--quiet", "--format=%M", f"--output={peak.name}", *map(str, command)]
        start = time.monotonic()
        child = subprocess.Popen(words, cwd=folder or empty, stdout=subprocess.DEVNULL)
        _, ending, usage = os.wait4(child.pid, 0)
        if (actual := os.waitstatus_to_exitcode(ending)) != status:
            raise subprocess.CalledProcessError(actual, words[4:])
        return Cost(usage.ru_utime + usage.ru_stime, time.monotonic() - start, int(peak.read()) / 1024)
