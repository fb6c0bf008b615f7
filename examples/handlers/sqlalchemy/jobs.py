"""The application's handlers, which know nothing of twinrun."""

import os

from sqlalchemy import ForeignKey
from sqlalchemy.dialects.postgresql import insert
from sqlalchemy.orm import DeclarativeBase, Mapped, Session, mapped_column

TAKES_LOCK = not os.environ.get("LOSE_UPDATES")


class Base(DeclarativeBase):
    pass


class Job(Base):
    __tablename__ = "job"
    id: Mapped[str] = mapped_column(primary_key=True)
    total: Mapped[int]
    completed: Mapped[int]


class JobItem(Base):
    __tablename__ = "job_item"
    job_id: Mapped[str] = mapped_column(ForeignKey("job.id"), primary_key=True)
    item: Mapped[str] = mapped_column(primary_key=True)


def on_job_created(session: Session, job: str, total: int) -> None:
    session.execute(insert(Job).values(id=job, total=total, completed=0).on_conflict_do_nothing())


def on_item_completed(session: Session, job: str, item: str) -> None:
    row = session.get_one(Job, job, with_for_update=TAKES_LOCK)
    if session.get(JobItem, (job, item)) is None:
        session.add(JobItem(job_id=job, item=item))
        row.completed += 1
