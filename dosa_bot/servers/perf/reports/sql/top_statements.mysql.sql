-- needs: statement_digests
SELECT sum_timer_wait / 1e12 AS total_seconds,
       round(sum_timer_wait / nullif(sum(sum_timer_wait) OVER (), 0) * 100, 1) AS percent,
       count_star AS calls,
       round(avg_timer_wait / 1000000000, 2) AS mean_ms,
       (sum_rows_sent + sum_rows_affected) DIV count_star AS rows_per_call,
       sum_rows_examined DIV count_star AS examined_per_call,
       schema_name AS `database`,
       -- A digest holds no literals. The row with none counts all that did not fit in the table.
       coalesce(left(digest_text, 500), '(all others: performance_schema_digests_size is reached)') AS statement
FROM performance_schema.events_statements_summary_by_digest
WHERE count_star > 0
ORDER BY sum_timer_wait DESC
LIMIT 25
