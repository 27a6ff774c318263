-- Without pg_monitor, some settings are hidden.
-- ko: pg_monitor 권한이 없으면 일부 설정이 보이지 않습니다.
-- fix: Grant pg_monitor to Dosa's account. `dosa grants {server}` prints the SQL.
-- fix-ko: Dosa의 계정에 pg_monitor를 부여하세요. `dosa grants {server}`가 SQL을 출력합니다.
SELECT pg_has_role('pg_read_all_settings', 'USAGE')
