-- What working sessions are waiting on.
-- ko: 작업 중인 세션이 기다리고 있는 대상
-- needs: activity
-- mask: oldest_statement
SELECT coalesce(wait_event_type || ':' || wait_event, 'CPU') AS wait,
       count(*) AS sessions,
       extract(epoch FROM now() - min(query_start)) AS longest_seconds,
       (array_agg(left(query, 200) ORDER BY query_start))[1] AS oldest_statement
FROM pg_stat_activity
WHERE state = 'active' AND pid <> pg_backend_pid() AND backend_type <> 'walsender'
  AND wait_event_type IS DISTINCT FROM 'Activity'  -- A background process with nothing to do
GROUP BY 1
ORDER BY sessions DESC, longest_seconds DESC
LIMIT %(limit)s
