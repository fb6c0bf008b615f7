CREATE TABLE IF NOT EXISTS projection_event (
    position   BIGSERIAL PRIMARY KEY,
    stream     TEXT NOT NULL,
    event_type TEXT NOT NULL,
    timestamp  TIMESTAMPTZ NOT NULL,
    payload    JSONB NOT NULL
);

CREATE TABLE IF NOT EXISTS projection_checkpoint (
    name          TEXT PRIMARY KEY,
    position      BIGINT NOT NULL,
    owner         TEXT NOT NULL,
    claimed_until TIMESTAMPTZ NOT NULL
);

CREATE TABLE IF NOT EXISTS projection_dead_letter (
    name     TEXT NOT NULL,
    position BIGINT NOT NULL,
    error    TEXT NOT NULL,
    PRIMARY KEY (name, position)
);

CREATE TABLE IF NOT EXISTS projection_lease (
    name       TEXT PRIMARY KEY,
    owner      TEXT NOT NULL,
    held_until TIMESTAMPTZ NOT NULL
);

CREATE TABLE IF NOT EXISTS stream_total (
    stream TEXT PRIMARY KEY,
    events BIGINT NOT NULL
);
