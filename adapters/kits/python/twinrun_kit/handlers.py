"""A read model's handlers, for `twinrun projection check`."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from queue import SimpleQueue
from threading import Thread

from .protocol import VERSION, Answers, Json

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)

Send = Callable[[str, str, Json], None]
"""Takes the type, the stream and the payload of an event that a sweeper sends."""


@dataclass(frozen=True)
class Event:
    """An event of the log."""

    type: str
    stream: str
    position: int
    time: datetime
    payload: Json


class Handlers(ABC):
    """Handles events on the database that `DATABASE_URL` names."""

    _now_ms = 0
    _has_read_clock = False

    @abstractmethod
    def handle(self, event: Event) -> None:
        """Handles an event and commits. Returning acknowledges it, and raising has it delivered again."""

    def reset(self, node: str) -> None:
        """Forgets all that is kept in memory but the pool, as a process does that starts anew."""

    def sweep(self, send: Send) -> None:
        """Runs the sweeper once, on a thread of its own."""
        raise NotImplementedError("these handlers have no `sweep`")

    def now(self) -> datetime:
        """The time on the check's clock. Give this function to code that reads a clock."""
        self._has_read_clock = True
        return EPOCH + timedelta(milliseconds=self._now_ms)

    def answers(self) -> Answers:
        """Its requests, for `serve`."""
        # A sweep reports each event that it sends, then its end, and waits in between.
        reports: SimpleQueue[Json | BaseException] = SimpleQueue()
        go_on: SimpleQueue[None] = SimpleQueue()

        def run(body: Json, work: Callable[[], None]) -> Json:
            self._now_ms, self._has_read_clock = body["now_ms"], False
            work()
            return {"has_read_clock": self._has_read_clock}

        def send(event_type: str, stream: str, payload: Json) -> None:
            reports.put({"sends": {"type": event_type, "stream": stream, "payload": payload}})
            go_on.get()

        def sweep(body: Json) -> None:
            try:
                reports.put(run(body, lambda: self.sweep(send)))
            except BaseException as error:  # noqa: BLE001 - it is raised again in the request's thread
                reports.put(error)

        def next_report() -> Json:
            report = reports.get()
            if isinstance(report, BaseException):
                raise report
            return report

        def resume(_: Json) -> Json:
            go_on.put(None)
            return next_report()

        def begin(body: Json) -> Json:
            Thread(target=sweep, args=[body], daemon=True).start()
            return next_report()

        return {
            "hello": lambda _: {"version": VERSION},
            "reset": lambda body: run(body, lambda: self.reset(body["node"])),
            "handle": lambda body: run(body, lambda: self.handle(_event_of(body["event"]))),
            "sweep": begin,
            "go_on": resume,
        }


def _event_of(event: Json) -> Event:
    time = EPOCH + timedelta(milliseconds=event["timestamp_ms"])
    return Event(event["type"], event["stream"], event["position"], time, event["payload"])
