-- integer keys
-- ko: 정수 키
WITH fed AS (
    SELECT d.objid AS sequence, d.refobjid AS relation, d.refobjsubid AS place
    FROM pg_depend d
    WHERE d.classid = 'pg_class'::regclass AND d.refclassid = 'pg_class'::regclass AND d.deptype = 'i' AND d.refobjsubid > 0
    UNION ALL
    SELECT d.refobjid, adrelid, adnum
    FROM pg_attrdef f
    JOIN pg_depend d ON d.classid = 'pg_attrdef'::regclass AND d.objid = f.oid AND d.refclassid = 'pg_class'::regclass
), narrow AS MATERIALIZED (
    SELECT fed.sequence, c.oid, c.relname, c.relnamespace, a.attname, format_type(a.atttypid, NULL) AS type,
           least(s.seqmax, CASE a.atttypid WHEN 'int2'::regtype THEN 32767 WHEN 'int4'::regtype THEN 2147483647 END) AS ceiling,
           count(*) OVER () AS total
    FROM fed
    JOIN pg_sequence s ON s.seqrelid = fed.sequence AND s.seqincrement > 0 AND NOT s.seqcycle
    JOIN pg_class c ON c.oid = fed.relation AND c.relkind IN ('r', 'p') AND NOT c.relispartition AND c.relpersistence <> 't'
    JOIN pg_attribute a ON a.attrelid = c.oid AND a.attnum = fed.place
    WHERE a.atttypid IN ('int2'::regtype, 'int4'::regtype) OR s.seqmax < 9223372036854775807
    -- Reading a sequence locks it, and the lock table is shared with the application: so only the busiest.
    ORDER BY pg_stat_get_blocks_fetched(fed.sequence) DESC, c.relpages DESC
    LIMIT least(1000, current_setting('max_locks_per_transaction')::int * current_setting('max_connections')::int / 8)
)
SELECT (SELECT nspname FROM pg_namespace WHERE oid = relnamespace) AS schema, relname AS name, oid::regclass::text AS quoted,
       attname AS "column", type, ceiling, total, has_sequence_privilege(sequence, 'SELECT, USAGE') AS is_readable,
       CASE WHEN has_sequence_privilege(sequence, 'SELECT, USAGE') THEN pg_sequence_last_value(sequence) END AS used
FROM narrow
