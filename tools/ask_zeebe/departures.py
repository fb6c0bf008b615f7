"""The answers in which twinrun differs from Zeebe on purpose. docs/zeebe.md gives the reasons."""

import json
import re
from typing import Any

Json = dict[str, Any]
NEVER_MS = 253_402_300_800_000

HUGE = r'\*\* \(?(100|2020)|exp\((number: )?100|"P40D" /'
ODD_TEXTS = r"(to json|string)\(.*1\.50|date\((year: )?-|😀"

# The causes for which we refuse what BPMN forbids too, and Zeebe deploys.
NOT_BPMN = (
    r"cannot have an (incoming|outgoing) flow|cannot cross the border|of its own scope|is not an isForCompensation"
    r"|does not support <\w+EventDefinition> in <(startEvent|intermediateThrowEvent)>|only an end event can throw"
    r"|the start event of a process cannot wait|more than one (event definition|compensation handler)"
    r"|a compensation handler cannot have a boundary event"
)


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


def of_deployment(question: Json, ours: Json, theirs: Json) -> str | None:
    if "in current deployment, but not found" in theirs.get("refused", "") and "value" in ours:
        return "the file is sound, but needs another in its deployment"
    cause = ours.get("refused", "")
    throws_error = re.search(r"<intermediateThrowEvent(?:(?!</intermediateThrow).)*<errorEvent", question["bpmn"], re.DOTALL)
    if re.search(NOT_BPMN, cause) or "errorRef" in cause and throws_error:
        return "Zeebe deploys what BPMN forbids"
    if "is not valid FEEL" in cause and re.search(r"its (type|retries|errorCode|escalationCode) is", cause):
        return "Zeebe leaves a listener's or a code's FEEL unparsed"
    return None


def departure(question: Json, ours: Json, theirs: Json) -> str | None:
    if "crashed" in theirs:
        return "Zeebe throws an exception"
    if "feel" in question:
        return of_feel(question, ours, theirs)
    if "timer" in question:
        return of_timer(ours, theirs)
    return of_deployment(question, ours, theirs) if "bpmn" in question else None
