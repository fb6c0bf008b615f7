CREATE TABLE job (
    id        TEXT PRIMARY KEY,
    total     INTEGER NOT NULL,
    completed INTEGER NOT NULL
);

-- The items that have been counted, so that one which is delivered again counts once.
CREATE TABLE job_item (
    job_id TEXT NOT NULL REFERENCES job,
    item   TEXT NOT NULL,
    PRIMARY KEY (job_id, item)
);
