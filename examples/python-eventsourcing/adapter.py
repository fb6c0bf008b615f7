"""Tests the member of library.py. With `--bug` it tests the careless one.

twinrun run --engine 'examples/python-eventsourcing/run --bug'
"""

import sys

from library import MAX_LOANS, CarelessMember, Member, NotAllowed
from twinrun_kit import serve
from twinrun_kit.aggregates import AggregateSystem

HAS_BUG = "--bug" in sys.argv

serve(
    AggregateSystem(
        CarelessMember if HAS_BUG else Member,
        commands=["borrow", "bring_back", "pay", *(["renew"] if HAS_BUG else [])],
        rejections=(NotAllowed,),
        invariants={"few-loans": lambda member: len(member.due) <= MAX_LOANS},
    )
)
