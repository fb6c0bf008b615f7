"""Puts the engine behind twinrun's protocol."""

import json

from twinrun_kit import Active, Engine, Instance, Json, MemoryLog, Observation, Rejected, Unsupported, serve

from engine import ToyEngine

FEATURES = ["service-task", "several-instances", "cancel", "unknown-target", "restart", "snapshot"]


class MyAdapter(Engine):
    log: MemoryLog

    def __init__(self) -> None:
        # twinrun replays the log on a replica in another process, and compares the two states.
        self.log = MemoryLog(new_replica=ToyEngine)

    def hello(self, worker: int) -> Json:
        return {"name": "my-engine", "dialect": "python", "features": FEATURES, "hands_over": True}

    def reset(self, settings: Json, now_ms: int) -> None:
        self.log.clear()
        self.start(None)

    def start(self, snapshot: str | None) -> None:
        self.engine: ToyEngine = ToyEngine(snapshot, lambda it: self.log.append(it, self.engine.state()))

    def set_clock(self, now_ms: int) -> None:
        """The toy engine has no clock."""

    def execute(self, command: Json, files: dict[str, str]) -> None:
        match command["do"]:
            case "deploy":
                for xml in files.values():
                    self.engine.deploy(xml)
            case "create":
                if command["process"] not in self.engine.state()["PROCESSES"]:
                    raise Rejected("NOT_FOUND")
                self.engine.create(command["instance"], command["process"])
            case "complete_job":
                self.engine.complete_task(self.find("job", command["at"]))
            case "cancel":
                self.engine.cancel(self.find("key", command["at"]))
            case other:
                raise Unsupported(f"the engine has no command {other}")

    def find(self, field: str, handle: int) -> str:
        """The label of the instance that has this handle."""
        for label, instance in self.engine.state()["INSTANCES"].items():
            if instance[field] == handle:
                return label
        raise Rejected("NOT_FOUND")

    def work(self) -> None:
        """The toy engine works within each command. Yours may fire timers here, calling `self.spend`."""

    def observe(self) -> Observation:
        instances = []
        for label, it in self.engine.state()["INSTANCES"].items():
            task = Active(element=self.engine.element_of(label), handle=it["job"], job={"handle": it["job"]})
            root = Active(element=it["process"], handle=it["key"], children=[task])
            instances.append(Instance(label=label, root=root))
        completed, self.engine.completed = self.engine.completed, []
        return {"instances": instances, "completed": completed}

    def schedule(self, choice: Json) -> bool:
        is_snapshot: bool = choice["do"] == "snapshot" and choice["of"] == "leader"
        if is_snapshot:
            self.log.add_snapshot(json.dumps(self.engine.state()))
        return is_snapshot

    def save(self) -> str:
        return self.log.save()

    def resume(self, saved: str) -> None:
        snapshot, tail = self.log.load(saved)
        self.start(snapshot)
        for entry in tail:
            self.engine.replay(entry)


if __name__ == "__main__":
    serve(MyAdapter())
