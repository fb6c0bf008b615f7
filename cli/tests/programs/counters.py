"""Handlers on psycopg that each use the proxy in one way. The argument names the function."""

import os
import sys
from contextlib import suppress
from threading import Thread
from typing import Any

import psycopg
from twinrun_kit import Event, Handlers, serve

URL = os.environ["DATABASE_URL"]
ADD = "UPDATE counter SET n = n + 1"
LOAD = "SELECT set_config('own.n', n::text, false) FROM counter"
SAVE = "UPDATE counter SET n = current_setting('own.n')::int + 1"


def connect(**options: object) -> Any:
    return psycopg.connect(URL, autocommit=True, **options)


def refusal(**options: object) -> str:
    try:
        connect(**options).close()
    except psycopg.OperationalError as error:
        return str(error)
    return ""


def try_to_log_in() -> None:
    assert "twinrun's proxy" in refusal(password="guess")
    assert "does not support SSL" in refusal(sslmode="require")
    assert refusal(sslmode="prefer") == refusal(max_protocol_version="latest") == ""
    assert "PGAPPNAME" not in os.environ
    with connect(dbname="postgres") as connection:
        assert connection.execute("SELECT current_database()").fetchone()[0].startswith("twinrun_scratch_")


def cancel_a_statement() -> None:
    outcome: list[str] = []

    def sleep() -> None:
        try:
            connection.execute("SELECT pg_sleep(1000)")
        except psycopg.errors.QueryCanceled as error:
            outcome.append(str(error))

    with connect() as connection:
        sleeper = Thread(target=sleep)
        sleeper.start()
        while sleeper.is_alive():
            connection.cancel()
            sleeper.join(0.01)
    assert "user request" in outcome[0]


class Counters(Handlers):
    def __init__(self) -> None:
        self.only_connection = connect()
        self.mode = getattr(self, sys.argv[1])

    def handle(self, event: Event) -> None:
        self.mode(event)

    def whole_protocol(self, event: Event) -> None:
        with connect() as connection, connection.transaction():
            with suppress(psycopg.errors.DivisionByZero), connection.transaction(), connection.pipeline():
                connection.execute(ADD)
                connection.execute("SELECT 1 / (n - n) FROM counter")
                connection.execute(ADD)
            with suppress(psycopg.errors.DivisionByZero), connection.transaction():
                connection.execute(f"{ADD}; SELECT 1 / 0; {ADD}")
            several = connection.execute(f"SELECT 'a;b'; {ADD}; SELECT now() > '2000-01-01'")
            assert several.fetchall() == [("a;b",)] and several.nextset() and several.rowcount == 1
            assert several.nextset() and several.fetchall() == [(True,)]
            text = "x" * 100_000
            for _ in range(2):
                long = connection.execute("SELECT %s::text FROM counter", [text], prepare=True, binary=True)
                assert long.fetchall() == [(text,)]
            with connection.cursor("numbers") as cursor:
                cursor.execute("SELECT generate_series(1, 3)")
                assert cursor.fetchmany(2) + cursor.fetchall() == [(1,), (2,), (3,)]

    def pipeline(self, event: Event) -> None:
        with connect() as connection, connection.pipeline():
            connection.execute(LOAD)
            connection.execute(SAVE)

    def several_in_one_query(self, event: Event) -> None:
        with connect() as connection:
            connection.execute(f"{LOAD}; {SAVE}")

    def servers_year(self, event: Event) -> None:
        with connect() as connection:
            connection.execute("UPDATE counter SET n = extract(year FROM CURRENT_DATE)", prepare=True)

    def own_year(self, event: Event) -> None:
        with connect() as connection:
            connection.execute("UPDATE counter SET n = %s", [self.now().year])

    def retries_deadlocks(self, event: Event) -> None:
        with connect() as connection:
            try:
                connection.execute(f"SELECT FROM counter FOR SHARE; {ADD}")
            except psycopg.errors.DeadlockDetected:
                connection.execute(ADD)

    def swallows_errors(self, event: Event) -> None:
        with suppress(psycopg.OperationalError), connect() as connection:
            connection.execute(ADD)

    def reads_then_swallows_errors(self, event: Event) -> None:
        with connect() as connection:
            connection.execute("SELECT n FROM counter")
            with suppress(psycopg.OperationalError):
                connection.execute(ADD)

    def commits_twice(self, event: Event) -> None:
        self.only_connection.execute(ADD)
        self.only_connection.execute(ADD)

    def never_reconnects(self, event: Event) -> None:
        self.only_connection.execute(ADD)

    def never_commits(self, event: Event) -> None:
        self.only_connection.execute(f"BEGIN; {ADD}")

    def makes_a_role(self, event: Event) -> None:
        self.only_connection.execute("SELECT 1; CREATE ROLE twinrun_stray")

    def misspells_a_table(self, event: Event) -> None:
        self.only_connection.execute("UPDATE countre SET n = 1")

    def waits_for_itself(self, event: Event) -> None:
        with connect() as connection, connection.transaction():
            connection.execute(ADD)
            self.only_connection.execute(ADD)


if sys.argv[1] == "whole_protocol":
    try_to_log_in()
    cancel_a_statement()
serve(Counters())
