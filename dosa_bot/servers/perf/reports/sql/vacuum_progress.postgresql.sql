-- Vacuums under way, and how far each has come.
-- ko: 진행 중인 VACUUM과 진행률
-- needs: activity, primary
SELECT p.pid, p.datname AS database,
       -- Another database's catalogue cannot be read from here.
       CASE WHEN p.datname = current_database() THEN p.relid::regclass::text ELSE 'oid ' || p.relid END AS "table",
       CASE WHEN a.backend_type <> 'autovacuum worker' THEN p.command
            WHEN a.query LIKE '%(to prevent wraparound)' THEN 'autovacuum, against wraparound' ELSE 'autovacuum' END AS kind,
       p.phase, round(100.0 * p.heap_blks_scanned / nullif(p.heap_blks_total, 0)) AS scanned_percent,
       p.index_passes, extract(epoch FROM now() - a.xact_start) AS running_seconds
FROM (SELECT pid, datname, relid, 'VACUUM' AS command, phase, heap_blks_scanned, heap_blks_total, index_vacuum_count AS index_passes
      FROM pg_stat_progress_vacuum
      UNION ALL
      SELECT pid, datname, relid, command, phase, heap_blks_scanned, heap_blks_total, NULL
      FROM pg_stat_progress_cluster) p
JOIN pg_stat_activity a USING (pid)
ORDER BY a.xact_start
LIMIT %(limit)s
