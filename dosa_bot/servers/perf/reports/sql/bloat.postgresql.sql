-- Estimated wasted space in tables and B-tree indexes, most first.
-- ko: 테이블과 B-tree 인덱스의 낭비 공간 추정치 (많은 순)
-- needs: named_table, column_statistics
WITH tables AS (
    SELECT oid, nspname, relname, relpages, reltuples, reloptions FROM %(relations)s c WHERE relkind IN ('r', 'm')
), objects AS (
    -- Pages and rows are both as of the last vacuum or analyze, so they agree and no lock is needed.
    SELECT oid, 'table' AS kind, oid AS heap, nspname, relname, NULL::int2[] AS keys, relpages, reltuples, reloptions
    FROM tables
    UNION ALL
    SELECT x.oid, 'index', t.oid, t.nspname, t.relname, i.indkey::int2[], x.relpages, x.reltuples, x.reloptions
    FROM tables t
    JOIN pg_index i ON i.indrelid = t.oid AND i.indexprs IS NULL
    JOIN pg_class x ON x.oid = i.indexrelid AND x.relpages > 1
    JOIN pg_am am ON am.oid = x.relam AND am.amname = 'btree'
    ORDER BY relpages DESC
    LIMIT %(limit)s + 800
), estimated AS (
    SELECT o.oid, o.kind, o.heap, o.relpages, o.reltuples, page.bytes AS page,
           CASE WHEN o.reltuples = 0 THEN o.relpages - (o.kind = 'index')::int
                WHEN o.reltuples > 0 AND w.is_known THEN greatest(o.relpages - (o.kind = 'index')::int - ceil(
                    -- A row is its header, its data padded to 8 bytes, and a 4-byte pointer.
                    o.reltuples * (CASE o.kind WHEN 'table' THEN 24 ELSE 8 END + ceil(w.width / 8) * 8 + 4)
                    / ((page.bytes - 40) * f.fillfactor / 100.0)), 0)
           END AS wasted_pages
    FROM objects o,
         (SELECT current_setting('block_size')::bigint AS bytes) page,
         LATERAL (SELECT coalesce(min(option_value)::int, CASE o.kind WHEN 'table' THEN 100 ELSE 90 END) AS fillfactor
                  FROM pg_options_to_table(o.reloptions) WHERE option_name = 'fillfactor') f,
         LATERAL (SELECT sum(coalesce(s.width, a.attlen)) AS width, bool_and(s.width IS NOT NULL OR a.attlen > 0) AS is_known
                  FROM pg_attribute a,
                       LATERAL (SELECT max((1 - null_frac) * avg_width) AS width
                                FROM pg_stats
                                WHERE schemaname = o.nspname AND tablename = o.relname AND attname = a.attname
                                  AND NOT inherited AND o.reltuples > 0) s
                  WHERE a.attrelid = o.heap AND a.attnum > 0 AND NOT a.attisdropped
                    AND (o.keys IS NULL OR a.attnum = ANY (o.keys))) w
)
SELECT oid::regclass AS name, kind, relpages * page AS size_bytes, wasted_pages * page AS wasted_bytes,
       round(100 * wasted_pages / nullif(relpages, 0)) AS wasted_percent,
       CASE WHEN kind = 'table' THEN pg_stat_get_dead_tuples(oid) END AS dead_rows,
       CASE WHEN wasted_pages IS NOT NULL THEN NULL
            WHEN reltuples < 0 OR has_table_privilege(heap, 'SELECT') THEN 'not analyzed'
            ELSE 'row width hidden: ' || round(relpages * page / reltuples) || ' B a row on disk' END AS note
FROM estimated
-- What could not be estimated ranks as half wasted, so that a large one is not lost at the end.
ORDER BY coalesce(wasted_pages, relpages / 2) DESC, dead_rows DESC NULLS LAST, relpages DESC
LIMIT %(limit)s
