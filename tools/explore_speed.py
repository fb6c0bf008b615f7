"""Times `twinrun explore` on the public models, on a large one, and on as many tasks in a row."""

import os
import subprocess
import sys
import tempfile
from itertools import pairwise
from pathlib import Path

RUNS = 9
NODES_OF_THE_LARGE_MODEL = 1_468


def row_of_tasks() -> str:
    ids = [f"n{number}" for number in range(NODES_OF_THE_LARGE_MODEL)]
    tags = ["startEvent", *["serviceTask"] * (len(ids) - 2), "endEvent"]
    nodes = [f'<{tag} id="{it}"/>' for tag, it in zip(tags, ids, strict=True)]
    flows = [
        f'<sequenceFlow id="to_{b}" sourceRef="{a}" targetRef="{b}"/>'
        for a, b in pairwise(ids)
    ]
    process = f'<process id="p">{"".join(nodes + flows)}</process>'
    return f'<definitions xmlns="http://www.omg.org/spec/BPMN/20100524/MODEL">{process}</definitions>'


def cpu_seconds(twinrun: Path, models: Path, folder: str) -> float:
    command = [str(twinrun), "explore", "--jobs", "1", str(models)]
    process = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if os.waitstatus_to_exitcode(status) not in {0, 1}:
        raise SystemExit(f"twinrun explore failed on {models}")
    return usage.ru_utime + usage.ru_stime


def main() -> None:
    if len(sys.argv) != 3:
        raise SystemExit("usage: explore_speed.py TWINRUN DATA_FOLDER")
    twinrun, data = (Path(argument).resolve() for argument in sys.argv[1:])
    with tempfile.TemporaryDirectory() as folder:
        row = Path(folder, "row-of-tasks.bpmn")
        row.write_text(row_of_tasks())
        for models in [row, data / "large", data / "camunda8"]:
            times = sorted(cpu_seconds(twinrun, models, folder) for _ in range(RUNS))
            print(f"{times[RUNS // 2] * 1000:7.0f} ms of CPU time, the median of {RUNS} runs: {models.name}")


if __name__ == "__main__":
    main()
