-- the server's counters
SELECT extract(epoch FROM clock_timestamp()) AS at_seconds,  -- Aurora has no checkpoints, and rejects WAL positions.
       extract(epoch FROM now() - coalesce(stats_reset, pg_postmaster_start_time())) AS age_seconds,
       stats_reset IS NOT NULL AS is_age_exact, deadlocks, temp_bytes,
       pg_snapshot_xmax(pg_current_snapshot())::text AS transactions
FROM pg_stat_database
WHERE datname = current_database()
