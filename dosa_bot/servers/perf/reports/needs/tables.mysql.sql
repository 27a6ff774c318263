-- This account sees no application table: MySQL hides those on which it has no privilege.
-- ko: 이 계정에는 애플리케이션 테이블이 보이지 않습니다. MySQL은 권한이 없는 테이블을 숨깁니다.
-- fix: Grant REFERENCES, which shows tables and no rows. `dosa grants {server}` prints the SQL.
-- fix-ko: 행은 읽지 못하고 테이블만 보이게 하는 REFERENCES를 부여하세요. `dosa grants {server}`가 SQL을 출력합니다.
SELECT EXISTS (SELECT 1 FROM information_schema.schemata WHERE schema_name = 'mysql')  -- A global grant
    OR EXISTS (SELECT 1 FROM information_schema.tables
               WHERE table_schema NOT IN ('information_schema', 'mysql', 'performance_schema', 'sys'))
