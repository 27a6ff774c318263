-- wasted space
-- ko: 낭비된 공간
WITH largest AS (
    SELECT c.oid, n.nspname, c.relname, c.relpages, c.reltuples,
           coalesce(substring(c.reloptions::text FROM 'fillfactor=(\d+)')::int, 100) AS fillfactor
    FROM pg_class c
    JOIN pg_namespace n ON n.oid = c.relnamespace
    WHERE c.relkind IN ('r', 'm') AND c.oid >= 16384 AND c.relpersistence <> 't' AND c.reltuples >= 0
      AND c.relpages * 8192::bigint >= %(bloat_bytes)s
    ORDER BY c.relpages DESC
    LIMIT 200
)
-- A row takes its columns, padding, a header and a pointer. NULL means that a column's width is unknown.
SELECT nspname AS schema, relname AS name, oid::regclass::text AS quoted, relpages * 8192::bigint AS bytes,
       CASE WHEN reltuples = 0 THEN 0 ELSE reltuples * (width + 32) * 100 / fillfactor END AS needed_bytes
FROM largest,
LATERAL (
    SELECT CASE WHEN count(known) = count(*) THEN sum(known + 1) END AS width
    FROM pg_attribute a,
    LATERAL (SELECT coalesce((SELECT max(avg_width * (1 - null_frac)) FROM pg_stats s
                              WHERE s.schemaname = nspname AND s.tablename = relname AND s.attname = a.attname),
                             CASE WHEN attlen > 0 THEN attlen END) AS known OFFSET 0) k
    WHERE attrelid = largest.oid AND attnum > 0 AND NOT attisdropped
) w
