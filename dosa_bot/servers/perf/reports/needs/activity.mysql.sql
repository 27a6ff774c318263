-- Without the PROCESS privilege, other accounts' sessions and transactions are hidden.
-- ko: PROCESS 권한이 없으면 다른 계정의 세션과 트랜잭션이 보이지 않습니다.
-- fix: Grant PROCESS to Dosa's account. `dosa grants {server}` prints the SQL.
-- fix-ko: Dosa의 계정에 PROCESS를 부여하세요. `dosa grants {server}`가 SQL을 출력합니다.
SELECT count(*)  -- A grant may come through a role, so try a table that needs it.
FROM information_schema.innodb_cmp
