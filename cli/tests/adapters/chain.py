"""An event-sourced engine for chains of service tasks, behind the first release's protocol.

It knows only the requests and fields of that release, and throws at any other. Its arguments plant bugs:

set-order      an applier stores the order of a set, which differs from one process to the next
no-states      `history` gives no states
no-snapshots   `history` lists no snapshots, though they are declared
keeps-canceled the applier of a cancel leaves a row behind
"""

import json
import sys
from typing import Any
from xml.etree import ElementTree

Json = dict[str, Any]

BUGS = set(sys.argv[1:])
FEATURES = ["service-task", "several-instances", "cancel", "unknown-target", "restart", "snapshot"]


class Engine:
    """A state, and the only way to change it."""

    def __init__(self, snapshot: str = '{"PROCESSES": {}, "INSTANCES": {}, "KEYS": {"last": 0}}') -> None:
        self.state: Json = json.loads(snapshot)

    def apply(self, entry: str) -> None:
        kind, key, *rest = json.loads(entry)
        instances = self.state["INSTANCES"]
        if kind == "deployed":
            letters = set("abcdefghijklmnopqrstuvwxyz")
            index = list(letters) if "set-order" in BUGS else sorted(letters)
            self.state["PROCESSES"][key] = {"chain": rest[0], "index": index}
        elif kind == "created":
            instances[str(key)] = {"label": rest[0], "process": rest[1], "at": 0, "job": key + 1}
            self.state["KEYS"]["last"] = key + 1
        elif kind == "moved":
            instances[key].update(at=instances[key]["at"] + 1, job=rest[0])
            self.state["KEYS"]["last"] = rest[0]
        elif kind == "canceled" and "keeps-canceled" in BUGS:
            self.state["KEYS"][key] = instances.pop(key)["job"]
        else:
            del instances[key]


class Adapter:
    """Has one method for each request, whose parameters are that request's fields."""

    def hello(self, version: int, worker: int) -> Json:
        return {"version": 1, "name": "chain", "features": FEATURES, "log": True}

    def reset(self, settings: Json, now_ms: int) -> Json:
        self.engine, self.replica = Engine(), Engine()
        self.log: list[Json] = []
        self.snapshots: list[Json] = []
        self.completed: list[tuple[str, str]] = []
        return {}

    def run(self, now_ms: int, commands: list[Json], budget: int, steps: int | None = None) -> Json:
        replies = [{"ticket": it["ticket"], "reply": self.execute(it)} for it in commands]
        instances = []
        for key, it in self.engine.state["INSTANCES"].items():
            task = {"element": self.chain(it)[it["at"]], "handle": it["job"], "job": {"handle": it["job"]}}
            root = {"element": it["process"], "handle": int(key), "children": [task]}
            instances.append({"label": it["label"], "root": root})
        completed, self.completed = self.completed, []
        return {"replies": replies, "observation": {"instances": instances, "completed": completed}}

    def execute(self, queued: Json) -> Json | str:
        command, state = queued["command"], self.engine.state
        key = state["KEYS"]["last"] + 1
        jobs = {it["job"]: owner for owner, it in state["INSTANCES"].items()}
        if command["do"] == "deploy":
            for xml in queued["files"].values():
                self.commit("deployed", *read_chain(xml))
        elif command["do"] == "create" and command["process"] in state["PROCESSES"]:
            self.commit("created", key, command["instance"], command["process"])
            self.end_if_done(str(key))
        elif command["do"] == "complete_job" and command["at"] in jobs:
            instance = state["INSTANCES"][jobs[command["at"]]]
            self.completed.append((instance["label"], self.chain(instance)[instance["at"]]))
            self.commit("moved", jobs[command["at"]], key)
            self.end_if_done(jobs[command["at"]])
        elif command["do"] == "cancel" and str(command["at"]) in state["INSTANCES"]:
            self.commit("canceled", str(command["at"]))
        else:
            return {"rejected": "NOT_FOUND"}
        return "accepted"

    def chain(self, instance: Json) -> list[str]:
        return list(self.engine.state["PROCESSES"][instance["process"]]["chain"])

    def end_if_done(self, key: str) -> None:
        instance = self.engine.state["INSTANCES"][key]
        *tasks, end = self.chain(instance)
        if instance["at"] == len(tasks):
            self.completed += [(instance["label"], end), (instance["label"], instance["process"])]
            self.commit("ended", key)

    def commit(self, *event: object) -> None:
        entry = json.dumps(event)
        self.engine.apply(entry)
        state = {} if "no-states" in BUGS else {"state": json.loads(json.dumps(self.engine.state))}
        self.log.append({"position": len(self.log) + 1, "entry": entry, **state})

    def schedule(self, do: str, of: str = "", **_: object) -> Json:
        saved = json.dumps(self.engine.state)
        if (do, of) == ("restart", "leader"):
            self.engine = Engine(saved)
        elif do == "snapshot" and "no-snapshots" not in BUGS:
            self.snapshots.append({"place": {"partition": 0, "position": len(self.log)}, "content": saved})
        return {"done": do == "snapshot" or (do, of) == ("restart", "leader")}

    def history(self) -> Json:
        return {"logs": [self.log], "snapshots": self.snapshots}

    def start_replica(self, partition: int, is_earlier_release: bool, snapshot: Json | None) -> Json:
        self.replica = Engine(snapshot["content"]) if snapshot else Engine()
        return {}

    def replay(self, entry: str) -> Json:
        self.replica.apply(entry)
        return {}

    def replica_state(self) -> Json:
        return {"state": self.replica.state}

    def decline(self, **_: object) -> Json:
        return {}

    replica_snapshot = reprocess = keep_whole_state = describe = explain = decline


def read_chain(xml: str) -> tuple[str, list[str]]:
    """A process's id, and the ids of the nodes after its start event."""
    process = ElementTree.fromstring(xml).findall("{*}process")[0]
    after = {it.attrib["sourceRef"]: it.attrib["targetRef"] for it in process.findall("{*}sequenceFlow")}
    chain = [process.findall("{*}startEvent")[0].attrib["id"]]
    while chain[-1] in after:
        chain.append(after[chain[-1]])
    return process.attrib["id"], chain[1:]


adapter = Adapter()
for line in sys.stdin:
    ((name, request),) = json.loads(line).items()
    print(json.dumps(getattr(adapter, name)(**request)), flush=True)
