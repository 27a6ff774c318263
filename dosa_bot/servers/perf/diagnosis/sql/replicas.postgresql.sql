-- replicas
-- ko: 레플리카
-- needs: activity
SELECT coalesce(nullif(application_name, ''), host(client_addr), pid::text) AS name, host(client_addr) AS host, state,
       CASE WHEN pg_is_in_recovery() THEN pg_last_wal_replay_lsn() ELSE pg_current_wal_flush_lsn() END - replay_lsn AS behind_bytes,
       flush_lsn - replay_lsn AS unapplied_bytes, extract(epoch FROM replay_lag) AS behind_seconds,
       age(backend_xmin) AS snapshot_age
FROM pg_stat_replication
WHERE state <> 'backup'
