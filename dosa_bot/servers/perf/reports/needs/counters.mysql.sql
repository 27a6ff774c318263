-- performance_schema is not counting reads and writes by table, or this account may not read it.
-- ko: performance_schema가 테이블별 읽기와 쓰기를 집계하지 않거나, 이 계정에 읽기 권한이 없습니다.
-- fix: Switch performance_schema on with its wait/io/table/sql/handler instrument, and apply `dosa grants {server}`.
-- fix-ko: performance_schema와 wait/io/table/sql/handler 계측을 켜고 `dosa grants {server}`의 SQL을 적용하세요.
SELECT @@performance_schema AND enabled = 'YES'
FROM performance_schema.setup_instruments
WHERE name = 'wait/io/table/sql/handler'
