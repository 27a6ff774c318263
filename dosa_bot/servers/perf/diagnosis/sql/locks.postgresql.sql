-- locks
-- ko: 락
WITH lock AS MATERIALIZED (
    -- pg_blocking_pids() lists everyone ahead in the queue, which grows with the square of the waiters.
    SELECT *, concat_ws('/', locktype, database, relation, page, tuple, virtualxid, transactionid, classid, objid, objsubid)
                  AS resource
    FROM pg_locks
    WHERE mode <> 'SIReadLock'
), prepared AS (
    SELECT virtualtransaction, gid FROM lock JOIN pg_prepared_xacts ON transactionid = transaction WHERE pid IS NULL
), wanted_row AS (
    -- The first waiter on a row waits for a transaction, and holds the row's tuple lock meanwhile.
    SELECT DISTINCT ON (pid) pid, database, relation FROM lock WHERE locktype = 'tuple' AND granted
)
SELECT coalesce(a.leader_pid::text, l.pid::text, p.gid) AS session, l.resource, l.mode, l.granted AS is_granted,
       CASE WHEN l.locktype IN ('transactionid', 'tuple', 'spectoken') THEN 'row'
            WHEN l.locktype = 'relation' THEN 'table'
            WHEN l.locktype = 'virtualxid' THEN 'transaction'
            WHEN l.locktype = 'advisory' THEN 'advisory'
            ELSE 'object' END AS kind,
       CASE WHEN coalesce(l.database, r.database) IN (0, (SELECT oid FROM pg_database WHERE datname = current_database()))
            THEN coalesce(l.relation, r.relation)::regclass::text END AS "table",
       extract(epoch FROM clock_timestamp() - l.waitstart) AS wait_seconds
FROM lock l
LEFT JOIN pg_stat_activity a ON a.pid = l.pid
LEFT JOIN prepared p ON p.virtualtransaction = l.virtualtransaction AND l.pid IS NULL
LEFT JOIN wanted_row r ON r.pid = l.pid
WHERE l.resource IN (SELECT resource FROM lock WHERE NOT granted) AND coalesce(l.pid::text, p.gid) IS NOT NULL
