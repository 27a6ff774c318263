-- What decides a change's cost, for each named table or index's table. It takes no lock on them.
SELECT named.oid AS named, c.oid, c.relname AS name, c.relkind AS kind,
       c.relpersistence AS persistence, coalesce(t.spcname, 'pg_default') AS tablespace, size.rows, size.bytes,
       (SELECT nullif(partdefid, 0) FROM pg_partitioned_table WHERE partrelid = c.oid) AS default_partition,
       (SELECT inhparent FROM pg_inherits WHERE inhrelid = c.oid AND c.relispartition) AS parent,
       (SELECT json_object_agg(a.attname, json_build_object(
                   'type', a.atttypid::text, 'modifier', a.atttypmod, 'is_not_null', a.attnotnull,
                   'has_own_collation', a.attcollation <> (SELECT typcollation FROM pg_type WHERE oid = a.atttypid),
                   'is_checked', EXISTS (SELECT 1 FROM pg_constraint
                                         WHERE conrelid = c.oid AND contype = 'c' AND convalidated AND a.attnum = ANY (conkey)),
                   'is_indexed', EXISTS (SELECT 1 FROM pg_index WHERE indrelid = c.oid AND a.attnum = ANY (indkey)),
                   'is_in_expression', EXISTS (
                       SELECT 1 FROM pg_index i JOIN pg_depend d ON d.classid = 'pg_class'::regclass AND d.objid = i.indexrelid
                       WHERE i.indrelid = c.oid AND (i.indexprs IS NOT NULL OR i.indpred IS NOT NULL)
                         AND d.refobjid = c.oid AND d.refobjsubid = a.attnum),
                   'referenced_by', array(SELECT conrelid::text FROM pg_constraint WHERE confrelid = c.oid AND a.attnum = ANY (confkey)),
                   'view', (SELECT min(r.ev_class::regclass::text) FROM pg_depend d JOIN pg_rewrite r ON r.oid = d.objid
                            WHERE d.classid = 'pg_rewrite'::regclass AND d.refclassid = 'pg_class'::regclass
                              AND d.refobjid = c.oid AND d.refobjsubid = a.attnum)))
        FROM pg_attribute a
        WHERE a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped) AS columns,
       (SELECT json_object_agg(k.conname, json_build_object(
                   'is_valid', k.convalidated, 'references', nullif(k.confrelid, 0)::text,
                   'columns', array(SELECT attname FROM pg_attribute WHERE attrelid = c.oid AND attnum = ANY (k.conkey)),
                   'proves_not_null', (SELECT attname FROM pg_attribute
                                       WHERE attrelid = c.oid AND attnum = k.conkey[1]
                                         AND k.conbin::text ~ '^\{NULLTEST :arg \{VAR [^{}]*\} :nulltesttype 1')))
        FROM pg_constraint k
        WHERE k.conrelid = c.oid) AS constraints,
       (SELECT json_object_agg(x.relname, (
                   SELECT json_agg(coalesce(a.attname, '') ORDER BY place)
                   FROM generate_series(0, i.indnkeyatts - 1) AS place
                   LEFT JOIN pg_attribute a ON a.attrelid = c.oid AND a.attnum = i.indkey[place]))
        FROM pg_index i
        JOIN pg_class x ON x.oid = i.indexrelid
        JOIN pg_am m ON m.oid = x.relam AND m.amname = 'btree'
        WHERE i.indrelid = c.oid AND i.indisvalid AND i.indpred IS NULL) AS indexes
FROM (SELECT unnest(%(oids)s::oid[])
      UNION SELECT confrelid FROM pg_constraint WHERE conrelid = ANY (%(oids)s::oid[])
      UNION SELECT conrelid FROM pg_constraint WHERE confrelid = ANY (%(oids)s::oid[])
      UNION SELECT inhparent FROM pg_inherits WHERE inhrelid = ANY (%(oids)s::oid[])
      UNION SELECT partdefid FROM pg_partitioned_table WHERE partrelid = ANY (%(oids)s::oid[])) AS named (oid)
JOIN pg_class c ON c.oid = coalesce((SELECT indrelid FROM pg_index WHERE indexrelid = named.oid), named.oid)
LEFT JOIN pg_tablespace t ON t.oid = c.reltablespace
CROSS JOIN LATERAL (
    WITH RECURSIVE family (oid) AS (
        SELECT c.oid UNION SELECT inhrelid FROM pg_inherits JOIN family ON inhparent = family.oid
    )
    SELECT CASE WHEN bool_and(m.reltuples < 0) AND sum(pg_stat_get_live_tuples(m.oid)) = 0 THEN NULL
                ELSE sum(CASE WHEN pg_stat_get_live_tuples(m.oid) > 2 * m.reltuples  -- It may hold a fresh load twice.
                              THEN pg_stat_get_live_tuples(m.oid) ELSE m.reltuples END) END::bigint AS rows,
           sum(m.relpages::bigint) * current_setting('block_size')::int AS bytes
    FROM family JOIN pg_class m USING (oid)
    WHERE m.relkind <> 'p'
) size
