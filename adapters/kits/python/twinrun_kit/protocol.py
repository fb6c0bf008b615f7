"""The loop over standard input and output, which every kind of adapter shares."""

import json
import os
import sys
import traceback
from collections import Counter
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, Protocol

VERSION = 1
SHOWN_FRAMES = 3

Json = dict[str, Any]
Answers = dict[str, Callable[[Json], Mapping[str, Any]]]
"""For the name of each request, the function that takes its body and gives the reply."""


class Unsupported(Exception):
    """The system does not have what this case needs. The case is counted, and never judged."""


class Served(Protocol):
    """Anything that answers requests."""

    def answers(self) -> Answers:
        """Its requests. This is called once."""


def serve(served: Served) -> None:
    """Answers requests until the input ends. Whatever else is printed goes to standard error."""
    # Moving the descriptor also catches what native code and child processes print.
    with os.fdopen(os.dup(1), "w", encoding="utf-8") as replies:
        os.dup2(2, 1)
        sys.stdout = sys.stderr
        answers = served.answers()
        for line in sys.stdin.buffer:
            ((name, body),) = json.loads(line).items()
            print(_reply_to(answers, name, body), file=replies, flush=True)


def _reply_to(answers: Answers, name: str, body: Json) -> str:
    try:
        if name not in answers:
            raise NotImplementedError(f"this adapter does not answer `{name}`")
        return json.dumps(answers[name](body), allow_nan=False)
    except Unsupported as reason:
        return json.dumps({"unsupported": str(reason)})
    except Exception as error:  # noqa: BLE001 - whatever the system throws fails the case
        return json.dumps(_describe(error))


def _describe(error: Exception) -> Json:
    """The kind tells one failure from another. A stack is stored with its case, so it names no folder."""
    frames = traceback.extract_tb(error.__traceback__)
    function = frames[-1].name
    if isinstance(error, RecursionError):
        # Where the stack runs out depends on how deep it was at first. The function that recurs does not.
        function = Counter(frame.name for frame in frames).most_common(1)[0][0]
    places = [f"  at {it.name} ({Path(it.filename).name}:{it.lineno})" for it in frames[-SHOWN_FRAMES:]]
    text = "\n".join([repr(error), *reversed(places)])
    return {"error": text, "kind": f"{type(error).__name__}-in-{function}"}
