-- sessions
-- ko: 세션
-- needs: activity
-- mask: statement
SELECT pid::text AS id, usename AS "user", nullif(application_name, '') AS application,
       host(client_addr) AS host, datname AS database,
       CASE WHEN backend_type = 'client backend' OR (backend_type IS NULL AND usename IS NOT NULL AND datname IS NOT NULL)
            THEN CASE WHEN pid = pg_backend_pid() OR application_name = 'dosa' AND usename = session_user
                      THEN 'dosa' ELSE 'client' END
            ELSE backend_type END AS role,
       CASE WHEN state IN ('active', 'fastpath function call') THEN 'active' WHEN state LIKE 'idle%' THEN 'idle' END AS state,
       CASE WHEN state = 'active' THEN wait_event_type || ':' || wait_event END AS wait,
       extract(epoch FROM clock_timestamp() - state_change) AS state_seconds,
       -- An aborted transaction has no start, and stays open all the same.
       extract(epoch FROM clock_timestamp() - coalesce(xact_start, CASE WHEN state LIKE 'idle in%' THEN state_change END))
           AS transaction_seconds,
       backend_xid IS NOT NULL AS has_written,
       greatest(age(backend_xid), age(backend_xmin)) AS snapshot_age,
       query AS statement
FROM pg_stat_activity
WHERE leader_pid IS NULL AND (datname IS NOT NULL OR backend_type IN ('walsender', 'startup'))
UNION ALL
SELECT gid, owner, NULL, NULL, database, 'prepared', 'idle', NULL, extract(epoch FROM now() - prepared),
       extract(epoch FROM now() - prepared), true, age(transaction), NULL
FROM pg_prepared_xacts
