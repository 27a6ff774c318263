-- table statistics
-- ko: 테이블 통계
-- needs: counters
SELECT n.nspname AS schema, c.relname AS name, c.oid::regclass::text AS quoted,
       greatest(c.reltuples, 0) AS analyzed_rows, pg_stat_get_live_tuples(c.oid) AS live_rows,
       pg_stat_get_dead_tuples(c.oid) AS dead_rows, pg_stat_get_mod_since_analyze(c.oid) AS changed_rows,
       pg_stat_get_tuples_returned(c.oid) AS scanned_rows, c.relpages AS pages,  -- pg_relation_size() takes a lock.
       extract(epoch FROM now() - greatest(pg_stat_get_last_vacuum_time(c.oid), pg_stat_get_last_autovacuum_time(c.oid)))
           AS vacuumed_seconds_ago,
       -- Autovacuum comes round once a minute, and a busy table changes much in between.
       pg_stat_get_last_autovacuum_time(c.oid) > now() - interval '3 min' AS is_autovacuumed,
       pg_stat_get_last_autoanalyze_time(c.oid) > now() - interval '3 min' AS is_autoanalyzed,
       c.reloptions::text ~ 'autovacuum_enabled=(f|of|0|n)' AS is_autovacuum_off,
       c.oid IN (SELECT relid FROM pg_stat_progress_vacuum WHERE datname = current_database()) AS is_being_vacuumed
FROM pg_class c
JOIN pg_namespace n ON n.oid = c.relnamespace
WHERE c.relkind IN ('r', 'm') AND c.oid >= 16384 AND c.relpersistence <> 't'
  AND greatest(c.reltuples, pg_stat_get_live_tuples(c.oid), pg_stat_get_dead_tuples(c.oid),
               pg_stat_get_mod_since_analyze(c.oid)) >= %(table_rows)s
