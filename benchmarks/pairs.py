#!/usr/bin/env python3
"""Runs each pair of engine faults that break the same rule, and says whether the run reports them apart.

They are apart if one entry fails with the first fault alone and not with the second alone, and another
the other way round.
"""

import argparse
import json
import subprocess
import tempfile
from itertools import combinations

from cost import ROOT, built


def failures(binary: str, *arguments: str) -> list[dict[str, str]]:
    done = subprocess.run([binary, *arguments, "--json"], stdout=subprocess.PIPE, check=False)
    found: list[dict[str, str]] = json.loads(done.stdout)["failures"]
    return found


def rule_of(fault: str) -> str:
    """The check and rule that the fault's case in the corpus breaks."""
    signature: str = json.loads((ROOT / "corpus" / fault.lower() / "case.json").read_text())["signature"]
    return signature.rpartition("/")[0]


def pairs() -> list[tuple[str, str]]:
    faults = sorted((it.name.upper() for it in ROOT.glob("corpus/[rs][0-9]*")), key=lambda it: (it[0], int(it[1:])))
    return [(first, second) for first, second in combinations(faults, 2) if rule_of(first) == rule_of(second)]


def entries_of_each(binary: str, pair: tuple[str, str], flags: list[str]) -> tuple[int, int, int]:
    """How many entries fail only with the first fault, how many only with the second, and how many there are."""
    with tempfile.TemporaryDirectory() as corpus:
        cases = [it["case"] for it in failures(binary, "run", "--fault", ",".join(pair), "--corpus", corpus, *flags)]
        first, second = ({case for case in cases if failures(binary, "repro", case, "--fault", fault)} for fault in pair)
    return len(first - second), len(second - first), len(cases)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other flags go to `twinrun run`.")
    parser.add_argument("--twinrun", help="the binary [default: a new release build]")
    options, flags = parser.parse_known_args()
    binary = options.twinrun or str(built("build", "--release", "-p", "twinrun-cli"))
    print("| Faults | Entries of the first | Of the second | All entries |\n|---|--:|--:|--:|")
    apart = 0
    for pair in pairs():
        first, second, count = entries_of_each(binary, pair, flags)
        apart += bool(first and second)
        print(f"| {', '.join(pair)} | {first} | {second} | {count} |", flush=True)
    print(f"\n{apart} of {len(pairs())} pairs are reported apart.")


if __name__ == "__main__":
    main()
