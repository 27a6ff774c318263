-- replicas
SELECT server_id AS name, replica_lag_in_milliseconds / 1000 AS behind_seconds, 1 AS behind_bytes
FROM information_schema.replica_host_status
WHERE session_id <> 'MASTER_SESSION_ID'
