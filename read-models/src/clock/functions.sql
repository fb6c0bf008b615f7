-- Each function has the name of the one that it stands in for, so that columns keep their names.
-- While no time is set, as when seed rows are put back, they give the server's own.
CREATE SCHEMA twinrun_clock;
GRANT USAGE ON SCHEMA twinrun_clock TO PUBLIC;

CREATE FUNCTION twinrun_clock.setting(name text) RETURNS timestamptz STABLE LANGUAGE sql AS $$
    SELECT coalesce(
        timestamptz 'epoch' + nullif(current_setting(name, true), '')::int8 * interval '1 millisecond',
        pg_catalog.now())
$$;

CREATE FUNCTION twinrun_clock."now"() RETURNS timestamptz STABLE LANGUAGE sql
    AS $$ SELECT twinrun_clock.setting('twinrun.transaction_ms') $$;
CREATE FUNCTION twinrun_clock."transaction_timestamp"() RETURNS timestamptz STABLE LANGUAGE sql
    AS $$ SELECT twinrun_clock."now"() $$;
CREATE FUNCTION twinrun_clock."current_timestamp"() RETURNS timestamptz STABLE LANGUAGE sql
    AS $$ SELECT twinrun_clock."now"() $$;
CREATE FUNCTION twinrun_clock."localtimestamp"() RETURNS timestamp STABLE LANGUAGE sql
    AS $$ SELECT twinrun_clock."now"()::timestamp $$;
CREATE FUNCTION twinrun_clock."current_date"() RETURNS date STABLE LANGUAGE sql
    AS $$ SELECT twinrun_clock."now"()::date $$;
CREATE FUNCTION twinrun_clock."current_time"() RETURNS timetz STABLE LANGUAGE sql
    AS $$ SELECT twinrun_clock."now"()::timetz $$;
CREATE FUNCTION twinrun_clock."localtime"() RETURNS time STABLE LANGUAGE sql
    AS $$ SELECT twinrun_clock."now"()::time $$;

CREATE FUNCTION twinrun_clock."statement_timestamp"() RETURNS timestamptz STABLE LANGUAGE sql
    AS $$ SELECT twinrun_clock.setting('twinrun.statement_ms') $$;
CREATE FUNCTION twinrun_clock."clock_timestamp"() RETURNS timestamptz VOLATILE LANGUAGE sql AS $$
    SELECT twinrun_clock."statement_timestamp"()
        + (pg_catalog.clock_timestamp() - pg_catalog.statement_timestamp())
$$;
CREATE FUNCTION twinrun_clock."timeofday"() RETURNS text VOLATILE LANGUAGE sql
    AS $$ SELECT to_char(twinrun_clock."clock_timestamp"(), 'Dy Mon DD HH24:MI:SS.US YYYY TZ') $$;

-- The time that 'now', 'today', 'tomorrow' or 'yesterday' stands for, as text for a cast to read.
CREATE FUNCTION twinrun_clock.literal(word text) RETURNS text STABLE LANGUAGE sql AS $$
    SELECT CASE lower(word)
        WHEN 'now' THEN twinrun_clock."now"()
        WHEN 'today' THEN twinrun_clock."current_date"()
        WHEN 'tomorrow' THEN twinrun_clock."current_date"() + 1
        WHEN 'yesterday' THEN twinrun_clock."current_date"() - 1
    END::text
$$;
