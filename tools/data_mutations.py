"""Everyday mistakes in data, timers, calls and decisions, and rewrites that change nothing.

A misspelt name is planted only where the project uses that name somewhere else too. The only use of
a name can be respelt without any mistake in the files.
"""

import random
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import cast
from xml.dom.minidom import Attr, Document, Element, Text

KEYWORDS = {
    "true",
    "false",
    "null",
    "then",
    "else",
    "return",
    "some",
    "every",
    "satisfies",
    "between",
    "item",
}
STRING = re.compile(r'"(?:[^"\\]|\\.)*"')
VARIABLE = r"(?<![\w.])[A-Za-z_]\w{3,}\b(?!\s*[(:])(?! [a-z]+( [a-z]+)*\()"
FIELD = r"(?<=\w\.)[A-Za-z_]\w{3,}\b"
FUNCTION = r"(?<![\w.])[a-z]{4,}(?=\()"
WRITTEN = {"output": "target", "script": "resultVariable", "calledDecision": "resultVariable"}
BAD_DURATIONS = ['=duration("1H")', '="1 hour"', "=3600", "=PT1H", '=now() + duration("PT1H")']

Slot = Attr | Text
"""An attribute, or the text of an element."""


@dataclass
class Project:
    model: Document
    decisions: list[Document]
    text: str
    """All its files together, without diagrams."""
    chance: random.Random

    def uses(self, word: str) -> int:
        return len(re.findall(rf"(?<!\w){re.escape(word)}(?!\w)", self.text))


Edit = tuple[Slot, str] | Callable[[], object]
Mutation = Callable[[Project], Iterator[Edit]]


def named(documents: Document | Element | list[Document], *names: str) -> list[Element]:
    roots = documents if isinstance(documents, list) else [documents]
    return [it for root in roots for name in names for it in root.getElementsByTagNameNS("*", name)]


def attributes(document: Document, element: str, name: str) -> list[Attr]:
    return [found for it in named(document, element) if (found := it.getAttributeNode(name))]


def texts(elements: list[Element]) -> list[Text]:
    return [it.firstChild for it in elements if isinstance(it.firstChild, Text)]


def read(slot: Slot) -> str:
    return str(slot.value if isinstance(slot, Attr) else slot.data).strip()


def apply(edit: Edit) -> str:
    """Makes an edit, and describes it."""
    if callable(edit):
        edit()
        return ""
    slot, text = edit
    description = f"{' '.join(read(slot).split())[:70]} -> {' '.join(text.split())[:70]}"
    if isinstance(slot, Attr):
        slot.value = text
    else:
        slot.data = text
    return description


def serialized(document: Document) -> str:
    """minidom writes a line break in an attribute as it is, and a reader takes that for a space."""
    stand_in = "\ue000"
    for element in named(document, "*"):
        for name, value in element.attributes.items():
            element.setAttribute(name, value.replace("\n", stand_in))
    return document.toxml().replace(stand_in, "&#10;")


def expressions(model: Document) -> list[Slot]:
    places = [("input", "source"), ("output", "source"), ("script", "expression"), ("taskDefinition", "type")]
    places += [("subscription", "correlationKey"), ("loopCharacteristics", "inputCollection")]
    places += [("loopCharacteristics", "outputElement"), ("assignmentDefinition", "assignee")]
    slots: list[Slot] = [slot for element, name in places for slot in attributes(model, element, name)]
    slots += texts(named(model, "conditionExpression", "completionCondition", "timeDuration", "timeDate"))
    return [slot for slot in slots if read(slot).startswith("=")]


def slip(word: str, chance: random.Random) -> str:
    """The word with a letter lost, doubled, swapped, wrong or in the other case."""
    places = [at for at in range(1, len(word) - 1) if word[at].isalpha()] or [0]
    at = chance.choice(places)
    before, letter, after = word[:at], word[at], word[at + 1 :]
    slips = [before + after, before + 2 * letter + after, before + after[:1] + letter + after[1:]]
    slips += [before + chance.choice("aeiou") + after, before + letter.swapcase() + after]
    return chance.choice([it for it in slips if it != word])


def slips_in(project: Project, slots: list[Slot], pattern: str, least_uses: int = 2) -> Iterator[Edit]:
    for slot in slots:
        text = read(slot)
        searched = text if '"' in pattern else STRING.sub(lambda it: " " * len(it[0]), text)
        for word in re.finditer(pattern, searched):
            if word[0] not in KEYWORDS and project.uses(word[0]) >= least_uses:
                yield slot, text[: word.start()] + slip(word[0], project.chance) + text[word.end() :]


def misspelt_write(project: Project) -> Iterator[Edit]:
    places = [*WRITTEN.items(), ("loopCharacteristics", "inputElement")]
    slots: list[Slot] = [
        slot for element, name in places for slot in attributes(project.model, element, name)
    ]
    reads = " ".join(STRING.sub("", read(slot)) for slot in expressions(project.model))
    return slips_in(
        project, [it for it in slots if re.search(rf"\b{re.escape(read(it))}\b", reads)], VARIABLE
    )


def wrong_kind(project: Project) -> Iterator[Edit]:
    wraps = [
        (attributes(project.model, "loopCharacteristics", "inputCollection"), ["=count({})", "=string({})"]),
        (attributes(project.model, "subscription", "correlationKey"), ["={{id: {}}}", "=[{}]"]),
        (texts(named(project.model, "conditionExpression")), ["=string({})", '=if {} then "yes" else "no"']),
    ]
    for slots, forms in wraps:
        for slot in cast(list[Slot], slots):
            if read(slot).startswith("="):
                yield slot, project.chance.choice(forms).format(read(slot)[1:])


def bad_timer(project: Project) -> Iterator[Edit]:
    for slot in texts(named(project.model, "timeDuration")):
        yield slot, project.chance.choice(BAD_DURATIONS)


def timer_too_late(project: Project) -> Iterator[Edit]:
    """One of an activity's timers gets months in place of its unit."""
    events = [it for it in named(project.model, "boundaryEvent") if named(it, "timeDuration")]
    hosts = [event.getAttribute("attachedToRef") for event in events]
    for event, host in zip(events, hosts, strict=True):
        if hosts.count(host) > 1:
            yield from ((slot, "P14M") for slot in texts(named(event, "timeDuration")))


def misspelt_id(project: Project, element: str, name: str) -> Iterator[Edit]:
    for slot in attributes(project.model, element, name):
        if f'id="{read(slot)}"' in project.text:
            yield slot, slip(read(slot), project.chance)


def variables_not_passed(project: Project) -> Iterator[Edit]:
    for call in named(project.model, "calledElement"):
        if f'id="{call.getAttribute("processId")}"' in project.text:
            yield lambda call=call: call.setAttribute("propagateAllParentVariables", "false")  # type: ignore[misc]


def rule_removed(project: Project) -> Iterator[Edit]:
    for rule in named(project.decisions, "rule"):
        yield lambda rule=rule: rule.parentNode.removeChild(rule)  # type: ignore[misc]


def entries(project: Project, kind: str) -> list[Slot]:
    return [slot for entry in named(project.decisions, kind) for slot in texts(named(entry, "text"))]


def rewritten(project: Project) -> Iterator[Edit]:
    for slot in expressions(project.model):
        yield slot, f"=({read(slot)[1:]})"
    fixed: list[Slot] = [*attributes(project.model, "taskDefinition", "type")]
    fixed += [
        *attributes(project.model, "calledElement", "processId"),
        *texts(named(project.model, "timeDuration")),
    ]
    yield from ((slot, f'="{read(slot)}"') for slot in fixed if not read(slot).startswith("="))


LITERAL = r'(?<=")\w{4,}(?=")'
MUTATIONS: dict[str, Mutation] = {
    "variable misspelt where it is read": lambda it: slips_in(it, expressions(it.model), VARIABLE),
    "variable misspelt where it is written": misspelt_write,
    "field misspelt": lambda it: slips_in(it, expressions(it.model), FIELD),
    "function misspelt": lambda it: slips_in(it, expressions(it.model), FUNCTION, least_uses=1),
    "value misspelt in a condition": lambda it: slips_in(
        it, [*texts(named(it.model, "conditionExpression"))], LITERAL
    ),
    "value of the wrong kind": wrong_kind,
    "timer that is no duration": bad_timer,
    "timer that comes too late": timer_too_late,
    "called process misspelt": lambda it: misspelt_id(it, "calledElement", "processId"),
    "variables not passed to a call": variables_not_passed,
    "called decision misspelt": lambda it: misspelt_id(it, "calledDecision", "decisionId"),
    "rule removed": rule_removed,
    "rule widened": lambda it: (
        (slot, "-") for slot in entries(it, "inputEntry") if read(slot) not in {"", "-"}
    ),
    "table's input misspelt": lambda it: slips_in(it, entries(it, "inputExpression"), VARIABLE),
    "rewritten to mean the same": rewritten,
}
CHANGES_OF_LOGIC = {"rule removed", "rule widened"}
"""A table that gives another result after these may simply hold another business rule."""
