-- The application's relations, or the one that was named and its partitions. Takes no lock on any.
(SELECT c.*, n.nspname, c.oid::regclass AS name,
        c.relispartition AND lower(c.relname) IS DISTINCT FROM lower(%(table)s::text) AS is_unnamed_partition,
        CASE WHEN c.reltuples > 0 THEN c.reltuples::float8::bigint ELSE pg_stat_get_live_tuples(c.oid) END AS row_estimate,
        -- Functions that size or print a relation would queue behind such a lock, held or awaited.
        c.oid IN (SELECT coalesce(toasted.oid, i.indrelid, l.relation)
                  FROM pg_locks l
                  JOIN pg_database d ON d.oid = l.database AND d.datname = current_database()
                  LEFT JOIN pg_index i ON i.indexrelid = l.relation
                  LEFT JOIN pg_class toasted ON toasted.reltoastrelid = coalesce(i.indrelid, l.relation)
                  WHERE l.locktype = 'relation' AND l.mode = 'AccessExclusiveLock') AS is_locked
 FROM pg_class c
 JOIN pg_namespace n ON n.oid = c.relnamespace
 WHERE c.relpersistence <> 't'
   AND CASE WHEN %(table)s IS NULL THEN n.nspname !~ '^(pg_|information_schema$)' ELSE c.oid IN (
       WITH RECURSIVE family AS (
           (SELECT t.oid
            FROM pg_class t
            JOIN pg_namespace s ON s.oid = t.relnamespace
            WHERE t.relname IN (%(table)s, lower(%(table)s::text)::name) AND t.relkind NOT IN ('i', 'I')
              AND (%(schema)s IS NULL OR s.nspname IN (%(schema)s, lower(%(schema)s::text)::name))
            ORDER BY t.relname = %(table)s DESC, s.nspname = %(schema)s DESC  -- As typed, or else folded
            FETCH FIRST ROW WITH TIES)
           UNION ALL
           SELECT p.oid
           FROM family f
           JOIN pg_inherits h ON h.inhparent = f.oid
           JOIN pg_class p ON p.oid = h.inhrelid AND p.relispartition)
       SELECT oid FROM family) END)
