"""Tests an aggregate of the library `eventsourcing` as it stands. It needs the kit's extra of that name."""

import copy
import inspect
import json
import typing
from collections.abc import Callable, Iterable, Mapping
from datetime import UTC, datetime
from typing import Any, Literal
from unittest import mock
from uuid import UUID

import pydantic
import time_machine
from eventsourcing.application import Application
from eventsourcing.persistence import StoredEvent
from pydantic.json_schema import GenerateJsonSchema

from .adapter import Rejected, Violation
from .log import MemoryLog, State
from .protocol import Json
from .system import System

CREATE = "create"


class AggregateSystem(System):
    """One aggregate in each case. Its constructor is the command `create`, and annotations give values."""

    log: MemoryLog

    def __init__(
        self,
        aggregate: type[Any],
        commands: Iterable[str],
        rejections: tuple[type[Exception], ...] = (),
        invariants: Mapping[str, Callable[[Any], bool]] | None = None,
        application: type[Any] = Application,
    ) -> None:
        """`commands` names methods, and `rejections` are the exceptions by which they refuse.

        Events are stored as `application` stores them, with its transcodings, but never in its database.
        """
        self._class = aggregate
        self._rejections = rejections
        self._invariants = invariants or {}
        self._mapper = application({"PERSISTENCE_MODULE": "eventsourcing.popo"}).mapper
        self._models = {name: _model(name, getattr(aggregate, name)) for name in commands}
        self._models[CREATE] = _model(CREATE, aggregate.__init__)
        self._clock = time_machine.travel(0, tick=False).start()
        # The library draws an aggregate's id at random, and a case must repeat.
        mock.patch("eventsourcing.domain.uuid4", lambda: UUID(int=1, version=4)).start()
        self.log = MemoryLog(lambda _: _Rebuilt(self._mapper))

    def hello(self, worker: int) -> Json:
        any_command: Any = typing.Union[*self._models.values()]
        return {
            "name": self._class.__name__,
            "commands": pydantic.TypeAdapter(any_command).json_schema(schema_generator=_Schemas),
            "offers": True,
            "audits": bool(self._invariants),
            "schedules": ["restart"],
            "hands_over": True,
        }

    def reset(self, settings: Json, now_ms: int) -> None:
        self._set_clock(now_ms)
        self._aggregate: Any = None
        self.log.clear()

    def submit(self, command: Json, now_ms: int) -> object:
        self._set_clock(now_ms)
        name = command["do"]
        if (self._aggregate is None) != (name == CREATE):
            raise Rejected("it exists" if name == CREATE else "it does not exist")
        try:
            arguments = dict(self._models[name].model_validate(command))
        except pydantic.ValidationError as error:
            raise Rejected("its values do not fit their types") from error
        del arguments["do"]
        # An application drops an aggregate whose command has raised, so such a command leaves no trace.
        changed = copy.deepcopy(self._aggregate)
        try:
            if name == CREATE:
                changed = self._class(**arguments)
            else:
                getattr(changed, name)(**arguments)
        except self._rejections as refusal:
            raise Rejected(type(refusal).__name__) from refusal
        self._aggregate = changed
        stored = [self._mapper.to_stored_event(event) for event in changed.collect_events()]
        self.log.append(json.dumps([_to_json(event) for event in stored]), _state(changed))
        return [event.topic for event in stored]

    def show(self, now_ms: int) -> State:
        self._set_clock(now_ms)
        return _state(self._aggregate)

    def offers(self) -> list[Json]:
        return [{"do": name} for name in self._models if (name == CREATE) == (self._aggregate is None)]

    def audit(self) -> Violation | None:
        for rule, holds in self._invariants.items():
            if self._aggregate is not None and not holds(self._aggregate):
                return {"rule": rule, "headline": f"the aggregate breaks: {rule}"}
        return None

    def save(self) -> str:
        return self.log.save()

    def resume(self, saved: str) -> None:
        rebuilt = _Rebuilt(self._mapper)
        for entry in self.log.load(saved)[1]:
            rebuilt.replay(entry)
        self._aggregate = rebuilt.aggregate

    def _set_clock(self, now_ms: int) -> None:
        self._clock.move_to(datetime.fromtimestamp(now_ms / 1000, UTC))


class _Rebuilt:
    """An aggregate that has only its stored events, as a repository gives it."""

    def __init__(self, mapper: Any) -> None:
        self._mapper = mapper
        self.aggregate: Any = None

    def replay(self, entry: str) -> None:
        for event in json.loads(entry):
            self.aggregate = self._mapper.to_domain_event(_from_json(event)).mutate(self.aggregate)

    def state(self) -> State:
        return _state(self.aggregate)


class _Schemas(GenerateJsonSchema):
    def decimal_schema(self, schema: Any) -> Json:
        """Pydantic also allows any text that fits a long pattern, which says nothing more."""
        return {"type": "number"}


def _model(name: str, method: Any) -> type[Any]:
    """A command's name and its method's parameters, as a model that gives a schema and reads values."""
    function = method.event_decorator.decorated_func if hasattr(method, "event_decorator") else method
    types = typing.get_type_hints(function, include_extras=True)
    fields: Json = {"do": (Literal[name], ...)}
    for parameter in list(inspect.signature(function).parameters.values())[1:]:
        if parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
            continue
        if parameter.name not in types:
            raise TypeError(f"{function.__qualname__} needs a type annotation on `{parameter.name}`")
        default = ... if parameter.default is parameter.empty else parameter.default
        fields[parameter.name] = (types[parameter.name], default)
    model: type[Any] = pydantic.create_model(name, **fields)
    return model


def _to_json(event: Any) -> list[object]:
    return [str(event.originator_id), event.originator_version, event.topic, event.state.decode("latin-1")]


def _from_json(event: list[Any]) -> Any:
    identity, version, topic, state = event
    return StoredEvent(identity, version, topic, state.encode("latin-1"))


def _state(aggregate: Any) -> State:
    if aggregate is None:
        return {}
    fields = {name: value for name, value in vars(aggregate).items() if name != "_pending_events"}
    return {type(aggregate).__name__: {"main": _plain(fields)}}


def _plain(value: Any) -> object:
    """JSON that is equal for equal values, in whichever process."""
    match value:
        case None | bool() | int() | str():
            return value
        case Mapping():
            return {str(key): _plain(item) for key, item in value.items()}
        case set() | frozenset():
            return sorted(map(_plain, value), key=lambda item: json.dumps(item, sort_keys=True))
        case list() | tuple():
            return [_plain(item) for item in value]
        # An object with no text of its own would show its address, or a set in any order.
        case _ if hasattr(value, "__dict__") and str(value) == repr(value):
            return _plain(vars(value))
        case _:
            return str(value)
