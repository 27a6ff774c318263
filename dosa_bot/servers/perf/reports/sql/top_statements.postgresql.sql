-- The 25 statements that took the most time since the counters were reset.
-- ko: 통계 초기화 이후 시간을 가장 많이 쓴 쿼리 25개
-- needs: pg_stat_statements, activity
-- mask: statement
SELECT s.total_exec_time / 1000 AS total_seconds,
       round((100 * s.total_exec_time / nullif(sum(s.total_exec_time) OVER (), 0))::numeric, 1) AS percent,
       s.calls,
       round(s.mean_exec_time::numeric, 2) AS mean_ms,
       s.rows / s.calls AS rows_per_call,
       s.shared_blks_read * current_setting('block_size')::bigint AS read_bytes,
       d.datname AS database,
       left(s.query, 500) AS statement
FROM %(pg_stat_statements)s.pg_stat_statements s
LEFT JOIN pg_database d ON d.oid = s.dbid
WHERE s.calls > 0 AND s.queryid IS NOT NULL  -- NULL for a statement that this account may not see
ORDER BY s.total_exec_time DESC
LIMIT 25
