-- needs: activity
SELECT CASE session_id WHEN 'MASTER_SESSION_ID' THEN 'writer' ELSE 'reader' END AS role, server_id::text AS peer,
       'oldest snapshot: xid ' || feedback_xmin AS state, NULL::numeric AS behind_bytes,
       replica_lag_in_msec::numeric / 1000 AS lag_seconds
FROM aurora_replica_status()  -- Aurora has no WAL receiver. The WAL functions below run only for logical replicas.
UNION ALL
%(followers)s
ORDER BY lag_seconds DESC NULLS LAST
LIMIT %(limit)s
