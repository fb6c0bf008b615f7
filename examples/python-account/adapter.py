"""Puts the bank behind twinrun's protocol (docs/protocol.md). `--bug` switches its replay bug on.

twinrun run --engine 'python3 examples/python-account/adapter.py --bug'
"""

import json
import sys
from pathlib import Path

# This runs the example straight from a clone. Your own adapter installs the kit with pip.
sys.path.append(str(Path(__file__).parents[2] / "adapters/kits/python"))

from account import Bank, NotAllowed
from twinrun_kit import Json, MemoryLog, Rejected, State, System, Violation, serve

HAS_BUG = "--bug" in sys.argv
TEXT = {"type": "string"}
AMOUNT = {"type": "integer", "minimum": 1, "maximum": 1000}


def schema_of(name: str, **fields: object) -> Json:
    properties = {"do": {"const": name}, "account": TEXT, **fields}
    return {"type": "object", "properties": properties, "required": list(properties)}


HELLO = {
    "name": "python-account",
    "commands": {
        "oneOf": [
            schema_of("open"),
            schema_of("deposit", amount=AMOUNT, receipt=TEXT),
            schema_of("withdraw", amount=AMOUNT),
        ]
    },
    "offers": True,
    "repeatable": ["deposit"],
    "schedules": ["snapshot", "restart"],
    "hands_over": True,
    "audits": True,
}


class BankAdapter(System):
    log: MemoryLog

    def __init__(self) -> None:
        self.log = MemoryLog(self.restore)

    def restore(self, snapshot: str | None) -> Bank:
        return Bank(self.bank.now_ms, HAS_BUG, snapshot)

    def hello(self, worker: int) -> Json:
        return HELLO

    def reset(self, settings: Json, now_ms: int) -> None:
        self.bank: Bank = Bank(now_ms, HAS_BUG)
        self.log.clear()

    def submit(self, command: Json, now_ms: int) -> object:
        self.bank.now_ms = now_ms
        try:
            event = self.bank.decide(command)
        except NotAllowed as reason:
            raise Rejected(reason) from reason
        self.bank.apply(event)
        self.log.append(json.dumps(event), self.bank.state())
        return event["kind"]

    def show(self, now_ms: int) -> State:
        return self.bank.state()

    def offers(self) -> list[Json]:
        names = self.bank.accounts
        offers = [{"do": do, "account": name} for name in names for do in ("deposit", "withdraw")]
        return offers or [{"do": "open"}]

    def audit(self) -> Violation | None:
        if any(account.balance < 0 for account in self.bank.accounts.values()):
            return {"rule": "no-debt", "headline": "an account is overdrawn"}
        return None

    def schedule(self, choice: Json) -> bool:
        """It is always a snapshot, since a restart is `save` and `resume`."""
        self.log.add_snapshot(self.bank.snapshot())
        return True

    def save(self) -> str:
        return self.log.save()

    def resume(self, saved: str) -> None:
        """Recovers as a real system would: from the newest snapshot, and the log after it."""
        snapshot, tail = self.log.load(saved)
        self.bank = self.restore(snapshot)
        for entry in tail:
            self.bank.replay(entry)


if __name__ == "__main__":
    serve(BankAdapter())
