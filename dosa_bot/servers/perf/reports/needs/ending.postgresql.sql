-- The server has allow_kill, but this account may not end other accounts' sessions.
-- ko: allow_kill이 켜져 있지만 이 계정에는 다른 계정의 세션을 종료할 권한이 없습니다.
-- fix: Apply the last part of `dosa grants {server}`.
-- fix-ko: `dosa grants {server}`의 마지막 부분을 적용하세요.
SELECT pg_has_role('pg_signal_backend', 'USAGE')
