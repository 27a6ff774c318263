-- Without SELECT on mysql.proc, other accounts' functions and procedures are hidden.
-- ko: mysql.proc에 SELECT 권한이 없으면 다른 계정의 함수와 프로시저가 보이지 않습니다.
-- fix: `dosa grants {server}` prints the SQL that grants it.
-- fix-ko: `dosa grants {server}`가 이 권한을 주는 SQL을 출력합니다.
SELECT count(*) >= 0 FROM mysql.proc
