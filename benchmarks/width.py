#!/usr/bin/env python3
"""Times each command at a usual size and at ten times it, and prints a Markdown table.

Run it under scripts/with-postgres. The server's own time is not counted.
"""

import argparse
import json
import os
import shlex
import shutil
import subprocess
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from cost import ROOT, Cost, built, measure
from inputs import Model, branches, chain, complete, create, loops, write_case

MAX_CPU_SECONDS = 60
RUN = "twinrun run --seed 1 --jobs 1"
ITEMS = (
    "<multiInstanceLoopCharacteristics><extensionElements>"
    '<zeebe:loopCharacteristics inputCollection="=items" inputElement="item"'
    ' outputCollection="results" outputElement="=item"/>'
    "</extensionElements></multiInstanceLoopCharacteristics>"
)

Prepare = Callable[[Path, int], object]


@dataclass
class Row:
    """A shell command, in which `$N` is the size, and what it needs in its folder beforehand."""

    title: str
    size: int
    command: str
    prepare: Prepare = lambda _folder, _size: None
    #: The status that it must exit with; `None` for a pass or a failure that was found.
    status: int | None = 0


def shell(command: str) -> Prepare:
    def prepare(folder: Path, size: int) -> None:
        subprocess.run(f"N={size}; {command}", shell=True, cwd=folder, check=True, stdout=subprocess.DEVNULL)

    return prepare


def model(make: Callable[[int], Model]) -> Prepare:
    return lambda folder, nodes: make(nodes).write(folder / "model.bpmn")


def models(folder: Path, count: int) -> None:
    for number in range(count):
        loops(20).write(folder / f"{number}.bpmn")


def twenty_nodes(folder: Path, _size: int) -> None:
    loops(20).write(folder / "model.bpmn")


def long_model(folder: Path, nodes: int) -> None:
    write_case(folder / "case", chain(nodes), [create(), *map(complete, range(nodes))])


def long_path(folder: Path, steps: int) -> None:
    write_case(folder / "case", loops(2), [create(), *(complete(0, again=True) for _ in range(steps))])


def many_items(folder: Path, items: int) -> None:
    wide = Model()
    wide.flow("start", wide.node("task", "each", ITEMS))
    write_case(folder / "case", wide, [create(variables={"items": list(range(items))})])


def many_instances(folder: Path, instances: int) -> None:
    write_case(folder / "case", chain(1), (create(f"i{number}") for number in range(instances)))


def log(folder: Path, items: int) -> None:
    many_items(folder, items)
    shell("twinrun log record case --store logs")(folder, items)


def failures(folder: Path, count: int) -> None:
    """One shrunk failure, under that many signatures."""
    shell("twinrun hunt R6 --seed 1 --jobs 1 --corpus hunt")(folder, count)
    (found,) = (folder / "hunt/pending").glob("[!.]*")
    case = json.loads((found / "case.json").read_text())
    for number in range(count):
        copy = shutil.copytree(found, folder / f"corpus/pending/failure-{number}")
        case["failure"]["rule"] = f"RULE_{number}"
        (copy / "case.json").write_text(json.dumps(case))


def ruled(folder: Path, nodes: int) -> None:
    """Tasks in a row, with a rule for each pair of neighbours."""
    chain(nodes).write(folder / "model.bpmn")
    rule = '[[rule]]\nprocess = "p"\nelement = "task_{}"\nonly_after = "task_{}"\n'
    (folder / "twinrun.toml").write_text("".join(rule.format(it + 1, it) for it in range(nodes - 1)))


def stuck_models(folder: Path, count: int) -> None:
    """Files in each of which a join waits for both ways of a choice."""
    for number in range(count):
        stuck = Model()
        choice = stuck.flow("start", stuck.node("exclusiveGateway", "choice"))
        join = stuck.node("parallelGateway", "join")
        for task, condition in enumerate(["ok", "not(ok)"]):
            stuck.flow(stuck.flow(choice, stuck.task(task), condition), join)
        stuck.write(folder / f"{number}/model.bpmn")


def decision_table(folder: Path, rules: int) -> None:
    """A table whose rules share out the numbers among them."""
    tests = ["&lt; 0", *(f"[{it}..{it + 1})" for it in range(rules - 2)), f"&gt;= {rules - 2}"]
    rule = '<rule id="r{0}"><inputEntry><text>{1}</text></inputEntry><outputEntry><text>{0}</text></outputEntry></rule>'
    (folder / "table.dmn").write_text(
        '<definitions xmlns="https://www.omg.org/spec/DMN/20191111/MODEL/" id="d" name="d" namespace="urn:benchmark">'
        '<decision id="grade" name="grade"><decisionTable><input id="i"><inputExpression typeRef="number">'
        '<text>x</text></inputExpression></input><output id="o" name="y"/>'
        + "".join(rule.format(*it) for it in enumerate(tests))
        + "</decisionTable></decision></definitions>"
    )
    deciding = Model()
    call = '<extensionElements><zeebe:calledDecision decisionId="grade" resultVariable="y"/></extensionElements>'
    deciding.flow("start", deciding.node("businessRuleTask", "decide", call))
    deciding.write(folder / "model.bpmn")


def adapter(name: str, cases: int) -> Row:
    """A run on a real engine, which may well find its bugs."""
    engine = shlex.quote(f"{ROOT}/adapters/{name}/run")
    check = "rerun" if name == "zeebe" else "rejection"
    run = f"{RUN} --cases $N --checks {check} --engine {engine}"
    return Row(f"`run` on the adapter {name}, both sides: cases", cases, run, status=None)


SERVE = "--engine 'exec twinrun adapter serve'"
EXAMPLES = shlex.quote(str(ROOT / "examples"))
TEMPORAL = shlex.quote(str(ROOT / "adapters/temporal"))
GENERATE = "twinrun generate --seed 1 --count $N --out corpus"
RECORD = "twinrun archive record logs.gz --cases $N"
ROWS = [
    Row("`run`: cases", 300, f"{RUN} --cases $N"),
    Row("`run --engine`, both sides: cases", 50, f"{RUN} --cases $N {SERVE}"),
    Row("`run`: candidates, for 300 cases", 4, f"{RUN} --cases 300 --candidates $N"),
    Row("`run --shard`: shards, 300 cases each", 10, f"{RUN} --cases $((300 * N)) --shard 1/$N"),
    Row(
        "`run` on an aggregate in Python, both sides: cases",
        100,
        f"{RUN} --cases $N --engine 'python3 '{EXAMPLES}/python-account/adapter.py",
    ),
    *(adapter(name, 20) for name in ["spiff", "bpmn-engine", "operaton", "flowable", "zeebe"]),
    Row(
        "`run` on Temporal workflows, both sides: cases",
        100,
        f'{RUN} --cases $N --engine "{TEMPORAL}/run --classpath {TEMPORAL}/target/adapter/test-classes example.sound"',
    ),
    Row("`run --store DIR`: cases", 5, f"{RUN} --cases $N --store logs"),
    Row("`run --store postgres`: cases", 5, f'{RUN} --cases $N --store "$TWINRUN_POSTGRES"'),
    Row("`run --models`: files, 10 cases each", 10, f"{RUN} --cases $((10 * N)) --models .", models),
    Row("`explore`: files", 200, "twinrun explore . --jobs 1 --report page.html", models),
    Row("`explore --tests`: files", 20, "twinrun explore . --jobs 1 --tests tests", models),
    Row("`explore --tests`: nodes in loops", 100, "twinrun explore model.bpmn --tests tests", model(loops)),
    Row("`explore --paths`: paths", 50, f"twinrun explore model.bpmn --paths $N {SERVE}", twenty_nodes),
    Row("`explore --engine`: findings", 20, f"twinrun explore . --jobs 1 {SERVE}", stuck_models, status=1),
    Row("`explore`: tasks, each with a rule", 100, "twinrun explore model.bpmn", ruled),
    Row("`explore`: rules of a decision table", 100, "twinrun explore . --jobs 1", decision_table),
    Row("`generate`: cases", 100, GENERATE),
    Row("`repro`: cases", 100, "twinrun repro corpus", shell(GENERATE)),
    Row("`shrink`: steps", 100, "twinrun shrink case --fault R3", long_path, status=1),
    Row("`triage --list`: failures", 100, "twinrun triage --list", failures, status=1),
    Row("`triage --merge`: failures", 100, "twinrun triage --merge corpus --corpus all", failures, status=1),
    Row("`report`: failures", 100, "twinrun report", failures),
    Row("`hunt R6`: seeds", 3, "seq $N | xargs -n 1 twinrun hunt R6 --jobs 1 --seed"),
    Row("`log record`: items", 2_000, "twinrun log record case --store logs", many_items),
    Row("`log verify`: items", 2_000, "twinrun log verify --store logs", log),
    Row("`log diff`: items", 2_000, "twinrun log diff 1 $((5 * N)) --store logs", log),
    Row("`log rebuild`: items", 2_000, "twinrun log rebuild --store logs", log),
    Row("`log export`: items", 2_000, "twinrun log export --store logs", log),
    Row("`archive record`: cases", 100, RECORD),
    Row("`archive verify`: cases", 100, "twinrun archive verify logs.gz", shell(RECORD)),
    Row(
        "`projection check`: cases",
        20,
        f"twinrun projection check {shlex.quote(str(ROOT))}/projections/examples/job_state.toml"
        ' --seed 1 --jobs 1 --cases $N --store "$TWINRUN_POSTGRES"',
    ),
    Row(
        "`projection check` on a program, both sides: cases",
        20,
        f"twinrun projection check {EXAMPLES}/handlers/node-postgres/jobs.toml"
        ' --seed 1 --jobs 1 --cases $N --store "$TWINRUN_POSTGRES"',
    ),
    Row("`twinrun::test`, debug build: cases", 100, 'TWINRUN_CASES=$N "$LIBRARY_TEST" the_engine_passes'),
    Row("`explore`: tasks in a row", 1_000, "twinrun explore model.bpmn", model(chain)),
    Row("`explore`: nodes in loops", 1_000, "twinrun explore model.bpmn", model(loops)),
    Row("`explore`: parallel branches", 1_000, "twinrun explore model.bpmn", model(branches)),
    Row("`repro`: tasks in a row, each completed", 1_000, "twinrun repro case", long_model),
    Row("`repro`: steps of one path", 1_000, "twinrun repro case", long_path),
    Row("`repro`: items of a multi-instance activity", 10_000, "twinrun repro case", many_items),
    Row("`repro`: live instances", 10_000, "twinrun repro case", many_instances),
    Row("`run`: cases in the corpus", 500, f"{RUN} --cases 0", shell(GENERATE)),
]


def cost(row: Row, size: int) -> Cost | None:
    """`None` if the command fails, as it does past its share of CPU time."""
    with tempfile.TemporaryDirectory() as name:
        row.prepare(Path(name), size)
        command = f"ulimit -t {MAX_CPU_SECONDS}; N={size}; {row.command}"
        if row.status is None:
            command += "; [ $? -le 1 ]"
        try:
            return measure("sh", "-c", command, folder=Path(name), status=row.status or 0)
        except subprocess.CalledProcessError:
            return None


def line(row: Row) -> str:
    sizes = f"{row.size:,}, {10 * row.size:,}"
    if not (usual := cost(row, row.size)) or not (large := cost(row, 10 * row.size)):
        return f"| {row.title} | {sizes} | failed, or over {MAX_CPU_SECONDS} s | | | |"
    cells = [
        f"{usual.cpu_seconds:.2f}, {large.cpu_seconds:.2f}",
        f"{large.cpu_seconds / usual.cpu_seconds:.1f}",
        f"{usual.peak_megabytes:.0f}, {large.peak_megabytes:.0f}",
        f"{large.peak_megabytes / usual.peak_megabytes:.1f}",
    ]
    return f"| {row.title} | {sizes} | {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="*", default=[""], help="only rows with one of these in their title")
    parser.add_argument("--twinrun", type=Path, help="the binary [default: a new release build]")
    options = parser.parse_args()
    rows = [row for row in ROWS if any(words in row.title for words in options.only)]
    if any("TWINRUN_POSTGRES" in row.command for row in rows) and "TWINRUN_POSTGRES" not in os.environ:
        parser.error("run it under scripts/with-postgres")
    if any("LIBRARY_TEST" in row.command for row in rows):
        unoptimized = ["--config", "profile.dev.opt-level=0"]
        test = built("test", "--no-run", "-p", "tiny-engine", "--test", "it", *unoptimized)
        os.environ["LIBRARY_TEST"] = str(test)
    with tempfile.TemporaryDirectory() as folder:
        binary = options.twinrun or built("build", "--release", "-p", "twinrun-cli")
        (Path(folder) / "twinrun").symlink_to(binary.resolve())
        os.environ["PATH"] = f"{folder}:{os.environ['PATH']}"
        print("| Measure | Sizes | CPU seconds | Ratio | Peak MB | Ratio |\n|---|--:|--:|--:|--:|--:|")
        for row in rows:
            print(line(row), flush=True)


if __name__ == "__main__":
    main()
