-- This database has no table of that name that this account can see.
-- ko: 이 데이터베이스에는 이 계정이 볼 수 있는 그런 이름의 테이블이 없습니다.
-- fix: `tables {server}` lists them.
-- fix-ko: `tables {server}`에서 이름을 확인하세요.
SELECT CASE WHEN %(table)s IS NULL THEN 1 ELSE EXISTS (SELECT 1 FROM information_schema.tables WHERE %(is_chosen)s) END
