"""The answers in which twinrun differs from Zeebe on purpose. docs/zeebe.md gives the reasons."""

import json
import re
from typing import Any

Json = dict[str, Any]
NEVER_MS = 253_402_300_800_000

HUGE = r'\*\* \(?(100|2020)|exp\((number: )?100|"P40D" /'
ODD_TEXTS = r"(to json|string)\(.*1\.50|date\((year: )?-|😀"

# Zeebe's bugs at deployment, by the cause for which we refuse what it lets through. Each is named
# after its model in adapters/zeebe/invalid-models, and a test there shows the harm.
LET_THROUGH = {
    "forbidden-flow": r"cannot have (an|another) (incoming|outgoing) flow",
    "flow-leaves-subprocess": r"cannot cross the border",
    "boundary-in-other-scope": r"must be attached to an activity of its own scope",
    "wrong-compensation-handler": r"is not an isForCompensation|more than one compensation handler"
    r"|catches every compensation|a compensation handler cannot have a boundary event",
    "start-never-fires": r"the start event of a process cannot wait",
    "definition-ignored": r"does not support <\w+EventDefinition> in <(startEvent|intermediateThrowEvent)>"
    r"|only an end event can throw|more than one event definition",
    "nested-start-unchecked": r"start\S*: its (<signal> has no name|message has no correlation key)",
    "feel-not-parsed": r"its (type|retries|errorCode|escalationCode) is not valid FEEL",
}
THROWN_ERROR = r"<intermediateThrowEvent(?:(?!</intermediateThrow).)*<errorEvent"


def of_feel(question: Json, ours: Json, theirs: Json) -> str | None:
    if "refused" in ours or "refused" in theirs:
        is_let_through = question.get("is_damaged") and "refused" in ours
        return "Zeebe parses a damaged text" if is_let_through else None
    if question.get("is_damaged") and " ? " in question["feel"]:
        return "Zeebe gives null for some stray `?`"
    value = json.dumps(ours.get("value"))
    if re.search(r"\d\.\d+S", value):
        return "Zeebe drops a duration's fraction of a second"
    is_huge = re.search(r"\de\+\d", value) or re.search(HUGE, question["feel"])
    if is_huge and "value" in theirs:
        return "a number is too large for Zeebe's 64 bits or for our exponent"
    if re.search(ODD_TEXTS, question["feel"]) and "value" in ours and "value" in theirs:
        return "a number, a year or a character is written otherwise"
    return None


def of_timer(ours: Json, theirs: Json) -> str | None:
    if "value" not in ours or "value" not in theirs:
        return None
    if ours["value"][0] == NEVER_MS:
        return "Zeebe fires a cron expression at once if it has no slot"
    if [slot // 1000 * 1000 for slot in theirs["value"]] == ours["value"]:
        return "Zeebe keeps the clock's milliseconds in a cron expression for every second"
    if len(set(theirs["value"])) < len(theirs["value"]):
        return "Zeebe repeats one instant if an interval is not positive"
    return None


def of_deployment(question: Json, ours: Json) -> str | None:
    cause = ours.get("refused", "")
    if "errorRef" in cause and re.search(THROWN_ERROR, question["bpmn"], re.DOTALL):
        return "Zeebe's bug definition-ignored"
    return next((f"Zeebe's bug {name}" for name, pattern in LET_THROUGH.items() if re.search(pattern, cause)), None)


def departure(question: Json, ours: Json, theirs: Json) -> str | None:
    if "crashed" in theirs:
        return "Zeebe throws an exception"
    if "feel" in question:
        return of_feel(question, ours, theirs)
    if "timer" in question:
        return of_timer(ours, theirs)
    return of_deployment(question, ours) if "bpmn" in question else None
