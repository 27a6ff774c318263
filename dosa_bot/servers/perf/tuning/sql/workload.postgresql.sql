-- The statements of this database that took most time, among those that read many pages a call.
-- needs: pg_stat_statements activity
SELECT query AS statement, NULL AS home, sum(calls) AS calls, sum(total_exec_time) / 1000 AS seconds,
       count(*) OVER () AS total
FROM %(pg_stat_statements)s.pg_stat_statements
WHERE dbid = (SELECT oid FROM pg_database WHERE datname = current_database())
  AND query ~* '^(\s|\(|/\*.*\*/|--[^\n]*\n)*(select|with|update|delete)\M'
  AND query !~ '\m(pg_(catalog|class|stat|locks|index|namespace|extension|settings)|information_schema|hypopg)'
  AND shared_blks_hit + shared_blks_read >= calls * (%(rows)s / 250)  -- A page holds at most about 250 rows.
GROUP BY query
ORDER BY seconds DESC
LIMIT %(limit)s
