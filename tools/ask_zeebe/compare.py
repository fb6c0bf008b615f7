#!/usr/bin/env python3
"""Puts the same questions to the real Zeebe and to twinrun, and fails if their answers differ.

    tools/ask_zeebe/compare.py feel --count 20000
    tools/ask_zeebe/compare.py deployments --count 10000 --files cases
    tools/ask_zeebe/compare.py files --files processes

A question is a JSON object with `feel`, `timer`, `dmn` or `bpmn`. Its answer has `value`, or `refused`
(at deployment), or `failed` (in an instance), or `crashed` (Zeebe threw an exception).
"""

import argparse
import json
import math
import re
import shlex
import subprocess
import sys
from collections import Counter
from pathlib import Path
from random import Random
from typing import Any

import decisions
import deployments
import expressions
import timers
from departures import departure

Json = dict[str, Any]
ROOT = Path(__file__).resolve().parents[2]
NOW_MS = 1_735_689_600_000
# Each deployment leaves timers and subscriptions behind, so the engine starts afresh after this many.
DEPLOYMENTS_PER_ENGINE = 200


def ask(command: list[str], requests: list[Json]) -> tuple[list[Json], str]:
    """The replies, and what the command wrote to standard error."""
    lines = "".join(json.dumps(request) + "\n" for request in requests)
    done = subprocess.run(command, input=lines, capture_output=True, text=True, cwd=ROOT, check=False)
    replies = [json.loads(line) for line in done.stdout.split("\n") if line]
    if len(replies) != len(requests):
        sys.exit(f"{command[0]} answered {len(replies)} of {len(requests)} questions:\n{done.stderr[-2000:]}")
    return replies, done.stderr


def deploy_on_zeebe(adapter: list[str], questions: list[Json]) -> list[Json]:
    requests: list[Json] = [{"hello": {"version": 1, "worker": 0}}]
    for number, question in enumerate(questions):
        if number % DEPLOYMENTS_PER_ENGINE == 0:
            settings = {"batch_limit": 100, "partitions": 1, "earlier_release": False}
            requests.append({"reset": {"settings": settings, "now_ms": NOW_MS}})
        command = {"do": "deploy", "files": ["m.bpmn"]}
        commands = [{"ticket": number, "command": command, "files": {"m.bpmn": question["bpmn"]}}]
        requests.append({"run": {"now_ms": NOW_MS, "budget": 1000, "commands": commands, "steps": 1}})
    replies, log = ask(adapter, requests)
    reasons = iter(log.split("deploy was rejected: ")[1:])
    verdicts = [reply["replies"][0]["reply"] for reply in replies if reply.get("replies")]
    return [{"value": "deployed"} if it == "accepted" else {"refused": next(reasons)[:600]} for it in verdicts]


def agree(ours: Any, theirs: Any) -> bool:
    if isinstance(ours, dict) and isinstance(theirs, dict):
        is_reason = ours.keys() in ({"refused"}, {"failed"})
        return ours.keys() == theirs.keys() and (is_reason or all(agree(ours[key], theirs[key]) for key in ours))
    if isinstance(ours, list) and isinstance(theirs, list):
        return len(ours) == len(theirs) and all(map(agree, ours, theirs))
    if isinstance(ours, float) and isinstance(theirs, float):
        return math.isclose(ours, theirs, rel_tol=1e-14)
    return type(ours) is type(theirs) and bool(ours == theirs)


def camunda_files(folders: list[Path]) -> list[Json]:
    """Each decision file, and each model that declares Camunda 8 or uses its extensions."""
    questions: list[Json] = []
    for path in sorted(path for folder in folders for path in folder.rglob("*")):
        if path.suffix in (".bpmn", ".dmn"):
            text = path.read_text(encoding="utf-8-sig", errors="replace")
            if path.suffix == ".dmn" or deployments.is_for_camunda_8(text):
                questions.append({path.suffix[1:]: text, "name": str(path)})
    return questions


def make_questions(options: argparse.Namespace) -> list[Json]:
    random = Random(options.seed)
    if options.topic == "files":
        return camunda_files(options.files)
    if options.topic == "deployments":
        models = [it["bpmn"] for it in camunda_files(options.files) if "bpmn" in it]
        return [deployments.question(random, random.choice(models)) for _ in range(options.count)]
    make = {"feel": expressions.question, "timers": timers.question, "decisions": decisions.question}
    return [{"now_ms": NOW_MS, **make[options.topic](random)} for _ in range(options.count)]


def ask_zeebe(options: argparse.Namespace) -> list[tuple[Json, Json]]:
    questions = make_questions(options)
    adapter = shlex.split(options.zeebe)
    models = [question for question in questions if "bpmn" in question]
    others = [question for question in questions if "bpmn" not in question]
    answers = deploy_on_zeebe(adapter, models) if models else []
    answers += ask([*adapter, "--main", "twinrun.zeebe.judge.Judge"], others)[0] if others else []
    return list(zip(models + others, answers, strict=True))


def shown(value: Any) -> str:
    return re.sub(r"\s+", " ", json.dumps(value, ensure_ascii=False))[:400]


def report(pairs: list[tuple[Json, Json]], answers: list[Json], most_shown: int) -> bool:
    counts: Counter[str] = Counter()
    differences = []
    for (question, theirs), ours in zip(pairs, answers, strict=True):
        if agree(ours, theirs):
            counts["agree: " + next(iter(theirs))] += 1
        elif name := departure(question, ours, theirs):
            counts["known departure: " + name] += 1
        else:
            subject = question.get("name") or question.get("feel") or question.get("text")
            differences.append(f"{subject}\n    Zeebe    {shown(theirs)}\n    twinrun  {shown(ours)}")
    for difference in sorted(set(differences), key=len)[:most_shown]:
        print(difference)
    for name, count in sorted(counts.items()):
        print(f"{count:7} {name}")
    print(f"{len(differences):7} differ, of {len(pairs)}")
    return bool(pairs) and not differences


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("topic", choices=["feel", "timers", "decisions", "deployments", "files"])
    parser.add_argument("--count", type=int, default=1000, help="how many questions to generate")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--files", type=Path, nargs="+", default=[], help="folders of models to deploy or change")
    parser.add_argument("--record", type=Path, help="keep the questions and Zeebe's answers in this file")
    parser.add_argument("--recorded", type=Path, help="take them from such a file, and start no Java")
    parser.add_argument("--show", type=int, default=20, help="how many differences to print")
    parser.add_argument("--zeebe", default="adapters/zeebe/run", help="the command of Zeebe's adapter")
    parser.add_argument("--twinrun", default="cargo run --quiet -p twinrun-bpmn --example judge")
    options = parser.parse_args()
    if options.topic in ("deployments", "files") and not (options.files or options.recorded):
        parser.error(f"{options.topic} needs --files")
    if options.recorded:
        pairs = [json.loads(line) for line in options.recorded.read_text().split("\n") if line]
    else:
        pairs = ask_zeebe(options)
    if options.record:
        options.record.write_text("".join(json.dumps(pair) + "\n" for pair in pairs))
    answers, _ = ask(shlex.split(options.twinrun), [question for question, _ in pairs])
    sys.exit(0 if report(pairs, answers, options.show) else 1)


if __name__ == "__main__":
    main()
