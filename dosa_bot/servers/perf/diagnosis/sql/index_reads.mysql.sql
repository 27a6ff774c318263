-- index usage
-- ko: 인덱스 사용량
-- needs: counters
SELECT object_schema AS `schema`, object_name AS `table`, index_name AS name, count_star AS scans
FROM performance_schema.table_io_waits_summary_by_index_usage
WHERE index_name IS NOT NULL AND object_name IN %(names)s
