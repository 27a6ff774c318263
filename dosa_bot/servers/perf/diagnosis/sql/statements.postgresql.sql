-- statement statistics
-- ko: SQL별 통계
-- needs: activity, pg_stat_statements
SELECT queryid || '/' || dbid AS id, sum(calls) AS calls, sum(total_exec_time) / 1000 AS seconds, sum(rows) AS rows,
       sum(shared_blks_hit + shared_blks_read) AS pages, sum(temp_blks_written) * 8192 AS temp_bytes,
       sum(wal_bytes) AS written, sum(wal_fpi) AS page_images,
       extract(epoch FROM now() - min(i.stats_reset)) AS age_seconds
FROM %(pg_stat_statements)s.pg_stat_statements(false), %(pg_stat_statements)s.pg_stat_statements_info i
WHERE queryid IS NOT NULL
GROUP BY queryid, dbid
