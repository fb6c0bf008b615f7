"""A BPMN engine."""

import math
from abc import abstractmethod
from typing import Required, TypedDict

from .adapter import Adapter, Rejected, Violation
from .protocol import Answers, Json


class Active(TypedDict, total=False):
    """A live element instance. A task that waits has a `job` or a `user_task`, with a `handle` in it."""

    element: Required[str]
    handle: Required[int]
    children: list["Active"]
    job: Json
    user_task: Json
    variables: Json
    version: int
    incidents: list[Json]
    awaits: list[Json]


class Instance(TypedDict):
    """A live process instance, under the label that `create` gave it."""

    label: str
    root: Active


class Observation(TypedDict, total=False):
    """The live instances, and the label and element of all that completed since the last observation."""

    instances: list[Instance]
    completed: list[tuple[str, str]]
    results: list[tuple[str, Json]]


class Handles(dict[str, int]):
    """Gives each of an engine's ids a number when it is first looked up, so that handles rise with age."""

    def __missing__(self, name: str) -> int:
        self[name] = len(self) + 1
        return self[name]


class _BudgetSpent(BaseException):
    """It is no `Exception`, so that it passes through an engine that catches those."""


class Engine(Adapter):
    """Its `hello` declares `features`. At each `run` the kit calls the four abstract methods in order."""

    _budget_left = math.inf

    @abstractmethod
    def set_clock(self, now_ms: int) -> None:
        """Moves the engine's clock."""

    @abstractmethod
    def execute(self, command: Json, files: dict[str, str]) -> list[Json] | None:
        """Takes one command, or raises `Rejected`. Only `activate_jobs` returns something: its jobs."""

    @abstractmethod
    def work(self) -> None:
        """Works until idle, due timers included."""

    @abstractmethod
    def observe(self) -> Observation:
        """Shows the live instances, and what has completed since the last call."""

    def leftover(self) -> Violation | None:
        """With `leftovers`: names what is still stored, now that all is deleted."""
        raise NotImplementedError("an adapter that declares `leftovers` needs the method `leftover`")

    def spend(self) -> None:
        """Call this for each of the engine's internal steps. It raises to stop one that never goes idle."""
        self._budget_left -= 1
        if self._budget_left < 0:
            raise _BudgetSpent

    def answers(self) -> Answers:
        return {**super().answers(), "run": self._run, "leftover": lambda _: {"violation": self.leftover()}}

    def _run(self, request: Json) -> Json:
        replies = []
        # A run with `steps` has no budget.
        self._budget_left = math.inf if "steps" in request else request["budget"]
        try:
            self.set_clock(request["now_ms"])
            for queued in request["commands"]:
                replies.append({"ticket": queued["ticket"], "reply": self._reply_to(queued)})
            self.work()
        except _BudgetSpent:
            return {"replies": replies, "observation": {}, "gave_up": True, "spent": request["budget"]}
        finally:
            self._budget_left = math.inf
        return {"replies": replies, "observation": self.observe(), "violation": self.audit()}

    def _reply_to(self, queued: Json) -> Json | str:
        try:
            jobs = self.execute(queued["command"], queued.get("files", {}))
        except Rejected as reason:
            return {"rejected": str(reason)}
        return "accepted" if jobs is None else {"jobs": jobs}
