-- Databases with their sizes, largest first.
-- ko: 데이터베이스와 크기 (큰 순)
-- needs: activity
SELECT d.datname AS database,
       CASE WHEN has_database_privilege(d.oid, 'CONNECT') OR pg_has_role('pg_read_all_stats', 'USAGE')
            THEN pg_database_size(d.oid) END AS size_bytes,
       pg_stat_get_db_numbackends(d.oid) AS connections, age(d.datfrozenxid) AS xid_age,
       pg_get_userbyid(d.datdba) AS owner, pg_encoding_to_char(d.encoding) AS encoding, d.datcollate AS collation
FROM pg_database d
WHERE NOT d.datistemplate
ORDER BY size_bytes DESC NULLS LAST, d.datname
LIMIT %(limit)s
