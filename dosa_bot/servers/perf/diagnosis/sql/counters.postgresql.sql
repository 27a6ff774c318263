-- the server's counters
-- ko: 서버 누적 통계
SELECT extract(epoch FROM clock_timestamp()) AS at_seconds,
       extract(epoch FROM now() - coalesce(d.stats_reset, pg_postmaster_start_time())) AS age_seconds,
       -- Never reset, they may be older than the last start.
       d.stats_reset IS NOT NULL OR b.stats_reset >= pg_postmaster_start_time() - interval '10s' AS is_age_exact,
       d.deadlocks, d.temp_bytes, b.checkpoints_req AS forced_checkpoints,
       extract(epoch FROM now() - b.stats_reset) AS checkpoints_age_seconds,
       CASE WHEN NOT pg_is_in_recovery() THEN pg_current_wal_insert_lsn() - '0/0' END AS written_bytes,
       pg_size_bytes(current_setting('max_wal_size')) AS log_bytes,
       pg_snapshot_xmax(pg_current_snapshot())::text AS transactions
FROM pg_stat_database d, pg_stat_bgwriter b
WHERE d.datname = current_database()
