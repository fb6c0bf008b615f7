"""Runs the benchmark's fixed case so many times: `run fixed_case.py MODEL CASES`."""

import sys
from pathlib import Path

from adapter import SERIALIZER, waiting
from lxml import etree
from SpiffWorkflow.bpmn import BpmnWorkflow
from SpiffWorkflow.bpmn.parser import BpmnParser

model = Path(sys.argv[1]).read_bytes()
for _ in range(int(sys.argv[2])):
    parser = BpmnParser()
    parser.add_bpmn_xml(etree.fromstring(model))
    workflow = BpmnWorkflow(parser.get_spec("chain"))
    workflow.do_engine_steps()
    for _ in range(10):
        waiting(workflow)[0].complete()
        workflow.do_engine_steps()
    rebuilt = SERIALIZER.deserialize_json(SERIALIZER.serialize_json(workflow))
    states = [{task.id: task.state for task in each.get_tasks()} for each in (workflow, rebuilt)]
    assert workflow.is_completed() and states[0] == states[1]
