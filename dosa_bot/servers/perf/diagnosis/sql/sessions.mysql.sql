-- sessions
-- ko: 세션
-- needs: activity
-- mask: statement
WITH transactions AS (
    -- InnoDB prints its times in the system's zone, whatever time_zone says.
    SELECT trx_mysql_thread_id AS id, trx_id, trx_rows_modified, trx_isolation_level, trx_requested_lock_id, trx_lock_structs,
           timestampdiff(SECOND, trx_started, convert_tz(utc_timestamp(), '+00:00', 'SYSTEM')) AS transaction_seconds,
           timestampdiff(SECOND, trx_wait_started, convert_tz(utc_timestamp(), '+00:00', 'SYSTEM')) AS row_wait_seconds
    FROM information_schema.innodb_trx
    LIMIT 1000000  -- Keeps it from being merged, and so read twice
)
SELECT CAST(p.id AS char) AS id, p.user, regexp_replace(p.host, ':[0-9]+$', '') AS host, p.db AS `database`,
       CASE WHEN p.id = connection_id() OR p.info LIKE '/* dosa %' AND p.user = substring_index(user(), '@', 1) THEN 'dosa'
            WHEN p.user IN ('system user', 'event_scheduler') OR p.command = 'Daemon' THEN p.user
            WHEN p.command LIKE 'Binlog Dump%' THEN 'binlog dump'
            ELSE 'client' END AS role,
       IF(p.command = 'Sleep', 'idle', 'active') AS state,
       nullif(p.state, '') AS wait, p.time AS state_seconds, t.transaction_seconds, t.row_wait_seconds,
       t.trx_rows_modified AS rows_written, t.trx_rows_modified > 0 AS has_written,
       IF(t.trx_isolation_level IN ('REPEATABLE READ', 'SERIALIZABLE') OR t.id AND p.command <> 'Sleep', 0, NULL) AS snapshot_age,
       left(p.info, 1024) AS statement, IF(t.trx_lock_structs, t.trx_id, NULL) AS locking_transaction,
       t.trx_requested_lock_id AS wanted_lock
FROM information_schema.processlist p
LEFT JOIN transactions t ON t.id = p.id
UNION ALL
SELECT concat('trx ', trx_id), NULL, NULL, NULL, 'prepared', 'idle', NULL, transaction_seconds, transaction_seconds, NULL,
       trx_rows_modified, trx_rows_modified > 0, NULL, NULL, trx_id, NULL
FROM transactions
WHERE id = 0 AND trx_rows_modified > 0
