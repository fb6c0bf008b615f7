"""Puts SpiffWorkflow behind twinrun's protocol (docs/protocol.md)."""

import json
from datetime import UTC, datetime, timedelta, tzinfo
from typing import Any

from lxml import etree
from SpiffWorkflow.bpmn import BpmnEvent, BpmnWorkflow
from SpiffWorkflow.bpmn.parser import BpmnParser
from SpiffWorkflow.bpmn.serializer import DEFAULT_CONFIG, BpmnWorkflowSerializer
from SpiffWorkflow.bpmn.serializer.default import BpmnTaskSpecConverter
from SpiffWorkflow.bpmn.specs.defaults import EndEvent, NoneTask, ReceiveTask, ScriptTask, ServiceTask
from SpiffWorkflow.bpmn.specs.event_definitions import NoneEventDefinition, timer
from SpiffWorkflow.bpmn.specs.event_definitions.item_aware_event import SignalEventDefinition
from SpiffWorkflow.bpmn.specs.event_definitions.message import MessageEventDefinition
from SpiffWorkflow.task import Task
from SpiffWorkflow.util.task import TaskState
from twinrun_kit import Active, Engine, Handles, Instance, Json, Observation, Rejected, serve

HELLO = {
    "name": "spiff",
    "dialect": "python",
    "hands_over": True,
    "ignores_keys": True,
    # It reads a signal end event as one that throws nothing.
    "excludes": ["end-signal"],
    "features": [
        *["service-task", "undefined-task", "sub-process", "none-throw"],
        *["exclusive-gateway", "parallel-gateway", "inclusive-gateway", "event-based-gateway"],
        *["timer-event", "error-event", "escalation-event", "terminate-event", "catch-all"],
        *["script-task", "receive-task", "message-event", "signal-event", "signal-throw"],
        *["call-activity", "parallel-multi-instance", "sequential-multi-instance"],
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


class Spiff(Engine):
    def hello(self, worker: int) -> Json:
        return HELLO

    def reset(self, settings: Json, now_ms: int) -> None:
        Clock.move_to(now_ms)
        self.parser = BpmnParser()
        self.files: dict[str, str] = {}
        self.instances: dict[str, BpmnWorkflow] = {}
        # Only of the instances that nothing has touched since they came to rest.
        self.waiting: dict[str, list[Task]] = {}
        self.handles = Handles()
        self.completed: list[tuple[str, str]] = []

    def set_clock(self, now_ms: int) -> None:
        if Clock.move_to(now_ms):
            self.waiting.clear()

    def execute(self, command: Json, files: dict[str, str]) -> None:
        match command["do"]:
            case "deploy":
                self.deploy(files)
            case "create":
                self.create(command["instance"], command["process"], command.get("variables", {}))
            case "complete_job":
                self.complete(command["at"], command.get("variables", {}))
            case "publish_message":
                self.publish(command["name"], command.get("variables", {}))
            case "broadcast_signal":
                self.broadcast(command["name"], command.get("variables", {}))
            case other:
                raise NotImplementedError(other)

    def work(self) -> None:
        for label in [it for it in self.instances if it not in self.waiting]:
            self.settle(label)

    def create(self, label: str, process: str, variables: Json) -> None:
        if process not in self.parser.get_process_ids():
            raise Rejected("NOT_FOUND")
        workflow = BpmnWorkflow(self.parser.get_spec(process), self.parser.get_subprocess_specs(process))
        workflow.get_next_task(state=TaskState.READY).data.update(variables)
        self.instances[label] = workflow
        self.waiting.pop(label, None)

    def complete(self, handle: int, variables: Json) -> None:
        for label, workflow in self.instances.items():
            for task in self.waiting.get(label) or waiting(workflow):
                if self.handles[str(task.id)] == handle:
                    self.waiting.pop(label, None)
                    task.data.update(variables)
                    task.complete()
                    self.note(label, task)
                    return
        raise Rejected("NOT_FOUND")

    def publish(self, name: str, variables: Json) -> None:
        """The client picks the instance that gets a message: here, the oldest of those that wait for it."""
        event = BpmnEvent(MessageEventDefinition(name), variables)
        for label, workflow in self.instances.items():
            if catchers(workflow, event):
                self.waiting.pop(label, None)
                workflow.send_event(event)
                return

    def broadcast(self, name: str, variables: Json) -> None:
        event = BpmnEvent(SignalEventDefinition(name))
        for label, workflow in self.instances.items():
            if tasks := catchers(workflow, event):
                self.waiting.pop(label, None)
                # A signal has no payload there. A task takes its data from the one before it,
                # unless the engine has lost that one, and is about to throw.
                for parent in filter(None, (task.parent for task in tasks)):
                    parent.data.update(variables)
                workflow.send_event(event)

    def deploy(self, files: dict[str, str]) -> None:
        self.files.update(files)
        for name, xml in files.items():
            self.parser.add_bpmn_xml(with_quoted_durations(xml), name)

    def settle(self, label: str) -> None:
        workflow = self.instances[label]

        def count(task: Task) -> None:
            self.spend()
            self.note(label, task)

        while True:
            workflow.do_engine_steps(did_complete_task=count)
            # A plain task counts as manual, so it does not run by itself. It takes no time either.
            ready = workflow.get_next_task(state=TaskState.READY) or after_timers(workflow)
            if ready is None:
                break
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
        is_task = isinstance(spec, ServiceTask | NoneTask | ScriptTask | ReceiveTask)
        if task.state == TaskState.COMPLETED and (is_none_end or is_task):
            self.completed.append((label, spec.bpmn_id))

    def observe(self) -> Observation:
        def child(task: Task) -> Active:
            handle = self.handles[str(task.id)]
            return {"element": task.task_spec.bpmn_id, "handle": handle, "job": {"handle": handle}}

        def root(label: str, workflow: BpmnWorkflow) -> Active:
            children = [child(task) for task in self.waiting[label]]
            return {"element": workflow.spec.name, "handle": self.handles[label], "children": children}

        instances = [Instance(label=label, root=root(label, it)) for label, it in self.instances.items()]
        completed, self.completed = self.completed, []
        return {"instances": instances, "completed": completed}

    def save(self) -> str:
        instances = {label: SERIALIZER.serialize_json(it) for label, it in self.instances.items()}
        return json.dumps([self.files, instances, self.handles])

    def resume(self, saved: str) -> None:
        files, instances, handles = json.loads(saved)
        self.deploy(files)
        self.instances = {label: SERIALIZER.deserialize_json(it) for label, it in instances.items()}
        self.handles = Handles(handles)


def after_timers(workflow: BpmnWorkflow) -> Task | None:
    """The next task that is ready once the due timers have fired."""
    # A timer fires only once the clock is past its due time.
    Clock.instant += timedelta(microseconds=1)
    workflow.refresh_timers()
    Clock.instant -= timedelta(microseconds=1)
    return workflow.get_next_task(state=TaskState.READY)


def waiting(workflow: BpmnWorkflow) -> list[Task]:
    """The service tasks that wait, at any depth."""
    tasks = workflow.get_tasks(state=TaskState.STARTED)
    return [task for task in tasks if isinstance(task.task_spec, ServiceTask)]


def catchers(workflow: BpmnWorkflow, event: BpmnEvent) -> list[Task]:
    """The tasks that wait for an event, at any depth."""
    return [task for task in workflow.event_manager.tasks.values() if task.task_spec.catches(task, event)]


def with_quoted_durations(xml: str) -> Any:
    """A timer's value is a Python expression there."""
    document = etree.fromstring(xml.encode())
    for duration in document.iter("{*}timeDuration"):
        duration.text = repr(duration.text)
    return document


if __name__ == "__main__":
    serve(Spiff())
