-- Each named table, or the root of a named partition, with its partitions. Only an expression takes a lock.
WITH RECURSIVE family AS (
    SELECT DISTINCT coalesce(pg_partition_root(c.oid), c.oid) AS root, coalesce(pg_partition_root(c.oid), c.oid) AS member
    FROM unnest(%(oids)s::oid[]) AS wanted
    JOIN pg_class c ON c.oid = wanted AND c.relkind IN ('r', 'p', 'm')
    UNION
    SELECT f.root, c.oid
    FROM family f
    JOIN pg_inherits i ON i.inhparent = f.member
    JOIN pg_class c ON c.oid = i.inhrelid AND c.relispartition
)
SELECT f.root::oid AS root, c.oid, n.nspname AS schema, c.relname AS name, c.relkind AS kind,
       CASE WHEN c.relkind = 'p' THEN 0
            -- The counter may hold a fresh load twice, so it wins only when the table has grown beyond that.
            WHEN pg_stat_get_live_tuples(c.oid) > 2 * greatest(c.reltuples, 0) THEN pg_stat_get_live_tuples(c.oid)
            WHEN c.reltuples < 0 THEN pg_relation_size(c.oid) / 100  -- Never analysed
            ELSE c.reltuples END::bigint AS rows,
       (SELECT json_object_agg(a.attname, format_type(a.atttypid, a.atttypmod))
        FROM pg_attribute a
        WHERE a.attrelid = c.oid AND c.oid = f.root AND a.attnum > 0 AND NOT a.attisdropped) AS columns,
       (SELECT json_object_agg(s.attname, s.n_distinct)
        FROM pg_stats s
        WHERE s.schemaname = n.nspname AND s.tablename = c.relname AND c.oid = f.root) AS distincts,
       (SELECT json_agg(json_build_object(
                   'name', x.relname, 'is_unique', i.indisunique, 'is_partial', i.indpred IS NOT NULL,
                   'is_usable', i.indisvalid, 'method', m.amname, 'keys', k.keys, 'serves_like', k.serves_like
               ) ORDER BY NOT i.indisprimary, x.relname)
        FROM pg_index i
        JOIN pg_class x ON x.oid = i.indexrelid
        JOIN pg_am m ON m.oid = x.relam
        CROSS JOIN LATERAL (
            SELECT json_agg(coalesce(a.attname::text, pg_get_indexdef(i.indexrelid, place + 1, true)) ORDER BY place) AS keys,
                   coalesce(bool_or(o.opcname LIKE '%pattern_ops' OR l.collname IN ('C', 'POSIX') OR (l.collname = 'default' AND (
                       SELECT datcollate IN ('C', 'POSIX') FROM pg_database WHERE datname = current_database()))), false) AS serves_like
            FROM generate_series(0, i.indnkeyatts - 1) AS place
            JOIN pg_opclass o ON o.oid = i.indclass[place]
            LEFT JOIN pg_collation l ON l.oid = i.indcollation[place]
            LEFT JOIN pg_attribute a ON a.attrelid = i.indrelid AND a.attnum = i.indkey[place]
        ) k
        WHERE i.indrelid = c.oid) AS indexes
FROM family f
JOIN pg_class c ON c.oid = f.member
JOIN pg_namespace n ON n.oid = c.relnamespace
ORDER BY c.oid <> f.root, c.relname
