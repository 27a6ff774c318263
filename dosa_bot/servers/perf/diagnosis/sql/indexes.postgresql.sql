-- indexes
-- ko: 인덱스
WITH alike AS (
    SELECT indrelid, indkey[0] AS leading_column FROM pg_index WHERE indexrelid >= 16384 GROUP BY 1, 2 HAVING count(*) > 1
)
SELECT n.nspname AS schema, t.relname AS "table", c.relname AS name, c.oid::regclass::text AS quoted,
       c.relam::text AS method, i.indisunique AS is_unique, i.indisvalid AS is_valid,
       i.indisprimary OR i.indisreplident OR i.indisexclusion OR i.indisclustered OR c.relispartition
           OR to_jsonb(i) @> '{"indnullsnotdistinct": true}'  -- PostgreSQL 14 has no such column.
           OR c.oid IN (SELECT conindid FROM pg_constraint) AS is_required,
       -- Without pg_monitor, a build shows and its table does not.
       EXISTS (SELECT FROM pg_stat_progress_create_index
               WHERE datname = current_database() AND coalesce(relid, t.oid) = t.oid) AS is_being_built,
       (t.oid, i.indkey[0]) IN (SELECT conrelid, unnest(conkey) FROM pg_constraint WHERE contype = 'f') AS serves_foreign_key,
       (SELECT string_agg(concat_ws(':', i.indkey[k], i.indclass[k], i.indcollation[k], i.indoption[k]), ',' ORDER BY k)
        FROM generate_series(0, i.indnkeyatts - 1) k) AS keys,
       array_to_string((i.indkey::int2[])[i.indnkeyatts:], ',') AS included,
       -- The trees are compared, because pg_get_indexdef() would lock the table.
       md5(regexp_replace(concat(i.indexprs, '|', i.indpred, i.indimmediate), ':location -?\d+', '', 'g')) AS condition,
       pg_stat_get_numscans(c.oid) AS scans, c.relpages * 8192::bigint AS bytes
FROM pg_index i
JOIN pg_class c ON c.oid = i.indexrelid AND c.relkind = 'i'
JOIN pg_class t ON t.oid = i.indrelid AND t.relkind IN ('r', 'm') AND t.relpersistence <> 't'
JOIN pg_namespace n ON n.oid = t.relnamespace
WHERE i.indexrelid >= 16384
  AND (NOT i.indisvalid OR (i.indrelid, i.indkey[0]) IN (SELECT * FROM alike)
       OR NOT i.indisunique AND c.relpages * 8192::bigint >= %(unused_index_bytes)s)
