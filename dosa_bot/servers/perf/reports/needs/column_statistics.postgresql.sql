-- PostgreSQL shows a column's statistics only to an account that may read all its rows, and this one may not on some tables.
-- ko: PostgreSQL은 모든 행을 읽을 수 있는 계정에만 컬럼 통계를 보여 주는데, 이 계정은 일부 테이블을 읽을 수 없습니다.
-- fix: Apply the second tier of `dosa grants {server}`. Row-level security hides them too.
-- fix-ko: `dosa grants {server}`의 2단계를 적용하세요. 행 수준 보안이 걸린 테이블의 통계도 보이지 않습니다.
SELECT NOT EXISTS (
    SELECT FROM %(relations)s c
    WHERE c.relkind IN ('r', 'm', 'p')
      AND (NOT has_any_column_privilege(c.oid, 'SELECT') OR c.relrowsecurity AND row_security_active(c.oid)))
