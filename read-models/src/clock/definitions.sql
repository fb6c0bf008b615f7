-- For each part of a schema that can hold an expression, the statements that define it anew.
WITH part (id, owner_id, definition) AS (
    SELECT pg_attrdef.oid, adrelid, format('ALTER TABLE ONLY %s ALTER COLUMN %I SET DEFAULT %s',
                                           adrelid::regclass, attname, pg_get_expr(adbin, adrelid))
    FROM pg_attrdef JOIN pg_attribute ON (attrelid, attnum) = (adrelid, adnum) WHERE attgenerated = ''
    UNION ALL
    SELECT oid, oid, format('ALTER DOMAIN %s SET DEFAULT %s', oid::regtype, pg_get_expr(typdefaultbin, 0))
    FROM pg_type WHERE typtype = 'd' AND typdefaultbin IS NOT NULL AND oid >= 16384
    UNION ALL
    SELECT oid, greatest(conrelid, contypid),
           format('ALTER %1$s DROP CONSTRAINT %2$I; ALTER %1$s ADD CONSTRAINT %2$I %3$s',
                  CASE contypid WHEN 0 THEN 'TABLE ' || conrelid::regclass ELSE 'DOMAIN ' || contypid::regtype END,
                  conname, pg_get_constraintdef(oid))
    FROM pg_constraint WHERE contype = 'c' AND coninhcount = 0 AND oid >= 16384
    UNION ALL
    SELECT pg_proc.oid, pg_proc.oid, pg_get_functiondef(pg_proc.oid)
    FROM pg_proc JOIN pg_language ON pg_language.oid = prolang
    WHERE lanname IN ('sql', 'plpgsql') AND pg_proc.oid >= 16384
    UNION ALL
    -- A view is a rule too.
    SELECT pg_rewrite.oid, ev_class, regexp_replace(pg_get_ruledef(pg_rewrite.oid), '^CREATE', 'CREATE OR REPLACE')
    FROM pg_rewrite JOIN pg_class ON pg_class.oid = ev_class WHERE relkind <> 'm' AND pg_rewrite.oid >= 16384
    UNION ALL
    SELECT oid, tgrelid, format('DROP TRIGGER %I ON %s; %s', tgname, tgrelid::regclass, pg_get_triggerdef(oid))
    FROM pg_trigger WHERE NOT tgisinternal AND tgparentid = 0 AND tgenabled = 'O'
)
-- Ids below 16384 are the server's own. An extension's parts are left alone too.
SELECT definition FROM part
WHERE NOT EXISTS (SELECT FROM pg_depend WHERE objid = owner_id AND deptype = 'e')
ORDER BY id
