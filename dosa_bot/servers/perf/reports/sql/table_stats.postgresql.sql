-- Reads and writes by table, and the age of its planner statistics. Busiest first.
-- ko: 테이블별 읽기와 쓰기, 플래너 통계의 경과 시간 (바쁜 순)
-- needs: named_table, counters
SELECT c.name AS "table", c.row_estimate AS rows,
       s.seq_scan AS full_scans, s.seq_tup_read AS rows_scanned, coalesce(s.idx_scan, 0) AS index_scans,
       s.n_tup_ins AS inserts, s.n_tup_upd AS updates, s.n_tup_del AS deletes,
       s.n_mod_since_analyze AS changed_since_analyze,
       extract(epoch FROM now() - greatest(s.last_analyze, s.last_autoanalyze)) AS analyzed_ago_seconds
FROM %(relations)s c
JOIN pg_stat_all_tables s ON s.relid = c.oid
WHERE c.relkind IN ('r', 'm')
ORDER BY s.seq_tup_read + coalesce(s.idx_tup_fetch, 0) + s.n_tup_ins + s.n_tup_upd + s.n_tup_del DESC, c.relname
LIMIT %(limit)s
