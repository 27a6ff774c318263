-- A replica does not count dead rows or vacuums: they happen on its primary.
-- ko: 데드 튜플과 VACUUM은 프라이머리에서 일어나므로 레플리카에서는 집계되지 않습니다.
-- fix: Ask about the primary.
-- fix-ko: 프라이머리에서 확인하세요.
SELECT NOT pg_is_in_recovery()
