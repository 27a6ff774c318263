-- How much of its range each sequence or AUTO_INCREMENT column has used, fullest first.
-- ko: 시퀀스와 AUTO_INCREMENT 컬럼의 범위 사용률 (많이 찬 순)
-- needs: named_table, sequence_values, few_sequences
WITH fed AS (
    SELECT d.refobjid AS sequence, a.adrelid AS relation, a.adnum AS attnum
    FROM pg_attrdef a
    JOIN pg_depend d ON d.classid = 'pg_attrdef'::regclass AND d.objid = a.oid AND d.refclassid = 'pg_class'::regclass
    UNION ALL
    SELECT objid, refobjid, refobjsubid
    FROM pg_depend
    WHERE classid = 'pg_class'::regclass AND refclassid = 'pg_class'::regclass AND deptype IN ('a', 'i') AND refobjsubid > 0
), bounded AS (
    -- The narrowest column sets the limit: an int column is full long before its bigint sequence.
    SELECT DISTINCT ON (s.seqrelid) s.seqrelid, s.seqcycle, q.relpersistence, f.relation, a.attname,
           CASE WHEN s.seqincrement > 0 THEN greatest(s.seqmin - 1::numeric, 0) ELSE least(s.seqmax + 1::numeric, 0) END AS origin,
           CASE WHEN s.seqincrement > 0 THEN least(s.seqmax, widest.value) ELSE greatest(s.seqmin, -widest.value - 1) END AS bound,
           greatest(pg_stat_get_blocks_fetched(s.seqrelid), pg_stat_get_tuples_inserted(f.relation), r.reltuples) AS calls
    FROM pg_sequence s
    JOIN pg_class q ON q.oid = s.seqrelid AND q.relpersistence <> 't'
    LEFT JOIN fed f ON f.sequence = s.seqrelid
    LEFT JOIN pg_class r ON r.oid = f.relation
    LEFT JOIN pg_attribute a ON a.attrelid = f.relation AND a.attnum = f.attnum
    LEFT JOIN pg_type t ON t.oid = a.atttypid,
    LATERAL (SELECT CASE coalesce(nullif(t.typbasetype, 0), t.oid)
                    WHEN 'int2'::regtype THEN 32767 WHEN 'int4'::regtype THEN 2147483647 END::bigint AS value) widest
    WHERE %(table)s IS NULL OR ARRAY[f.relation, s.seqrelid] && ARRAY(SELECT oid FROM %(relations)s c)
    ORDER BY s.seqrelid, widest.value, r.relispartition, f.relation
), likeliest AS (
    -- Each lock lasts as long as the transaction, and thousands would fill the server's lock table.
    SELECT *, CASE WHEN NOT has_sequence_privilege(seqrelid, 'SELECT, USAGE') THEN 'not readable'
                   WHEN relpersistence = 'u' AND pg_is_in_recovery() THEN 'unlogged'
                   WHEN seqrelid IN (SELECT relation FROM pg_locks
                                     WHERE locktype = 'relation' AND mode ~ '^(Share|ShareRowExclusive|Exclusive|AccessExclusive)Lock')
                   THEN 'locked' END AS obstacle
    FROM bounded
    ORDER BY (calls + 1) / greatest(abs(bound - origin), 1) DESC
    LIMIT 1000
), read AS MATERIALIZED (
    SELECT *, CASE WHEN obstacle IS NULL THEN coalesce(pg_sequence_last_value(seqrelid), origin) END AS last_value FROM likeliest
)
SELECT seqrelid::regclass AS sequence, relation::regclass || '.' || quote_ident(attname) AS "column",
       round(100 * (last_value - origin) / nullif(bound - origin, 0), 1) AS used_percent, last_value, bound AS "limit",
       coalesce(obstacle, CASE WHEN seqcycle THEN 'cycles' END) AS note
FROM read
ORDER BY (last_value - origin) / nullif(bound - origin, 0) DESC NULLS LAST, seqrelid
LIMIT %(limit)s
