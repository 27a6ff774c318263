-- statement statistics
-- ko: SQL별 통계
-- needs: pg_stat_statements
SELECT json_object_agg(id, counts)  -- Thousands of rows cost Dosa ten times what one value does.
FROM (
    SELECT queryid || '/' || dbid AS id,
           concat_ws(' ', sum(calls), sum(total_exec_time)::bigint, extract(epoch FROM min(i.stats_reset))::bigint) AS counts
    FROM %(pg_stat_statements)s.pg_stat_statements(false), %(pg_stat_statements)s.pg_stat_statements_info i
    WHERE queryid IS NOT NULL AND toplevel
    GROUP BY queryid, dbid
) statements
