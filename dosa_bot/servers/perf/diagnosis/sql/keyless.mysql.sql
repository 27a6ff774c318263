-- tables without a key
-- ko: 키 없는 테이블
-- needs: tables
SELECT table_schema AS `schema`, table_name AS name  -- Every table: those with a key are known from the indexes.
FROM information_schema.tables
WHERE table_type = 'BASE TABLE' AND table_schema NOT IN ('mysql', 'sys', 'information_schema', 'performance_schema')
