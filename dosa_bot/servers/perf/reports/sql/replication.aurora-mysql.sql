-- needs: activity
-- mask-message: applier_error
%(replication_channels)s
UNION ALL
-- Aurora's own readers share the writer's storage and use no binary log.
SELECT CASE session_id WHEN 'MASTER_SESSION_ID' THEN 'writer' ELSE 'reader' END, server_id,
       concat('as of ', last_update_timestamp),
       CASE WHEN session_id <> 'MASTER_SESSION_ID' THEN replica_lag_in_milliseconds / 1000 END, NULL, NULL
FROM information_schema.replica_host_status
ORDER BY role = 'source' DESC, lag_seconds DESC
LIMIT %(limit)s
