-- This account may not read some sequences, so how full they are is unknown.
-- ko: 이 계정은 일부 시퀀스를 읽을 수 없어 얼마나 찼는지 알 수 없습니다.
-- fix: Grant SELECT on them. `dosa grants {server}` prints the SQL.
-- fix-ko: 시퀀스에 SELECT를 부여하세요. `dosa grants {server}`가 SQL을 출력합니다.
SELECT NOT EXISTS (
    SELECT FROM pg_sequence s
    JOIN pg_class c ON c.oid = s.seqrelid
    WHERE c.relpersistence <> 't' AND NOT has_sequence_privilege(s.seqrelid, 'SELECT, USAGE'))
