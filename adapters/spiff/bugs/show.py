"""Runs a small process on SpiffWorkflow alone, and compares what completed with what BPMN requires."""

import sys
from datetime import UTC, datetime, timedelta, tzinfo
from itertools import pairwise
from typing import Any

from SpiffWorkflow.bpmn import BpmnWorkflow
from SpiffWorkflow.bpmn.parser import BpmnParser
from SpiffWorkflow.bpmn.specs.event_definitions import timer as timers
from SpiffWorkflow.exceptions import SpiffWorkflowException
from SpiffWorkflow.task import Task
from SpiffWorkflow.util.task import TaskState


class Clock(datetime):
    """Stands still while the engine works, so that a slow machine shows the same."""

    instant = datetime.now(UTC)

    @classmethod
    def now(cls, tz: tzinfo | None = None) -> Any:
        return cls.instant.astimezone(tz)


timers.datetime = Clock


def flows(chain: str) -> str:
    """Sequence flows along a chain of ids, such as "start a end"."""
    pairs = pairwise(chain.split())
    return "".join(f'<sequenceFlow id="{a}-{b}" sourceRef="{a}" targetRef="{b}"/>' for a, b in pairs)


def timer(duration: str) -> str:
    """A timer's definition."""
    return f'<timerEventDefinition><timeDuration>"{duration}"</timeDuration></timerEventDefinition>'


def run(parser: BpmnParser, complete: str, wait_seconds: float) -> list[str]:
    """The elements that complete."""
    workflow = BpmnWorkflow(parser.get_spec("process"), parser.get_subprocess_specs("process"))
    ran: list[Task] = []
    workflow.do_engine_steps(did_complete_task=ran.append)
    for element in complete.split():
        if task := workflow.get_next_task(state=TaskState.READY, spec_name=element):
            task.run()
        workflow.do_engine_steps(did_complete_task=ran.append)
    Clock.instant += timedelta(seconds=wait_seconds)
    workflow.refresh_timers()
    workflow.do_engine_steps(did_complete_task=ran.append)
    return [it.task_spec.bpmn_id for it in ran if it.state == TaskState.COMPLETED]


def show(content: str, expected: dict[str, int], complete: str = "", wait_seconds: float = 0) -> None:
    """Starts the process, completes these user tasks if ready, and waits. Exits with 1 if the bug shows."""
    parser = BpmnParser()
    parser.add_bpmn_str(
        f"""<definitions xmlns="http://www.omg.org/spec/BPMN/20100524/MODEL" id="bug">
        <error id="denied" name="denied" errorCode="denied"/>
        <escalation id="urgent" name="urgent" escalationCode="urgent"/><signal id="go" name="go"/>
        <process id="process" isExecutable="true"><startEvent id="start"/>{content}</process></definitions>"""
    )
    try:
        completed = run(parser, complete, wait_seconds)
    except (RecursionError, SpiffWorkflowException) as error:
        print(f"expected {expected}\nactual   {error!r}")
        sys.exit(1)
    actual = {element: completed.count(element) for element in expected}
    print(f"expected {expected}\nactual   {actual}")
    sys.exit(expected != actual)
