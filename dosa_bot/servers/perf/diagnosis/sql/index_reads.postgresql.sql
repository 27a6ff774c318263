-- index usage
-- ko: 인덱스 사용량
-- needs: counters
SELECT schemaname AS schema, relname AS "table", indexrelname AS name, idx_scan AS scans
FROM pg_stat_user_indexes
WHERE relname IN %(names)s
