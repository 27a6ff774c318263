-- pg_partition_tree() would lock each partition.
WITH RECURSIVE family AS (
    SELECT n.nspname, c.relname, c.oid
    FROM pg_class c
    JOIN pg_namespace n ON n.oid = c.relnamespace
    WHERE n.nspname IN %(schemas)s AND c.relname IN %(names)s AND c.relkind <> 'v'
    UNION ALL
    SELECT f.nspname, f.relname, h.inhrelid FROM family f JOIN pg_inherits h ON h.inhparent = f.oid
)
SELECT f.nspname, f.relname,
       sum(CASE WHEN c.reltuples > 0 THEN c.reltuples::float8::bigint ELSE pg_stat_get_live_tuples(c.oid) END)
FROM family f
JOIN pg_class c ON c.oid = f.oid AND c.relkind <> 'p'
GROUP BY f.nspname, f.relname
