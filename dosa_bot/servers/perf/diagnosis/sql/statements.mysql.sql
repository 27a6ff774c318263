-- statement statistics
-- ko: SQL별 통계
-- needs: statement_digests
SELECT coalesce(concat(digest, '/', coalesce(schema_name, '')), 'overflow') AS id, count_star AS calls, sum_timer_wait / 1e12 AS seconds,
       sum_rows_sent + sum_rows_affected AS `rows`, sum_rows_examined AS rows_examined, sum_rows_affected AS written,
       greatest(sum_created_tmp_disk_tables, least(sum_sort_merge_passes, count_star)) AS spills,
       timestampdiff(SECOND, first_seen, now()) AS age_seconds, timestampdiff(SECOND, last_seen, now()) AS quiet_seconds
FROM performance_schema.events_statements_summary_by_digest
WHERE digest IS NULL  -- Once the table is full, every new statement is counted in this one row.
   OR count_star > 1 AND digest_text NOT LIKE 'SHOW %'
  AND digest_text NOT LIKE '%information\_schema%' AND digest_text NOT LIKE '%performance\_schema%'
