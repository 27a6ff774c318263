-- temporary files
-- ko: 임시 파일
-- needs: activity
SELECT substring(name FROM '^pgsql_tmp(\d+)') AS session, sum(size) AS bytes
FROM pg_ls_tmpdir()
WHERE name ~ '^pgsql_tmp\d+'
GROUP BY 1
