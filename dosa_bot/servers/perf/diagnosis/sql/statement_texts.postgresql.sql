-- statements' text
-- ko: SQL 본문
-- needs: pg_stat_statements
SELECT DISTINCT ON (queryid, dbid) queryid || '/' || dbid AS id, left(query, 8000) AS text, datname AS database
FROM %(pg_stat_statements)s.pg_stat_statements
LEFT JOIN pg_database d ON d.oid = dbid
WHERE queryid || '/' || dbid IN %(ids)s
