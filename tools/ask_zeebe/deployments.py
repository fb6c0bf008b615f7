"""Changes valid models at random, as a modeler, an editor or a bad merge might."""

import contextlib
import copy
from collections.abc import Callable
from random import Random
from typing import Any
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from fragments import ATTRIBUTES, DEFINITIONS, EXTENSIONS, MARKERS, NODES, TEXTS

BPMN = "http://www.omg.org/spec/BPMN/20100524/MODEL"
ZEEBE = "http://camunda.org/schema/zeebe/1.0"
TYPE = "{http://www.w3.org/2001/XMLSchema-instance}type"
ElementTree.register_namespace("", BPMN)
ElementTree.register_namespace("zeebe", ZEEBE)


def is_for_camunda_8(text: str) -> bool:
    try:
        root = ElementTree.fromstring(text)
    except ElementTree.ParseError:
        return ZEEBE in text
    return "Camunda Cloud" in root.attrib.values() or root.find(f".//{{{ZEEBE}}}*") is not None


def name_of(element: Element) -> str:
    """Zeebe's marker has the name of BPMN's user task, and must not be taken for one."""
    return element.tag.replace(f"{{{ZEEBE}}}userTask", "zeebe:userTask").rpartition("}")[2]


def is_node(element: Element) -> bool:
    return element.tag.startswith(f"{{{BPMN}}}") and name_of(element) in NODES


class Model:
    """A model, and the changes that can be made to it. Each change says what it did."""

    def __init__(self, random: Random, text: str) -> None:
        self.random = random
        self.root = ElementTree.fromstring(text)
        self.root.set("{http://camunda.org/schema/modeler/1.0}executionPlatform", "Camunda Cloud")
        # The file is written without its prefixes, so a type cannot keep one.
        for typed in self.root.findall(f".//*[@{TYPE}]"):
            typed.set(TYPE, typed.attrib[TYPE].rpartition(":")[2])
        self.root[:] = [child for child in self.root if name_of(child) != "BPMNDiagram"]

    def pick(self, suits: Callable[[Element], bool] = lambda _: True) -> tuple[Element, Element]:
        """A parent and its child. Each kind of element is as likely as any other."""
        pairs = [(parent, it) for parent in self.root.iter() for it in parent if suits(it)]
        pairs = [pair for pair in pairs if name_of(pair[1]) not in ("incoming", "outgoing")]
        kind = self.random.choice(sorted({it.tag for _, it in pairs}))
        return self.random.choice([pair for pair in pairs if pair[1].tag == kind])

    def fragment(self, choices: str) -> Element:
        text = self.random.choice(choices.strip().split("\n")).replace("ID", f"n{self.random.getrandbits(24)}")
        for kind in ("message", "signal", "error", "escalation"):
            ids = [it.get("id", "") for it in self.root if name_of(it) == kind]
            text = text.replace(f"'{kind}?'", f"'{self.random.choice(ids or ['none'])}'")
        text = text.replace("TEXT", self.random.choice(TEXTS).replace('"', "&quot;").replace("<", "&lt;"))
        return ElementTree.fromstring(f"<a xmlns='{BPMN}' xmlns:z='{ZEEBE}'>{text}</a>")[0]

    def delete(self) -> str:
        parent, element = self.pick()
        parent.remove(element)
        if self.random.random() < 0.8:
            ends = ("sourceRef", "targetRef", "attachedToRef")
            parent[:] = [it for it in parent if all(it.get(end, "") != element.get("id") for end in ends)]
        return f"delete {name_of(element)}"

    def duplicate(self) -> str:
        parent, element = self.pick()
        twin = copy.deepcopy(element)
        inner_ids = {it.attrib["id"] for it in twin.iter() if "id" in it.attrib}
        if self.random.random() < 0.9:
            for it in twin.iter():
                references = [key for key in it.attrib if key in ("id", "default") or key.endswith("Ref")]
                it.attrib.update({key: it.attrib[key] + "_2" for key in references if it.get(key) in inner_ids})
        parent.insert(list(parent).index(element), twin)
        return f"duplicate {name_of(element)}"

    def drop_attribute(self) -> str:
        _, element = self.pick(lambda it: bool(it.attrib))
        key = self.random.choice(list(element.attrib))
        del element.attrib[key]
        return f"drop {name_of(element)}.{key}"

    def change_attribute(self) -> str:
        _, element = self.pick(lambda it: bool(it.attrib))
        key = self.random.choice(list(element.attrib))
        others = [it.attrib[key] for it in self.root.iter() if key in it.attrib]
        element.set(key, self.random.choice(self.random.choice([TEXTS, others])))
        return f"set {name_of(element)}.{key} to {element.get(key)!r}"

    def add_attribute(self) -> str:
        kinds, key, values = self.random.choice(ATTRIBUTES)
        _, element = self.pick(lambda it: name_of(it) in kinds.split())
        ids = [it.attrib["id"] for it in self.root.iter() if name_of(it) in values.split() and "id" in it.attrib]
        element.set(key, self.random.choice(ids or values.split()))
        return f"add {name_of(element)}.{key} as {element.get(key)!r}"

    def change_text(self) -> str:
        _, element = self.pick(lambda it: bool(it.text and it.text.strip()))
        element.text = self.random.choice(TEXTS)
        return f"write {element.text!r} in {name_of(element)}"

    def change_kind(self) -> str:
        _, element = self.pick(is_node)
        old = name_of(element)
        related = [kind for kind in NODES if kind[-3:] == old[-3:]]
        element.tag = f"{{{BPMN}}}{self.random.choice(self.random.choice([NODES, related, related]))}"
        return f"make {old} a {name_of(element)}"

    def change_definition(self) -> str:
        _, event = self.pick(lambda it: name_of(it).endswith("Event"))
        if self.random.random() < 0.9:
            event[:] = [it for it in event if not name_of(it).endswith("EventDefinition")]
        event.append(self.fragment(DEFINITIONS))
        return f"give {name_of(event)} a {name_of(event[-1])}"

    def add_extension(self) -> str:
        kinds = self.random.choice(list(EXTENSIONS))
        is_anywhere = self.random.random() < 0.15
        _, owner = self.pick(lambda it: is_node(it) if is_anywhere else name_of(it) in kinds.split())
        if owner.find(f"{{{BPMN}}}extensionElements") is None:
            owner.insert(0, Element(f"{{{BPMN}}}extensionElements"))
        holder, extension = owner.findall(f"{{{BPMN}}}extensionElements")[0], self.fragment(EXTENSIONS[kinds])
        if self.random.random() < 0.9:
            holder[:] = [it for it in holder if it.tag != extension.tag]
        holder.append(extension)
        return f"give {name_of(owner)} {name_of(extension)} {[it.attrib for it in extension.iter()]}"

    def add_child(self) -> str:
        kinds = self.random.choice(list(MARKERS))
        _, owner = self.pick(lambda it: name_of(it) in kinds.split())
        owner.append(self.fragment(MARKERS[kinds]))
        return f"give {name_of(owner)} a {name_of(owner[-1])} {owner[-1].text or ''}"

    def add_flow(self) -> str:
        scope, source = self.pick(is_node)
        target = self.random.choice([it for it in self.random.choice([scope] * 9 + [self.root.iter()]) if is_node(it)])
        flow = self.fragment("<sequenceFlow id='ID'/>")
        flow.attrib.update(sourceRef=source.get("id", ""), targetRef=target.get("id", ""))
        scope.insert(list(scope).index(source), flow)
        return f"connect {name_of(source)} to {name_of(target)}"

    def move(self) -> str:
        parent, element = self.pick()
        parent.remove(element)
        if is_node(element):
            parent, _ = self.pick(is_node)
        parent.insert(self.random.randint(0, len(parent)), element)
        return f"move {name_of(element)} in {name_of(parent)}"

    def list_flows(self, is_listed: bool) -> None:
        """A modeler lists each node's flows in the node, and Zeebe's rules read those lists."""
        flows = [it for it in self.root.iter(f"{{{BPMN}}}sequenceFlow") if "id" in it.attrib]
        for node in list(filter(is_node, self.root.iter())):
            node[:] = [it for it in node if name_of(it) not in ("incoming", "outgoing")]
            place = int(len(node) > 0 and name_of(node[0]) == "extensionElements")
            for tag, end in [("outgoing", "sourceRef"), ("incoming", "targetRef")] * is_listed:
                for flow in [it for it in flows if it.get(end) == node.get("id")]:
                    node.insert(place, Element(f"{{{BPMN}}}{tag}"))
                    node[place].text = flow.get("id")


CHANGES = [
    *[Model.delete, Model.duplicate, Model.drop_attribute, Model.add_attribute, Model.change_text, Model.move],
    *[Model.change_kind, Model.change_definition, Model.add_child, Model.add_flow],
    *[Model.change_attribute, Model.add_extension] * 2,
]


def question(random: Random, text: str) -> dict[str, Any]:
    model, done = Model(random, text), list[str]()
    count = random.choices([0, 1, 2], [1, 16, 3])[0]
    for change in random.choices(CHANGES, k=20):
        # A model may have nothing that a change applies to.
        with contextlib.suppress(IndexError):
            if len(done) < count:
                done.append(change(model))
    is_listed = random.random() < 0.95
    model.list_flows(is_listed)
    name = "; ".join(done + ([] if is_listed else ["list no flows"])) or "unchanged"
    return {"bpmn": ElementTree.tostring(model.root, encoding="unicode"), "name": name}
