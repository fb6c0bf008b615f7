"""An event-sourced system with commands of its own."""

from abc import abstractmethod

from .adapter import Adapter, Rejected
from .log import State
from .protocol import Answers, Json


class System(Adapter):
    """Its `hello` declares `commands`, as a JSON Schema."""

    @abstractmethod
    def submit(self, command: Json, now_ms: int) -> object:
        """Sets the clock and processes the command. Returns any JSON as the result, or raises `Rejected`."""

    @abstractmethod
    def show(self, now_ms: int) -> State:
        """Sets the clock, does what is due, and gives the state."""

    def offers(self) -> list[Json]:
        """With `offers`: the commands that make sense now. twinrun fills in the fields that one lacks."""
        return []

    def answers(self) -> Answers:
        return {**super().answers(), "submit": self._submit, "show": self._show}

    def _submit(self, request: Json) -> Json:
        try:
            return {"accepted": self.submit(request["command"], request["now_ms"])}
        except Rejected as reason:
            return {"rejected": str(reason)}

    def _show(self, request: Json) -> Json:
        return {"state": self.show(request["now_ms"]), "offers": self.offers(), "violation": self.audit()}
