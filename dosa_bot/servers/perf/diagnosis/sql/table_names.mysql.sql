-- tables
-- ko: 테이블
-- needs: tables
SELECT table_schema AS `schema`, table_name AS name  -- Any other column would open each table.
FROM information_schema.tables
WHERE table_schema NOT IN ('mysql', 'sys', 'information_schema', 'performance_schema')
