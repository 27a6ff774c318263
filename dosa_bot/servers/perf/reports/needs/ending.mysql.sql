-- The server has allow_kill, but this account may not end other accounts' sessions.
-- ko: allow_kill이 켜져 있지만 이 계정에는 다른 계정의 세션을 종료할 권한이 없습니다.
-- fix: Apply the last part of `dosa grants {server}`.
-- fix-ko: `dosa grants {server}`의 마지막 부분을 적용하세요.
SELECT EXISTS (SELECT 1 FROM information_schema.user_privileges
               WHERE replace(grantee, '''', '') = current_user()
                 AND privilege_type IN ('SUPER', 'CONNECTION_ADMIN', 'CONNECTION ADMIN'))
    OR EXISTS (SELECT 1 FROM information_schema.routines WHERE routine_schema = 'mysql' AND routine_name = 'rds_kill')
    -- What comes through a role is not listed, so an account with one gets the benefit of the doubt.
    OR EXISTS (SELECT 1 FROM information_schema.applicable_roles)
