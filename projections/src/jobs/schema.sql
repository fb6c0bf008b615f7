-- Where job_state has been dropped for a rebuild, the old ledger and tombstones would stop the replay.
DO $$ BEGIN
    IF to_regclass('job_state') IS NULL THEN DROP TABLE IF EXISTS job_item, job_tombstone; END IF;
END $$;

CREATE TABLE IF NOT EXISTS job_state (
    id              UUID PRIMARY KEY,
    job_type        TEXT NOT NULL,
    correlation_id  TEXT NOT NULL,
    owner_id        TEXT NOT NULL,
    total_items     INTEGER NOT NULL CHECK (total_items >= 0),
    completed_items INTEGER NOT NULL DEFAULT 0,
    failed_items    INTEGER NOT NULL DEFAULT 0,
    status          TEXT NOT NULL CHECK (status IN ('IN_PROGRESS', 'COMPLETED', 'COMPLETED_WITH_ERRORS')),
    metadata        JSONB NOT NULL,
    created_at      TIMESTAMPTZ NOT NULL,
    updated_at      TIMESTAMPTZ NOT NULL,
    completed_at    TIMESTAMPTZ,
    version         BIGINT NOT NULL DEFAULT 0,
    UNIQUE (job_type, correlation_id)
);

-- Leaving updated_at out of the index lets a count change the row without touching any index.
CREATE INDEX IF NOT EXISTS job_state_in_progress ON job_state (id) WHERE status = 'IN_PROGRESS';

-- The ledger: the items that have been counted.
CREATE TABLE IF NOT EXISTS job_item (
    job_id  UUID NOT NULL REFERENCES job_state ON DELETE CASCADE,
    item_id TEXT NOT NULL,
    failed  BOOLEAN NOT NULL,
    PRIMARY KEY (job_id, item_id)
);

-- A row is made with its job and dated when the job is deleted. Were it made only then, a repeated
-- create could miss the uncommitted tombstone and bring the job back.
CREATE TABLE IF NOT EXISTS job_tombstone (
    job_type       TEXT NOT NULL,
    correlation_id TEXT NOT NULL,
    deleted_at     TIMESTAMPTZ,
    PRIMARY KEY (job_type, correlation_id)
);
