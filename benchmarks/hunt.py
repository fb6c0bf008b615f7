#!/usr/bin/env python3
"""Hunts the planted faults on several seeds, guided and not, and beside an earlier release.

benchmarks/hunt.py 9001 10 --earlier PATH

The searches take turns on each seed, so that a change in the machine's speed affects all alike.
"""

import argparse
import json
import resource
import statistics
import subprocess
from dataclasses import dataclass
from pathlib import Path

from cost import built

# Release 0.1.0 has only these.
FIRST_FAULTS = [f"R{it}" for it in range(1, 16)] + [f"S{it}" for it in range(1, 24)]
LATER_FAULTS = ["R16", "R17", "S24", "S25", "S26"]


@dataclass
class Hunt:
    """The cases until each fault was found, and the CPU time of it all, shrinking included."""

    cases: dict[str, int]
    cpu_seconds: float


def hunt(command: list[str], faults: list[str], seed: int) -> Hunt:
    """A fault that is missed is an error."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    flags = ["--seed", str(seed), "--jobs", "1", "--time", "10m", "--json"]
    output = subprocess.run([*command, *faults, *flags], stdout=subprocess.PIPE, check=True).stdout
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    cpu_seconds = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return Hunt({row["id"]: row["cases"] for row in json.loads(output)["faults"]}, cpu_seconds)


def spread(numbers: list[float]) -> str:
    return f"{statistics.median(numbers):,.0f} ({min(numbers):,.0f} to {max(numbers):,.0f})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("first_seed", type=int)
    parser.add_argument("seed_count", type=int)
    parser.add_argument("--twinrun", type=Path, help="the binary [default: a new release build]")
    parser.add_argument("--earlier", type=Path, help="a release build of an earlier version")
    options = parser.parse_args()
    default = [str(options.twinrun or built("build", "--release", "-p", "twinrun-cli")), "hunt"]
    searches = {"Default": default, "Not guided": [*default, "--candidates", "1"]}
    if options.earlier:
        searches["The earlier version"] = [str(options.earlier), "hunt"]
    hunts: dict[str, list[Hunt]] = {name: [] for name in searches}
    all_cases = []
    for seed in range(options.first_seed, options.first_seed + options.seed_count):
        for name, command in searches.items():
            hunts[name].append(hunt(command, FIRST_FAULTS, seed))
        cases = hunts["Default"][-1].cases | hunt(default, LATER_FAULTS, seed).cases
        all_cases += [(count, fault, seed) for fault, count in cases.items()]

    print("| Search | Cases, summed over the first 38 faults | CPU-seconds |\n|---|--:|--:|")
    for name, results in hunts.items():
        sums = spread([sum(it.cases.values()) for it in results])
        print(f"| {name} | {sums} | {spread([it.cpu_seconds for it in results])} |")
    totals = (f"{name}: {sum(it.cpu_seconds for it in results):.0f}" for name, results in hunts.items())
    print(f"\nCPU-seconds over all seeds. {'; '.join(totals)}.")
    count, fault, seed = max(all_cases)
    median = statistics.median(it[0] for it in all_cases)
    print(f"Of all faults, the median took {median:.0f} cases, and the hardest {count:,}: {fault}, seed {seed}.")


if __name__ == "__main__":
    main()
