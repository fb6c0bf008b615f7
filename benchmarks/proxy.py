#!/usr/bin/env python3
"""Runs the same cases on SQL in TOML and on programs behind the proxy, and compares their rates.

scripts/with-postgres benchmarks/proxy.py

The node-postgres and JDBC examples run the statements of sql.toml. SQLAlchemy writes its own.
"""

import argparse
import json
import os
import subprocess
import tempfile

from cost import ROOT, built

FILES = ["sql.toml", "node-postgres/jobs.toml", "jdbc/jobs.toml", "sqlalchemy/jobs.toml"]


def seconds(binary: str, file: str, cases: int) -> float:
    """The run must pass. Its time includes making the database and starting the program."""
    with tempfile.TemporaryDirectory() as corpus:
        command = [binary, "projection", "check", str(ROOT / "examples/handlers" / file), "--json"]
        command += ["--store", os.environ["TWINRUN_POSTGRES"], "--corpus", corpus]
        command += ["--cases", str(cases), "--seed", "1", "--jobs", "1"]
        summary = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
    return float(summary["seconds"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--twinrun", help="the binary [default: a new release build]")
    parser.add_argument("--cases", type=int, default=2000)
    options = parser.parse_args()
    binary = options.twinrun or str(built("build", "--release", "-p", "twinrun-cli"))
    print("| Handlers | Cases a second | Of SQL in TOML |\n|---|--:|--:|")
    rates = []
    for file in FILES:
        # The first run of a program installs or builds it.
        seconds(binary, file, 1)
        rates.append(options.cases / seconds(binary, file, options.cases))
        print(f"| `{file}` | {rates[-1]:.1f} | {rates[-1] / rates[0]:.0%} |", flush=True)


if __name__ == "__main__":
    main()
