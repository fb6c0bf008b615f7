"""Writes models and cases of any size."""

import json
from collections.abc import Iterable
from pathlib import Path

Step = dict[str, object]
JOB = '<extensionElements><zeebe:taskDefinition type="work"/></extensionElements>'


class Model:
    """The process `p`, which begins at the event `start`."""

    def __init__(self) -> None:
        self.elements = ['<startEvent id="start"/>']

    def node(self, tag: str, name: str, content: str = "") -> str:
        self.elements.append(f'<{tag} id="{name}">{content}</{tag}>')
        return name

    def task(self, number: int) -> str:
        return self.node("serviceTask", f"task_{number}", JOB)

    def flow(self, source: str, target: str, condition: str = "") -> str:
        content = condition and f"<conditionExpression>={condition}</conditionExpression>"
        attributes = f'id="flow_{len(self.elements)}" sourceRef="{source}" targetRef="{target}"'
        self.elements.append(f"<sequenceFlow {attributes}>{content}</sequenceFlow>")
        return target

    def write(self, path: Path) -> Path:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(
            '<definitions xmlns="http://www.omg.org/spec/BPMN/20100524/MODEL" id="definitions"'
            ' targetNamespace="urn:benchmark"'
            ' xmlns:zeebe="http://camunda.org/schema/zeebe/1.0"><process id="p" isExecutable="true">\n'
            + "\n".join(self.elements)
            + "\n</process></definitions>\n"
        )
        return path


def chain(nodes: int) -> Model:
    """Tasks in a row."""
    model, last = Model(), "start"
    for number in range(nodes):
        last = model.flow(last, model.task(number))
    model.flow(last, model.node("endEvent", "end"))
    return model


def loops(nodes: int) -> Model:
    """Tasks in a row, each with a gateway that may repeat it."""
    model, last, condition = Model(), "start", ""
    for number in range(nodes // 2):
        task = model.flow(last, model.task(number), condition)
        last, condition = model.flow(task, model.node("exclusiveGateway", f"gateway_{number}")), "not(again)"
        model.flow(last, task, "again")
    model.flow(last, model.node("endEvent", "end"), condition)
    return model


def branches(nodes: int) -> Model:
    """Tasks side by side, between a fork and a join."""
    model = Model()
    fork = model.flow("start", model.node("parallelGateway", "fork"))
    join = model.node("parallelGateway", "join")
    for number in range(nodes):
        model.flow(model.flow(fork, model.task(number)), join)
    model.flow(join, model.node("endEvent", "end"))
    return model


def write_case(folder: Path, model: Model, steps: Iterable[Step]) -> Path:
    model.write(folder / "model.bpmn")
    (folder / "case.json").write_text(json.dumps({"version": 1, "steps": list(steps)}))
    return folder


def create(instance: str = "a", **fields: object) -> Step:
    return {"do": "create", "instance": instance, "process": "p", **fields}


def complete(task: int, **variables: object) -> Step:
    return {"do": "complete_job", "at": {"instance": "a", "element": f"task_{task}"}, "variables": variables}
