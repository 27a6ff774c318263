-- sessions
-- ko: 세션
-- mask: statement
WITH transactions AS (
    -- InnoDB prints its times in the system's zone, whatever time_zone says.
    SELECT trx_mysql_thread_id AS id, trx_state = 'LOCK WAIT' AS waits_for_row,
           timestampdiff(SECOND, trx_started, convert_tz(utc_timestamp(), '+00:00', 'SYSTEM')) AS transaction_seconds
    FROM information_schema.innodb_trx
    LIMIT 1000000  -- Keeps it from being merged, and so read for each session
), sessions AS (
    SELECT p.user, p.time, p.info, t.transaction_seconds,
           IF(t.waits_for_row, 'Waiting for row lock', coalesce(nullif(p.state, ''), 'executing')) AS state,
           p.command <> 'Sleep' AND p.id <> connection_id()
               AND NOT (coalesce(p.info, '') LIKE '/* dosa %' AND p.user = substring_index(user(), '@', 1)) AS is_active
    FROM information_schema.processlist p
    LEFT JOIN transactions t ON t.id = p.id
    WHERE p.user NOT IN ('system user', 'event_scheduler') AND p.command <> 'Daemon' AND p.command NOT LIKE 'Binlog Dump%'
)
SELECT is_active, IF(is_active, state, NULL) AS wait,
       is_active AND (state LIKE 'Waiting for % lock' OR state IN ('User lock', 'Waiting for table flush')) AS is_blocked,
       IF(is_active, user, NULL) AS client, IF(is_active, left(info, 1024), NULL) AS statement,
       count(*) AS count, max(time) AS state_seconds, max(transaction_seconds) AS transaction_seconds,
       connection_id() AS life
FROM sessions
GROUP BY 1, 2, 3, 4, 5
