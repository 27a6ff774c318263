-- This database has no table of that name.
-- ko: 이 데이터베이스에 그런 이름의 테이블이 없습니다.
-- fix: `tables {server}` lists them.
-- fix-ko: `tables {server}`에서 이름을 확인하세요.
SELECT %(table)s IS NULL OR EXISTS (SELECT FROM %(relations)s c)
