-- This server's source and replicas: their state, and how far behind they are.
-- ko: 이 서버의 소스와 레플리카의 상태, 복제 지연
-- needs: activity
SELECT *
FROM (
    SELECT 'source' AS role, r.sender_host || ':' || r.sender_port AS peer,
           CASE WHEN pg_is_wal_replay_paused() THEN 'replay paused' WHEN r.pid IS NULL THEN 'not connected' ELSE r.status END AS state,
           behind.bytes AS behind_bytes,
           -- The last transaction grows old while the primary is idle, and that is no lag.
           CASE WHEN r.status = 'streaming' AND behind.bytes = 0 THEN 0
                WHEN behind.bytes > 0 THEN extract(epoch FROM now() - pg_last_xact_replay_timestamp()) END AS lag_seconds
    FROM (SELECT WHERE pg_is_in_recovery()) standby
    LEFT JOIN pg_stat_wal_receiver r ON true,
    LATERAL (SELECT CASE WHEN r.status = 'streaming'
                         THEN greatest(r.latest_end_lsn, %(wal_position)s) - pg_last_wal_replay_lsn() END AS bytes) behind
    UNION ALL
    %(followers)s
) peers
ORDER BY role = 'source' DESC, state LIKE 'streaming%', behind_bytes DESC
LIMIT %(limit)s
