#!/usr/bin/env python3
"""Measures a small aggregate on twinrun and on proptest-state-machine, in one run."""

from cost import built
from run import rate

CASES = 200_000


def main() -> None:
    program = built("build", "--release", "-p", "twinrun-benchmarks", "--bin", "aggregate")
    peer = rate(CASES, program, "state-machine")
    print("| Measure | Cases a CPU-second | |\n|---|--:|---|")
    print(f"| proptest-state-machine, replay written by hand | {peer:,.0f} | |")
    for label, tool in [("twinrun, only `replay`", "replay"), ("twinrun, all checks", "all-checks")]:
        ours = rate(CASES, program, tool)
        print(f"| {label} | {ours:,.0f} | {ours / peer:.2f} x |")


if __name__ == "__main__":
    main()
