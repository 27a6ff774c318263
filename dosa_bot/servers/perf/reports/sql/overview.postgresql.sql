-- Version, role, uptime, connections and the main counters.
-- ko: 버전, 역할, 가동 시간, 커넥션과 주요 지표
-- needs: activity
SELECT item, value
FROM (SELECT count(*) AS connections,
             count(*) FILTER (WHERE state = 'active' AND pid <> pg_backend_pid()) AS active,
             count(*) FILTER (WHERE state LIKE 'idle in%') AS idle_in_transaction,
             count(*) FILTER (WHERE wait_event_type = 'Lock') AS waiting,
             min(xact_start) FILTER (WHERE pid <> pg_backend_pid()) AS oldest
      FROM pg_stat_activity
      WHERE backend_type = 'client backend') a,
     pg_stat_database d,
     LATERAL (VALUES
         ('version', 'PostgreSQL ' || split_part(current_setting('server_version'), ' ', 1), false),
         ('role', CASE WHEN pg_is_in_recovery() THEN 'replica'
                       WHEN current_setting('default_transaction_read_only')::bool THEN 'primary, read only'
                       ELSE 'primary' END, false),
         ('uptime', date_trunc('second', now() - pg_postmaster_start_time())::text, false),
         ('connections', a.connections || ' of ' || current_setting('max_connections'), true),
         ('active', a.active::text, true),
         ('idle in transaction', a.idle_in_transaction::text, true),
         ('waiting for locks', a.waiting::text, true),
         ('oldest transaction', coalesce(date_trunc('second', clock_timestamp() - a.oldest)::text, 'none'), true),
         ('transaction ID age', (SELECT max(age(datfrozenxid))::text FROM pg_database), false),
         ('database', d.datname::text, false),
         ('size', pg_size_pretty(pg_database_size(d.datid)), false),
         ('cache hits', round(100.0 * d.blks_hit / nullif(d.blks_hit + d.blks_read, 0), 1) || '%', false),
         ('commits', d.xact_commit::text, false),
         ('rollbacks', d.xact_rollback::text, false),
         ('deadlocks', d.deadlocks::text, false),
         ('temporary files', pg_size_pretty(d.temp_bytes), false),
         ('counters reset', coalesce(date_trunc('second', d.stats_reset)::text, 'never'), false)
     ) AS facts (item, value, counts_sessions)
WHERE d.datname = current_database()
  AND (NOT counts_sessions OR pg_has_role('pg_read_all_stats', 'USAGE'))  -- Or they would read as zero
