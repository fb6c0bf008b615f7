"""Hands twinrun's events to the application's handlers."""

import os

import jobs
from sqlalchemy import create_engine, make_url
from sqlalchemy.orm import Session
from twinrun_kit import Event, Handlers, serve

engine = create_engine(make_url(os.environ["DATABASE_URL"]).set(drivername="postgresql+psycopg"))


class JobHandlers(Handlers):
    def handle(self, event: Event) -> None:
        with Session(engine) as session, session.begin():
            if event.type == "JobCreated":
                jobs.on_job_created(session, **event.payload)
            else:
                jobs.on_item_completed(session, **event.payload)


serve(JobHandlers())
