-- Two processes may open an empty database at once.
SELECT pg_advisory_xact_lock(hashtext('twinrun log schema'));

CREATE TABLE IF NOT EXISTS log_head (
    partition_id BIGINT PRIMARY KEY,
    epoch        BIGINT NOT NULL DEFAULT 0,
    compacted    BIGINT NOT NULL DEFAULT 0,
    end_position BIGINT NOT NULL DEFAULT 0
);

CREATE TABLE IF NOT EXISTS command_log (
    position        BIGINT NOT NULL,
    timestamp       TIMESTAMPTZ NOT NULL,
    command_type    TEXT NOT NULL,
    intent          TEXT NOT NULL,
    payload         JSONB NOT NULL,
    partition_id    BIGINT NOT NULL,
    source_position BIGINT,
    key             BIGINT NOT NULL,
    detail          JSONB NOT NULL,
    batch_first     BIGINT NOT NULL,
    batch_last      BIGINT NOT NULL,
    batch           JSONB,
    PRIMARY KEY (partition_id, position)
);

CREATE TABLE IF NOT EXISTS event_log (
    position         BIGINT NOT NULL,
    command_position BIGINT NOT NULL,
    timestamp        TIMESTAMPTZ NOT NULL,
    event_type       TEXT NOT NULL,
    intent           TEXT NOT NULL,
    payload          JSONB NOT NULL,
    partition_id     BIGINT NOT NULL,
    record_type      TEXT NOT NULL,
    key              BIGINT NOT NULL,
    detail           JSONB NOT NULL,
    batch_first      BIGINT NOT NULL,
    batch_last       BIGINT NOT NULL,
    batch            JSONB,
    PRIMARY KEY (partition_id, position),
    FOREIGN KEY (partition_id, command_position) REFERENCES command_log
);

CREATE INDEX IF NOT EXISTS event_log_by_command ON event_log (command_position, partition_id);

CREATE OR REPLACE VIEW record_log AS
    SELECT partition_id, position, source_position, timestamp, 'COMMAND' AS record_type,
           command_type AS value_type, intent, payload, key, detail, batch_first, batch_last, batch
    FROM command_log
    UNION ALL
    SELECT partition_id, position, command_position, timestamp, record_type,
           event_type, intent, payload, key, detail, batch_first, batch_last, batch
    FROM event_log;

CREATE TABLE IF NOT EXISTS log_snapshot (
    partition_id BIGINT PRIMARY KEY,
    position     BIGINT NOT NULL,
    bytes        BYTEA NOT NULL,
    checksum     BIGINT NOT NULL
);

-- What no event writes, and so no replay can check, is kept apart from what events do.
CREATE TABLE IF NOT EXISTS transient_migrations (
    partition_id BIGINT PRIMARY KEY,
    migrated_by  JSONB NOT NULL
);

CREATE TABLE IF NOT EXISTS transient_checkpoints (
    partition_id BIGINT NOT NULL,
    reader       TEXT NOT NULL,
    position     BIGINT NOT NULL,
    PRIMARY KEY (partition_id, reader)
);

COMMENT ON TABLE log_head IS 'twinrun log 1';
