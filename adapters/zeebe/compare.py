"""Runs Zeebe's two randomized tests and twinrun on one release, each for the same CPU time.

python3 adapters/zeebe/compare.py TWINRUN --release 8.10.0 --cpu-seconds 120
"""

import argparse
import json
import resource
import shlex
import signal
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

ADAPTER = Path(__file__).resolve().parent
SUITES = {
    "zeebe-replay": "ReplayStateRandomizedPropertyTest",
    "zeebe-execution": "ProcessExecutionRandomizedPropertyTest",
}
SIDES = [*SUITES, "twinrun-replay", "twinrun-search"]
# A case that ends at a known bug is cheap, so the replay side looks past those. See docs/zeebe.md.
IGNORED = "JOB_METRICS,JOB_METRICS_META,JOB_METRICS_STRING_ENCODING,MESSAGE_STATS"
REPLAY_ONLY = ["--checks", "replay", "--without", "await-result,injected-error,unknown-target"]
# It counts cases, so they are the generator's own and not the longer, guided ones.
REPLAY_ONLY += ["--candidates", "1"]


@dataclass
class Result:
    cases: int
    cpu_seconds: float
    failures: list[str]


def run_suite(name: str, release: str, cpu_seconds: float) -> Result:
    command = [str(ADAPTER / "standalone/run"), release, "suite", name, str(cpu_seconds)]
    summary = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
    failures = [f"{count} times: {text}" for text, count in summary["failures"].items()]
    return Result(summary["cases"], summary["cpu_seconds"], failures)


def run_twinrun(command: list[str], cpu_seconds: float) -> Result:
    """Interrupts twinrun once it and its adapters have had their time, shrinking included."""
    before = cpu_of_ended_children()
    with tempfile.TemporaryFile() as output, subprocess.Popen(command, stdout=output) as process:
        while process.poll() is None and cpu_of_tree(process.pid) < cpu_seconds:
            time.sleep(1)
        process.send_signal(signal.SIGINT)
        # 0 is a pass and 1 a failure that was found. With any other, twinrun has said what is wrong.
        if process.wait() not in (0, 1):
            sys.exit(process.returncode)
        output.seek(0)
        summary = json.load(output)
    failures = [f"{it['signature']}: {it['headline']}" for it in summary["failures"]]
    return Result(summary["cases"], cpu_of_ended_children() - before, failures)


def cpu_of_ended_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def cpu_of_tree(root: int) -> float:
    """The CPU time of a process and of all below it, those that have ended included."""
    command = ["ps", "--cumulative", "-A", "-o", "pid=,ppid=,times="]
    listing = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    rows = [[int(field) for field in line.split()] for line in listing.splitlines()]
    tree = [root]
    for parent in tree:
        tree.extend(pid for pid, ppid, _ in rows if ppid == parent)
    return sum(seconds for pid, _, seconds in rows if pid in tree)


def measure(side: str, options: argparse.Namespace, corpus: Path) -> Result:
    if side in SUITES:
        return run_suite(SUITES[side], options.release, options.cpu_seconds)
    engine = [str(ADAPTER / "run"), "--release", options.release]
    # The adapter is built before the clock starts.
    subprocess.run(engine, stdin=subprocess.DEVNULL, check=True)
    command = [options.twinrun, "run", "--json", "--jobs", "1", "--time", "1000h"]
    command += ["--seed", options.seed, "--corpus", str(corpus / side)]
    if side == "twinrun-replay":
        engine += ["--ignore", IGNORED]
        command += REPLAY_ONLY
    else:
        command += shlex.split(options.flags)
    return run_twinrun([*command, "--engine", shlex.join(engine)], options.cpu_seconds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("twinrun", help="a release build of twinrun")
    parser.add_argument("--release", default="8.10.0", choices=["8.10.0", "8.2.0"])
    parser.add_argument("--cpu-seconds", type=float, default=120, help="for each side")
    parser.add_argument("--seed", default="1", help="twinrun's; Zeebe's tests draw their own")
    parser.add_argument("--sides", nargs="+", default=SIDES, choices=SIDES)
    parser.add_argument("--flags", default="", help="more flags for the side twinrun-search")
    options = parser.parse_args()

    corpus = Path(tempfile.mkdtemp(prefix="twinrun-zeebe-"))
    print(f"twinrun's failures are kept in {corpus}", file=sys.stderr)
    print(f"{'side':16} {'cases':>7} {'CPU-s':>7} {'a CPU-s':>8} {'distinct failures':>18}")
    rates = {}
    for side in options.sides:
        result = measure(side, options, corpus)
        rates[side] = result.cases / result.cpu_seconds
        figures = f"{result.cases:7} {result.cpu_seconds:7.0f} {rates[side]:8.2f}"
        print(f"{side:16} {figures} {len(result.failures):18}")
        print("".join(f"    {failure}\n" for failure in result.failures), end="", flush=True)
    if {"twinrun-replay", "zeebe-replay"} <= rates.keys():
        ratio = rates["twinrun-replay"] / rates["zeebe-replay"]
        print(f"twinrun checks replay on {ratio:.1f} times as many cases a CPU-second.")


if __name__ == "__main__":
    main()
