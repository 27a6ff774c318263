-- The pg_stat_statements extension is not loaded, or not installed in this database.
-- ko: pg_stat_statements 확장이 로드되지 않았거나 이 데이터베이스에 설치되어 있지 않습니다.
-- fix: Add it to shared_preload_libraries (it takes a restart), then run CREATE EXTENSION pg_stat_statements.
-- fix-ko: shared_preload_libraries에 추가하고(재시작 필요) CREATE EXTENSION pg_stat_statements를 실행하세요.
SELECT n.nspname
FROM pg_extension e
JOIN pg_namespace n ON n.oid = e.extnamespace
WHERE e.extname = 'pg_stat_statements' AND current_setting('pg_stat_statements.max', true) IS NOT NULL
