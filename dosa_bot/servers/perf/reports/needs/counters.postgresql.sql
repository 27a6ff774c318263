-- track_counts is off, so scans, writes and dead rows are not being counted.
-- ko: track_counts가 꺼져 있어 스캔, 쓰기, 데드 튜플이 집계되지 않습니다.
-- fix: Set track_counts = on. Autovacuum needs it too.
-- fix-ko: track_counts = on으로 설정하세요. autovacuum에도 필요합니다.
SELECT current_setting('track_counts')::bool
