-- Metadata locks are not being recorded, so the holder of a table's lock cannot be seen.
-- ko: 메타데이터 락이 기록되지 않아 테이블 락을 잡은 세션을 볼 수 없습니다.
-- fix: Switch performance_schema on with its wait/lock/metadata/sql/mdl instrument, and apply `dosa grants {server}`.
-- fix-ko: performance_schema와 wait/lock/metadata/sql/mdl 계측을 켜고 `dosa grants {server}`의 SQL을 적용하세요.
SELECT enabled = 'YES' AND @@performance_schema
FROM performance_schema.setup_instruments
WHERE name = 'wait/lock/metadata/sql/mdl'
