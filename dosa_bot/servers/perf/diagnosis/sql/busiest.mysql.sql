-- which tables are busiest
-- ko: 가장 바쁜 테이블
-- needs: performance_schema
SELECT object_schema AS `schema`, object_name AS name
FROM performance_schema.table_io_waits_summary_by_table
WHERE count_star > 0
ORDER BY count_write DESC, count_star DESC
LIMIT %(most)s
