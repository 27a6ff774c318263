-- tables without a key
-- ko: 키 없는 테이블
-- Each partition may have a key of its own. One that has none is reported under its whole table's name.
SELECT n.nspname AS schema, whole.relname AS name, whole.oid::regclass::text AS quoted,
       sum(greatest(c.reltuples, pg_stat_get_live_tuples(c.oid))) AS live_rows
FROM pg_class c
JOIN pg_class whole ON whole.oid = coalesce(pg_partition_root(c.oid), c.oid)
JOIN pg_namespace n ON n.oid = whole.relnamespace
WHERE c.relkind = 'r' AND c.oid >= 16384 AND c.relpersistence = 'p'
  AND NOT EXISTS (SELECT FROM pg_depend WHERE classid = 'pg_class'::regclass AND objid = c.oid AND deptype = 'e')
  AND NOT EXISTS (
      SELECT FROM pg_index i
      WHERE i.indrelid = c.oid AND (i.indisprimary OR i.indisunique AND i.indisvalid AND i.indpred IS NULL AND i.indexprs IS NULL
          AND NOT EXISTS (SELECT FROM pg_attribute WHERE attrelid = c.oid AND attnum = ANY (i.indkey) AND NOT attnotnull)))
GROUP BY 1, 2, 3
