-- This server's sources, and the replicas that read its binary log.
SELECT 'source' AS role, concat_ws(' ', concat(c.host, ':', c.port), nullif(c.channel_name, '')) AS peer,
       CASE WHEN a.service_state = 'OFF' THEN 'applier stopped' WHEN r.service_state = 'OFF' THEN 'receiver stopped'
            WHEN r.service_state <> 'ON' THEN 'connecting' ELSE 'streaming' END AS state,
       -- With nothing to apply there is no lag, however old the last transaction. Stopped, it is unknown.
       CASE WHEN a.service_state = 'ON' AND w.oldest IS NOT NULL THEN greatest(timestampdiff(SECOND, w.oldest, now(6)), 0)
            WHEN a.service_state = 'ON' AND r.service_state = 'ON' THEN 0 END AS lag_seconds,
       w.error AS applier_error, nullif(r.last_error_message, '') AS receiver_error
FROM performance_schema.replication_connection_configuration c
JOIN performance_schema.replication_connection_status r USING (channel_name)
JOIN performance_schema.replication_applier_status a USING (channel_name)
LEFT JOIN (
    SELECT channel_name, min(CASE WHEN unix_timestamp(committed) > 0 THEN committed END) AS oldest,
           -- A worker's error is the cause, and the coordinator's only points to it.
           coalesce(max(CASE WHEN is_worker THEN error END), max(error)) AS error
    FROM (SELECT channel_name, 1 AS is_worker, applying_transaction_immediate_commit_timestamp AS committed,
                 concat(nullif(last_error_number, 0), ': ',
                        regexp_replace(last_error_message, '^Worker [0-9]+ failed executing transaction [^;]*; ', '')) AS error
          FROM performance_schema.replication_applier_status_by_worker
          UNION ALL
          SELECT channel_name, 0, processing_transaction_immediate_commit_timestamp,
                 concat(nullif(last_error_number, 0), ': ', last_error_message)
          FROM performance_schema.replication_applier_status_by_coordinator) threads
    GROUP BY channel_name) w USING (channel_name)
UNION ALL
SELECT 'replica', host, 'connected: ask it for its lag', NULL, NULL, NULL
FROM information_schema.processlist
WHERE command LIKE 'Binlog Dump%'
