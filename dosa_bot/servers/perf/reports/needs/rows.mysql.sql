-- The server has read_rows, but this account may read none of the application's tables.
-- ko: read_rows가 켜져 있지만 이 계정이 읽을 수 있는 애플리케이션 테이블이 없습니다.
-- fix: Apply the second tier of `dosa grants {server}`.
-- fix-ko: `dosa grants {server}`의 2단계를 적용하세요.
SELECT coalesce(max(privileges LIKE '%select%'), 1) FROM information_schema.columns WHERE %(is_chosen)s
