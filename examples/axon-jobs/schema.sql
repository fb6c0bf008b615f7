CREATE TABLE job_state (
    job_id          TEXT PRIMARY KEY,
    total_items     INTEGER NOT NULL,
    completed_items INTEGER NOT NULL DEFAULT 0,
    status          TEXT GENERATED ALWAYS AS (
        CASE WHEN completed_items >= total_items THEN 'COMPLETED'
             WHEN is_overdue THEN 'OVERDUE' ELSE 'IN_PROGRESS' END
    ) STORED,
    is_overdue      BOOLEAN NOT NULL DEFAULT false,
    updated_at      TIMESTAMPTZ NOT NULL
);

-- The ledger: the items that have been counted.
CREATE TABLE job_item (
    job_id  TEXT NOT NULL REFERENCES job_state,
    item_id TEXT NOT NULL,
    PRIMARY KEY (job_id, item_id)
);

CREATE TABLE shedlock (
    name       VARCHAR(64) PRIMARY KEY,
    lock_until TIMESTAMP NOT NULL,
    locked_at  TIMESTAMP NOT NULL,
    locked_by  VARCHAR(255) NOT NULL
);
