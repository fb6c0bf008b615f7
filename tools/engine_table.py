"""Writes docs/engines.md: which features hold on each real engine, and which known bugs it has.

python3 tools/engine_table.py target/debug/twinrun
"""

import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
# The folder of each adapter, which is also how the names of its known cases begin.
ENGINES = {
    "zeebe": "Zeebe",
    "operaton": "Operaton",
    "flowable": "Flowable",
    "spiff": "SpiffWorkflow",
    "bpmn-engine": "bpmn-engine",
}
# These column families differ on replay in every case with a job, which would end the check early.
FLAGS = {"zeebe": " --ignore JOB_METRICS,JOB_METRICS_META,JOB_METRICS_STRING_ENCODING,MESSAGE_STATS"}
CELLS = {"works": "yes", "fails": "**fails**", "untried": "untried"}
HEAD = """# Five engines, side by side

`python3 tools/engine_table.py TWINRUN` writes this page. [Real engines](real-engines.md) and
[Zeebe](zeebe.md) give the releases, and explain each bug.

## Features

Each feature is tried alone, in two to four small cases, by `twinrun adapter check`. "yes" says that those
passed: the known bugs below need more to show. An empty cell is a feature that the adapter does not declare.
"fails" is a case that failed; `twinrun run` shrinks and explains it. "untried" is a feature with a case that
the adapter answered as unsupported. `twinrun features` explains the names.
"""


def ask(twinrun: str, *arguments: str) -> Any:
    result = subprocess.run([twinrun, *arguments, "--json"], cwd=ROOT, stdout=subprocess.PIPE, check=False)
    # Status 1 still comes with a report: a known bug of replay may break one of the rules about a log.
    if result.returncode not in (0, 1):
        sys.exit(f"twinrun {' '.join(arguments)} ended with status {result.returncode}")
    return json.loads(result.stdout)


def row(cells: list[str]) -> str:
    return f"| {' | '.join(cells)} |"


def feature_table(twinrun: str) -> list[str]:
    def column(folder: str) -> dict[str, str]:
        command = f"adapters/{folder}/run{FLAGS.get(folder, '')}"
        report = ask(twinrun, "adapter", "check", "--engine", command)
        if not report["features"]:
            sys.exit(f"the adapter {folder} broke a rule before any feature was tried")
        return {it["name"]: CELLS[it["outcome"]] for it in report["features"]}

    with ThreadPoolExecutor() as pool:
        columns = list(pool.map(column, ENGINES))
    lines = [row(["Feature", *ENGINES.values()]), "|---" * (len(ENGINES) + 1) + "|"]
    for feature in ask(twinrun, "features")["features"]:
        lines.append(row([f"`{feature['name']}`", *(it.get(feature["name"], "") for it in columns)]))
    return lines


def bug_table() -> list[str]:
    lines = ["", "## Known bugs", "", "| Engine | Cases |", "|---|---|"]
    for folder, title in ENGINES.items():
        files = sorted(ROOT.glob(f"corpus/{folder}-*/case.json"))
        names = [it.parent.name for it in files if json.loads(it.read_text()).get("status") == "known"]
        links = [f"[{name.removeprefix(f'{folder}-')}](../corpus/{name})" for name in names]
        lines.append(row([title, ", ".join(links)]))
    return lines


if __name__ == "__main__":
    page = [HEAD, *feature_table(str(Path(sys.argv[1]).resolve())), *bug_table()]
    (ROOT / "docs/engines.md").write_text("\n".join(page) + "\n")
