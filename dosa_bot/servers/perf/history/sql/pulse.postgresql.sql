-- sessions
-- ko: 세션
-- mask: statement
SELECT is_active,
       CASE WHEN is_active THEN coalesce(wait_event_type || ':' || wait_event, 'CPU') END AS wait,
       is_active AND wait_event_type = 'Lock' AS is_blocked,
       CASE WHEN is_active THEN coalesce(nullif(application_name, ''), usename) END AS client,
       CASE WHEN is_active THEN left(query, 1024) END AS statement,
       count(*) AS count,
       max(extract(epoch FROM clock_timestamp() - state_change)) AS state_seconds,
       max(extract(epoch FROM clock_timestamp() - xact_start)) AS transaction_seconds,
       extract(epoch FROM pg_postmaster_start_time()) AS life
FROM (
    SELECT *, coalesce(state IN ('active', 'fastpath function call'), false)
              AND pid <> pg_backend_pid() AND NOT (application_name = 'dosa' AND usename = session_user) AS is_active
    FROM pg_stat_activity
    WHERE backend_type = 'client backend' OR (backend_type IS NULL AND usename IS NOT NULL AND datname IS NOT NULL)
) sessions
GROUP BY 1, 2, 3, 4, 5
