"""Puts a system that is written in Python behind twinrun's protocol."""

from .adapter import Adapter, Rejected, Violation
from .engine import Active, Engine, Handles, Instance, Observation
from .handlers import Event, Handlers, Send
from .log import Entry, EventLog, History, MemoryLog, Place, Replica, Snapshot, State, Stopped
from .protocol import Answers, Json, Served, Unsupported, serve
from .system import System

__all__ = [
    "Active",
    "Adapter",
    "Answers",
    "Engine",
    "Entry",
    "Event",
    "EventLog",
    "Handlers",
    "Handles",
    "History",
    "Instance",
    "Json",
    "MemoryLog",
    "Observation",
    "Place",
    "Rejected",
    "Replica",
    "Send",
    "Served",
    "Snapshot",
    "State",
    "Stopped",
    "System",
    "Unsupported",
    "Violation",
    "serve",
]
