"""Puts SpiffWorkflow behind twinrun's protocol (docs/protocol.md)."""

import json
import sys
import traceback
from collections.abc import Callable
from datetime import UTC, datetime, timedelta, tzinfo
from pathlib import Path
from typing import Any

from lxml import etree
from SpiffWorkflow.bpmn import BpmnWorkflow
from SpiffWorkflow.bpmn.parser import BpmnParser
from SpiffWorkflow.bpmn.serializer import DEFAULT_CONFIG, BpmnWorkflowSerializer
from SpiffWorkflow.bpmn.serializer.default import BpmnTaskSpecConverter
from SpiffWorkflow.bpmn.specs.defaults import EndEvent, NoneTask, ServiceTask
from SpiffWorkflow.bpmn.specs.event_definitions import NoneEventDefinition, timer
from SpiffWorkflow.task import Task
from SpiffWorkflow.util.task import TaskState

Json = dict[str, Any]

HELLO = {
    "version": 1,
    "name": "spiff",
    "dialect": "python",
    "hands_over": True,
    "features": [
        *["service-task", "undefined-task", "sub-process", "none-throw"],
        *["exclusive-gateway", "parallel-gateway", "inclusive-gateway", "event-based-gateway"],
        *["timer-event", "error-event", "escalation-event", "terminate-event", "catch-all"],
        *["catch-event", "boundary-event", "non-interrupting"],
        *["loop", "implicit-merge", "two-tokens", "stuck-join"],
        *["crossing-flow", "overlapping-conditions", "result-variables", "restart"],
        *["several-instances", "unknown-target", "ended-target"],
    ],
}

SERIALIZER = BpmnWorkflowSerializer(
    BpmnWorkflowSerializer.configure({**DEFAULT_CONFIG, ServiceTask: BpmnTaskSpecConverter})
)


class Clock(datetime):
    """Stands in for `datetime` in the module of the timers."""

    instant = datetime.fromtimestamp(0, UTC)

    @classmethod
    def now(cls, tz: tzinfo | None = None) -> Any:
        return cls.instant.astimezone(tz)

    @classmethod
    def move_to(cls, now_ms: int) -> bool:
        """Sets the time, and says whether it changed."""
        before, cls.instant = cls.instant, datetime.fromtimestamp(0, UTC) + timedelta(milliseconds=now_ms)
        return before != cls.instant


timer.datetime = Clock


class BudgetSpent(Exception):
    """The engine ran as many tasks as the request allows, and has more to do."""


class World:
    """Everything that one case makes."""

    def __init__(self) -> None:
        self.parser = BpmnParser()
        self.files: dict[str, str] = {}
        self.instances: dict[str, BpmnWorkflow] = {}
        # Only of the instances that nothing has touched since they came to rest.
        self.waiting: dict[str, list[Task]] = {}
        self.handles: dict[str, int] = {}
        self.completed: list[tuple[str, str]] = []
        self.tasks_left = 0

    def run(self, request: Json) -> Json:
        moves_clock = Clock.move_to(request["now_ms"])
        self.tasks_left = request["budget"]
        replies = [
            {"ticket": each["ticket"], "reply": self.execute(each["command"], each.get("files", {}))}
            for each in request["commands"]
        ]
        try:
            for label in [it for it in self.instances if moves_clock or it not in self.waiting]:
                self.settle(label)
        except BudgetSpent:
            return {"replies": replies, "observation": {}, "gave_up": True, "spent": request["budget"]}
        return {"replies": replies, "observation": self.observe()}

    def execute(self, command: Json, files: dict[str, str]) -> Json | str:
        if command["do"] == "deploy":
            self.deploy(files)
            return "accepted"
        if command["do"] == "create":
            process = command["process"]
            if process not in self.parser.get_process_ids():
                return {"rejected": "NOT_FOUND"}
            specs = self.parser.get_subprocess_specs(process)
            workflow = BpmnWorkflow(self.parser.get_spec(process), specs)
            workflow.get_next_task(state=TaskState.READY).data.update(command.get("variables", {}))
            self.instances[command["instance"]] = workflow
            self.waiting.pop(command["instance"], None)
            return "accepted"
        if command["do"] != "complete_job":
            raise NotImplementedError(command["do"])
        for label, workflow in self.instances.items():
            for task in self.waiting.get(label) or waiting(workflow):
                if self.handle(task.id) == command["at"]:
                    self.waiting.pop(label, None)
                    task.data.update(command.get("variables", {}))
                    task.complete()
                    self.note(label, task)
                    return "accepted"
        return {"rejected": "NOT_FOUND"}

    def deploy(self, files: dict[str, str]) -> None:
        self.files.update(files)
        for name, xml in files.items():
            self.parser.add_bpmn_xml(with_quoted_durations(xml), name)

    def settle(self, label: str) -> None:
        workflow = self.instances[label]

        def count(task: Task) -> None:
            self.tasks_left -= 1
            if self.tasks_left < 0:
                raise BudgetSpent
            self.note(label, task)

        while True:
            workflow.do_engine_steps(did_complete_task=count)
            # A timer fires only once the clock is past its due time.
            Clock.instant += timedelta(microseconds=1)
            workflow.refresh_timers()
            Clock.instant -= timedelta(microseconds=1)
            ready = workflow.get_next_task(state=TaskState.READY)
            if ready is None:
                break
            # A plain task counts as manual, so it does not run by itself.
            ready.run()
            count(ready)
        if workflow.is_completed():
            self.completed.append((label, workflow.spec.name))
            del self.instances[label]
        else:
            self.waiting[label] = waiting(workflow)

    def note(self, label: str, task: Task) -> None:
        spec = task.task_spec
        is_none_end = isinstance(spec, EndEvent) and isinstance(spec.event_definition, NoneEventDefinition)
        if task.state == TaskState.COMPLETED and (is_none_end or isinstance(spec, ServiceTask | NoneTask)):
            self.completed.append((label, spec.bpmn_id))

    def observe(self) -> Json:
        def child(task: Task) -> Json:
            handle = self.handle(task.id)
            return {"element": task.task_spec.bpmn_id, "handle": handle, "job": {"handle": handle}}

        def root(label: str, workflow: BpmnWorkflow) -> Json:
            children = [child(task) for task in self.waiting[label]]
            return {"element": workflow.spec.name, "handle": self.handle(label), "children": children}

        instances = [{"label": label, "root": root(label, it)} for label, it in self.instances.items()]
        completed, self.completed = self.completed, []
        return {"instances": instances, "completed": completed}

    def save(self, _: Json) -> Json:
        instances = {label: SERIALIZER.serialize_json(it) for label, it in self.instances.items()}
        return {"saved": json.dumps({"files": self.files, "instances": instances, "handles": self.handles})}

    def resume(self, request: Json) -> Json:
        Clock.move_to(request["now_ms"])
        saved = json.loads(request["saved"])
        self.deploy(saved["files"])
        self.instances = {label: SERIALIZER.deserialize_json(it) for label, it in saved["instances"].items()}
        self.handles = saved["handles"]
        return {}

    def handle(self, name: object) -> int:
        return self.handles.setdefault(str(name), len(self.handles) + 1)


def waiting(workflow: BpmnWorkflow) -> list[Task]:
    """The service tasks that wait, at any depth."""
    tasks = workflow.get_tasks(state=TaskState.STARTED)
    return [task for task in tasks if isinstance(task.task_spec, ServiceTask)]


def with_quoted_durations(xml: str) -> Any:
    """A timer's value is a Python expression there."""
    document = etree.fromstring(xml.encode())
    for duration in document.iter("{*}timeDuration"):
        duration.text = repr(duration.text)
    return document


def main() -> None:
    world = World()
    for line in sys.stdin:
        ((name, request),) = json.loads(line).items()
        try:
            if name in ("reset", "resume"):
                world = World()
            answers: dict[str, Callable[[Json], Any]] = {
                "hello": lambda _: HELLO,
                "reset": lambda _: {},
                "run": world.run,
                "save": world.save,
                "resume": world.resume,
                # A leader's restart is `save` and `resume`, and there is no follower.
                "schedule": lambda _: {"done": False},
            }
            reply = answers[name](request)
        except Exception as error:  # noqa: BLE001 - whatever the engine throws fails the case
            frames = traceback.extract_tb(error.__traceback__)[-3:]
            places = [f"  at {it.name} ({Path(it.filename).name}:{it.lineno})" for it in reversed(frames)]
            kind = f"{type(error).__name__}-in-{frames[-1].name}"
            reply = {"error": "\n".join([repr(error), *places]), "kind": kind}
        print(json.dumps(reply), flush=True)


if __name__ == "__main__":
    main()
