"""Runs a small process on SpiffWorkflow alone, and compares what completed with what BPMN requires."""

import sys
import time
from itertools import pairwise

from SpiffWorkflow.bpmn import BpmnWorkflow
from SpiffWorkflow.bpmn.parser import BpmnParser
from SpiffWorkflow.util.task import TaskState


def flows(chain: str) -> str:
    """Sequence flows along a chain of ids, such as "start a end"."""
    pairs = pairwise(chain.split())
    return "".join(f'<sequenceFlow id="{a}-{b}" sourceRef="{a}" targetRef="{b}"/>' for a, b in pairs)


def show(content: str, expected: dict[str, int], wait_seconds: float = 0) -> None:
    """Starts the process and completes no user task. Exits with 1 if the bug shows."""
    parser = BpmnParser()
    parser.add_bpmn_str(
        f"""<definitions xmlns="http://www.omg.org/spec/BPMN/20100524/MODEL" id="bug">
        <error id="denied" name="denied" errorCode="denied"/>
        <process id="process" isExecutable="true"><startEvent id="start"/>{content}</process></definitions>"""
    )
    workflow = BpmnWorkflow(parser.get_spec("process"), parser.get_subprocess_specs("process"))
    workflow.do_engine_steps()
    time.sleep(wait_seconds)
    workflow.refresh_timers()
    workflow.do_engine_steps()
    completed = [task.task_spec.bpmn_id for task in workflow.get_tasks(state=TaskState.COMPLETED)]
    actual = {element: completed.count(element) for element in expected}
    print(f"expected {expected}\nactual   {actual}")
    sys.exit(expected != actual)
