"""A library's member, as an aggregate of `eventsourcing`. It knows nothing of twinrun."""

from datetime import UTC, datetime, timedelta
from decimal import Decimal

from eventsourcing.domain import Aggregate, event

MAX_LOANS = 2
LOAN_PERIOD = timedelta(days=14)
FINE_A_DAY = Decimal("0.20")


class NotAllowed(Exception):
    """The member cannot do that now."""


class Member(Aggregate):
    """Borrows books, and owes a fine for each day that one is late."""

    @event("Joined")
    def __init__(self, name: str) -> None:
        self.name = name
        self.due: dict[str, datetime] = {}
        self.fines = Decimal(0)

    def borrow(self, book: str) -> None:
        if book in self.due or len(self.due) >= MAX_LOANS or self.fines > 0:
            raise NotAllowed
        self._lend(book, datetime.now(UTC) + LOAN_PERIOD)

    def bring_back(self, book: str) -> None:
        if book not in self.due:
            raise NotAllowed
        self._take_back(book, datetime.now(UTC))

    @event("Paid")
    def pay(self, amount: Decimal) -> None:
        if not 0 < amount <= self.fines:
            raise NotAllowed
        self.fines -= amount

    @event("Lent")
    def _lend(self, book: str, due: datetime) -> None:
        self.due[book] = due

    @event("TakenBack")
    def _take_back(self, book: str, at: datetime) -> None:
        self.fines += FINE_A_DAY * max(0, (at - self.due.pop(book)).days)


class CarelessMember(Member):
    """Has a bug: the body of a method with `@event` runs again on every replay, under that day's clock."""

    @event("Renewed")
    def renew(self, book: str) -> None:
        if book not in self.due:
            raise NotAllowed
        self.due[book] = datetime.now(UTC) + LOAN_PERIOD
