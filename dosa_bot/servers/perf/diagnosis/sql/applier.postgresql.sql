-- replication into this server
-- ko: 이 서버로 들어오는 복제
-- needs: activity
SELECT '' AS name,
       -- With no primary_conninfo it is fed from the archive, and has no receiver to miss.
       EXISTS (SELECT FROM pg_stat_wal_receiver WHERE coalesce(status, 'streaming') = 'streaming')
           OR EXISTS (SELECT FROM pg_settings WHERE name = 'primary_conninfo' AND setting = '') AS is_receiving,
       true AS is_applying, pg_is_wal_replay_paused() AS is_paused, false AS is_disabled,
       -- On a slow network, most of what it lacks is still on the source.
       greatest(pg_last_wal_receive_lsn(), (SELECT latest_end_lsn FROM pg_stat_wal_receiver)) - pg_last_wal_replay_lsn()
           AS behind_bytes,
       pg_last_wal_replay_lsn() - '0/0' AS replayed_bytes,
       extract(epoch FROM now() - coalesce(pg_last_xact_replay_timestamp(), pg_postmaster_start_time())) AS behind_seconds,
       (SELECT setting::bigint / 1000 FROM pg_settings WHERE name = 'recovery_min_apply_delay') AS delay_seconds,
       EXISTS (SELECT FROM pg_stat_activity WHERE wait_event = 'RecoveryApplyDelay') AS is_waiting_out_delay
WHERE pg_is_in_recovery()
UNION ALL
SELECT subname, bool_or(pid IS NOT NULL), bool_or(pid IS NOT NULL), false,
       bool_or(subid IN (SELECT oid FROM pg_subscription WHERE NOT subenabled)), NULL, 0, NULL, 0, false
FROM pg_stat_subscription
WHERE NOT pg_is_in_recovery()
GROUP BY subname
