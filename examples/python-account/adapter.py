"""Puts the bank behind twinrun's protocol (docs/protocol.md). `--bug` switches its replay bug on.

twinrun run --engine 'python3 examples/python-account/adapter.py --bug'
"""

import json
import sys
from collections.abc import Callable

from account import Bank, Json, Rejected

HAS_BUG = "--bug" in sys.argv
TEXT = {"type": "string"}
AMOUNT = {"type": "integer", "minimum": 1, "maximum": 1000}


def schema_of(name: str, **fields: object) -> Json:
    properties = {"do": {"const": name}, "account": TEXT, **fields}
    return {"type": "object", "properties": properties, "required": list(properties)}


HELLO = {
    "version": 1,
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
    "log": True,
    "audits": True,
}


def state_of(bank: Bank) -> Json:
    return {"ACCOUNTS": bank.rows()}


class Adapter:
    """Has one method for each request."""

    def hello(self, _: Json) -> Json:
        return HELLO

    def reset(self, request: Json) -> Json:
        self.bank = Bank(request["now_ms"], HAS_BUG)
        self.log: list[Json] = []
        self.snapshots: list[Json] = []
        return {}

    def submit(self, request: Json) -> Json:
        self.bank.now_ms = request["now_ms"]
        try:
            event = self.bank.decide(request["command"])
        except Rejected as reason:
            return {"rejected": str(reason)}
        self.bank.apply(event)
        position = len(self.log) + 1
        self.log.append({"position": position, "entry": json.dumps(event), "state": state_of(self.bank)})
        return {"accepted": event["kind"]}

    def show(self, _: Json) -> Json:
        accounts = self.bank.accounts
        # twinrun fills in the fields that an offer leaves out.
        offers = [{"do": do, "account": name} for name in accounts for do in ("deposit", "withdraw")]
        reply: Json = {"state": state_of(self.bank), "offers": offers or [{"do": "open"}]}
        if any(account.balance < 0 for account in accounts.values()):
            reply["violation"] = {"rule": "no-debt", "headline": "an account is overdrawn"}
        return reply

    def schedule(self, _: Json) -> Json:
        """It is always a snapshot, since a restart is `save` and `resume`."""
        place = {"partition": 0, "position": len(self.log)}
        self.snapshots.append({"place": place, "content": json.dumps(self.bank.rows())})
        return {"done": True}

    def save(self, _: Json) -> Json:
        return {"saved": json.dumps([self.log, self.snapshots])}

    def resume(self, request: Json) -> Json:
        """Recovers as a real system would: from the newest snapshot, and the log after it."""
        self.log, self.snapshots = json.loads(request["saved"])
        newest = self.snapshots[-1] if self.snapshots else None
        self.bank = restored(request["now_ms"], newest)
        for entry in self.log[newest["place"]["position"] if newest else 0 :]:
            self.bank.apply(json.loads(entry["entry"]))
        return {}

    def history(self, _: Json) -> Json:
        return {"logs": [self.log], "snapshots": self.snapshots}

    def start_replica(self, request: Json) -> Json:
        self.replica = restored(self.bank.now_ms, request["snapshot"])
        return {}

    def replay(self, request: Json) -> Json:
        self.replica.apply(json.loads(request["entry"]))
        return {}

    def replica_state(self, _: Json) -> Json:
        return {"state": state_of(self.replica)}


def restored(now_ms: int, snapshot: Json | None) -> Bank:
    return Bank(now_ms, HAS_BUG, json.loads(snapshot["content"]) if snapshot else None)


def main() -> None:
    adapter = Adapter()
    for line in sys.stdin:
        ((name, request),) = json.loads(line).items()
        # The other requests about a log are optional.
        answer: Callable[[Json], Json] = getattr(adapter, name, lambda _: {})
        try:
            reply = answer(request)
        except Exception as error:  # noqa: BLE001 - whatever the bank throws fails the case
            reply = {"error": repr(error), "kind": type(error).__name__}
        print(json.dumps(reply), flush=True)


if __name__ == "__main__":
    main()
