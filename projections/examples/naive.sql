CREATE TABLE public.job_state (
    correlation_id  TEXT PRIMARY KEY,
    total_items     INTEGER NOT NULL,
    completed_items INTEGER NOT NULL DEFAULT 0,
    status          TEXT NOT NULL DEFAULT 'IN_PROGRESS',
    created_at      TIMESTAMPTZ NOT NULL DEFAULT NOW(),
    updated_at      TIMESTAMPTZ NOT NULL DEFAULT NOW()
);
