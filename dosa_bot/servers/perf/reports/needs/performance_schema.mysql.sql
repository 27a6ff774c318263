-- performance_schema is switched off, or this account may not read it.
-- ko: performance_schema가 꺼져 있거나 이 계정에 읽기 권한이 없습니다.
-- fix: Set performance_schema = ON (it takes a restart), and apply `dosa grants {server}`.
-- fix-ko: performance_schema = ON으로 설정하고(재시작 필요) `dosa grants {server}`의 SQL을 적용하세요.
SELECT 1 FROM performance_schema.threads LIMIT 1
