"""A second opinion on a BPMN file, which shares no code with twinrun.

Each scope is searched alone and without data: a gateway takes any flow, and any event can happen.
A flow holds a few tokens and drops the rest, so growth is a defect only if it cannot end.
"""

from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations
from xml.etree.ElementTree import Element

BPMN = "{http://www.omg.org/spec/BPMN/20100524/MODEL}"
SCOPES = {"process", "subProcess", "transaction"}
MAX_TOKENS_ON_A_FLOW = 3
MAX_MARKINGS = 50_000

Marking = tuple[str, ...]
Defect = tuple[str, str]
"""A kind of defect, and the id of an element that shows it."""


class TooLargeError(Exception):
    """A scope has more markings than the search may visit."""


def tag(element: Element) -> str:
    return element.tag.removeprefix(BPMN)


def is_node(element: Element) -> bool:
    name = tag(element)
    return name.endswith(("Task", "Event", "Gateway", "ubProcess")) or name in {
        "task",
        "callActivity",
        "transaction",
    }


def definition(event: Element, kind: str) -> Element | None:
    return event.find(f"{BPMN}{kind}EventDefinition")


class Net:
    """The nodes and flows directly in one scope. A token lies on a flow, or before a start event."""

    def __init__(self, scope: Element) -> None:
        self.nodes = {node.attrib["id"]: node for node in scope if is_node(node)}
        self.target: dict[str, str] = {name: name for name in self.nodes}
        self.incoming: dict[str, list[str]] = defaultdict(list)
        self.outgoing: dict[str, list[str]] = defaultdict(list)
        self.boundaries: dict[str, list[str]] = defaultdict(list)
        for flow in scope.findall(f"{BPMN}sequenceFlow"):
            self.connect(flow.attrib["id"], flow.attrib["sourceRef"], flow.attrib["targetRef"])
        links = [(name, tag(node), definition(node, "link")) for name, node in self.nodes.items()]
        catches = {it.get("name"): name for name, kind, it in links if it is not None and "Catch" in kind}
        for name, kind, link in links:
            if link is not None and "Throw" in kind and link.get("name") in catches:
                self.connect(f"{name} link", name, catches[link.get("name")])
        for name, node in self.nodes.items():
            if tag(node) == "boundaryEvent":
                self.boundaries[node.attrib["attachedToRef"].rpartition(":")[2]].append(name)

    def connect(self, flow: str, source: str, target: str) -> None:
        self.target[flow] = target
        self.outgoing[source].append(flow)
        self.incoming[target].append(flow)

    def downstream(self, token: str, join: str) -> set[str]:
        """The flows that a token can reach without passing a join."""
        reached, pending = set[str](), [token]
        while pending:
            flow = pending.pop()
            if flow not in reached and (node := self.target[flow]) != join:
                pending += [out for source in [node, *self.boundaries[node]] for out in self.outgoing[source]]
            reached.add(flow)
        return reached

    def inputs(self, token: str, marking: Marking) -> list[str] | None:
        """The tokens that the node after this one uses, if it can fire."""
        node = self.target[token]
        kind, incoming = tag(self.nodes[node]), self.incoming[node]
        filled = [flow for flow in incoming if flow in marking]
        empty = set(incoming) - set(filled)
        if kind == "parallelGateway":
            return None if empty else filled
        if kind == "inclusiveGateway":
            return None if any(empty & self.downstream(other, node) for other in marking) else filled
        return [token]

    def outputs(self, node: str) -> Iterator[tuple[str, list[str]]]:
        """Each way to leave a node: the node or boundary event passed, and the flows taken."""
        kind, flows = tag(self.nodes[node]), self.outgoing[node]
        if flows and kind in {"exclusiveGateway", "eventBasedGateway"}:
            yield from ((node, [flow]) for flow in flows)
        elif flows and kind == "inclusiveGateway":
            sizes = range(1, len(flows) + 1)
            yield from ((node, list(some)) for size in sizes for some in combinations(flows, size))
        else:
            yield node, flows
        for event in self.boundaries[node]:
            compensates = definition(self.nodes[event], "compensate") is not None
            interrupts = self.nodes[event].get("cancelActivity") != "false" and not compensates
            yield event, self.outgoing[event] + ([] if interrupts else flows)

    def steps(self, marking: Marking) -> Iterator[tuple[str, Marking]]:
        for token in sorted(set(marking)):
            used = self.inputs(token, marking)
            for node, flows in self.outputs(self.target[token]) if used else []:
                rest = list(marking)
                for flow in used or []:
                    rest.remove(flow)
                is_end = tag(self.nodes[node]) == "endEvent"
                stops = (definition(self.nodes[node], kind) for kind in ("terminate", "error"))
                ends_all = is_end and any(stop is not None for stop in stops)
                added = [flow for flow in flows if rest.count(flow) < MAX_TOKENS_ON_A_FLOW]
                yield node, () if ends_all else tuple(sorted(rest + added))

    def defects(self) -> set[Defect]:
        starts = [name for name, node in self.nodes.items() if tag(node) == "startEvent"]
        pending: list[Marking] = [(start,) for start in starts]
        seen, fired, found = set(pending), set[str](), set[Defect]()
        earlier: dict[Marking, list[Marking]] = defaultdict(list)
        ends: list[Marking] = []
        while pending:
            if len(seen) > MAX_MARKINGS:
                raise TooLargeError
            marking = pending.pop()
            steps = list(self.steps(marking))
            if not steps:
                ends.append(marking)
                found |= {("stuck", self.target[token]) for token in marking}
            for node, later in steps:
                fired.add(node)
                earlier[later].append(marking)
                if later not in seen:
                    seen.add(later)
                    pending.append(later)
        if any(marking.count(flow) == MAX_TOKENS_ON_A_FLOW for marking in seen for flow in marking):
            found.clear()  # A join may have lacked only a token that was dropped.
        while ends:
            if (marking := ends.pop()) in seen:
                seen.remove(marking)
                ends += earlier[marking]
        found |= {("no way out", self.target[token]) for marking in seen for token in marking}
        for name, element in self.nodes.items():
            needs_no_flow = "true" in (element.get("triggeredByEvent"), element.get("isForCompensation"))
            if starts and name not in fired and not needs_no_flow:
                found.add(("unreachable", name))
        return found


def uncaught_errors(root: Element) -> set[Defect]:
    """The error end events that no boundary event or event subprocess around them catches."""
    codes = {error.get("id"): error.get("errorCode") for error in root.findall(f"{BPMN}error")}
    parents = {child: parent for parent in root.iter() for child in parent}

    def catchers(scope: Element) -> Iterator[Element]:
        yield from (it for it in parents[scope] if it.get("attachedToRef") == scope.get("id"))
        yield from scope.findall(f"*[@triggeredByEvent='true']/{BPMN}startEvent")
        if tag(scope) != "process":
            yield from catchers(parents[scope])

    found = set[Defect]()
    for end in root.iter(f"{BPMN}endEvent"):
        if (thrown := definition(end, "error")) is not None:
            caught = [definition(event, "error") for event in catchers(parents[end])]
            caught_codes = {codes.get(it.get("errorRef")) for it in caught if it is not None}
            if not caught_codes & {None, codes.get(thrown.get("errorRef"))}:
                found.add(("uncaught", end.attrib["id"]))
    return found


def defects(root: Element) -> set[Defect]:
    """What is wrong with a file, data aside."""
    scopes = [scope for scope in root.iter() if tag(scope) in SCOPES]
    return uncaught_errors(root).union(*(Net(scope).defects() for scope in scopes))
