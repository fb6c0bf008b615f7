"""Plays a case on a real engine through its adapter, and compares two runs. It uses no code of twinrun."""

import json
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any

START_MS = 1_735_689_600_000
BUDGET = 20_000
RESULT = "(result)"

Json = dict[str, Any]
Trace = list[Json]
"""What the engine shows after each step."""


class RefusedError(Exception):
    """The engine will not deploy the files."""


def live(observation: Json) -> Iterator[Json]:
    pending = [instance["root"] for instance in observation.get("instances", [])]
    while pending:
        active = pending.pop()
        yield active
        pending += active.get("children", [])


def handle(observation: Json, command: Json) -> int | None:
    """The engine's own name for what a step acts on."""
    target = command["at"]
    if "element" not in target:
        named = [instance["root"] for instance in observation.get("instances", [])]
    else:
        named = [active for active in live(observation) if active["element"] == target["element"]]
    part = {"complete_job": "job", "throw_error": "job", "complete_user_task": "user_task"}.get(command["do"])
    handles = sorted(it[part]["handle"] if part else it["handle"] for it in named if not part or part in it)
    return handles[target.get("nth", 0) % len(handles)] if handles else None


def summary(observation: Json) -> Json:
    variables: dict[tuple[str, str], list[str]] = {}
    scopes = [(active["element"], active.get("variables", {})) for active in live(observation)]
    for scope, values in scopes + [(RESULT, values) for _, values in observation.get("results", [])]:
        for name, value in values.items():
            variables.setdefault((scope, name), []).append(json.dumps(value, sort_keys=True))
    return {
        "incidents": sorted(active["element"] for active in live(observation) if active.get("incidents")),
        "route": (
            sorted(active["element"] for active in live(observation)),
            sorted(element for _, element in observation.get("completed", [])),
        ),
        "variables": {key: sorted(values) for key, values in variables.items()},
    }


class Engine:
    def __init__(self, command: str) -> None:
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(command, shell=True, stdin=pipe, stdout=pipe, text=True)
        self.ask({"hello": {"version": 1, "worker": 0}})
        self.now_ms = START_MS
        self.ticket = 0

    def close(self) -> None:
        self.process.communicate()

    def ask(self, request: Json) -> Json:
        assert self.process.stdin and self.process.stdout
        print(json.dumps(request), file=self.process.stdin, flush=True)
        reply: Json = json.loads(self.process.stdout.readline())
        if "error" in reply:
            raise SystemExit(f"the engine failed: {reply['error']}")
        return reply

    def run(self, *commands: Json) -> Json:
        self.ticket += 1
        numbered = [{"ticket": self.ticket, **command} for command in commands]
        return self.ask({"run": {"now_ms": self.now_ms, "budget": BUDGET, "commands": numbered}})

    def play(self, files: list[Path], steps: list[Json]) -> Trace:
        """Stops at the first step that has nothing to act on."""
        self.now_ms = START_MS
        settings = {"batch_limit": 100, "partitions": 1, "earlier_release": False}
        self.ask({"reset": {"settings": settings, "now_ms": self.now_ms}})
        texts = {file.name: file.read_text(encoding="utf-8-sig") for file in files}
        reply = self.run({"command": {"do": "deploy", "files": list(texts)}, "files": texts})
        if reply["replies"][0]["reply"] != "accepted":
            raise RefusedError
        trace: Trace = []
        for step in steps:
            command = {key: value for key, value in step.items() if key != "expect"}
            if "at" in command:
                command["at"] = handle(reply["observation"], command)
                if command["at"] is None:
                    break
            if command["do"] == "create":
                command["await_result"] = True
            self.now_ms += command.get("ms", 0)
            reply = self.run() if command["do"] == "advance" else self.run({"command": command})
            trace.append(summary(reply["observation"]))
        return trace


def harm(original: Trace, mutant: Trace, may_differ: bool) -> str | None:
    """How a mutant's run is worse than its original's, if it is. It may have further variables.

    With `may_differ`, only an incident or a value that has become null counts.
    """
    for before, after in zip(original, mutant, strict=False):
        if after["incidents"]:
            return f"an incident at {after['incidents'][0]}"
        for (scope, name), values in before["variables"].items():
            now = after["variables"].get((scope, name))
            if now != values and (now == ["null"] or not may_differ):
                return f"another value of {name} in {scope}"
        if after["route"] != before["route"]:
            return None if may_differ else "another route"
    return None
