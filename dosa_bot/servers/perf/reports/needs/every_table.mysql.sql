-- MySQL hides the tables on which an account has no privilege, and this one has none that covers them all.
-- ko: MySQL은 권한이 없는 테이블을 숨기는데, 이 계정에는 모든 테이블에 걸친 권한이 없습니다.
-- fix: Grant REFERENCES, which shows tables and no rows. `dosa grants {server}` prints the SQL.
-- fix-ko: 행은 읽지 못하고 테이블만 보이게 하는 REFERENCES를 부여하세요. `dosa grants {server}`가 SQL을 출력합니다.
SELECT %(sees_every_schema)s
    OR EXISTS (SELECT 1 FROM information_schema.schema_privileges
               WHERE %(is_mine)s AND %(chosen_schema)s LIKE table_schema AND privilege_type IN ('SELECT', 'REFERENCES'))
