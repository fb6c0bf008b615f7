"""A system's log and its replica, for the checks of recovery."""

import json
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, NotRequired, Protocol, TypedDict

from .protocol import Answers, Json

State = dict[str, dict[str, Any]]
"""`{"FAMILY": {"key": value}}`, with any JSON as a value."""


class Stopped(Exception):
    """A replica refuses an entry."""


class Place(TypedDict):
    """The point just after the entry with this position. Partitions count from 0."""

    partition: int
    position: int


class Entry(TypedDict):
    """What is committed at once, with the processing system's state after it, or that state's digest."""

    position: int
    entry: str
    state: NotRequired[State]
    digest: NotRequired[int]
    is_from_earlier_release: NotRequired[bool]


class Snapshot(TypedDict):
    """A copy of a state. Recovery reads the entries after `tail_after`, which is its place by default."""

    place: Place
    content: str
    tail_after: NotRequired[int]
    is_from_earlier_release: NotRequired[bool]


class History(TypedDict):
    """Each partition's entries, the snapshots that were asked for, and the states of its own followers."""

    logs: list[list[Entry]]
    snapshots: NotRequired[list[Snapshot]]
    sightings: NotRequired[list[Json]]


class EventLog(ABC):
    """A log, and one replica at a time. The replica runs in another process than the one that wrote."""

    @abstractmethod
    def history(self) -> History:
        """What the system has committed since its reset."""

    @abstractmethod
    def start_replica(self, snapshot: Snapshot | None, partition: int, is_earlier_release: bool) -> None:
        """Drops the replica and starts another, which is empty without a snapshot."""

    @abstractmethod
    def replay(self, entry: str) -> None:
        """Hands the replica its next entry. Raises `Stopped` if it refuses."""

    @abstractmethod
    def replica_state(self) -> State:
        """The replica's state."""

    def replica_digest(self) -> int | None:
        """The digest of the replica's state, if the history gives digests. It is never negative."""
        return None

    def keep_whole_state(self, place: Place) -> None:
        """Asks for a whole state in place of a digest there, in the case that has just begun."""

    def replica_snapshot(self) -> Snapshot | None:
        """A snapshot of the replica, if the system has snapshots."""
        return None

    def reprocess(self, partition: int, entries: list[Entry]) -> list[str] | None:
        """The entries that a fresh system writes for the commands of these, if it can tell."""
        return None

    def describe(self, entry: str) -> list[str]:
        """An entry's records in words, one a line."""
        return [entry]

    def explain(self, entries: list[Entry], family: str, key: str) -> Json:
        """What a row that differs is about (`subject`), and what wrote it last (`writer`)."""
        return {}


class Replica(Protocol):
    """A system that only replays."""

    def replay(self, entry: str) -> None:
        """Applies an entry."""

    def state(self) -> State:
        """Its state."""


class MemoryLog(EventLog):
    """A log of one partition that the adapter keeps, for a system that hands out its events."""

    def __init__(self, new_replica: Callable[[str | None], Replica]) -> None:
        """`new_replica` makes a system from a snapshot's content, or an empty one from `None`."""
        self._new_replica = new_replica
        self.clear()

    def clear(self) -> None:
        """Forgets everything. Call it in `reset`."""
        self._entries: list[Entry] = []
        self._snapshots: list[Snapshot] = []

    def append(self, entry: str, state: State) -> None:
        """Adds an entry, with a copy of the processing system's state after it."""
        copy = json.loads(json.dumps(state))
        self._entries.append({"position": len(self._entries) + 1, "entry": entry, "state": copy})

    def add_snapshot(self, content: str) -> None:
        """Notes a snapshot that was taken after the last entry."""
        place = Place(partition=0, position=len(self._entries))
        self._snapshots.append({"place": place, "content": content})

    def save(self) -> str:
        """The whole log, for `load` in another process."""
        return json.dumps([self._entries, self._snapshots])

    def load(self, saved: str) -> tuple[str | None, list[str]]:
        """Takes over a saved log. Gives what recovery reads: the newest snapshot and the entries after it."""
        self._entries, self._snapshots = json.loads(saved)
        newest = self._snapshots[-1] if self._snapshots else None
        tail = self._entries[newest["place"]["position"] if newest else 0 :]
        return newest["content"] if newest else None, [it["entry"] for it in tail]

    def history(self) -> History:
        return {"logs": [self._entries], "snapshots": self._snapshots}

    def start_replica(self, snapshot: Snapshot | None, partition: int, is_earlier_release: bool) -> None:
        self._replica = self._new_replica(snapshot["content"] if snapshot else None)

    def replay(self, entry: str) -> None:
        self._replica.replay(entry)

    def replica_state(self) -> State:
        return self._replica.state()


def answers_of(log: EventLog) -> Answers:
    """The requests about a log."""

    def start_replica(request: Json) -> Json:
        log.start_replica(request["snapshot"], request["partition"], request["is_earlier_release"])
        return {"digest": log.replica_digest()}

    def replay(request: Json) -> Json:
        try:
            log.replay(request["entry"])
        except Stopped as reason:
            return {"stopped": str(reason)}
        return {"digest": log.replica_digest()}

    def replay_all(request: Json) -> Json:
        for index, offered in enumerate(request["entries"]):
            replayed = replay(offered)
            if "stopped" in replayed or ("digest" in offered and offered["digest"] != replayed["digest"]):
                divergence = {"index": index, "stopped": replayed.get("stopped")}
                return {"parting": divergence, "digest": log.replica_digest()}
        return {"digest": log.replica_digest()}

    def keep_whole_state(request: Json) -> Json:
        log.keep_whole_state(Place(partition=request["partition"], position=request["position"]))
        return {}

    return {
        "history": lambda _: log.history(),
        "start_replica": start_replica,
        "replay": replay,
        "replay_all": replay_all,
        "replica_state": lambda _: {"state": log.replica_state()},
        "replica_snapshot": lambda _: {"snapshot": log.replica_snapshot()},
        "keep_whole_state": keep_whole_state,
        "reprocess": lambda it: {"entries": log.reprocess(it["partition"], it["entries"])},
        "describe": lambda it: {"lines": log.describe(it["entry"])},
        "explain": lambda it: log.explain(it["entries"], it["family"], it["key"]),
    }
