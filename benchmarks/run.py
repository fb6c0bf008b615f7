#!/usr/bin/env python3
"""Measures twinrun beside its peers, in one run, and prints a Markdown table."""

import shlex
import subprocess

from cost import ROOT, measure

TWINRUN = ROOT / "target/release/twinrun"
FIXED_CASE = ROOT / "target/release/fixed-case"
MODEL = ROOT / "benchmarks/chain.bpmn"


def rate(cases: int, *command: object) -> float:
    """Cases a CPU-second of a command that takes their number last. Start-up does not count."""
    measure(*command, 0)
    return cases / (measure(*command, cases).cpu_seconds - measure(*command, 0).cpu_seconds)


def main() -> None:
    build = ["cargo", "build", "--release", "--quiet", "-p", "twinrun-cli", "-p", "twinrun-benchmarks"]
    subprocess.run(build, cwd=ROOT, check=True)

    spiff = rate(400, ROOT / "adapters/spiff/run", "fixed_case.py", MODEL)
    bpmn_engine = rate(200, ROOT / "adapters/bpmn-engine/run", "fixed-case.js", MODEL)
    parts = ["whole", "process", "replay", "snurr"]
    whole, process, replay, snurr = (rate(20_000, FIXED_CASE, part) for part in parts)
    bounds = ["tokenize", "parse", "encode", "decode"]
    tokenize, parse, encode, decode = (rate(50_000, FIXED_CASE, part) for part in bounds)
    replay_alone, process_alone = (1 / (1 / it - 1 / parse) for it in (replay, process))
    gain = replay_alone / process_alone
    run = [TWINRUN, "run", "--seed", 1]
    one, two = (measure(*run, "--cases", 10_000, "--jobs", jobs) for jobs in (1, 2))
    guided = 10_000 / one.cpu_seconds
    unguided = 10_000 / measure(*run, "--cases", 10_000, "--jobs", 1, "--candidates", 1).cpu_seconds
    serve = ["--engine", f"exec {shlex.quote(str(TWINRUN))} adapter serve", "--candidates", 4]
    served = 2_000 / measure(*run, "--cases", 2_000, "--jobs", 2, *serve).cpu_seconds
    in_process = 2_000 / measure(*run, "--cases", 2_000, "--jobs", 2).cpu_seconds

    rows = [
        ("The fixed case: SpiffWorkflow", f"{spiff:,.0f}", ""),
        ("The fixed case: bpmn-engine", f"{bpmn_engine:,.0f}", ""),
        ("The fixed case: our engine", f"{whole:,.0f}", f"{whole / spiff:.0f} x SpiffWorkflow"),
        ("Parse and run only: snurr", f"{snurr:,.0f}", ""),
        ("Parse and run only: our engine, with its log", f"{process:,.0f}", f"{process / snurr:.2f} x snurr"),
        ("Parse and replay that log", f"{replay:,.0f}", f"{replay / process:.1f} x processing"),
        ("The same, parsing left out on both sides", f"{replay_alone:,.0f}", f"{gain:.1f} x processing"),
        ("Only quick-xml's pass over the model", f"{tokenize:,.0f}", ""),
        ("Only parse the model", f"{parse:,.0f}", ""),
        ("Only encode the log's records", f"{encode:,.0f}", ""),
        ("Only decode the log's events", f"{decode:,.0f}", ""),
        ("Generated cases, not guided", f"{unguided:,.0f}", f"{unguided / spiff:.1f} x SpiffWorkflow"),
        ("Generated cases, guided and so longer", f"{guided:,.0f}", f"{guided / spiff:.1f} x SpiffWorkflow"),
        ("Those through the protocol, both sides counted", f"{served:,.0f}", f"{served / in_process:.2f} x"),
        ("Two cores against one", "", f"{one.seconds / two.seconds:.2f} x"),
        ("A default run's peak memory, on two cores", "", f"{two.peak_megabytes:.0f} MB"),
    ]
    print("| Measure | Cases a CPU-second | |\n|---|--:|---|")
    for row in rows:
        print(f"| {' | '.join(row)} |")


if __name__ == "__main__":
    main()
