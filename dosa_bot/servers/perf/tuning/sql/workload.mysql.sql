-- The statements that took most time, among those that examine many rows a call to return few.
-- needs: performance_schema tables
SELECT digest_text AS statement, schema_name AS home, count_star AS calls, sum_timer_wait / 1e12 AS seconds,
       count(*) OVER () AS total
FROM performance_schema.events_statements_summary_by_digest
WHERE (schema_name = database() OR database() IS NULL)
  AND digest_text REGEXP '^[( ]*(SELECT|WITH|UPDATE|DELETE) '
  AND digest_text NOT REGEXP '`(information_schema|performance_schema|sys|mysql)` [.]'
  AND sum_rows_examined >= count_star * %(rows)s
  AND sum_rows_examined > 5 * (sum_rows_sent + sum_rows_affected)
ORDER BY sum_timer_wait DESC
LIMIT %(limit)s
