-- replicas
SELECT server_id AS name, replica_lag_in_msec / 1000 AS behind_seconds,
       greatest(highest_lsn_rcvd - current_read_lsn, 1) AS behind_bytes, age(feedback_xmin::text::xid) AS snapshot_age
FROM aurora_replica_status()
WHERE session_id <> 'MASTER_SESSION_ID'
