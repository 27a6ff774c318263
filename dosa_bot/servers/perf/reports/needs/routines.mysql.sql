-- Without SHOW_ROUTINE, other accounts' functions and procedures are hidden.
-- ko: SHOW_ROUTINE 권한이 없으면 다른 계정의 함수와 프로시저가 보이지 않습니다.
-- fix: `dosa grants {server}` prints the SQL that grants it.
-- fix-ko: `dosa grants {server}`가 이 권한을 주는 SQL을 출력합니다.
SELECT EXISTS (SELECT 1 FROM information_schema.user_privileges
               WHERE %(is_mine)s AND privilege_type IN ('SHOW_ROUTINE', 'SELECT', 'EXECUTE'))
    OR EXISTS (SELECT 1 FROM information_schema.routines  -- Through a role. Anyone sees those of sys.
               WHERE routine_schema <> 'sys' AND definer <> current_user() AND routine_definition <> '')
