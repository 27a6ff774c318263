-- performance_schema is off, or its statements_digest consumer is, or this account may not read it.
-- ko: performance_schema나 statements_digest 컨슈머가 꺼져 있거나, 이 계정에 읽기 권한이 없습니다.
-- fix: Set performance_schema = ON (it takes a restart), enable that consumer, and apply `dosa grants {server}`.
-- fix-ko: performance_schema = ON으로 설정하고(재시작 필요) 컨슈머를 켠 뒤 `dosa grants {server}`의 SQL을 적용하세요.
SELECT @@performance_schema AND count(*) = 2
FROM performance_schema.setup_consumers
WHERE name IN ('global_instrumentation', 'statements_digest') AND enabled = 'YES'
