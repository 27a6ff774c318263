-- needs: activity, performance_schema
SELECT * FROM (
    SELECT CASE WHEN t.trx_state = 'LOCK WAIT' THEN 'row lock' ELSE coalesce(nullif(p.state, ''), p.command) END AS wait,
           'now' AS period, count(*) AS count, sum(p.time) AS total_seconds
    FROM information_schema.processlist p
    LEFT JOIN information_schema.innodb_trx t ON t.trx_mysql_thread_id = p.id
    WHERE p.command IN ('Query', 'Execute') AND p.id <> connection_id() AND p.user <> 'system user'
    GROUP BY 1
    UNION ALL
    (SELECT substring(event_name, 6), 'since start', count_star, sum_timer_wait / 1e12
     FROM performance_schema.events_waits_summary_global_by_event_name
     WHERE event_name <> 'idle' AND sum_timer_wait > 0
     ORDER BY sum_timer_wait DESC
     LIMIT 10)
) waits
ORDER BY period, CASE period WHEN 'now' THEN count END DESC, total_seconds DESC
LIMIT %(limit)s
