-- Tablespaces with their sizes, largest first.
-- ko: 테이블스페이스와 크기 (큰 순)
-- needs: activity
SELECT spcname AS tablespace,
       CASE WHEN pg_has_role('pg_read_all_stats', 'USAGE') THEN pg_tablespace_size(oid) END AS size_bytes,
       pg_get_userbyid(spcowner) AS owner, nullif(pg_tablespace_location(oid), '') AS location
FROM pg_tablespace
ORDER BY size_bytes DESC NULLS LAST, spcname
LIMIT %(limit)s
