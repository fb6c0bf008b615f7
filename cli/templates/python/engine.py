"""A toy engine for chains of service tasks. It is event-sourced: only `replay` changes its state."""

import json
from collections.abc import Callable
from typing import Any
from xml.etree import ElementTree

EMPTY = '{"PROCESSES": {}, "INSTANCES": {}, "KEYS": {"last": 0}}'


class ToyEngine:
    def __init__(self, snapshot: str | None, on_event: Callable[[str], None] = lambda _: None) -> None:
        self.tables: dict[str, dict[str, Any]] = json.loads(snapshot or EMPTY)
        self.on_event = on_event
        self.completed: list[tuple[str, str]] = []

    def deploy(self, xml: str) -> None:
        for process in ElementTree.fromstring(xml).iterfind("{*}process"):
            flows = {it.get("sourceRef"): it.get("targetRef") for it in process.iterfind("{*}sequenceFlow")}
            chain = [next(process.iterfind("{*}startEvent")).get("id")]
            while chain[-1] in flows:
                chain.append(flows[chain[-1]])
            self.emit({"type": "deployed", "process": process.get("id"), "chain": chain})

    def create(self, label: str, process: str) -> None:
        self.emit({"type": "created", "label": label, "process": process})
        self.move_on(label)

    def complete_task(self, label: str) -> None:
        self.completed.append((label, self.element_of(label)))
        self.move_on(label)

    def cancel(self, label: str) -> None:
        self.emit({"type": "ended", "label": label})

    def element_of(self, label: str) -> str:
        instance = self.tables["INSTANCES"][label]
        return str(self.tables["PROCESSES"][instance["process"]][instance["place"]])

    def move_on(self, label: str) -> None:
        self.emit({"type": "moved", "label": label})
        process = self.tables["INSTANCES"][label]["process"]
        if self.element_of(label) == self.tables["PROCESSES"][process][-1]:
            self.completed += [(label, self.element_of(label)), (label, process)]
            self.emit({"type": "ended", "label": label})

    def emit(self, event: dict[str, Any]) -> None:
        entry = json.dumps({**event, "key": self.tables["KEYS"]["last"] + 1})
        self.replay(entry)
        self.on_event(entry)

    def replay(self, entry: str) -> None:
        event, instances = json.loads(entry), self.tables["INSTANCES"]
        self.tables["KEYS"]["last"] = event["key"]
        match event["type"]:
            case "deployed":
                self.tables["PROCESSES"][event["process"]] = event["chain"]
            case "created":
                instances[event["label"]] = {"key": event["key"], "process": event["process"], "place": 0}
            case "moved":
                instances[event["label"]]["place"] += 1
                instances[event["label"]]["job"] = event["key"]
            case "ended":
                del instances[event["label"]]

    def state(self) -> dict[str, dict[str, Any]]:
        return self.tables
