-- Who holds or awaits a lock on these tables or their partitions, oldest transaction first.
-- needs: activity
-- mask: statement
WITH RECURSIVE family (root, member) AS (
    SELECT oid, oid FROM unnest(string_to_array(%(keys)s, E'\n')::oid[]) AS oid
    UNION SELECT root, inhrelid FROM pg_inherits JOIN family ON inhparent = member
), held AS (
    SELECT DISTINCT f.root::text AS key, l.pid, l.mode, l.virtualtransaction
    FROM pg_locks l
    JOIN family f ON f.member = l.relation
    WHERE l.database = (SELECT oid FROM pg_database WHERE datname = current_database())
    UNION ALL
    -- A concurrent index build also waits for every older snapshot in its database.
    SELECT '', pid, 'Snapshot', NULL FROM pg_stat_activity
    WHERE datname = current_database() AND backend_xmin IS NOT NULL AND backend_type = 'client backend'
)
SELECT h.key, h.mode, coalesce(h.pid::text, 'prepared ' || p.gid) AS session,
       concat_ws(' ', a.usename, nullif(a.application_name, '')) AS client, a.state,
       extract(epoch FROM clock_timestamp() - coalesce(a.xact_start, p.prepared)) AS seconds,
       nullif(a.query, '<insufficient privilege>') AS statement
FROM held h
LEFT JOIN pg_stat_activity a ON a.pid = h.pid
LEFT JOIN pg_locks x ON h.pid IS NULL AND x.virtualtransaction = h.virtualtransaction AND x.locktype = 'transactionid'
LEFT JOIN pg_prepared_xacts p ON p.transaction = x.transactionid
WHERE (h.pid <> pg_backend_pid() OR p.gid IS NOT NULL)
  -- Autovacuum gives way, unless it is preventing wraparound.
  AND NOT coalesce(a.backend_type = 'autovacuum worker' AND a.query NOT LIKE '%wraparound)', false)
ORDER BY seconds DESC NULLS LAST
