-- Those who read this server's WAL or have a slot to, and its subscriptions.
SELECT 'replica' AS role, concat_ws(' ', nullif(application_name, ''), host(client_addr)) AS peer,
       state || ', ' || sync_state AS state,
       %(wal_position)s - replay_lsn AS behind_bytes,
       CASE WHEN replay_lsn >= %(wal_position)s THEN 0 ELSE extract(epoch FROM replay_lag) END AS lag_seconds
FROM pg_stat_replication
UNION ALL
SELECT 'replica', 'slot ' || slot_name, 'not connected',
       %(wal_position)s - coalesce(confirmed_flush_lsn, restart_lsn), NULL
FROM pg_replication_slots
WHERE NOT active
UNION ALL
SELECT 'publisher', 'subscription ' || s.subname,
       CASE WHEN NOT s.subenabled THEN 'disabled' WHEN w.pid IS NULL THEN 'not running' ELSE 'streaming' END, NULL, NULL
FROM pg_subscription s
LEFT JOIN (SELECT subid, min(pid) AS pid FROM pg_stat_subscription GROUP BY subid) w ON w.subid = s.oid
