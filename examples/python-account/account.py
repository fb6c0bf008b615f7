"""Bank accounts, event-sourced: a processor that decides, and an applier that changes the state."""

import json
from dataclasses import asdict, dataclass, field
from typing import Any

Json = dict[str, Any]


class NotAllowed(Exception):
    """The command is not allowed now."""


@dataclass
class Account:
    balance: int = 0
    changed_at_ms: int = 0
    receipts: list[str] = field(default_factory=list)


class Bank:
    def __init__(self, now_ms: int, has_bug: bool, snapshot: str | None = None) -> None:
        self.now_ms = now_ms
        self.has_bug = has_bug
        self.accounts = {name: Account(**row) for name, row in json.loads(snapshot or "{}").items()}

    def decide(self, command: Json) -> Json:
        """The event that a command leads to. It changes nothing."""
        account = self.accounts.get(command["account"])
        if (account is None) != (command["do"] == "open"):
            raise NotAllowed("the account exists" if account else "no such account")
        if account and command["do"] == "deposit" and command["receipt"] in account.receipts:
            raise NotAllowed("that receipt was booked already")
        if account and command["do"] == "withdraw" and command["amount"] > account.balance:
            raise NotAllowed("not enough money")
        kind = {"open": "opened", "deposit": "deposited", "withdraw": "withdrawn"}[command["do"]]
        return {"kind": kind, "at_ms": self.now_ms, **{k: v for k, v in command.items() if k != "do"}}

    def apply(self, event: Json) -> None:
        account = self.accounts.setdefault(event["account"], Account())
        account.changed_at_ms = event["at_ms"]
        if event["kind"] == "deposited":
            account.balance += event["amount"]
            account.receipts.append(event["receipt"])
        elif event["kind"] == "withdrawn":
            account.balance -= event["amount"]
            if self.has_bug:
                # The clock agrees with the event while it is processed, but not when it is replayed.
                account.changed_at_ms = self.now_ms

    def replay(self, entry: str) -> None:
        self.apply(json.loads(entry))

    def state(self) -> dict[str, Json]:
        return {"ACCOUNTS": {name: asdict(account) for name, account in self.accounts.items()}}

    def snapshot(self) -> str:
        return json.dumps(self.state()["ACCOUNTS"])
