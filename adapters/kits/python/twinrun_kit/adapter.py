"""What BPMN engines and other systems have in common: `hello`, `reset`, restarts and a log."""

from abc import ABC, abstractmethod
from typing import NotRequired, TypedDict

from .log import EventLog, answers_of
from .protocol import VERSION, Answers, Json


class Rejected(Exception):
    """The system refuses a command. A BPMN engine gives a type, such as `NOT_FOUND`; others any text."""


class Violation(TypedDict):
    """A broken invariant. Its rule is part of a failure's signature, so it holds no data."""

    rule: str
    headline: str
    details: NotRequired[list[str]]


class Adapter(ABC):
    """A system under test. Subclass `Engine` or `System`. An exception fails the case."""

    log: EventLog | None = None
    """Its log, if it keeps one. Set it before `serve` and keep the same object; the kit declares it."""

    @abstractmethod
    def hello(self, worker: int) -> Json:
        """Gives its `name` and what else it declares. `worker` is this process's own number."""

    @abstractmethod
    def reset(self, settings: Json, now_ms: int) -> None:
        """Forgets everything, before a case."""

    def schedule(self, choice: Json) -> bool:
        """Carries out a scheduling choice, such as a snapshot, and says whether it could."""
        return False

    def save(self) -> str:
        """With `hands_over`: all that another process needs to carry on."""
        raise NotImplementedError("an adapter that declares `hands_over` needs the method `save`")

    def resume(self, saved: str) -> None:
        """With `hands_over`: carries on from `save`. The kit calls `reset` first."""
        raise NotImplementedError("an adapter that declares `hands_over` needs the method `resume`")

    def recover(self, settings: Json, now_ms: int) -> None:
        """With `survives_kill`: carries on from its own storage, in a new process."""
        raise NotImplementedError("an adapter that declares `survives_kill` needs the method `recover`")

    def audit(self) -> Violation | None:
        """With `audits`: names an invariant of its own that is broken now."""
        return None

    def answers(self) -> Answers:
        """The requests that it answers. Extend this to answer more."""
        return {
            "hello": self._hello,
            "reset": self._reset,
            "resume": self._resume,
            "save": lambda _: {"saved": self.save()},
            "schedule": lambda choice: {"done": self.schedule(choice)},
            **({} if self.log is None else answers_of(self.log)),
        }

    def _hello(self, request: Json) -> Json:
        has_log = self.log is not None
        return {"version": VERSION, "log": has_log, "replays_all": has_log, **self.hello(request["worker"])}

    def _reset(self, request: Json) -> Json:
        self.reset(request["settings"], request["now_ms"])
        return {}

    def _resume(self, request: Json) -> Json:
        if "saved" in request:
            self._reset(request)
            self.resume(request["saved"])
        else:
            self.recover(request["settings"], request["now_ms"])
        return {}
