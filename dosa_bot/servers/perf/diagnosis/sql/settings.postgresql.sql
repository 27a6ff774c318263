-- settings
-- ko: 설정
SELECT name, reset_val
FROM pg_settings
WHERE name IN ('fsync', 'full_page_writes', 'synchronous_commit', 'autovacuum', 'track_counts', 'zero_damaged_pages',
               'ignore_checksum_failure', 'pg_stat_statements.track', 'max_slot_wal_keep_size')
  AND source NOT IN ('client', 'user', 'database user')
